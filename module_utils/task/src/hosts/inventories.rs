//! The hosts that a job was given, by its inventory as it is now.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use bide_controller::Error;
use bide_controller::api::{Run, Slice};
use bide_plan::{Inventory, Pattern};

use crate::session::Context;

/// Each is read once, or else has the reason why it cannot be.
#[derive(Default)]
pub struct Inventories(BTreeMap<(u64, Option<Slice>), Result<Inventory, String>>);

pub struct Targets<'i> {
    pub in_limit: BTreeSet<&'i str>,
    /// Those of them that a play is for.
    pub in_plays: BTreeSet<&'i str>,
}

impl Inventories {
    /// The inner error says why they are not known, as in "this user needs the Read role on its inventory".
    pub fn targets(
        &mut self,
        cx: Context<'_>,
        job: &Run,
        patterns: &BTreeSet<&str>,
    ) -> Result<Result<Targets<'_>, String>, Error> {
        let Some((id, limit)) = job.settings.inventory.zip(job.limit.as_deref()) else {
            return Ok(Err(
                "its inventory was deleted, or the controller does not show it or the limit".into(),
            ));
        };
        let inventory = match self.0.entry((id, job.slice())) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unread) => {
                let script = match job.slice() {
                    Some(slice) => cx.client.inventory_slice(id, slice),
                    None => cx.client.inventory_script(id),
                };
                unread.insert(match script {
                    Ok(script) => Ok(script.into()),
                    Err(error) if error.is_forbidden() => {
                        Err("this user needs the Read role on its inventory".into())
                    }
                    Err(error) if error.is_final_answer() => {
                        Err("its inventory was deleted, or is too large to read".into())
                    }
                    Err(error) => return Err(error),
                })
            }
        };
        Ok(match inventory {
            Ok(inventory) => select(inventory, limit, patterns),
            Err(why) => Err(why.clone()),
        })
    }
}

fn select<'i>(
    inventory: &'i Inventory,
    limit: &str,
    patterns: &BTreeSet<&str>,
) -> Result<Targets<'i>, String> {
    let hosts = |pattern| inventory.select(&Pattern::parse(pattern)).map_err(|why| why.to_string());
    let (in_limit, mut in_plays) = (BTreeSet::from_iter(hosts(limit)?), BTreeSet::new());
    for pattern in patterns {
        in_plays.extend(hosts(pattern)?.into_iter().filter(|host| in_limit.contains(host)));
    }
    Ok(Targets { in_limit, in_plays })
}

//! Reading the inventories of a plan's jobs.

use std::collections::BTreeSet;

use bide_controller::api::Object;
use bide_controller::{Client, Error, Visible};
use bide_plan::{Facts, Inventory, InventoryFacts, Known, Pattern, PlannedNode, Unknown};

/// Reads each whole, once.
pub fn read_inventories(
    client: Client<'_>,
    facts: &mut Facts,
    jobs: &[&PlannedNode],
) -> Result<(), Error> {
    let ids = BTreeSet::from_iter(jobs.iter().filter_map(|job| job.inventory().ok()?));
    let unnamed =
        Vec::from_iter(ids.iter().copied().filter(|id| !facts.inventories.contains_key(id)));
    for summary in client.inventory_summaries(&unnamed).unless_refused()?.unwrap_or_default() {
        facts.inventories.insert(summary.id, InventoryFacts { summary, content: None });
    }
    let mut unread = Vec::from_iter(facts.inventories.values_mut());
    unread.retain(|it| it.content.is_none() && ids.contains(&it.summary.id));
    let with_sources = unread.iter().filter(|it| it.summary.may_have_sources());
    let sources = client.sources_of(&Vec::from_iter(with_sources.map(|it| it.summary.id)))?;
    for InventoryFacts { summary, content } in unread {
        let own = sources.iter().filter(|it| it.inventory_id().is_none_or(|id| id == summary.id));
        *content = Some(match own.filter_map(change_by).next() {
            Some(why) => Err(why),
            None if summary.is_federated() => Err(Unknown::because("the inventory is federated")),
            None => read_content(client, summary.id, &summary.name)?,
        });
    }
    Ok(())
}

fn change_by(source: &Object) -> Option<Unknown> {
    match source.updates_on_launch() {
        Some(false) => {
            source.is_updating().then(|| Unknown::because("the inventory is being synced"))
        }
        Some(true) => Some(Unknown::because("the inventory syncs on launch")),
        None => Some(Unknown::because("the inventory may sync on launch")),
    }
}

fn read_content(client: Client<'_>, id: u64, name: &str) -> Result<Known<Inventory>, Error> {
    match client.inventory_script(id) {
        Ok(script) => Ok(Ok(script.into())),
        Err(error) if error.is_forbidden() => {
            Ok(Err(Unknown::NeedsRead(format!("the inventory {name}"))))
        }
        Err(error) if error.is_final_answer() => Ok(Err(Unknown::because(error))),
        Err(error) => Err(error),
    }
}

/// Whether each plain name in `limit` is an enabled host or a group. It asks only for those names.
pub fn has_all_names(
    client: Client<'_>,
    inventory: u64,
    limit: &Pattern<'_>,
) -> Result<bool, Error> {
    let mut names = BTreeSet::from_iter(
        limit.fallible_terms().filter(|it| it.is_plain()).map(|it| it.expression),
    );
    let Some(hosts) =
        client.hosts_named(inventory, &Vec::from_iter(names.clone())).unless_refused()?
    else {
        return Ok(false);
    };
    hosts
        .iter()
        .filter(|host| host.enabled == Some(true))
        .for_each(|host| _ = names.remove(&*host.name));
    let groups = client.groups_named(inventory, &Vec::from_iter(names.clone())).unless_refused()?;
    groups.iter().flatten().for_each(|group| _ = names.remove(&*group.name));
    Ok(names.is_empty())
}

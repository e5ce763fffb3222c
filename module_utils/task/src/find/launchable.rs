//! Finding out what a name is: a job template, a workflow, a project or an inventory.

use bide_controller::api::{Object, Resource};
use bide_controller::lookup::{LookupError, NoUniqueMatch, Scope};
use bide_protocol::message;
use serde::Deserialize;

use super::look_up::{add_alike, look_up_quietly, suggestion};
use crate::result::{Event, Launchable, Target};
use crate::session::{Context, filled};
use crate::verdict::{Outcome, TaskError, listed};

const MAX_CANDIDATES: usize = 10;

#[derive(Deserialize)]
pub struct LaunchableName {
    pub name: String,
    pub r#type: Option<Launchable>,
    pub organization: Option<String>,
}

impl LaunchableName {
    /// A commit status needs a name for the run, even if nothing is found.
    pub fn find_to_launch(&self, cx: Context<'_>) -> Result<(Launchable, Object), TaskError> {
        self.find(cx).inspect_err(|_| {
            cx.emit(Event::Target(Target::Run { template: Some(self.name.clone()) }))
        })
    }

    pub(crate) fn find(&self, cx: Context<'_>) -> Result<(Launchable, Object), TaskError> {
        let scope = Scope::Within(filled(&self.organization));
        let (mut found, mut misses) = (Vec::new(), Vec::new());
        for kind in
            Launchable::ALL.into_iter().filter(|it| self.r#type.is_none_or(|own| own == *it))
        {
            // Templates and projects share their ids, and inventories count apart.
            let is_id = |(_, object): &(_, Object)| object.id.to_string() == self.name;
            if kind == Launchable::Inventory && found.iter().any(is_id) {
                continue;
            }
            match look_up_quietly(cx, kind.resource(), &self.name, scope) {
                Ok(object) => found.push((kind, object)),
                Err(LookupError::Controller(error)) => return Err(error.into()),
                Err(LookupError::NoUniqueMatch(miss)) => {
                    found.extend(miss.matches.iter().map(|object| (kind, object.clone())));
                    misses.push(*miss);
                }
            }
        }
        match <[_; 1]>::try_from(found) {
            // A mistyped id of a template must not sync an inventory.
            Ok([(Launchable::Inventory, object)])
                if self.r#type.is_none() && object.id.to_string() == self.name =>
            {
                let msg = message!(
                    "No template that this user may see has the id {}. For the inventory {}, add `type: inventory`.",
                    object.id,
                    object.describe()
                );
                Err(TaskError::new(Outcome::NotFound, msg))
            }
            Ok([one]) => Ok(one),
            Err(none) if none.is_empty() => Err(self.missing(cx, misses, scope)),
            Err(several) => Err(self.ambiguous(&several)),
        }
    }

    fn ambiguous(&self, all: &[(Launchable, Object)]) -> TaskError {
        let describe = |(kind, object): &(Launchable, Object)| {
            format!("the {} {}", kind.resource(), object.describe())
        };
        let msg = message!(
            "'{}' could be any of: {}. Give its id, <type> or <organization>.",
            self.name,
            listed(all.iter().map(describe), MAX_CANDIDATES)
        );
        TaskError::new(Outcome::Refused, msg)
    }

    fn missing(
        &self,
        cx: Context<'_>,
        mut misses: Vec<NoUniqueMatch>,
        scope: Scope<'_>,
    ) -> TaskError {
        let elsewhere = misses.iter().flat_map(|miss| {
            miss.elsewhere
                .iter()
                .map(|object| format!("the {} {}", miss.resource, object.describe()))
        });
        let elsewhere = Vec::from_iter(elsewhere);
        let hint = if elsewhere.is_empty() {
            // One search covers every kind of template.
            misses.dedup_by_key(|miss| miss.resource == Resource::Inventory);
            for miss in &mut misses {
                if miss.resource != Resource::Inventory {
                    miss.resource = Resource::AnyTemplate;
                }
                add_alike(cx, miss, scope);
            }
            misses
                .iter()
                .min_by_key(|miss| miss.alike.is_none())
                .map(suggestion)
                .unwrap_or_default()
        } else {
            message!("Other organizations have: {}.", listed(elsewhere, MAX_CANDIDATES))
        };
        let any = "job template, workflow, project or inventory".to_owned();
        let msg = message!(
            "No {} that this user may see has the name or id '{}'. {}",
            self.r#type.map_or(any, |kind| kind.resource().to_string()),
            self.name,
            hint
        );
        TaskError::new(Outcome::NotFound, msg)
    }
}

//! Making a label. Its name is unique within its organization, so of several requests for one name
//! exactly one succeeds, and asking again cannot make a second label.

use std::collections::VecDeque;

use bide_controller::api::{Endpoint, Page};
use bide_controller::lookup::Object;
use bide_controller::{Error, WriteResult};
use serde_json::json;

use crate::Context;

const MAX_TRIES: usize = 3;
const MAX_ORGANIZATIONS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Creation {
    /// Certainly by this task.
    Made(u64),
    /// By someone else, or by a request of this task whose answer was lost.
    Exists(u64),
    /// The controller does not take the name, or this user may make no label.
    Refused,
}

/// A label needs an organization that the user belongs to. All tasks try the same ones in the same order,
/// so that they compete for the same label: the template's, and then the others by id.
pub(super) struct LabelMaker {
    preferred: Option<u64>,
    /// Those that have not turned this user away.
    organizations: VecDeque<u64>,
    has_listed: bool,
}

impl LabelMaker {
    pub fn new(preferred: Option<u64>) -> Self {
        Self { preferred, organizations: preferred.into_iter().collect(), has_listed: false }
    }

    pub fn make(&mut self, cx: Context<'_>, name: &str) -> Result<Creation, Error> {
        while let Some(organization) = self.organization(cx)? {
            if let Some(creation) = make_in(cx, name, organization)? {
                return Ok(creation);
            }
            self.organizations.pop_front();
        }
        Ok(Creation::Refused)
    }

    fn organization(&mut self, cx: Context<'_>) -> Result<Option<u64>, Error> {
        if self.organizations.is_empty() && !std::mem::replace(&mut self.has_listed, true) {
            let list = Endpoint::new("organizations").with("order_by", "id");
            let visible = cx.client.list_start::<Object>(list, MAX_ORGANIZATIONS)?.rows;
            let others = visible.iter().map(|row| row.id).filter(|id| Some(*id) != self.preferred);
            self.organizations.extend(others);
        }
        Ok(self.organizations.front().copied())
    }
}

/// None if this user may make no label in that organization.
fn make_in(cx: Context<'_>, name: &str, organization: u64) -> Result<Option<Creation>, Error> {
    let labels = Endpoint::new("labels");
    // A name that is taken and one that is not allowed are both a 400, so the list decides.
    let existing = || {
        let page: Page<Object> = cx.client.get(&labels.clone().with("name", name))?;
        let label = page.results.iter().find(|label| label.name == name);
        Ok::<_, Error>(label.map(|label| Creation::Exists(label.id)))
    };
    let mut cause = String::new();
    for _ in 0..MAX_TRIES {
        cause = match cx.client.post(&labels, json!({"name": name, "organization": organization})) {
            Ok(WriteResult::Done(answer)) => match Object::try_from(answer) {
                Ok(label) => return Ok(Some(Creation::Made(label.id))),
                Err(_) => "the answer does not describe a label".to_owned(),
            },
            Ok(WriteResult::InDoubt(cause)) => cause,
            Err(error) if error.is_refused_with(400) => {
                return Ok(existing()?.or(Some(Creation::Refused)));
            }
            Err(Error::Refused(_)) => return existing(),
            Err(error) => return Err(error),
        };
        if let Some(label) = existing()? {
            return Ok(Some(label));
        }
    }
    Err(Error::Unreachable(format!("The label '{name}' could not be made: {cause}.")))
}

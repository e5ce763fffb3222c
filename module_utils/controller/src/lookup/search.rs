//! Choosing an object by its name, its id or `name++organization`.
//!
//! One list request fetches everything that the text could mean, and the choice is made here. That needs
//! no right to read organizations, and none of the server's named URLs, which pick at random.

use super::choice::{Choice, Reference, Scope};
use super::error::{LookupError, NoUniqueMatch};
use crate::api::{Endpoint, Object, Resource};
use crate::client::Client;
use crate::error::Error;

/// How many objects may share a name.
const MAX_SAME_NAME: usize = 1000;
const MAX_ALIKE: usize = 400;

impl Client<'_> {
    /// The one object that `text` means. If that is by its id, also any other whose name is that id.
    pub fn find_object(
        &self,
        resource: Resource,
        text: &str,
        scope: Scope<'_>,
    ) -> Result<(Object, Option<Object>), LookupError> {
        let reference = Reference::new(text);
        let mut query = reference.filters();
        if let Scope::Inventory(id) = scope {
            query.push(("inventory", id.to_string()));
        }
        let list = Endpoint::new(resource.collection());
        let list = query.iter().fold(list, |list, (key, value)| list.with(key, value));
        let rows: Vec<Object> = self.list(list.clone().with("order_by", "id"), MAX_SAME_NAME)?;
        let (matches, elsewhere) = match reference.choose(rows, scope) {
            Choice::One { object, shadowed } => return Ok((object, shadowed)),
            Choice::Several(matches) => (matches, Vec::new()),
            Choice::None { elsewhere } => (Vec::new(), elsewhere),
        };
        Err(LookupError::NoUniqueMatch(Box::new(NoUniqueMatch {
            resource,
            text: text.to_owned(),
            request: self.locate(&list),
            query,
            matches,
            elsewhere,
            alike: None,
        })))
    }

    /// Objects that `text` could be a mistake for: those whose name differs only in case, or else those that have a
    /// part of it. For a template, they may be of any kind.
    pub fn objects_like(
        &self,
        resource: Resource,
        text: &str,
        scope: Scope<'_>,
    ) -> Result<Vec<Object>, Error> {
        let reference = Reference::new(text);
        let is_template = matches!(
            resource,
            Resource::JobTemplate | Resource::WorkflowTemplate | Resource::Project
        );
        let resource = if is_template { Resource::AnyTemplate } else { resource };
        let mut list = Endpoint::new(resource.collection()).with("order_by", "id");
        if let Scope::Inventory(id) = scope {
            list = list.with("inventory", id);
        }
        if let Some(id) = reference.id() {
            return Ok(self.list_start(list.with("id", id), 1)?.rows);
        }
        let same = list.clone().with("name__iexact", reference.name());
        let same = self.list_start::<Object>(same, MAX_ALIKE)?.rows;
        if !same.is_empty() {
            return Ok(same);
        }
        // A slip spoils one third of a name, or two if it swaps letters.
        let letters: Vec<char> = reference.name().chars().collect();
        let thirds = letters.chunks(letters.len().div_ceil(3).max(1)).map(String::from_iter);
        let list = thirds.fold(list, |list, third| list.with("or__name__icontains", third));
        Ok(self.list_start(list, MAX_ALIKE)?.rows)
    }
}

//! Choosing an object by its name, its id or `name++organization`.
//!
//! One list request fetches everything that the text could mean, and the choice is made here. That needs
//! no right to read organizations, and none of the server's named URLs, which pick at random.

mod choice;
mod error;
mod object;

pub use self::choice::Scope;
use self::choice::{Choice, Reference};
pub use self::error::{LookupError, NoUniqueMatch};
pub use self::object::{Object, Resource};
use crate::Client;
use crate::api::Endpoint;

/// How many objects may share a name.
const MAX_SAME_NAME: usize = 1000;

impl Client<'_> {
    /// The one object that `text` means.
    pub fn look_up(
        &self,
        resource: Resource,
        text: &str,
        scope: Scope<'_>,
    ) -> Result<Object, LookupError> {
        let reference = Reference::new(text);
        let mut query = reference.filters();
        if let Scope::Inventory(id) = scope {
            query.push(("inventory", id.to_string()));
        }
        let list = Endpoint::new(resource.collection());
        let list = query.iter().fold(list, |list, (key, value)| list.with(key, value));
        let rows: Vec<Object> = self.list(list.clone().with("order_by", "id"), MAX_SAME_NAME)?;
        let (matches, elsewhere) = match reference.choose(rows, scope) {
            Choice::One { object, shadowed } => {
                if let Some(other) = shadowed {
                    self.warn(format!(
                        "{text} is the id of the {resource} {} and the name of the {resource} {}. \
                         It is taken as the id.",
                        object.describe(),
                        other.describe()
                    ));
                }
                return Ok(object);
            }
            Choice::Several(matches) => (matches, Vec::new()),
            Choice::None { elsewhere } => (Vec::new(), elsewhere),
        };
        Err(LookupError::NoUniqueMatch(Box::new(NoUniqueMatch {
            resource,
            text: text.to_owned(),
            // Spelt as awx.awx spells it.
            request: self.locate(&list).replace("%20", "+"),
            query,
            matches,
            elsewhere,
        })))
    }
}

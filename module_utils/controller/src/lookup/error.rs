use super::choice::Reference;
use crate::api::{Object, Resource};
use crate::error::Error;

#[derive(Debug, thiserror::Error)]
pub enum LookupError {
    #[error(transparent)]
    Controller(#[from] Error),
    #[error("No single {} is named '{}'.", .0.resource, .0.text)]
    NoUniqueMatch(Box<NoUniqueMatch>),
}

/// A text that means no object, or several.
#[derive(Clone, Debug)]
pub struct NoUniqueMatch {
    pub resource: Resource,
    pub text: String,
    /// The path and query that were asked for.
    pub request: String,
    pub query: Vec<(&'static str, String)>,
    pub matches: Vec<Object>,
    /// Objects of that name outside the organization that was asked for.
    pub elsewhere: Vec<Object>,
    /// What may have been meant: an object with a similar name, or a template of another kind.
    pub alike: Option<Object>,
}

impl NoUniqueMatch {
    /// The text without an organization.
    pub fn name(&self) -> String {
        Reference::new(&self.text).name().to_owned()
    }

    pub fn is_ambiguous(&self) -> bool {
        !self.matches.is_empty()
    }
}

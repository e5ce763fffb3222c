use std::fmt;

use super::{Object, Resource};
use crate::Error;

const MAX_LISTED: usize = 10;

#[derive(Debug, thiserror::Error)]
pub enum LookupError {
    #[error(transparent)]
    Controller(#[from] Error),
    #[error("{0}")]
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
}

impl NoUniqueMatch {
    pub fn is_ambiguous(&self) -> bool {
        !self.matches.is_empty()
    }

    /// The cause and the fix.
    pub fn advice(&self) -> String {
        let Self { resource, text, matches, elsewhere, .. } = self;
        if self.is_ambiguous() {
            format!(
                "The {resource} '{text}' could be any of {}. Give its id, or NAME++ORGANIZATION.",
                list(matches)
            )
        } else if elsewhere.is_empty() {
            format!(
                "No {resource} that this user may see has the name or id '{text}'. \
                 Names are case sensitive."
            )
        } else if elsewhere.iter().filter_map(Object::organization).any(|own| own.name.is_empty()) {
            format!("Cannot tell whether that organization has {}. Give an id.", list(elsewhere))
        } else {
            format!("That organization has no such {resource}; there is only {}.", list(elsewhere))
        }
    }
}

impl fmt::Display for NoUniqueMatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (request, count) = (&self.request, self.matches.len());
        write!(f, "Request to {request} returned {count} items, expected 1. {}", self.advice())
    }
}

fn list(objects: &[Object]) -> String {
    let mut names: Vec<_> = objects.iter().take(MAX_LISTED).map(Object::describe).collect();
    if objects.len() > MAX_LISTED {
        names.push(format!("{} more", objects.len() - MAX_LISTED));
    }
    names.join(", ")
}

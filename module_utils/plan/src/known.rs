//! A value with where it comes from, or why it is not known.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

pub type Known<T> = Result<T, Unknown>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unknown {
    /// The node at this path has yet to end.
    After(String),
    /// As in "the inventory Prod".
    NeedsRead(String),
    Because(String),
}

impl Unknown {
    pub(crate) const NEEDS_READ: &str = "needs Read on ";

    pub(crate) fn not_shown() -> Self {
        Self::because("the controller does not show it")
    }

    pub fn because(reason: impl fmt::Display) -> Self {
        Self::Because(reason.to_string())
    }
}

impl fmt::Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::After(path) => write!(f, "known after {path}"),
            Self::NeedsRead(object) => write!(f, "{}{object}", Self::NEEDS_READ),
            Self::Because(reason) => f.write_str(reason),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Source {
    Launch,
    Workflow,
    Node,
    Survey,
    Template,
    Artifact,
}

/// A run's inventory, limit or other prompt. It is null if nothing sets it.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub value: Value,
    pub source: Source,
}

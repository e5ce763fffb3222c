//! What a run that passed may still hide. Each is a warning, and `fail_on` makes it a failure.

use std::fmt;

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ConcernKind {
    HandledFailure,
    NoHosts,
    Incomplete,
}

impl fmt::Display for ConcernKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::HandledFailure => "handled_failure",
            Self::NoHosts => "no_hosts",
            Self::Incomplete => "incomplete",
        })
    }
}

/// One that was found, or that could not be ruled out.
#[derive(Clone, Debug)]
pub struct Concern {
    pub kind: ConcernKind,
    pub text: String,
}

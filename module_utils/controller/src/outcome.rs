use std::fmt;

use serde::Serialize;

/// How a task ended, or how a run or a node stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
pub enum Outcome {
    Successful,
    Approved,
    AwaitingApproval,
    Unfinished,
    CheckMode,
    Failed,
    Error,
    Canceled,
    Denied,
    Expired,
    NotReached,
    WaitTimeout,
    Interrupted,
    Unreachable,
    LaunchUnknown,
    NotFound,
    Refused,
    Invalid,
}

impl Outcome {
    /// Whether a wait that ends this way lets the play go on.
    pub fn passes(self) -> bool {
        self.is_success()
            || matches!(self, Self::AwaitingApproval | Self::Unfinished | Self::CheckMode)
    }

    /// Whether the run is over, and went well.
    pub fn is_success(self) -> bool {
        matches!(self, Self::Successful | Self::Approved)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Successful => "successful",
            Self::Approved => "approved",
            Self::AwaitingApproval => "awaiting_approval",
            Self::Unfinished => "unfinished",
            Self::CheckMode => "check_mode",
            Self::Failed => "failed",
            Self::Error => "error",
            Self::Canceled => "canceled",
            Self::Denied => "denied",
            Self::Expired => "expired",
            Self::NotReached => "not_reached",
            Self::WaitTimeout => "wait_timeout",
            Self::Interrupted => "interrupted",
            Self::Unreachable => "unreachable",
            Self::LaunchUnknown => "launch_unknown",
            Self::NotFound => "not_found",
            Self::Refused => "refused",
            Self::Invalid => "invalid",
        }
    }
}

impl From<Outcome> for &'static str {
    fn from(outcome: Outcome) -> Self {
        outcome.as_str()
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

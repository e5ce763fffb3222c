//! Why a task has no run. Messages open with awx.awx's, since playbooks match on them.

use bide_controller::api::RunRef;
use bide_controller::lookup::{LookupError, NoUniqueMatch, Object, Resource};
use bide_controller::{Error, Refusal};

use crate::{HasOutcome, Outcome, RunView, explain, explain_refusal, listed};

#[derive(Debug, thiserror::Error)]
pub enum LaunchError {
    #[error("{}", explain(.0))]
    Controller(#[from] Error),
    /// The options cannot work on any controller.
    #[error("{0}")]
    Invalid(String),
    /// There is nothing to launch.
    #[error("{0}")]
    NotFound(String),
    /// A name that means several objects, or a value that names none.
    #[error("Request to {} returned {} items, expected 1. {}", .0.request.replace("%20", "+"), .0.matches.len(), advice(.0))]
    Unresolved(Box<NoUniqueMatch>),
    /// Values that the controller would drop, and launch without.
    #[error(
        "Parameters specified which can not be passed into {resource}, see errors for details. {}",
        with_periods(errors)
    )]
    NotAccepted { resource: Resource, errors: Vec<String> },
    /// What check mode says in place of [`Self::Refused`].
    #[error("The controller would refuse to start {subject}. {}", with_periods(errors))]
    Preflight { subject: String, errors: Vec<String> },
    #[error("{}", refused(action, refusal, preflight_errors))]
    Refused { action: &'static str, refusal: Box<Refusal>, preflight_errors: Vec<String> },
    #[error(
        "The idempotency key belongs to {} {}, which was launched with other values for: {}. \
         Use a new key for a new launch.",
        run.kind, run.id, fields.join(", ")
    )]
    KeyTaken { run: Box<RunView>, fields: Vec<String> },
    /// The wait for the run of the task that holds the key's claim was cut short.
    #[error(
        "{} Nothing was launched: an earlier attempt or another task has claimed the idempotency key, and \
         its run has not appeared yet. A rerun attaches to that run, or launches once the claim has expired.",
        explain(.0)
    )]
    Claimed(Error),
    /// Why a resume would not do what the old run would have done.
    #[error("Cannot resume {run}. {}", with_periods(errors))]
    NotResumable { run: RunRef, errors: Vec<String> },
    #[error("{}", already_resumed(*old, run))]
    AlreadyResumed { old: RunRef, run: Box<RunView> },
    /// A run may exist, and it is not known which.
    #[error("{reason}")]
    Unknown { reason: String, candidates: Vec<RunView>, was_sent: bool },
}

impl LaunchError {
    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Controller(error) | Self::Claimed(error) => error.outcome(),
            Self::Invalid(_) => Outcome::Invalid,
            Self::NotFound(_) => Outcome::NotFound,
            Self::Unresolved(no_match) if !no_match.is_ambiguous() => Outcome::NotFound,
            Self::Unresolved(_)
            | Self::NotAccepted { .. }
            | Self::Preflight { .. }
            | Self::Refused { .. }
            | Self::NotResumable { .. }
            | Self::AlreadyResumed { .. }
            | Self::KeyTaken { .. } => Outcome::Refused,
            Self::Unknown { .. } => Outcome::LaunchUnknown,
        }
    }

    /// For the thing to be launched, whose absence awx.awx words as `opening`.
    pub(super) fn missing(opening: impl Into<String>) -> impl FnOnce(LookupError) -> Self {
        |error| match error {
            LookupError::NoUniqueMatch(no_match) if !no_match.is_ambiguous() => {
                Self::NotFound(with_periods(&[opening.into(), advice(&no_match)]))
            }
            other => other.into(),
        }
    }
}

impl From<LookupError> for LaunchError {
    fn from(error: LookupError) -> Self {
        match error {
            LookupError::Controller(error) => Self::Controller(error),
            LookupError::NoUniqueMatch(no_match) => Self::Unresolved(no_match),
        }
    }
}

fn refused(action: &str, refusal: &Refusal, preflight_errors: &[String]) -> String {
    let mut parts = match refusal.status {
        403 | 405 => vec![explain_refusal(refusal)],
        _ => {
            vec![format!("Failed to {action}, see response for details"), explain_refusal(refusal)]
        }
    };
    parts.extend_from_slice(preflight_errors);
    with_periods(&parts)
}

fn already_resumed(old: RunRef, run: &RunView) -> String {
    let RunView { kind, id, status, ui_url, .. } = run;
    let state = match status {
        _ if !status.is_final() => format!("A resume is under way: {kind} {id} is {status}"),
        _ if status.is_unsuccessful() => format!(
            "It was already resumed as {kind} {id}, which ended as {status}: resume that run instead"
        ),
        _ => format!("It was already resumed as {kind} {id}, which succeeded"),
    };
    format!("Cannot resume {old}. {state}. Nothing was launched. {ui_url}")
}

fn with_periods(parts: &[String]) -> String {
    let close = |part: &String| format!("{}.", part.strip_suffix('.').unwrap_or(part));
    parts.iter().map(close).collect::<Vec<_>>().join(" ")
}

/// The cause and the fix.
pub(crate) fn advice(no_match: &NoUniqueMatch) -> String {
    let NoUniqueMatch { resource, text, matches, elsewhere, .. } = no_match;
    let list = |objects: &[Object]| listed(objects.iter().map(Object::describe), 10);
    if no_match.is_ambiguous() {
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

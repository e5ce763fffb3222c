//! Why a task has no run. Messages open with awx.awx's, since playbooks match on them.

use bide_controller::api::{Object, Resource, RunRef};
use bide_controller::lookup::{LookupError, NoUniqueMatch};
use bide_controller::{Error, Refusal};
use bide_protocol::{Message, message};

use crate::find::suggestion;
use crate::result::RunView;
use crate::verdict::{HasOutcome, Outcome, explain, explain_refusal, listed, sentences};

#[derive(Debug)]
pub enum LaunchError {
    Controller(Error),
    /// The options cannot work on any controller.
    Invalid(Message),
    /// There is nothing to launch.
    NotFound(Message),
    /// A name that means several objects, or a value that names none.
    Unresolved(Box<NoUniqueMatch>),
    /// Values that the controller would drop, and launch without.
    NotAccepted {
        resource: Resource,
        errors: Vec<Message>,
    },
    /// A finding refuses the launch. These are the other reasons against it.
    Findings(Vec<Message>),
    /// What check mode says in place of [`Self::Refused`].
    Preflight {
        subject: String,
        errors: Vec<Message>,
    },
    Refused {
        action: &'static str,
        refusal: Box<Refusal>,
        preflight_errors: Vec<Message>,
    },
    KeyTaken {
        run: Box<RunView>,
        fields: Vec<String>,
    },
    /// The wait for the run of the task that holds the key's claim was cut short.
    Claimed(Error),
    /// Why a resume would not do what the old run would have done.
    NotResumable {
        run: RunRef,
        errors: Vec<Message>,
    },
    AlreadyResumed {
        old: RunRef,
        run: Box<RunView>,
    },
    /// A run may exist, and it is not known which.
    Unknown {
        reason: Message,
        candidates: Vec<RunView>,
        was_sent: bool,
    },
}

impl LaunchError {
    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Controller(error) | Self::Claimed(error) => error.outcome(),
            Self::Invalid(_) => Outcome::Invalid,
            Self::NotFound(_) => Outcome::NotFound,
            Self::Unresolved(no_match) if !no_match.is_ambiguous() => Outcome::NotFound,
            Self::Unresolved(_)
            | Self::Findings(_)
            | Self::NotAccepted { .. }
            | Self::Preflight { .. }
            | Self::Refused { .. }
            | Self::NotResumable { .. }
            | Self::AlreadyResumed { .. }
            | Self::KeyTaken { .. } => Outcome::Refused,
            Self::Unknown { .. } => Outcome::LaunchUnknown,
        }
    }

    pub fn message(&self) -> Message {
        match self {
            Self::Controller(error) => explain(error),
            Self::Findings(errors) => sentences!["Nothing was launched.", with_periods(errors)],
            Self::Invalid(message)
            | Self::NotFound(message)
            | Self::Unknown { reason: message, .. } => message.clone(),
            Self::Unresolved(no_match) => message!(
                "Request to {} returned {} items, expected 1. {}",
                no_match.request.replace("%20", "+"),
                no_match.matches.len(),
                advice(no_match)
            ),
            Self::NotAccepted { resource, errors } => message!(
                "Parameters specified which can not be passed into {}, see errors for details. {}",
                resource,
                with_periods(errors)
            ),
            Self::Preflight { subject, errors } => message!(
                "The controller would refuse to start {}. {}",
                subject,
                with_periods(errors)
            ),
            Self::Refused { action, refusal, preflight_errors } => {
                refused(action, refusal, preflight_errors)
            }
            Self::KeyTaken { run, fields } => message!(
                "The idempotency key belongs to {} {}, which was launched with other values for: {}. \
                 Use a new key for a new launch.",
                run.kind,
                run.id,
                fields.join(", ")
            ),
            Self::Claimed(error) => message!(
                "{} Nothing was launched: an earlier attempt or another <task|command or task> has claimed the idempotency \
                 key, and its run has not appeared yet. A rerun attaches to that run, or launches once the claim has expired.",
                explain(error)
            ),
            Self::NotResumable { run, errors } => {
                sentences![message!("Cannot resume {}.", run), with_periods(errors)]
            }
            Self::AlreadyResumed { old, run } => already_resumed(*old, run).into(),
        }
    }

    /// For the thing to be launched, whose absence awx.awx words as `opening`.
    pub(crate) fn missing(opening: impl Into<Message>) -> impl FnOnce(LookupError) -> Self {
        |error| match error {
            LookupError::NoUniqueMatch(no_match) if !no_match.is_ambiguous() => {
                Self::NotFound(with_periods(&[opening.into(), advice(&no_match)]))
            }
            other => other.into(),
        }
    }
}

impl From<Error> for LaunchError {
    fn from(error: Error) -> Self {
        Self::Controller(error)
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

fn refused(action: &str, refusal: &Refusal, preflight_errors: &[Message]) -> Message {
    let opening = (!matches!(refusal.status, 403 | 405))
        .then(|| message!("Failed to {}, see response for details", action));
    let parts = opening.into_iter().chain([explain_refusal(refusal).into()]);
    with_periods(&Vec::from_iter(parts.chain(preflight_errors.iter().cloned())))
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

fn with_periods(parts: &[Message]) -> Message {
    let close = |part: &Message| {
        message!("{}{}", part, if part.text().ends_with(['.', '?']) { "" } else { "." })
    };
    Message::join(parts.iter().map(close), " ")
}

/// The cause and the fix.
pub(crate) fn advice(no_match: &NoUniqueMatch) -> Message {
    let NoUniqueMatch { resource, text, matches, elsewhere, .. } = no_match;
    let list = |objects: &[Object]| listed(objects.iter().map(Object::describe), 10);
    let text = if no_match.is_ambiguous() {
        format!(
            "The {resource} '{text}' could be any of {}. Give its id, or NAME++ORGANIZATION.",
            list(matches)
        )
    } else if elsewhere.is_empty() {
        return message!(
            "No {} that this user may see has the name or id '{}'. {}",
            resource,
            text,
            suggestion(no_match)
        );
    } else if elsewhere.iter().filter_map(Object::organization).any(|own| own.name.is_empty()) {
        format!("Cannot tell whether that organization has {}. Give an id.", list(elsewhere))
    } else {
        format!("That organization has no such {resource}; there is only {}.", list(elsewhere))
    };
    text.into()
}

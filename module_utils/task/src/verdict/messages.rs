//! The wording that messages share. They open with awx.awx's words where playbooks match on them.

use std::fmt::Display;

use bide_controller::{Credentials, Error, Refusal};
use bide_protocol::{Message, message};

/// A controller's error as a task words it.
pub fn explain(error: &Error) -> Message {
    match error {
        Error::OutOfTime => message!("The time allowed by `timeout` ran out."),
        Error::Interrupted => message!("The <task|command> was interrupted."),
        Error::NotFound { path } => {
            format!("The requested object could not be found at {path}.").into()
        }
        Error::Unauthorized { path, credentials } => {
            let advice = match credentials {
                Credentials::None => {
                    message!(
                        "Set <controller_oauthtoken>, or <controller_username> and <controller_password>."
                    )
                }
                Credentials::Token(_) => {
                    message!(
                        "Check that <controller_oauthtoken> is this controller's, and has not expired."
                    )
                }
                Credentials::Password { .. } => {
                    message!("Check <controller_username> and <controller_password>.")
                }
            };
            message!("Invalid authentication credentials for {} (HTTP 401). {}", path, advice)
        }
        Error::Refused(refusal) => explain_refusal(refusal).into(),
        Error::Unreachable(_) | Error::TooLarge(_) | Error::Misconfigured(_) => error.into(),
    }
}

pub fn explain_refusal(refusal: &Refusal) -> String {
    let Refusal { method, path, .. } = refusal;
    let opening = match refusal.status {
        403 => format!("You don't have permission to {method} to {path} (HTTP 403)."),
        405 => format!(
            "Cannot make a request with the {method} method to this endpoint {path} (HTTP 405)."
        ),
        _ => return refusal.to_string(),
    };
    format!("{opening} {}", refusal.reason()).trim_end().to_owned()
}

/// The same for a step with a time limit of its own, which is not the task's `timeout`.
pub fn explain_step(error: &Error) -> Message {
    match error {
        Error::OutOfTime => "The controller did not answer in time.".into(),
        other => explain(other),
    }
}

/// How awx.awx opens its messages about one run.
pub struct Openings {
    pub(crate) failed: Message,
    pub timed_out: Message,
    /// Whether a run that did not succeed is returned whole, as `job_data`.
    pub(crate) has_job_data: bool,
}

impl Openings {
    pub fn new(kind: &str, name: impl Display) -> Self {
        Self {
            failed: message!("The {} - {}, failed", kind, name),
            timed_out: message!("Monitoring of {} - {} aborted due to timeout", kind, name),
            has_job_data: true,
        }
    }

    /// Those of `job_wait`.
    pub fn of_id(id: u64) -> Self {
        Self {
            failed: message!("Job with id {} failed", id),
            has_job_data: false,
            ..Self::new("Job", id)
        }
    }

    /// The first sentence about a wait that `error` ended.
    pub(crate) fn stopped(&self, error: &Error) -> Message {
        if matches!(error, Error::OutOfTime) {
            message!("{}.", self.timed_out)
        } else {
            explain(error)
        }
    }
}

/// Joins, as a message, those of its arguments that are not empty.
macro_rules! sentences {
    ($($part:expr),+ $(,)?) => {
        bide_protocol::Message::join([$(bide_protocol::Message::from($part)),+], " ")
    };
}
pub(crate) use sentences;

/// How many nodes, roles or variables a message names.
pub const MAX_NAMED: usize = 20;
/// How many hosts a message names.
pub const MAX_NAMED_HOSTS: usize = 5;
/// How many runs a message names.
pub const MAX_NAMED_RUNS: usize = 5;

/// As in "a, b, and 3 more", or "none".
pub fn listed(items: impl IntoIterator<Item = impl Display>, max: usize) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(max).map(|item| item.to_string()).collect();
    shown.extend(Some(items.count()).filter(|more| *more > 0).map(and_more));
    if shown.is_empty() { "none".to_owned() } else { shown.join(", ") }
}

pub fn and_more(count: impl Display) -> String {
    format!("and {count} more")
}

/// As in "42s", "3m07s" and "2h05m".
pub fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

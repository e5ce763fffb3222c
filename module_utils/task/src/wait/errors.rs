//! How a wait that does not pass is put into words.

use std::fmt::Display;
use std::time::Duration;

use bide_controller::Error;
use bide_controller::api::Run;
use bide_protocol::{Message, message};

use crate::cancel::{Ownership, cancel_after_wait};
use crate::result::Running;
use crate::session::Task;
use crate::verdict::{HasOutcome, Openings, Outcome, TaskError, explain, sentences};

/// A run is `new` only while the request that launches it is being served.
pub const START_TIME: Duration = Duration::from_secs(60);

/// The run ended without success. awx.awx says "failed" however it ended.
pub fn run_failed(
    task: &mut Task<'_>,
    run: &Run,
    openings: &Openings,
    cause: impl Into<Message>,
) -> TaskError {
    let cause = cause.into();
    let ending = match run.outcome() {
        Outcome::Canceled => Some("was canceled"),
        Outcome::Denied => Some("was denied"),
        Outcome::Expired => Some("expired"),
        _ => None,
    };
    task.report.plain_msg =
        ending.map(|ending| message!("The {} {}. {}", run.reference(), ending, cause));
    TaskError::new(run.outcome(), message!("{}. {}", openings.failed, cause))
}

/// `error` ended the wait before the run did. Cancels the run if the task says so.
pub fn stopped_early(
    task: &mut Task<'_>,
    run: &mut Run,
    error: &Error,
    openings: &Openings,
    ownership: Ownership,
) -> TaskError {
    let reference = run.reference();
    let msg = if matches!(error, Error::NotFound { .. }) {
        message!("The {} was deleted during the wait. {}", reference, explain(error))
    } else {
        let (state, queued) =
            (format!("The {reference} was last seen {}.", run.status), why_queued(run));
        let canceled = cancel_after_wait(task, std::slice::from_mut(run), error, ownership);
        sentences![openings.stopped(error), state, queued, canceled]
    };
    TaskError::new(error.outcome(), msg)
}

/// The controller has saved a run, and has not queued it within [`START_TIME`]. Nothing will start it later.
pub fn never_started(run: &Run) -> Message {
    message!(
        "The {} was never started: the controller has left it as new for {} s, as when its launch breaks off. \
         Cancel it, and launch again.",
        run.reference(),
        START_TIME.as_secs()
    )
}

/// The run is over, and `error` kept its findings from being read.
pub fn not_checked(what: impl Display, error: &Error) -> TaskError {
    let msg = message!(
        "The controller reports {}, but the check for failed nodes and idle jobs was cut short. {} Wait again with \
         <job_wait|'bide watch'>.",
        what,
        explain(error)
    );
    TaskError::new(error.outcome(), msg)
}

/// Empty unless the controller gives a reason.
pub fn why_queued(run: &Run) -> String {
    let sentence = |why: &str| {
        format!("The controller has queued {}: {}.", run.reference(), why.trim_end_matches('.'))
    };
    run.queued_reason().map(sentence).unwrap_or_default()
}

/// A timeout does not close a gate, which is easy to overlook. Empty unless one is open.
pub fn still_open(task: &Task<'_>, run: &Run) -> String {
    let approval = task.report.approval.as_ref().filter(|_| run.canceled_on.is_none());
    let pending = approval.filter(|approval| approval.outcome == Outcome::AwaitingApproval);
    pending
        .map(|approval| format!("The approval '{}' may still be approved.", approval.name))
        .unwrap_or_default()
}

/// What the report's run was doing. Empty if that is not known.
pub fn under_way(task: &Task<'_>) -> String {
    let mut tasks =
        task.report.details.as_ref().and_then(|it| it.running.clone()).unwrap_or_default();
    for running in tasks.iter_mut().filter(|_| task.report.jobs.is_some()) {
        running.path = running.path.take().or(Some(format!("job {}", running.job_id)));
    }
    Running::phrases(&tasks).map(|doing| format!("Under way: {doing}.")).unwrap_or_default()
}

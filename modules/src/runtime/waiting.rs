//! Waiting on a run on a task's behalf, and putting how it ended into words.

use std::fmt::Display;
use std::time::Duration;

use bide_controller::api::{Run, RunKind};
use bide_controller::watch::{self, Goal, Watched};
use bide_controller::{Client, Error, Outcome, RunView};
use bide_polling::Deadline;
use bide_protocol::Params;
use serde::Deserialize;

use super::canceling::{self, Ownership};
use super::describe::{self, Effort};
use super::{Ending, Failure, Task, task};
use crate::options::seconds;
use crate::options::wait::{GOAL, WAIT};

pub const DEFAULT_SETTLE: Duration = Duration::from_secs(30);
const LATE_READ_TIME: Duration = Duration::from_secs(10);

/// A module that lacks one of these options gets its default.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Given {
    timeout: u64,
    interval: Option<f64>,
    settle_timeout: Option<f64>,
    websocket: Option<bool>,
    wait_for: Goal,
}

pub fn deadline(params: &Params) -> Result<Deadline, Failure> {
    if task::waits(params) {
        let Given { timeout, .. } = params.get()?;
        return Ok(if timeout == 0 {
            Deadline::NEVER
        } else {
            Deadline::at(Duration::from_secs(timeout))
        });
    }
    let names = WAIT.options.iter().chain(GOAL.options).map(|option| option.name);
    match names.filter(|name| params.given(name)).collect::<Vec<_>>().as_slice() {
        [] => Ok(Deadline::NEVER),
        idle => Err(Failure::invalid(format!(
            "This task does not wait, so {} would have no effect. Set `wait: true`, or leave that out.",
            idle.join(" and ")
        ))),
    }
}

pub fn plan(params: &Params, default_settle: Duration) -> Result<(Goal, watch::Options), Failure> {
    let given: Given = params.get()?;
    let options = watch::Options {
        interval: given.interval.filter(|_| params.given("interval")).map(seconds),
        websocket: given.websocket.unwrap_or(true),
        settle: given.settle_timeout.map_or(default_settle, seconds),
    };
    Ok((given.wait_for, options))
}

/// How awx.awx opens its messages about one run, since playbooks match on them.
pub struct Openings {
    pub failed: String,
    pub timed_out: String,
    /// Whether a run that did not succeed is returned whole, as `job_data`.
    pub has_job_data: bool,
}

impl Openings {
    pub fn new(kind: &str, name: impl Display) -> Self {
        Self {
            failed: format!("The {kind} - {name}, failed"),
            timed_out: format!("Monitoring of {kind} - {name} aborted due to timeout"),
            has_job_data: true,
        }
    }

    /// That of `job_wait`.
    pub fn of_id(id: u64) -> Self {
        Self {
            failed: format!("Job with id {id} failed"),
            has_job_data: false,
            ..Self::new("Job", id)
        }
    }

    /// The message for a run that did not succeed. awx.awx says "failed" however it ended.
    pub fn run_failed(&self, task: &mut Task<'_>, run: &Run, cause: &str) -> String {
        let ending = match run.outcome() {
            Outcome::Canceled => Some("was canceled"),
            Outcome::Denied => Some("was denied"),
            Outcome::Expired => Some("expired"),
            _ => None,
        };
        task.report.plain_msg =
            ending.map(|ending| format!("The {} {ending}. {cause}", run.reference()));
        format!("{}. {cause}", self.failed)
    }

    /// The failure of a task that was stopped before it had read its run.
    pub fn before_any_run(&self, error: Error) -> Failure {
        match error {
            Error::OutOfTime => {
                Failure::new(Outcome::WaitTimeout, format!("{}. {error}", self.timed_out))
            }
            error => error.into(),
        }
    }
}

/// Reads the run that a task begins with. A task that is stopped first still has to read it to cancel it.
pub fn first_read(
    task: &Task<'_>,
    client: &Client<'_>,
    read: impl Fn() -> Result<Run, Error>,
    wording: &Openings,
    missing: impl FnOnce() -> String,
) -> Result<Run, Failure> {
    read().or_else(|error| match error {
        Error::NotFound { .. } => Err(Failure::new(Outcome::NotFound, missing())),
        error if canceling::is_due(task, client, &error) => {
            client.regardless(LATE_READ_TIME, read).map_err(|_| {
                let mut failure = wording.before_any_run(error);
                failure.msg += " The run could not be read, so it was not canceled and may go on.";
                failure
            })
        }
        error => Err(wording.before_any_run(error)),
    })
}

/// Reads the run that a task was given the id of. `missing` is the message if there is none.
pub fn find(
    task: &mut Task<'_>,
    client: &Client<'_>,
    id: u64,
    likely: RunKind,
    missing: String,
) -> Result<Run, Failure> {
    task.report.set("id", id);
    let read = || client.find_run(id, likely);
    let run = first_read(task, client, read, &Openings::of_id(id), || missing)?;
    task.report.run = Some(RunView::new(&run, &client.links()));
    Ok(run)
}

/// Waits on `run`, which was just read, and fills the report. Leaves `run` as it was last seen.
pub fn wait_for(
    task: &mut Task<'_>,
    client: &Client<'_>,
    run: &mut Run,
    wording: &Openings,
    ownership: Ownership,
) -> Ending {
    let (goal, options) = plan(task.params, DEFAULT_SETTLE)?;
    task.report.run = Some(RunView::new(run, &client.links()));
    let Watched { end, run: last, tree } = watch::watch_run(client, run.clone(), goal, &options);
    *run = last;
    let outcome = match end {
        Ok(outcome) => outcome,
        Err(error) => {
            let mut failure = cut_short(task, client, run, &error, wording, ownership);
            describe::run(task, client, run, tree, Effort::after(&error))?;
            failure.msg +=
                &format!("{} {}", still_open(task, run), client.links().page(run.reference()));
            return Err(failure);
        }
    };
    let cause = describe::run(task, client, run, tree, Effort::Full)?;
    if outcome.passes() {
        return Ok(outcome);
    }
    if outcome == Outcome::NotReached {
        let link = client.links().page(run.reference());
        let msg = format!(
            "The {} succeeded, and no approval was pending during this wait. {link}",
            run.reference()
        );
        return Err(Failure::new(outcome, msg));
    }
    if wording.has_job_data {
        task.report.set("job_data", &run.raw);
    }
    Err(Failure::new(outcome, wording.run_failed(task, run, &cause)))
}

/// A wait on `run` ended with no verdict. Cancels it if the task says so, and tells what became of it.
pub fn cut_short(
    task: &mut Task<'_>,
    client: &Client<'_>,
    run: &mut Run,
    error: &Error,
    wording: &Openings,
    ownership: Ownership,
) -> Failure {
    let (reference, status, queued) = (run.reference(), run.status.clone(), why_queued(run));
    let opening = match error {
        Error::NotFound { .. } => {
            return Failure::new(
                error.outcome(),
                format!("The {reference} was deleted during the wait. {error}"),
            );
        }
        Error::OutOfTime => format!("{}.", wording.timed_out),
        _ => error.to_string(),
    };
    let aftermath =
        canceling::after_wait(task, client, std::slice::from_mut(run), error, ownership);
    Failure::new(
        error.outcome(),
        format!("{opening} The {reference} was last seen {status}.{queued} {aftermath}"),
    )
}

/// A sentence with a space before it, or nothing.
pub fn why_queued(run: &Run) -> String {
    let sentence = |why: &str| {
        format!(" The controller has queued {}: {}.", run.reference(), why.trim_end_matches('.'))
    };
    run.queued_reason().map(sentence).unwrap_or_default()
}

/// A timeout does not close a gate, which is easy to overlook.
pub fn still_open(task: &Task<'_>, run: &Run) -> String {
    if run.canceled_on.is_some() {
        return String::new();
    }
    let pending = task
        .report
        .approval
        .as_ref()
        .filter(|approval| approval.outcome == Outcome::AwaitingApproval);
    pending
        .map(|approval| format!(" The approval '{}' may still be approved.", approval.name))
        .unwrap_or_default()
}

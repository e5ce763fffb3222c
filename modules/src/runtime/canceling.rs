//! Canceling on a task's behalf: because it was asked to, or because its wait was cut short.

use bide_controller::api::{Run, RunKind};
use bide_controller::cancel::{self, CANCEL_TIME, Cancellation};
use bide_controller::watch::{self, Goal};
use bide_controller::{Client, Error, Outcome, RunView};
use serde::Deserialize;

use super::{Ending, Failure, Task, waiting};

/// Whether a run is certain to be the task's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ownership {
    Certain,
    /// Adopted on likeness alone. Someone else may have launched it, so it is never canceled.
    Presumed,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Policy {
    #[default]
    Leave,
    Cancel,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Policies {
    on_timeout: Policy,
    on_interrupt: Policy,
}

/// The option that says what becomes of the run of a wait that `error` ended, and its value.
fn policy(task: &Task<'_>, client: &Client<'_>, error: &Error) -> Option<(&'static str, Policy)> {
    let Policies { on_timeout, on_interrupt } = task.params.get().unwrap_or_default();
    if client.clock().interrupted() {
        return Some(("on_interrupt", on_interrupt));
    }
    (matches!(error, Error::OutOfTime) || client.is_out_of_time())
        .then_some(("on_timeout", on_timeout))
}

/// Whether a wait that `error` ended is to cancel its run.
pub fn is_due(task: &Task<'_>, client: &Client<'_>, error: &Error) -> bool {
    !task.params.check_mode && matches!(policy(task, client, error), Some((_, Policy::Cancel)))
}

/// Applies `on_timeout` or `on_interrupt` to the runs of a wait that `error` ended, and says what happened.
pub fn after_wait(
    task: &mut Task<'_>,
    client: &Client<'_>,
    runs: &mut [Run],
    error: &Error,
    ownership: Ownership,
) -> String {
    client.conclude();
    let Some((option, policy)) = policy(task, client, error) else {
        return "The controller was not asked to stop it; wait again with job_wait.".to_owned();
    };
    match policy {
        Policy::Leave => format!("The run goes on; `{option}: cancel` would have stopped it."),
        Policy::Cancel if task.params.check_mode => "Check mode cancels nothing, so the run goes on.".to_owned(),
        Policy::Cancel if ownership == Ownership::Presumed => {
            "It was not canceled, because it was adopted without an idempotency_key and may be someone else's.".to_owned()
        }
        Policy::Cancel => match client.regardless(CANCEL_TIME, || stop(client, runs)) {
            Ok(cancellations) => sum_up(task, &cancellations),
            Err(error) => format!("It could not be canceled, and may go on: {error}"),
        },
    }
}

/// Cancels `runs`, and brings them up to date.
fn stop(client: &Client<'_>, runs: &mut [Run]) -> Result<Vec<Cancellation>, Error> {
    let targets =
        runs.iter().map(|run| cancel::target_of(client, run.clone())).collect::<Result<_, _>>()?;
    let cancellations = cancel::cancel(client, targets);
    for (run, cancellation) in runs.iter_mut().zip(&cancellations) {
        if cancellation.run.id == run.id {
            run.clone_from(&cancellation.run);
        } else if let Ok(approval) = client.run(run.reference()) {
            *run = approval;
        }
    }
    Ok(cancellations)
}

fn sum_up(task: &mut Task<'_>, cancellations: &[Cancellation]) -> String {
    task.report.changed |= cancellations.iter().any(|one| one.was_sent);
    let mut unconfirmed =
        cancellations.iter().filter_map(|one| Some((one, one.result.as_ref().err()?)));
    let ended_first =
        |one: &Cancellation| one.run.status.is_final() && one.run.outcome() != Outcome::Canceled;
    match (unconfirmed.next(), cancellations) {
        (Some((first, error)), _) => match unconfirmed.count() {
            0 => not_confirmed(first, error),
            more => format!("{} The same holds for {more} more.", not_confirmed(first, error)),
        },
        (None, [only]) if ended_first(only) => {
            format!("It ended as {} before it could be canceled.", only.run.status)
        }
        (None, [_]) => "It was canceled.".to_owned(),
        (None, all) => match all.iter().filter(|one| ended_first(one)).count() {
            0 => format!("All {} were canceled.", all.len()),
            count if count == all.len() => "They ended before they could be canceled.".to_owned(),
            count => format!("{count} of them ended first, and the rest were canceled."),
        },
    }
}

fn not_confirmed(cancellation: &Cancellation, error: &Error) -> String {
    let run = cancellation.run.reference();
    match error {
        Error::OutOfTime => {
            format!("The cancel of {run} was not confirmed in time, so it may go on.")
        }
        error => format!("The cancel of {run} was not confirmed, so it may go on: {error}"),
    }
}

/// What sets the two cancel modules apart.
pub struct CancelOpenings {
    pub likely: RunKind,
    pub missing: String,
    pub not_running: &'static str,
    pub timed_out: String,
}

/// The whole work of a cancel module.
pub fn cancel_run(
    task: &mut Task<'_>,
    client: &Client<'_>,
    id: u64,
    fail_if_not_running: bool,
    wording: CancelOpenings,
) -> Ending {
    let mut run = waiting::find(task, client, id, wording.likely, wording.missing)?;
    if !run.status.is_final() {
        if task.params.check_mode {
            let target = cancel::target_of(client, run)?;
            if cancel::is_forbidden(client, &target)? {
                return Err(Failure::new(
                    Outcome::Refused,
                    format!(
                        "The controller would refuse to cancel {}. This user did not launch it, and needs the Admin role on what it was launched from.",
                        target.reference()
                    ),
                ));
            }
            task.report.changed = true;
            return Ok(Outcome::CheckMode);
        }
        let ending = stop_and_wait(task, client, &mut run, &wording.timed_out);
        task.report.run = Some(RunView::new(&run, &client.links()));
        ending?;
    }
    if fail_if_not_running && !task.report.changed {
        return Err(Failure::new(run.outcome(), wording.not_running));
    }
    Ok(run.outcome())
}

fn stop_and_wait(
    task: &mut Task<'_>,
    client: &Client<'_>,
    run: &mut Run,
    timed_out: &str,
) -> Result<(), Failure> {
    let fail = |error: Error, run: &Run| match error {
        Error::OutOfTime => Failure::new(
            Outcome::WaitTimeout,
            format!("{timed_out}. The {} was last seen {}.", run.reference(), run.status),
        ),
        error => error.into(),
    };
    for cancellation in client.within(CANCEL_TIME, || stop(client, std::slice::from_mut(run)))? {
        task.report.changed |= cancellation.was_sent;
        match &cancellation.result {
            Err(error @ Error::OutOfTime)
                if !client.deadline().has_passed(client.clock().now()) =>
            {
                return Err(Failure::new(Outcome::Refused, not_confirmed(&cancellation, error)));
            }
            Err(error) => return Err(fail(error.clone(), run)),
            Ok(()) => {}
        }
    }
    if task.waits() {
        // Nothing is read from a canceled run's events here, so they need no grace.
        let (_, options) = waiting::plan(task.params, std::time::Duration::ZERO)?;
        let watched = watch::watch_run(client, run.clone(), Goal::Finished, &options);
        *run = watched.run;
        watched.end.map_err(|error| fail(error, run))?;
    }
    Ok(())
}

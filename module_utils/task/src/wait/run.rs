//! Waiting on one run.

use std::time::Duration;

use bide_controller::Error;
use bide_controller::api::{Run, RunKind, Status};
use bide_controller::tree::Tree;
use bide_polling::Deadline;
use bide_protocol::Message;

use super::errors::{
    START_TIME, never_started, not_checked, run_failed, still_open, stopped_early, under_way,
};
use super::poller::RunPoller;
use super::queue::explain_queue;
use super::settle::settle_or_warn;
use super::watcher::Watcher;
use crate::cancel::Ownership;
use crate::companions::upkeep;
use crate::details::{Effort, describe_run};
use crate::findings::{Grace, Tolerated, check_run, may_be_tolerated, tolerate};
use crate::secrets::job_data;
use crate::session::{Goal, PROGRESS_TIME, Task};
use crate::verdict::{HasOutcome, Openings, Outcome, TaskError, Verdict, sentences};

/// The outcome of a wait for `goal`, or None if it must go on. Without a goal, any run that was started will do.
fn judge(
    goal: Option<Goal>,
    run: &Run,
    holds_pending_approval: bool,
    waited: Duration,
) -> Option<Outcome> {
    let outcome = run.outcome();
    if run.status == Status::New {
        return (waited >= START_TIME).then_some(Outcome::Error);
    }
    let Some(goal) = goal else { return Some(outcome) };
    match goal {
        Goal::Approval if outcome == Outcome::Successful => Some(Outcome::NotReached),
        _ if run.status.is_final() => Some(outcome),
        Goal::Started if run.status == Status::Running => Some(Outcome::Unfinished),
        Goal::Approval if holds_pending_approval || outcome == Outcome::AwaitingApproval => {
            Some(Outcome::AwaitingApproval)
        }
        Goal::Finished | Goal::Started | Goal::Approval => None,
    }
}

/// Polls `run`, which was just read, and leaves it as it was last seen.
fn watch<'c>(
    task: &Task<'c>,
    run: &mut Run,
    goal: Option<Goal>,
) -> (Result<Outcome, Error>, Tree, Watcher<'c>) {
    let (cx, began) = (task.cx, task.cx.now());
    let needs_nodes = goal == Some(Goal::Approval) && run.kind == RunKind::WorkflowJob;
    upkeep::note(cx, task.options, run);
    let mut poller = RunPoller::new(cx, run.take(), needs_nodes);
    poller.tree.iter_mut().for_each(|tree| tree.set_resumed_from(task.report.resumed_from));
    let mut watcher = Watcher::new(cx, task.options);
    let end = watcher.wait(&mut poller, |poller, watcher, cue| {
        let poll = poller.poll(&mut watcher.schedule, cue);
        let RunPoller { run, tree, .. } = &*poller;
        // The run's own end stands even if its nodes could not be read afterwards.
        let poll = if run.status.is_final() { poll.unwrap_or_default() } else { poll? };
        let mut entries = tree.iter().flat_map(Tree::entries);
        let is_held = entries.any(|entry| entry.outcome() == Outcome::AwaitingApproval);
        let verdict = judge(goal, run, is_held, cx.now().saturating_sub(began));
        for path in tree.iter().filter(|_| needs_nodes).flat_map(Tree::hidden_paths) {
            cx.warn(format!(
                "This user may not read the workflow nested at {path}, so an approval in it \
                 cannot end the wait. Give the read role on its template."
            ));
        }
        if verdict.is_none() {
            poller.report_progress(watcher, &poll, None);
        }
        Ok(verdict)
    });
    if matches!(end, Ok(Outcome::AwaitingApproval)) {
        poller.refresh_run();
    }
    let (last_seen, tree) = poller.into_parts();
    *run = last_seen;
    (end, tree, watcher)
}

/// Waits until `run` is over, however it ends, and reads no details.
pub fn wait_until_over(task: &mut Task<'_>, run: &mut Run) -> Result<(), Error> {
    let (end, mut tree, watcher) = watch(task, run, Some(Goal::Finished));
    task.set_run(run);
    end.map(|_| watcher.finish(task.cx.close(), run, &mut tree, None, Duration::ZERO))
}

/// Waits on `run`, which was just read, and fills the report. Leaves `run` as it was last seen.
pub fn wait_for_run(
    task: &mut Task<'_>,
    run: &mut Run,
    openings: &Openings,
    ownership: Ownership,
) -> Verdict {
    let (cx, options) = (task.cx, task.options);
    task.set_run(run);
    let (end, mut tree, watcher) = watch(task, run, options.waits().then_some(options.wait_for));
    let link = cx.ui_url(run.reference());
    let outcome = end.map_err(|error| {
        if matches!(error, Error::OutOfTime) {
            explain_queue(cx.close().for_cleanup(PROGRESS_TIME), run);
        }
        let stopped = stopped_early(task, run, &error, openings, ownership);
        describe_run(task, cx.close(), run, &mut tree, Effort::after(&error));
        TaskError {
            msg: sentences![stopped.msg, under_way(task), still_open(task, run), &link],
            ..stopped
        }
    })?;
    let grace = Deadline::at(cx.now()).plus(options.settle_for_verdict());
    settle_or_warn(cx, run, options.settle());
    let checked = check_outcome(task, run, outcome, &mut tree, grace);

    let closing = cx.close();
    let cause = describe_run(task, closing, run, &mut tree, Effort::after_all(&checked));
    let (outcome, not_tolerated) = checked
        .map_err(|error| not_checked(format!("{} as {}", run.reference(), run.status), &error))?;
    if openings.has_job_data && run.status.is_unsuccessful() {
        task.report.job_data = Some(job_data(closing.for_details().client, run));
    }
    watcher.finish(closing, run, &mut tree, None, options.settle());
    // A job that is tolerated has succeeded, and has no approval.
    let is_missed = outcome == Outcome::Successful && options.wait_for == Goal::Approval;
    let outcome = if is_missed { Outcome::NotReached } else { outcome };
    match outcome {
        _ if outcome.passes() => Ok(outcome),
        Outcome::NotReached => {
            let run = run.reference();
            let msg = format!(
                "The {run} succeeded, and no approval was pending during this wait. {link}"
            );
            Err(TaskError::new(outcome, msg))
        }
        _ if run.status == Status::New => {
            Err(TaskError::new(outcome, sentences![never_started(run), link]))
        }
        _ => Err(run_failed(task, run, openings, sentences![not_tolerated, cause])),
    }
}

/// Raises the findings of a run that passes so far. Gives its outcome, and why the task's tolerance does not cover it.
fn check_outcome(
    task: &Task<'_>,
    run: &Run,
    outcome: Outcome,
    tree: &mut Tree,
    grace: Deadline,
) -> Result<(Outcome, Message), Error> {
    let cx = task.cx;
    let outcome = match may_be_tolerated(cx, run)
        .then(|| tolerate(cx, run, Grace::Until(grace)))
        .transpose()?
    {
        Some(Tolerated::Yes) => Outcome::Successful,
        Some(Tolerated::No(why)) => return Ok((outcome, why)),
        Some(Tolerated::Pending) => return Err(Error::OutOfTime),
        None => outcome,
    };
    if matches!(outcome, Outcome::Successful | Outcome::AwaitingApproval) {
        check_run(cx, task.options, run, tree, grace)?;
    }
    Ok((outcome, Message::default()))
}

/// The whole work of `job_status`: the outcome that a wait would give now, in a task that passes.
pub fn look_at_run(task: &mut Task<'_>, run: &Run) -> Verdict {
    let (cx, mut tree) = (task.cx, Tree::new(run.id));
    let grace = Deadline::at(cx.now()).plus(task.options.settle());
    let (outcome, not_tolerated) = check_outcome(task, run, run.outcome(), &mut tree, grace)
        .map_err(|error| not_checked(format!("{} as {}", run.reference(), run.status), &error))?;
    let run = &mut run.clone();
    explain_queue(cx.close().for_details(), run);
    let cause = describe_run(task, cx.close(), run, &mut tree, Effort::NoWaiting);
    task.report.is_look = true;
    let doing = under_way(task);
    if !outcome.passes() {
        return Err(TaskError::new(outcome, sentences![not_tolerated, cause]));
    } else if !run.status.is_final() && !doing.is_empty() {
        task.report.msg = Some(sentences![doing, cx.ui_url(run.reference())]);
    }
    Ok(outcome)
}

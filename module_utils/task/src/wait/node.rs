//! Waiting on the nodes of a workflow that a selector means.

use std::time::Duration;

use bide_controller::Error;
use bide_controller::api::{NodeJob, Run, Status};
use bide_polling::Deadline;
use bide_protocol::message;

use super::errors::{not_checked, run_failed, still_open, stopped_early, under_way, why_queued};
use super::poller::RunPoller;
use super::select::{Match, NodeFinder, Selection};
use super::settle::settle_or_warn;
use super::target::{NodeGoal, NodeOptions, NodeTarget, NodeVerdict, NodeWaitResult};
use super::watcher::Watcher;
use crate::cancel::Ownership;
use crate::companions::upkeep;
use crate::details::{Effort, describe_node, read_detail};
use crate::find::first_read;
use crate::findings::{Subject, check};
use crate::result::Event;
use crate::secrets::job_data;
use crate::session::Task;
use crate::verdict::{HasOutcome, TaskError, Verdict, sentences};

/// One branch's approval may spawn a moment before the other branch is ruled out.
const AMBIGUITY_GRACE: Duration = Duration::from_secs(2);

type Focus<'s> = Option<(&'s str, &'s NodeJob)>;

fn judge(goal: NodeGoal, selection: &Selection) -> (Option<NodeVerdict>, Focus<'_>) {
    let live: Vec<&Match> = selection.matches.iter().filter(|found| !found.is_ruled_out).collect();
    let spawned =
        || live.iter().filter_map(|found| Some((found.path.as_str(), found.job.as_ref()?)));
    let failed = spawned().find(|(_, job)| job.status.is_final() && !job.outcome().is_success());
    if goal == NodeGoal::Finished && failed.is_some() {
        return (Some(NodeVerdict::Reached), failed);
    }
    if selection.has_deleted_job {
        return (Some(NodeVerdict::Deleted), None);
    }
    if selection.is_in_earlier_run {
        return (Some(NodeVerdict::InEarlierRun), None);
    }
    if live.is_empty() {
        let verdict = if selection.matches.is_empty() {
            NodeVerdict::Unknown
        } else {
            NodeVerdict::NotReached
        };
        let may_yet_match = selection.may_grow && verdict == NodeVerdict::Unknown;
        return ((!may_yet_match).then_some(verdict), None);
    }
    let carried_over = live.iter().filter(|found| found.is_carried_over).count();
    if carried_over == live.len() {
        return (Some(NodeVerdict::CarriedOver), None);
    }
    let reached_if = |is_reached: bool| is_reached.then_some(NodeVerdict::Reached);
    match goal {
        NodeGoal::Finished => {
            let succeeded = spawned().filter(|(_, job)| job.outcome().is_success()).count();
            if succeeded + carried_over == live.len() {
                return (Some(NodeVerdict::Reached), spawned().max_by_key(|(_, job)| job.id));
            }
            (None, spawned().find(|(_, job)| !job.status.is_final()))
        }
        NodeGoal::Decidable => match spawned().next() {
            None => (None, None),
            Some(_) if live.len() > 1 => (Some(NodeVerdict::Ambiguous), None),
            Some(only @ (_, job)) => {
                (reached_if(job.status == Status::Pending || job.status.is_final()), Some(only))
            }
        },
    }
}

/// Reads the target's workflow, and polls it until the target's nodes have a verdict.
pub fn watch_node<'c>(
    task: &Task<'c>,
    target: &NodeTarget,
) -> Result<(NodeWaitResult, Watcher<'c>), TaskError> {
    let (cx, goal) = (task.cx, target.goal);
    let workflow = first_read(
        task,
        |cx| cx.client.run(target.workflow),
        &target.openings,
        || target.no_workflow(cx),
    )?;
    upkeep::note(cx, task.options, &workflow);
    let mut poller = RunPoller::new(cx, workflow, true);
    let mut finder = NodeFinder::new(target.selector.clone(), goal == NodeGoal::Decidable);
    let (mut selection, mut ambiguous_since) = (Selection::default(), None);
    let mut watcher = Watcher::new(cx, task.options);
    let end = watcher.wait(&mut poller, |poller, watcher, cue| {
        let poll = poller.poll(&mut watcher.schedule, cue)?;
        if let Some(tree) = &poller.tree {
            finder.prepare(cx, tree)?;
            let before = std::mem::replace(&mut selection, finder.select(tree));
            if before.paths() != selection.paths() {
                cx.emit(Event::Matches(selection.paths()));
            }
        }
        let (mut verdict, _) = judge(goal, &selection);
        // A cancel that races the launch leaves nodes that are neither run nor skipped.
        if verdict == Some(NodeVerdict::Deleted) && poller.run.status == Status::Canceled {
            verdict = Some(NodeVerdict::NotReached);
        }
        let spawned = selection.matches.iter().filter(|found| found.job.is_some()).count();
        if verdict == Some(NodeVerdict::Ambiguous) && spawned == 1 {
            let now = cx.now();
            let is_early = now < *ambiguous_since.get_or_insert(now) + AMBIGUITY_GRACE;
            if is_early && !cx.deadline().has_passed(now) {
                watcher.schedule.poll_until(now + AMBIGUITY_GRACE);
                verdict = None;
            }
        }
        if verdict.is_none() {
            poller.report_progress(watcher, &poll, Some(&selection.paths()));
        }
        Ok(verdict)
    });
    let focus = judge(goal, &selection).1.map(|(path, job)| (path.to_owned(), Run::from(job)));
    // Only the workflow's own detail tells a cancel from a branch not taken.
    if matches!(end, Ok(NodeVerdict::NotReached)) {
        poller.refresh_run();
    }
    let (workflow, tree) = poller.into_parts();
    Ok((NodeWaitResult { end, workflow, tree, matches: selection.paths(), focus }, watcher))
}

/// Reads the job in focus whole. If all matches succeeded, raises their findings: no other node counts.
fn check_matches(task: &Task<'_>, watched: &mut NodeWaitResult) -> Result<(), Error> {
    let (cx, options) = (task.cx, task.options);
    let NodeWaitResult { tree, matches, focus: Some((_, focus)), .. } = watched else {
        return Ok(());
    };
    let grace = Deadline::at(cx.now()).plus(options.settle_for_verdict());
    settle_or_warn(cx, focus, options.settle());

    if !focus.outcome().is_success() {
        return Ok(());
    }
    let entries = tree.entries();
    let entries = entries.iter().filter(|entry| matches.contains(&entry.path));
    let whole = |job: &NodeJob| if job.id == focus.id { focus.clone() } else { Run::from(job) };
    let jobs = Vec::from_iter(entries.filter_map(|it| Some((&it.path, whole(it.node.job()?)))));
    let subjects = jobs.iter().map(|(path, job)| Subject::new(job, Some(path), Some(tree)));
    check(cx, options, &Vec::from_iter(subjects), grace)
}

/// The whole work of `workflow_node_wait`.
pub fn wait_for_node(task: &mut Task<'_>, node: &NodeOptions) -> Verdict {
    let cx = task.cx;
    let Some(target) = NodeTarget::new(task, node, NodeGoal::Finished)? else {
        return task.without_run("workflow_job_id");
    };
    let (mut watched, watcher) = watch_node(task, &target)?;
    if watched.matches.len() > 1 {
        let (selector, paths) = (&target.selector, watched.listed_matches());
        cx.warn(message!(
            "Several nodes match '{}', and all of them count: {}. Use <identifier> for one.",
            selector,
            paths
        ));
    }
    let checked = if watched.end.is_ok() { check_matches(task, &mut watched) } else { Ok(()) };
    let closing = cx.close();
    let effort = Effort::after_all(&checked.clone().and(watched.end.clone()));
    let end = watched.end.clone().map_err(|error| {
        stopped_early(task, &mut watched.workflow, &error, &target.openings, Ownership::Certain)
    });
    if let Some((_, job)) = watched.focus.as_mut().filter(|_| effort == Effort::Full) {
        // After a cancel the job has moved on, and the newer status is the one to report.
        match task.report.changed.then(|| closing.for_details().client.run(job.reference())) {
            Some(Ok(detail)) => *job = detail,
            _ => read_detail(closing.for_details(), job),
        }
        // The detail holds all that the job's list row would.
        watched.tree.set_runs((!job.is_summary()).then(|| job.clone()));
    }
    let focus = watched.focus.as_ref().map(|(path, job)| (path.as_str(), job));
    let carried: Vec<String> = watched.carried().into_iter().map(|entry| entry.path).collect();
    let cause =
        describe_node(task, closing, &watched.workflow, &mut watched.tree, focus, &carried, effort);
    checked.map_err(|error| not_checked(format!("'{}' as successful", target.selector), &error))?;
    if end.is_ok() {
        watcher.finish(
            closing,
            &watched.workflow,
            &mut watched.tree,
            Some(&watched.matches),
            task.options.settle(),
        );
    }
    match (end, focus) {
        (Err(stopped), _) => {
            let queued = focus.map(|(_, job)| why_queued(job)).unwrap_or_default();
            let (open, link) = (still_open(task, &watched.workflow), cx.ui_url(target.workflow));
            let msg = sentences![
                stopped.msg,
                target.unmatched(&watched),
                queued,
                under_way(task),
                open,
                link
            ];
            Err(TaskError::new(stopped.outcome, msg))
        }
        (Ok(NodeVerdict::Reached), Some((_, job))) => {
            task.report.job_data = Some(job_data(closing.for_details().client, job));
            if job.outcome().is_success() {
                Ok(job.outcome())
            } else {
                Err(run_failed(task, job, &target.openings, &cause))
            }
        }
        (Ok(NodeVerdict::CarriedOver), _) => {
            let (outcome, msg) = watched.carried_over();
            task.report.msg = Some(msg.into());
            Ok(outcome)
        }
        (Ok(verdict), _) => Err(target.error(cx, verdict, &watched)),
    }
}

#[cfg(test)]
mod tests {

    use serde_json::json;

    use super::NodeVerdict::*;
    use super::*;

    /// Each state is an approval's status, `ahead`, `skipped` or `carried`. Gives the verdict and the position in focus.
    fn judged(goal: NodeGoal, states: &[&str]) -> (Option<NodeVerdict>, Option<u64>) {
        let found = |(id, state): (usize, &&str)| Match {
            path: id.to_string(),
            job: (!["ahead", "skipped", "carried"].contains(state)).then(|| {
                serde_json::from_value(
                    json!({"id": id, "type": "workflow_approval", "status": state}),
                )
                .unwrap()
            }),
            is_ruled_out: *state == "skipped",
            is_carried_over: *state == "carried",
        };
        let selection = Selection {
            matches: states.iter().enumerate().map(found).collect(),
            ..Selection::default()
        };
        let (verdict, focus) = judge(goal, &selection);
        (verdict, focus.map(|(_, job)| job.id))
    }

    #[test]
    fn a_wait_passes_only_when_every_match_that_can_run_has_succeeded() {
        let wait = |states| judged(NodeGoal::Finished, states);
        assert_eq!(wait(&["pending"]), (None, Some(0)));
        assert_eq!(wait(&["successful", "ahead"]), (None, None));
        assert_eq!(wait(&["successful", "paused"]), (None, Some(1)));
        assert_eq!(wait(&["successful", "skipped"]), (Some(Reached), Some(0)));
        assert_eq!(wait(&["successful", "successful"]), (Some(Reached), Some(1)));
        assert_eq!(wait(&["pending", "failed", "ahead"]), (Some(Reached), Some(1)));
        assert_eq!(wait(&["skipped", "skipped"]), (Some(NotReached), None));
        assert_eq!(wait(&["carried", "skipped"]), (Some(CarriedOver), None));
        assert_eq!(wait(&["carried", "pending"]), (None, Some(1)));
        assert_eq!(wait(&["carried", "successful"]), (Some(Reached), Some(1)));
        assert_eq!(wait(&[]), (Some(Unknown), None));
    }

    #[test]
    fn a_decision_needs_exactly_one_approval() {
        let decide = |states| judged(NodeGoal::Decidable, states);
        assert_eq!(decide(&["ahead", "ahead"]), (None, None));
        assert_eq!(decide(&["new"]), (None, Some(0)));
        assert_eq!(decide(&["skipped", "pending"]), (Some(Reached), Some(1)));
        assert_eq!(decide(&["pending", "ahead"]), (Some(Ambiguous), None));
        assert_eq!(decide(&["successful", "pending"]), (Some(Ambiguous), None));
    }

    #[test]
    fn an_unknown_name_may_still_be_in_a_workflow_that_has_not_started() {
        let selection = Selection { may_grow: true, ..Selection::default() };
        assert_eq!(judge(NodeGoal::Finished, &selection).0, None);
    }
}

//! Checking the runs that the controller calls successful.
//!
//! The verdict rests on these reads, so they have the budget of a poll, and an outage ends the task as it ends a wait.

use bide_controller::api::{Endpoint, Run, RunKind, Status};
use bide_controller::tree::Tree;
use bide_controller::{Error, Visible};
use bide_polling::Deadline;
use bide_protocol::{closest, message};

use super::changed::changed_hosts;
use super::handled::handled_failures;
use super::hosts::{Grace, idle_jobs};
use super::revision::other_revisions;
use super::subject::Subject;
use super::unmatched::unmatched_limits;
use crate::details::Subtree;
use crate::result::ApprovalView;
use crate::session::{Context, DEFAULT_SETTLE, Options};
use crate::verdict::{Finding, FindingKind, explain, is_within};

/// In how many workflows of a batch the users who denied an approval are looked up.
const MAX_NAMING_USERS: usize = 20;

/// Raises the findings of `subjects`, but for those whose hosts are still to be counted. Returns their ids.
fn raise_known(
    cx: Context<'_>,
    options: &Options,
    subjects: &[Subject<'_>],
    grace: Grace,
) -> Result<Vec<u64>, Error> {
    let mut findings: Vec<Finding> = subjects.iter().flat_map(handled_failures).collect();
    let (idle, mut open) = idle_jobs(cx, subjects, grace)?;
    findings.extend(idle);
    for subject in subjects {
        if !open.contains(&subject.run.id) {
            match changed_hosts(cx, subject, grace)? {
                Some(changed) => findings.extend(changed),
                None => open.push(subject.run.id),
            }
        }
    }
    let known = Vec::from_iter(subjects.iter().filter(|subject| !open.contains(&subject.run.id)));
    findings.extend(unmatched_limits(cx, &known)?);
    if let Some(commit) = &options.commit {
        findings.extend(other_revisions(cx, commit, &known)?);
    }
    findings.retain(|finding| finding.job_id.is_none_or(|id| !open.contains(&id)));
    findings.into_iter().for_each(|finding| cx.raise(finding));
    Ok(open)
}

/// Raises the findings of `subjects`. The hosts of a job that has just ended are waited for until `grace`.
pub fn check(
    cx: Context<'_>,
    options: &Options,
    subjects: &[Subject<'_>],
    grace: Deadline,
) -> Result<(), Error> {
    let open = raise_known(cx, options, subjects, Grace::Until(grace))?;
    if open.is_empty() { Ok(()) } else { Err(Error::OutOfTime) }
}

/// The same for one run that has not failed. `tree` is brought up to date, if the run is a workflow.
pub fn check_run(
    cx: Context<'_>,
    options: &Options,
    run: &Run,
    tree: &mut Tree,
    grace: Deadline,
) -> Result<(), Error> {
    read_nodes(cx, run, tree)?;
    let subjects = [Subject::new(run, None, Some(tree))];
    warn_of_unknown_paths(cx, &subjects);
    check(cx, options, &subjects, grace)
}

/// The same for many runs that succeeded, at a cost that follows pages rather than runs. Returns those still open.
pub fn check_many(
    cx: Context<'_>,
    options: &Options,
    runs: &[&Run],
    grace: Grace,
) -> Result<Vec<u64>, Error> {
    let (workflows, others): (Vec<&Run>, Vec<&Run>) =
        runs.iter().partition(|run| run.kind == RunKind::WorkflowJob);
    let others: Vec<_> = others.iter().map(|run| Subject::new(run, None, None)).collect();
    let mut open = raise_known(cx, options, &others, grace)?;
    let mut reads_left = MAX_NAMING_USERS;
    for workflows in workflows.chunks(Endpoint::MAX_PAGE_SIZE) {
        let ids: Vec<u64> = workflows.iter().map(|run| run.id).collect();
        let read = warn_if_refused(cx, Tree::read_ended(&cx.client, cx.now(), &ids))?;
        let mut trees = read.unwrap_or_else(|| ids.iter().copied().map(Tree::new).collect());
        for (run, tree) in workflows.iter().zip(&mut trees) {
            reads_left -= usize::from(reads_left > 0 && read_deciders(cx, run, tree));
        }
        let subjects: Vec<_> = workflows
            .iter()
            .zip(&trees)
            .map(|(run, tree)| Subject::new(run, None, Some(tree)))
            .collect();
        subjects.iter().for_each(|subject| warn_of_timeouts(cx, subject));
        if workflows.len() == runs.len() - others.len() {
            warn_of_unknown_paths(cx, &subjects);
        }
        open.extend(raise_known(cx, options, &subjects, grace)?);
    }
    Ok(open)
}

/// Whether a run has ended without doing its work, so that it may be done again. No other finding
/// counts: a finished deployment is never repeated over a missing detail.
pub fn has_failed(cx: Context<'_>, run: &Run) -> Result<bool, Error> {
    if run.status != Status::Successful {
        return Ok(run.status.is_final());
    }
    let mut tree = Tree::new(run.id);
    read_nodes(cx, run, &mut tree)?;
    let subjects = [Subject::new(run, None, Some(&tree))];
    let grace = Grace::Until(Deadline::at(cx.now()).plus(DEFAULT_SETTLE));
    let (mut findings, _) = idle_jobs(cx, &subjects, grace)?;
    findings.extend(subjects.iter().flat_map(handled_failures));
    Ok(findings.iter().any(|finding| undoes_success(cx, finding)))
}

/// The same for many runs that succeeded, by the page and without a wait. Returns the ids of those that have failed.
pub fn failed_among(cx: Context<'_>, runs: &[&Run]) -> Result<Vec<u64>, Error> {
    let mut failed = Vec::new();
    for runs in runs.chunks(Endpoint::MAX_PAGE_SIZE) {
        let (workflows, others): (Vec<&Run>, Vec<&Run>) =
            runs.iter().partition(|run| run.kind == RunKind::WorkflowJob);
        let ids = Vec::from_iter(workflows.iter().map(|run| run.id));
        let trees =
            warn_if_refused(cx, Tree::read_ended(&cx.client, cx.now(), &ids))?.unwrap_or_default();
        let workflows =
            workflows.iter().zip(&trees).map(|(run, tree)| Subject::new(run, None, Some(tree)));
        let subjects =
            Vec::from_iter(workflows.chain(others.iter().map(|run| Subject::new(run, None, None))));
        let (mut findings, _) = idle_jobs(cx, &subjects, Grace::Until(Deadline::at(cx.now())))?;
        findings.extend(subjects.iter().flat_map(handled_failures));
        failed
            .extend(findings.iter().filter(|it| undoes_success(cx, it)).filter_map(|it| it.job_id));
    }
    Ok(failed)
}

fn undoes_success(cx: Context<'_>, finding: &Finding) -> bool {
    matches!(finding.kind, FindingKind::HandledFailure | FindingKind::NothingRan)
        && finding.is_checked
        && cx.events.policy.fails(finding)
}

fn read_nodes(cx: Context<'_>, run: &Run, tree: &mut Tree) -> Result<(), Error> {
    if run.kind != RunKind::WorkflowJob {
        return Ok(());
    }
    let read = tree.refresh_if_stale(&cx.client, cx.now(), run.status.is_final());
    match warn_if_refused(cx, read)? {
        Some(()) => _ = read_deciders(cx, run, tree),
        // What was read earlier may be out of date.
        None => *tree = Tree::new(run.id),
    }
    Ok(())
}

/// Only an approval's own row says who denied it. False if no approval failed.
fn read_deciders(cx: Context<'_>, run: &Run, tree: &mut Tree) -> bool {
    let is_needed = Subtree::new(tree, run.id)
        .jobs()
        .any(|(_, job)| job.kind == RunKind::WorkflowApproval && job.status == Status::Failed);
    if is_needed {
        // Without them, the finding only lacks a name.
        let _ = tree.read_runs(&cx.client, cx.now());
    }
    is_needed
}

/// None if the controller will not give the answer. A role that is missing is told by the detectors.
fn warn_if_refused<T>(cx: Context<'_>, read: Result<T, Error>) -> Result<Option<T>, Error> {
    match read.if_visible() {
        Err(error) if error.is_final_answer() => {
            cx.warn(explain(&error));
            Ok(None)
        }
        read => read,
    }
}

/// For a workflow of a batch, whose approvals no result lists.
fn warn_of_timeouts(cx: Context<'_>, subject: &Subject<'_>) {
    let Some(Subtree { tree, entries, .. }) = &subject.subtree else { return };
    let links = cx.client.links();
    let approvals = entries.iter().filter_map(|entry| ApprovalView::of_node(tree, entry, &links));
    let timed_out = approvals.filter(ApprovalView::is_approved_by_timeout);
    timed_out.filter_map(|it| it.timeout_warning()).for_each(|text| cx.warn(text));
}

/// A path with a typo allows nothing, which the first real failure there would show too late.
fn warn_of_unknown_paths(cx: Context<'_>, subjects: &[Subject<'_>]) {
    let subtrees = || subjects.iter().filter_map(|subject| subject.subtree.as_ref());
    let entries = || subtrees().flat_map(|it| it.entries.iter().map(|entry| (it.tree, entry)));
    let may_exist = |path: &str| {
        subtrees().any(|subtree| !subtree.tree.is_read())
            || entries().any(|(tree, entry)| {
                let is_unread = match entry.node.inner_workflow() {
                    Some(inner) => tree.is_hidden(inner.id),
                    None => entry.node.kind() == Some(RunKind::WorkflowJob),
                };
                entry.path == path || is_unread && is_within(path, &entry.path)
            })
    };
    for path in cx.events.policy.allowed_paths().filter(|path| !may_exist(path)) {
        let near = closest(path, entries().map(|(_, entry)| entry.path.as_str()));
        let hint = near.map(|near| format!(" Did you mean '{near}'?")).unwrap_or_default();
        cx.warn(message!("<allow> names '{}', and no node has that path.{}", path, hint));
    }
}

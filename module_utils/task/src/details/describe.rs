//! Filling the report with a run's details. The verdict stands without them.

use bide_controller::Visible;
use bide_controller::api::{Run, RunKind};
use bide_controller::tree::Tree;
use bide_protocol::message;

use super::fetcher::{DetailsFetcher, Effort};
use super::votes::{read_context_messages, read_votes};
use super::wanted::Wanted;
use crate::result::{ApprovalView, Details, Failure, NodeView};
use crate::session::{Closing, Context, Task};
use crate::verdict::{HasOutcome, Outcome, explain};

/// Describes a run, over or not. Gives the sentence that says why it did not succeed, with a link.
pub fn describe_run(
    task: &mut Task<'_>,
    closing: Closing<'_>,
    run: &Run,
    tree: &mut Tree,
    effort: Effort,
) -> String {
    let mut fetcher = DetailsFetcher::new(closing, effort, task.options.settle());
    let details = fetcher.run(run, tree, Wanted::by(task.options));
    report_run(task, closing, run, tree, details, effort)
}

/// Reports the nodes and artifacts of a sliced job, some of whose slices were run again as jobs of their own.
pub fn describe_slices(
    task: &mut Task<'_>,
    closing: Closing<'_>,
    sliced: &Run,
    mut tree: Tree,
    effort: Effort,
) {
    let mut fetcher = DetailsFetcher::new(closing, effort, task.options.settle());
    let whole = fetcher.nodes_and_artifacts(sliced, &mut tree, Wanted::by(task.options));
    task.report.nodes = whole.nodes;
    let details = task.report.details.get_or_insert_default();
    details.artifacts = whole.artifacts;
    details.incomplete.extend(whole.incomplete);
}

/// Describes a workflow, and the job of the node in `focus` if it has spawned. `carried` has the paths of
/// the matches that were carried over.
pub fn describe_node(
    task: &mut Task<'_>,
    closing: Closing<'_>,
    workflow: &Run,
    tree: &mut Tree,
    focus: Option<(&str, &Run)>,
    carried: &[String],
    effort: Effort,
) -> String {
    let mut fetcher = DetailsFetcher::new(closing, effort, task.options.settle());
    let details = fetcher.node(workflow, tree, focus, carried, Wanted::by(task.options));
    add_graph(task, closing, tree, focus.map(|(path, _)| format!("{path}/")), effort);
    if let Some((path, job)) = focus {
        describe_node_job(task, closing, Some(path), job, effort);
    }
    add_details(task, focus.map_or(workflow, |(_, job)| job), details)
}

/// Reports a node's job as the task's run.
pub fn describe_node_job(
    task: &mut Task<'_>,
    closing: Closing<'_>,
    path: Option<&str>,
    job: &Run,
    effort: Effort,
) {
    task.set_run(job);
    if job.kind == RunKind::WorkflowApproval {
        add_approval(task, closing, job, path, effort);
    }
}

/// Replaces a node's summary of its job by the job's detail, where the user may read it. The status
/// that gave the verdict stays.
pub fn read_detail(cx: Context<'_>, job: &mut Run) {
    if !job.is_summary() {
        return;
    }
    match cx.client.run(job.reference()).if_visible() {
        Ok(Some(detail)) if detail.status == job.status => *job = detail,
        Err(error) => {
            cx.warn(message!(
                "The details of {} could not be read: {}",
                job.reference(),
                explain(&error)
            ));
        }
        _ => {}
    }
}

pub(super) fn report_run(
    task: &mut Task<'_>,
    closing: Closing<'_>,
    run: &Run,
    tree: &Tree,
    details: Details,
    effort: Effort,
) -> String {
    task.set_run(run);
    match run.kind {
        RunKind::WorkflowApproval => add_approval(task, closing, run, None, effort),
        RunKind::WorkflowJob => {
            task.report.resumed_from = task.report.resumed_from.or(tree.resumed_from(run.id));
            add_graph(task, closing, tree, Some(String::new()), effort);
            task.report.approval =
                decisive_approval(task.report.approvals.as_deref().unwrap_or_default()).cloned();
        }
        _ => {}
    }
    add_details(task, run, details)
}

/// Gives the sentence that says why `run` did not succeed.
fn add_details(task: &mut Task<'_>, run: &Run, details: Details) -> String {
    let bare =
        || format!("{}: {}. {}", run.reference(), run.outcome(), task.cx.ui_url(run.reference()));
    let mut cause = details.cause.as_ref().map_or_else(bare, Failure::line);
    if let Some(headline) =
        details.headline.as_ref().filter(|_| details.cause.as_ref().is_some_and(Failure::has_cause))
    {
        cause = format!("{}. {cause}", headline.in_full());
    }
    task.report.add_details(details);
    cause
}

/// Also warns of the approvals that timed out, among those whose paths start with `prefix`.
fn add_graph(
    task: &mut Task<'_>,
    closing: Closing<'_>,
    tree: &Tree,
    prefix: Option<String>,
    effort: Effort,
) {
    let (cx, entries) = (task.cx, tree.entries());
    let links = cx.client.links();
    let mut approvals: Vec<ApprovalView> =
        entries.iter().filter_map(|entry| ApprovalView::of_node(tree, entry, &links)).collect();
    if effort != Effort::NoRequests {
        let rows = entries.iter().filter_map(|entry| tree.run(entry.node.job()?));
        read_votes(closing.for_details(), rows.clone(), &mut approvals);
        read_context_messages(closing.for_details(), rows, &mut approvals);
    }
    let is_within = |approval: &&ApprovalView| {
        approval.path.as_ref().zip(prefix.as_ref()).is_some_and(|(path, it)| path.starts_with(it))
    };
    let warnings = approvals.iter().filter(is_within).filter_map(ApprovalView::timeout_warning);
    warnings.for_each(|text| cx.warn(text));
    task.report.approvals = tree.is_read().then_some(approvals);
    let without_artifacts = |node| NodeView { artifacts: Default::default(), ..node };
    task.report.graph = NodeView::all(tree, &links).into_iter().map(without_artifacts).collect();
}

/// The approval that holds a workflow, or else the one that stopped a branch of it.
fn decisive_approval(approvals: &[ApprovalView]) -> Option<&ApprovalView> {
    let with = |outcomes: &[Outcome]| approvals.iter().find(|it| outcomes.contains(&it.outcome));
    with(&[Outcome::AwaitingApproval])
        .or(with(&[Outcome::Denied, Outcome::Expired]))
        .or(with(&[Outcome::Canceled]))
}

fn add_approval(
    task: &mut Task<'_>,
    closing: Closing<'_>,
    approval: &Run,
    path: Option<&str>,
    effort: Effort,
) {
    let cx = task.cx;
    let mut view = ApprovalView::new(approval, path, &cx.client.links());
    if effort != Effort::NoRequests {
        read_votes(closing.for_details(), [approval], std::slice::from_mut(&mut view));
        read_context_messages(closing.for_details(), [approval], std::slice::from_mut(&mut view));
    }
    view.timeout_warning().into_iter().for_each(|text| cx.warn(text));
    task.report.approval = Some(view);
}

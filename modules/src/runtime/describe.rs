//! Filling the report with a run's details. They are best effort: the verdict stands without them.

use std::collections::BTreeMap;
use std::time::Duration;

use bide_controller::api::{Artifacts, Run, RunKind};
use bide_controller::details::{ConcernKind, Detail, Details, Inquiry, MAX_FAILURES, Wanted};
use bide_controller::tree::Tree;
use bide_controller::{ApprovalView, Client, Error, Outcome, RunView};
use serde::Deserialize;

use super::waiting::{self, DEFAULT_SETTLE};
use super::{Ending, Failure, Task};

const MAX_RUNS_EXPLAINED: usize = 20;
const MAX_FAILURES_PER_ENTRY: usize = 5;

#[derive(Deserialize)]
struct Given {
    #[serde(default)]
    include: Vec<Detail>,
    #[serde(default)]
    fail_on: Vec<ConcernKind>,
}

/// Fails a task that would pass with `outcome`, if its run has a concern that `fail_on` lists.
pub fn apply_fail_on(task: &Task<'_>, outcome: Outcome) -> Ending {
    let Given { fail_on, .. } = task.params.get()?;
    let mut concerns = task.report.details.iter().flat_map(|details| &details.concerns);
    match concerns.find(|concern| fail_on.contains(&concern.kind)) {
        Some(concern) => Err(Failure::new(
            Outcome::Failed,
            format!("`fail_on` lists {}. {}", concern.kind, concern.text),
        )),
        None => Ok(outcome),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    Full,
    /// Read all that is there, but do not wait for events to be saved.
    OneLook,
    /// Report what has been read, and read no more.
    AtHand,
}

impl Effort {
    /// What is worth trying after a wait that `error` ended.
    pub fn after(error: &Error) -> Self {
        if matches!(error, Error::OutOfTime) { Self::Full } else { Self::AtHand }
    }
}

/// Describes a run, over or not. Gives the sentence that says why it did not succeed, with a link.
pub fn run(
    task: &mut Task<'_>,
    client: &Client<'_>,
    run: &Run,
    tree: Option<Tree>,
    effort: Effort,
) -> Result<String, Failure> {
    let mut tree = tree.unwrap_or_else(|| Tree::new(run.id));
    let settle = if effort == Effort::OneLook { Duration::ZERO } else { DEFAULT_SETTLE };
    let details = inquire(task, client, effort, settle, |inquiry, wanted| {
        inquiry.run(run, &mut tree, wanted)
    })?;
    Ok(report_run(task, client, run, &tree, details, effort))
}

/// Describes the job of the node at `path`, if it has spawned, and the workflow around it.
pub fn node(
    task: &mut Task<'_>,
    client: &Client<'_>,
    workflow: &Run,
    tree: &mut Tree,
    focus: Option<&(String, Run)>,
    effort: Effort,
) -> Result<String, Failure> {
    let focus = focus.map(|(path, job)| (path.as_str(), job));
    let details = inquire(task, client, effort, DEFAULT_SETTLE, |inquiry, wanted| {
        inquiry.node(workflow, tree, focus, wanted)
    })?;
    add_graph(task, client, tree);
    if let Some((path, job)) = focus {
        node_job(task, client, path, job, effort);
        warn_of_timeouts(task, &format!("{path}/"));
    }
    let cause = cause(client, focus.map_or(workflow, |(_, job)| job), &details);
    task.report.add_details(details);
    Ok(cause)
}

/// What a wait on many runs found out about those that are over.
pub struct Batch {
    /// The sentence about the run that was described in full.
    pub cause: Option<String>,
    /// For the entries of the first runs that failed.
    pub failed: BTreeMap<u64, Details>,
    pub wants_artifacts: bool,
    /// Those that the runs' rows lack.
    pub artifacts: BTreeMap<u64, Artifacts>,
}

/// Explains the first of `runs` that failed, and describes `lead`, which gives the task its outcome.
pub fn batch(
    task: &mut Task<'_>,
    client: &Client<'_>,
    runs: &[&Run],
    lead: Option<&Run>,
    effort: Effort,
) -> Result<Batch, Failure> {
    let mut tree = Tree::new(lead.map_or(0, |run| run.id));
    let (whole, failed, wants_artifacts, (artifacts, common)) =
        inquire(task, client, effort, Duration::ZERO, |inquiry, wanted| {
            let whole = lead.map(|run| inquiry.run(run, &mut tree, wanted));
            let keys: Vec<Detail> =
                wanted.keys.iter().copied().filter(|key| *key == Detail::Failures).collect();
            let brief = Wanted { keys: &keys, most_failures: MAX_FAILURES_PER_ENTRY, ..wanted };
            let mut failed = BTreeMap::new();
            for run in runs.iter().filter(|run| !run.outcome().passes()) {
                if failed.len() >= MAX_RUNS_EXPLAINED {
                    break;
                }
                failed.entry(run.id).or_insert_with(|| match whole.as_ref() {
                    Some(whole) if lead.is_some_and(|lead| lead.id == run.id) => {
                        whole.failures_alone(brief)
                    }
                    _ => inquiry.run(run, &mut Tree::new(run.id), brief),
                });
            }
            (whole, failed, wanted.keys.contains(&Detail::Artifacts), inquiry.many(runs, wanted))
        })?;
    task.report.add_details(common);
    for approval in runs.iter().filter(|run| run.kind == RunKind::WorkflowApproval) {
        warn_of_timeout(task, &ApprovalView::new(approval, None, &client.links()));
    }
    let cause =
        lead.zip(whole).map(|(run, details)| report_run(task, client, run, &tree, details, effort));
    Ok(Batch { cause, failed, wants_artifacts, artifacts })
}

fn inquire<T>(
    task: &Task<'_>,
    client: &Client<'_>,
    effort: Effort,
    default_settle: Duration,
    work: impl FnOnce(&mut Inquiry<'_>, Wanted<'_>) -> T,
) -> Result<T, Failure> {
    let Given { include, fail_on } = task.params.get()?;
    // A job's hosts are counted only once its events are saved.
    let settle =
        if fail_on.contains(&ConcernKind::NoHosts) { DEFAULT_SETTLE } else { default_settle };
    let (_, options) = waiting::plan(task.params, settle)?;
    Ok(client.best_effort(|| {
        let mut inquiry = match effort {
            Effort::Full | Effort::OneLook => Inquiry::new(client, options.settle),
            Effort::AtHand => Inquiry::without_requests(client),
        };
        work(
            &mut inquiry,
            Wanted { keys: &include, most_failures: MAX_FAILURES, fail_on: &fail_on },
        )
    }))
}

fn report_run(
    task: &mut Task<'_>,
    client: &Client<'_>,
    run: &Run,
    tree: &Tree,
    details: Details,
    effort: Effort,
) -> String {
    let links = client.links();
    task.report.run = Some(RunView::new(run, &links));
    match run.kind {
        RunKind::WorkflowApproval => add_approval(task, client, run, None, effort),
        RunKind::WorkflowJob => add_workflow_approval(task, client, tree, effort),
        _ => {}
    }
    let cause = cause(client, run, &details);
    task.report.add_details(details);
    cause
}

/// Reports a node's job as the task's run.
pub fn node_job(task: &mut Task<'_>, client: &Client<'_>, path: &str, job: &Run, effort: Effort) {
    task.report.run = Some(RunView::new(job, &client.links()));
    if job.kind == RunKind::WorkflowApproval {
        add_approval(task, client, job, Some(path), effort);
    }
}

fn add_approval(
    task: &mut Task<'_>,
    client: &Client<'_>,
    approval: &Run,
    path: Option<&str>,
    effort: Effort,
) {
    let mut view = ApprovalView::new(approval, path, &client.links());
    if approval.counts_votes() && effort != Effort::AtHand {
        match client.best_effort(|| client.votes(approval.reference())) {
            Ok(votes) => view.votes = Some(votes),
            Err(error) => task
                .warn(format!("The votes on {} could not be read. {error}", approval.reference())),
        }
    }
    warn_of_timeout(task, &view);
    task.report.approval = Some(view);
}

fn add_graph(task: &mut Task<'_>, client: &Client<'_>, tree: &Tree) {
    let links = client.links();
    task.report.graph = tree.views(&links);
    task.report.approvals =
        tree.places().iter().filter_map(|place| tree.approval(place, &links)).collect();
}

/// Reports the approval that holds a workflow, or else the one that stopped a branch of it.
fn add_workflow_approval(task: &mut Task<'_>, client: &Client<'_>, tree: &Tree, effort: Effort) {
    add_graph(task, client, tree);
    warn_of_timeouts(task, "");
    let places = tree.places();
    let approvals = || {
        places.iter().filter_map(|place| {
            Some((place, place.node.job().filter(|job| job.kind == RunKind::WorkflowApproval)?))
        })
    };
    let with =
        |outcomes: &[Outcome]| approvals().find(|(_, job)| outcomes.contains(&job.outcome()));
    let found = with(&[Outcome::AwaitingApproval])
        .or(with(&[Outcome::Denied, Outcome::Expired]))
        .or(with(&[Outcome::Canceled]));
    if let Some((place, job)) = found {
        let approval = tree.run(job).cloned().unwrap_or_else(|| Run::from(job));
        add_approval(task, client, &approval, Some(&place.path), effort);
    }
}

/// Warns of the approvals whose paths start with `within`.
fn warn_of_timeouts(task: &Task<'_>, within: &str) {
    let is_within =
        |approval: &&ApprovalView| approval.path.as_deref().unwrap_or_default().starts_with(within);
    task.report
        .approvals
        .iter()
        .filter(is_within)
        .for_each(|approval| warn_of_timeout(task, approval));
}

fn warn_of_timeout(task: &Task<'_>, approval: &ApprovalView) {
    approval.timeout_warning().into_iter().for_each(|warning| task.warn(warning));
}

fn cause(client: &Client<'_>, run: &Run, details: &Details) -> String {
    match &details.cause {
        Some(cause) => cause.line(),
        None => format!(
            "{}: {}. {}",
            run.reference(),
            run.outcome(),
            client.links().page(run.reference())
        ),
    }
}

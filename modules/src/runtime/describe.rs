//! Filling the report with a run's details. They are best effort: the verdict stands without them.

use std::collections::BTreeMap;
use std::time::Duration;

use bide_controller::api::{Run, RunKind};
use bide_controller::details::{Details, Inquiry, Key, MOST_FAILURES, Wanted};
use bide_controller::tree::Tree;
use bide_controller::{ApprovalView, Client, Error, Outcome, RunView};
use serde::Deserialize;

use super::waiting::{self, DEFAULT_SETTLE};
use super::{Failure, Task};

const MOST_RUNS_EXPLAINED: usize = 20;
const MOST_FAILURES_PER_ENTRY: usize = 5;

#[derive(Deserialize)]
struct Given {
    #[serde(default)]
    include: Vec<Key>,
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
    Ok(report_run(task, client, run, &tree, details))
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
        node_job(task, client, path, job);
        warn_of_withheld(task, job, &format!("{path}/"));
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
    let (whole, failed, wants_artifacts) =
        inquire(task, client, effort, Duration::ZERO, |inquiry, wanted| {
            let whole = lead.map(|run| inquiry.run(run, &mut tree, wanted));
            let keys: Vec<Key> =
                wanted.keys.iter().copied().filter(|key| *key == Key::Failures).collect();
            let brief = Wanted { keys: &keys, most_failures: MOST_FAILURES_PER_ENTRY };
            let mut failed = BTreeMap::new();
            for run in runs.iter().filter(|run| !run.outcome().passes()) {
                if failed.len() >= MOST_RUNS_EXPLAINED {
                    break;
                }
                failed.entry(run.id).or_insert_with(|| match whole.as_ref() {
                    Some(whole) if lead.is_some_and(|lead| lead.id == run.id) => {
                        whole.failures_alone(brief)
                    }
                    _ => inquiry.run(run, &mut Tree::new(run.id), brief),
                });
            }
            inquiry.check_hosts(runs.iter().copied());
            (whole, failed, wanted.keys.contains(&Key::Artifacts))
        })?;
    let cause = lead.zip(whole).map(|(run, details)| report_run(task, client, run, &tree, details));
    Ok(Batch { cause, failed, wants_artifacts })
}

fn inquire<T>(
    task: &Task<'_>,
    client: &Client<'_>,
    effort: Effort,
    default_settle: Duration,
    work: impl FnOnce(&mut Inquiry<'_>, Wanted<'_>) -> T,
) -> Result<T, Failure> {
    let Given { include } = task.params.get()?;
    let (_, options) = waiting::plan(task.params, default_settle)?;
    Ok(client.best_effort(|| {
        let mut inquiry = match effort {
            Effort::Full | Effort::OneLook => Inquiry::new(client, options.settle),
            Effort::AtHand => Inquiry::without_requests(client),
        };
        work(&mut inquiry, Wanted { keys: &include, most_failures: MOST_FAILURES })
    }))
}

fn report_run(
    task: &mut Task<'_>,
    client: &Client<'_>,
    run: &Run,
    tree: &Tree,
    details: Details,
) -> String {
    let links = client.links();
    task.report.run = Some(RunView::new(run, &links));
    match run.kind {
        RunKind::WorkflowApproval => {
            task.report.approval = Some(ApprovalView::new(run, None, &links))
        }
        RunKind::WorkflowJob => add_workflow_approval(task, client, run, tree),
        _ => {}
    }
    let cause = cause(client, run, &details);
    task.report.add_details(details);
    cause
}

/// Reports a node's job as the task's run.
pub fn node_job(task: &mut Task<'_>, client: &Client<'_>, path: &str, job: &Run) {
    let links = client.links();
    task.report.run = Some(RunView::new(job, &links));
    if job.kind == RunKind::WorkflowApproval {
        task.report.approval = Some(ApprovalView::new(job, Some(path), &links));
    }
}

fn add_graph(task: &mut Task<'_>, client: &Client<'_>, tree: &Tree) {
    let links = client.links();
    task.report.graph = tree.views(&links);
    task.report.approvals =
        tree.places().iter().filter_map(|place| tree.approval(place, &links)).collect();
}

/// Reports the approval that holds a workflow, or else the one that stopped a branch of it.
fn add_workflow_approval(task: &mut Task<'_>, client: &Client<'_>, workflow: &Run, tree: &Tree) {
    add_graph(task, client, tree);
    warn_of_withheld(task, workflow, "");
    let approvals = &task.report.approvals;
    let withheld = approvals.iter().find(|approval| is_withheld(approval));
    let with = |outcome| approvals.iter().find(move |approval| approval.outcome == outcome);
    task.report.approval =
        with(Outcome::AwaitingApproval).or(withheld).or(with(Outcome::Canceled)).cloned();
}

fn is_withheld(approval: &ApprovalView) -> bool {
    matches!(approval.outcome, Outcome::Denied | Outcome::Expired)
}

/// Names the approvals that a workflow succeeded without. Their paths start with `within`.
fn warn_of_withheld(task: &Task<'_>, workflow: &Run, within: &str) {
    for approval in task.report.approvals.iter().filter(|approval| is_withheld(approval)) {
        let path = approval.path.as_deref().unwrap_or_default();
        if workflow.outcome().is_success() && path.starts_with(within) {
            let (name, standing) = (&approval.name, approval.standing());
            task.warn(format!(
                "The {} succeeded, but its approval '{name}' ({path}) was not given: {standing}.",
                workflow.reference()
            ));
        }
    }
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

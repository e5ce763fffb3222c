//! Filling the report with a run's details. They are best effort: the verdict stands without them.

use bide_controller::api::{Run, RunKind};
use bide_controller::tree::Tree;
use bide_controller::{ApprovalView, Client, Error, Outcome, RunView};
use serde::Deserialize;

use super::{Failure, Task};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Detail {
    Nodes,
    Artifacts,
    Failures,
    Hosts,
    Stdout,
}

#[derive(Deserialize)]
struct Given {
    #[serde(default)]
    include: Vec<Detail>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    Full,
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
    let links = client.links();
    task.report.run = Some(RunView::new(run, &links));
    if run.kind == RunKind::WorkflowApproval {
        task.report.approval = Some(ApprovalView::new(run, None, &links));
    }
    if run.kind == RunKind::WorkflowJob {
        let mut tree = tree.unwrap_or_else(|| Tree::new(run.id));
        add_nodes(task, client, run, &mut tree, effort)?;
        add_workflow_approval(task, client, run, &tree);
    }
    Ok(cause(task, client, run))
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
    add_nodes(task, client, workflow, tree, effort)?;
    let Some((path, job)) = focus else { return Ok(client.links().page(workflow.reference())) };
    node_job(task, client, path, job);
    Ok(cause(task, client, job))
}

/// Reports a node's job as the task's run.
pub fn node_job(task: &mut Task<'_>, client: &Client<'_>, path: &str, job: &Run) {
    let links = client.links();
    task.report.run = Some(RunView::new(job, &links));
    if job.kind == RunKind::WorkflowApproval {
        task.report.approval = Some(ApprovalView::new(job, Some(path), &links));
    }
}

fn add_nodes(
    task: &mut Task<'_>,
    client: &Client<'_>,
    workflow: &Run,
    tree: &mut Tree,
    effort: Effort,
) -> Result<(), Failure> {
    let Given { include } = task.params.get()?;
    if effort == Effort::Full {
        let read = client.best_effort(|| {
            tree.refresh(client, workflow.status.is_final()).and_then(|()| tree.read_runs(client))
        });
        if let Err(error) = read {
            task.warn(format!(
                "The nodes of {} could not all be read: {error}",
                workflow.reference()
            ));
        }
    }
    if include.contains(&Detail::Nodes) && tree.is_read() {
        task.report.nodes = Some(tree.views(&client.links()));
    }
    Ok(())
}

/// Reports the approval that holds a workflow, or else the one that stopped a branch of it.
fn add_workflow_approval(task: &mut Task<'_>, client: &Client<'_>, workflow: &Run, tree: &Tree) {
    let links = client.links();
    let approvals: Vec<ApprovalView> =
        tree.places().iter().filter_map(|place| tree.approval(place, &links)).collect();
    let withheld = || {
        approvals
            .iter()
            .filter(|approval| matches!(approval.outcome, Outcome::Denied | Outcome::Expired))
    };
    for approval in withheld().filter(|_| workflow.outcome().is_success()) {
        let path = approval.path.as_deref().unwrap_or_default();
        let (name, standing) = (&approval.name, approval.standing());
        task.warn(format!(
            "The {} succeeded, but its approval '{name}' ({path}) was not given: {standing}.",
            workflow.reference()
        ));
    }
    let with = |outcome| approvals.iter().find(move |approval| approval.outcome == outcome);
    task.report.approval =
        with(Outcome::AwaitingApproval).or(withheld().next()).or(with(Outcome::Canceled)).cloned();
}

fn cause(task: &Task<'_>, client: &Client<'_>, run: &Run) -> String {
    let link = client.links().page(run.reference());
    match task.report.approval.as_ref().filter(|approval| approval.id == run.id) {
        Some(approval) => format!("{}: {}. {link}", run.reference(), approval.standing()),
        None => format!("{}: {}. {link}", run.reference(), run.outcome()),
    }
}

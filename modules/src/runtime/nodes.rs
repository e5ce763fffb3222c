//! What the two node modules share: choosing a node, and saying why that came to nothing.

use bide_controller::api::{Run, RunKind, RunRef};
use bide_controller::tree::NodeRef;
use bide_controller::watch::{self, NodeGoal, NodeVerdict, NodeWatched, Selector};
use bide_controller::{Client, Error, Outcome};
use bide_protocol::{Kind, Opt, Rule, closest};
use serde::Deserialize;

use super::waiting::{self, DEFAULT_SETTLE, Openings};
use super::{Failure, Task};

const MAX_LISTED: usize = 30;

pub const WORKFLOW_JOB_ID: Opt =
    Opt::new("workflow_job_id", Kind::RunId, "The workflow job that holds the node.")
        .required()
        .not_negative();
pub const NAME: Opt = Opt::new(
    "name",
    Kind::Str,
    "The name of the node's job or template. Give this or O(identifier).",
);
pub const IDENTIFIER: Opt = Opt::new(
    "identifier",
    Kind::Str,
    "The node's identifier, or its path through nested workflows, as in V(inner/gate).",
);
pub const RULES: &[Rule] = &[Rule::ExactlyOne(&["name", "identifier"])];

#[derive(Deserialize)]
struct Given {
    workflow_job_id: u64,
    name: Option<String>,
    identifier: Option<String>,
}

/// The node that a task names.
pub struct Target {
    pub workflow: RunRef,
    pub selector: Selector,
    pub wording: Openings,
    goal: NodeGoal,
}

impl Target {
    /// None if the task has no workflow job's id.
    pub fn of(task: &mut Task<'_>, goal: NodeGoal) -> Result<Option<Self>, Failure> {
        let Given { workflow_job_id, name, identifier } = task.params.get()?;
        let selector = name.map(Selector::Name).or(identifier.map(Selector::Identifier));
        let selector = selector
            .filter(|selector| !selector.to_string().trim().is_empty())
            .ok_or_else(|| {
                Failure::invalid(
                    "name or identifier is empty. Give the node's name, or its identifier.",
                )
            })?;
        let id = Some(workflow_job_id).filter(|&id| id != 0);
        task.report.set("workflow_job_id", id);
        for key in [
            "id",
            "type",
            "name",
            "status",
            "elapsed",
            "started_at",
            "finished_at",
            "queued_reason",
            "ui_url",
        ] {
            task.report.set(key, None::<u64>);
        }
        let kind = if goal == NodeGoal::Finished { "Workflow Node" } else { "Workflow Approval" };
        let wording = Openings::new(kind, &selector);
        Ok(id.map(|id| Self { workflow: RunRef::workflow(id), selector, wording, goal }))
    }

    pub fn watch(&self, task: &Task<'_>, client: &Client<'_>) -> Result<NodeWatched, Failure> {
        let (_, options) = waiting::plan(task.params, DEFAULT_SETTLE)?;
        let missing = || {
            let path = client.locate(&self.workflow.below("workflow_nodes"));
            let other = client.find_run(self.workflow.id, RunKind::WorkflowApproval).ok();
            let hint = other.map(|other| what_id_is(&other)).unwrap_or_default();
            format!("{} There is no {}.{hint}", Error::NotFound { path }, self.workflow)
        };
        let read = || client.run(self.workflow);
        let workflow = waiting::first_read(task, client, read, &self.wording, missing)?;
        Ok(watch::watch_node(client, workflow, self.selector.clone(), self.goal, &options))
    }

    /// Why a verdict that reached no node fails the task.
    pub fn miss(
        &self,
        verdict: NodeVerdict,
        watched: &NodeWatched,
        client: &Client<'_>,
    ) -> Failure {
        let Self { workflow, selector, .. } = self;
        let (link, paths) = (client.links().page(*workflow), listed(watched.matches.clone()));
        match verdict {
            NodeVerdict::Ambiguous => Failure::new(
                Outcome::Refused,
                format!(
                    "Several approvals of {workflow} match '{selector}': {paths}. Give one of these as identifier. {link}"
                ),
            ),
            NodeVerdict::Unknown => {
                Failure::new(Outcome::NotFound, format!("{} {link}", self.no_such_node(watched)))
            }
            NodeVerdict::Deleted => Failure::new(
                Outcome::NotFound,
                format!(
                    "A job of '{selector}' ({paths}) in {workflow} was deleted, so how it ended is not known. {link}"
                ),
            ),
            NodeVerdict::InEarlierRun => Failure::new(
                Outcome::NotFound,
                format!(
                    "'{selector}' ({paths}) is in a nested workflow that {workflow} carried over, so only the earlier run shows how it ended. {link}"
                ),
            ),
            NodeVerdict::NotReached | NodeVerdict::Reached | NodeVerdict::CarriedOver => {
                let why = why_not_reached(watched);
                Failure::new(
                    Outcome::NotReached,
                    format!("'{selector}' ({paths}) will not run in {workflow}: {why}. {link}"),
                )
            }
        }
    }

    /// For a wait that timed out before any node matched: a sentence with a space before it, or nothing.
    pub fn unmatched(&self, watched: &NodeWatched) -> String {
        if !watched.matches.is_empty() || !watched.tree.is_read() {
            return String::new();
        }
        let places = watched.tree.places();
        let pending = places.iter().filter(|place| place.outcome() == Outcome::AwaitingApproval);
        let pending = pending
            .map(|place| format!("'{}' ({})", place.node.name().unwrap_or_default(), place.path));
        format!(
            " {} A nested workflow has not started yet. Pending approvals: {}.",
            self.no_such_node(watched),
            listed(pending.collect())
        )
    }

    fn no_such_node(&self, watched: &NodeWatched) -> String {
        let places = watched.tree.places();
        let what = if self.goal == NodeGoal::Decidable { "approval" } else { "node" };
        let is_eligible = |place: &&NodeRef<'_>| {
            self.goal == NodeGoal::Finished || place.node.kind() == Some(RunKind::WorkflowApproval)
        };
        let (option, label): (_, for<'p> fn(&'p NodeRef<'_>) -> Option<&'p str>) =
            match self.selector {
                Selector::Name(_) => ("name", |place| place.node.name()),
                Selector::Identifier(_) => ("identifier", |place| Some(&place.path)),
            };
        let mut known: Vec<&str> = places.iter().filter(is_eligible).filter_map(label).collect();
        known.sort_unstable();
        known.dedup();
        let mut msg =
            format!("No {what} of {} has the {option} '{}'.", self.workflow, self.selector);
        if let Some(near) = closest(&self.selector.to_string(), known.iter().copied()) {
            msg += &format!(" Did you mean '{near}'?");
        }
        msg += &format!(
            " It has: {}.",
            listed(known.iter().map(|label| format!("'{label}'")).collect())
        );
        if let Some(path) = watched.tree.hidden_paths().first() {
            msg += &format!(
                " This user may not read the workflow nested at {path}, so it was not searched."
            );
        }
        msg
    }
}

fn what_id_is(run: &Run) -> String {
    let workflow =
        run.summary_fields.source_workflow_job.as_ref().filter(|workflow| workflow.id != 0);
    let advice = workflow.map(|workflow| format!(" Its workflow_job_id is {}.", workflow.id));
    format!(
        " That id belongs to {} ('{}').{}",
        run.reference(),
        run.name,
        advice.unwrap_or_default()
    )
}

/// The outcome of matches that were all carried over.
pub fn carried_over(task: &mut Task<'_>, watched: &NodeWatched) -> Outcome {
    let places = watched.tree.places();
    let carried =
        places.iter().filter(|it| it.node.is_carried_over && watched.matches.contains(&it.path));
    let (paths, outcomes): (Vec<_>, Vec<_>) =
        carried.map(|it| (it.path.clone(), it.outcome())).unzip();
    let workflow = watched.workflow.reference();
    task.report.msg = Some(format!(
        "{} passed in the run that {workflow} resumes, and was carried over.",
        listed(paths)
    ));
    outcomes.last().copied().unwrap_or(Outcome::Successful)
}

fn why_not_reached(NodeWatched { workflow, tree, matches, .. }: &NodeWatched) -> String {
    let has_no_template =
        |place: &NodeRef<'_>| place.node.template().is_none() && matches.contains(&place.path);
    match &workflow.status {
        _ if tree.places().iter().any(has_no_template) => "its template was deleted".to_owned(),
        status if status.is_final() => format!("the workflow ended as {status} without it"),
        _ if workflow.canceled_on.is_some() => "the workflow is being canceled".to_owned(),
        _ => "its branch was not taken".to_owned(),
    }
}

pub fn listed(mut items: Vec<String>) -> String {
    if items.len() > MAX_LISTED {
        let more = items.split_off(MAX_LISTED).len();
        items.push(format!("and {more} more"));
    }
    if items.is_empty() { "none".to_owned() } else { items.join(", ") }
}

/// Reads the whole page of a node's job, where the user may. The status that gave the verdict stays.
pub fn complete(client: &Client<'_>, job: &mut Run) {
    if job.event_processing_finished.is_some() {
        return;
    }
    match client.best_effort(|| client.run(job.reference())) {
        Ok(page) if page.status == job.status => *job = page,
        Ok(_) => {}
        Err(error) if error.is_missing_or_forbidden() => {}
        Err(error) => {
            client.warn(format!("The details of {} could not be read: {error}", job.reference()))
        }
    }
}

//! Runs, nodes and approvals as results and events show them. These keys are public interface.

use std::collections::BTreeMap;

use bide_controller::Links;
use bide_controller::api::{Run, RunKind, RunRef, Status, Vote};
use bide_controller::tree::{NodeRef, Tree};
use bide_json::Dict;
use bide_plan::Plan;
use serde::Serialize;

use crate::verdict::{HasOutcome, Outcome};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RunView {
    pub id: u64,
    #[serde(rename = "type")]
    pub kind: RunKind,
    pub name: String,
    pub status: Status,
    pub outcome: Outcome,
    pub elapsed: f64,
    pub started_at: Option<String>,
    pub finished_at: Option<String>,
    pub queued_reason: Option<String>,
    pub launched_by: Option<String>,
    pub scm_revision: Option<String>,
    pub job_type: Option<String>,
    pub ui_url: String,
}

impl RunView {
    pub fn new(run: &Run, links: &Links) -> Self {
        Self {
            id: run.id,
            kind: run.kind,
            name: run.name.clone(),
            status: run.status.clone(),
            outcome: run.outcome(),
            elapsed: run.elapsed,
            started_at: run.started.clone(),
            finished_at: run.finished.clone(),
            queued_reason: run.queued_reason().map(str::to_owned),
            launched_by: run.launched_by().map(str::to_owned),
            scm_revision: run.scm_revision.clone().filter(|revision| !revision.is_empty()),
            job_type: run.job_type().map(str::to_owned),
            ui_url: links.ui_url(run.reference()),
        }
    }

    pub fn reference(&self) -> RunRef {
        RunRef { kind: self.kind, id: self.id }
    }

    /// As in "workflow job 7 'Release'".
    pub fn title(&self) -> String {
        format!("{} '{}'{}", self.reference(), self.name, check_mark(self.is_check()))
    }

    pub fn is_check(&self) -> bool {
        self.job_type.as_deref() == Some("check")
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ApprovalView {
    pub id: u64,
    pub name: String,
    /// Null when the approval was reached by its id rather than through its workflow.
    pub path: Option<String>,
    pub outcome: Outcome,
    pub description: Option<String>,
    /// Ascender renders it from the artifacts so far. Null elsewhere.
    pub context_message: Option<String>,
    /// The workflow job that holds its node, which may be a nested one.
    pub workflow_job_id: Option<u64>,
    pub workflow_name: Option<String>,
    pub launched_by: Option<String>,
    pub requested_at: Option<String>,
    pub decided_by: Option<String>,
    pub expires_at: Option<String>,
    /// These three are null where they could not be read.
    pub timed_out: Option<bool>,
    pub required_votes: Option<u64>,
    pub votes: Option<Vec<Vote>>,
    /// The controller's count of the votes in favor. Only a controller that lists votes has one.
    #[serde(skip)]
    pub votes_received: Option<u64>,
    pub ui_url: String,
}

impl ApprovalView {
    pub fn new(approval: &Run, path: Option<&str>, links: &Links) -> Self {
        let workflow = approval.workflow();
        let decider = approval.summary_fields.approved_or_denied_by.as_ref();
        let decided_by = decider.map(|user| user.username.clone());
        // Where the controller counts no votes, the one decision is the only vote.
        let takes_one_vote = !approval.is_summary() && !approval.counts_votes();
        let decision = match approval.outcome() {
            Outcome::Approved => Some("approve"),
            Outcome::Denied => Some("deny"),
            _ => None,
        };
        let vote = |vote: &str| Vote {
            user: decided_by.clone(),
            vote: Some(vote.to_owned()),
            comment: Some(String::new()),
        };
        Self {
            id: approval.id,
            name: approval.name.clone(),
            path: path.map(str::to_owned),
            outcome: approval.outcome(),
            description: approval.description.clone(),
            context_message: approval.context_message.clone().filter(|it| !it.is_empty()),
            workflow_job_id: workflow.map(|workflow| workflow.id),
            workflow_name: workflow.map(|it| it.name.clone()).filter(|name| !name.is_empty()),
            launched_by: approval.launched_by().map(str::to_owned),
            requested_at: approval.created.clone(),
            votes_received: approval.approvals_received,
            expires_at: approval.approval_expiration.clone(),
            timed_out: approval.timed_out,
            required_votes: approval.required_approvals.or(takes_one_vote.then_some(1)),
            votes: takes_one_vote.then(|| decision.map(vote).into_iter().collect()),
            decided_by,
            ui_url: links.ui_url(approval.reference()),
        }
    }

    /// None unless the node is an approval that has spawned.
    pub(crate) fn of_node(tree: &Tree, node: &NodeRef<'_>, links: &Links) -> Option<Self> {
        let job = node.node.job().filter(|job| job.kind == RunKind::WorkflowApproval)?;
        let view = Self::new(&tree.run_or_summary(job), Some(&node.path), links);
        Some(Self { workflow_job_id: Some(node.workflow), ..view })
    }

    /// How many users have approved so far, if that is known.
    pub fn votes_in_favor(&self) -> Option<u64> {
        let is_in_favor = |vote: &&Vote| vote.vote.as_deref() != Some("deny");
        let listed = self.votes.as_ref().map(|votes| votes.iter().filter(is_in_favor).count());
        listed.map(|count| count as u64).or(self.votes_received)
    }

    pub fn is_approved_by_timeout(&self) -> bool {
        self.outcome == Outcome::Approved && self.timed_out == Some(true)
    }

    /// An approval's status does not tell a decision from a timeout.
    pub fn timeout_warning(&self) -> Option<String> {
        let Self { name, outcome, ui_url, .. } = self;
        if self.is_approved_by_timeout() {
            return Some(format!(
                "The approval '{name}' was approved by its timeout, and not by its approvers. {ui_url}"
            ));
        }
        let is_unexplained = self.timed_out.is_none() && self.decided_by.is_none();
        (is_unexplained && matches!(outcome, Outcome::Approved | Outcome::Denied)).then(|| {
            format!("The controller does not say whether the approval '{name}' was {outcome} by a user or timed out. {ui_url}")
        })
    }

    /// How it stands, as in "denied by alice".
    pub fn summary(&self) -> String {
        let is_pending = matches!(self.outcome, Outcome::AwaitingApproval | Outcome::Unfinished);
        let required = self.required_votes.filter(|required| is_pending && *required > 1);
        match (required, self.votes_in_favor()) {
            _ if self.is_approved_by_timeout() => "approved by its timeout".to_owned(),
            (Some(required), Some(votes)) => {
                format!("awaiting a decision, with {votes} of {required} votes")
            }
            (Some(required), None) => format!("awaiting a decision, which takes {required} votes"),
            (None, _) => decision_summary(self.outcome, self.decided_by.as_deref()),
        }
    }
}

/// An entry of `approval_list`.
#[derive(Clone, Debug, Serialize)]
pub struct PendingApproval {
    #[serde(flatten)]
    pub approval: ApprovalView,
    pub elapsed: f64,
    pub can_decide: Option<bool>,
    /// These three are those of its workflow job.
    pub inventory: Option<String>,
    pub limit: Option<String>,
    pub extra_vars: Option<Dict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artifacts: Option<Dict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<Plan>,
    pub next_nodes: Option<Vec<NextNode>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct NextNode {
    pub identifier: String,
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<RunKind>,
}

/// What follows the name of a job that is a check.
pub fn check_mark(is_check: bool) -> &'static str {
    if is_check { " (check)" } else { "" }
}

/// As in "denied by alice".
pub fn decision_summary(outcome: Outcome, decided_by: Option<&str>) -> String {
    match (outcome, decided_by) {
        (Outcome::Approved | Outcome::Denied, Some(user)) => format!("{outcome} by {user}"),
        (Outcome::Expired, _) => "expired with no decision".to_owned(),
        (Outcome::AwaitingApproval | Outcome::Unfinished, _) => "awaiting a decision".to_owned(),
        _ => outcome.to_string(),
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NodeView {
    pub path: String,
    /// The path of the node whose nested workflow holds this one.
    pub parent: Option<String>,
    pub identifier: String,
    /// Null when the node's template was deleted before it ran.
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<RunKind>,
    pub job_id: Option<u64>,
    pub status: Option<Status>,
    pub outcome: Outcome,
    pub elapsed: Option<f64>,
    pub ui_url: Option<String>,
    pub artifacts: Dict,
    /// How many jobs it has started.
    pub attempts: u64,
    pub carried_over: bool,
    /// Known once its job has ended.
    #[serde(skip)]
    pub is_check: bool,
    /// The paths of the nodes that follow this one.
    pub success_nodes: Vec<String>,
    pub failure_nodes: Vec<String>,
    pub always_nodes: Vec<String>,
    pub condition_nodes: Vec<String>,
}

impl NodeView {
    pub(crate) fn all(tree: &Tree, links: &Links) -> Vec<Self> {
        let entries = tree.entries();
        let paths: BTreeMap<u64, &String> =
            entries.iter().map(|entry| (entry.node.id, &entry.path)).collect();
        let paths_of = |ids: &[u64]| {
            ids.iter().filter_map(|id| paths.get(id)).map(|&path| path.clone()).collect()
        };
        let view = |entry: &NodeRef<'_>| {
            let (node, job) = (entry.node, entry.node.job());
            let latest = node.latest_job();
            let artifacts = latest.and_then(|job| tree.run(job)?.artifacts.known());
            Self {
                path: entry.path.clone(),
                parent: entry.parent.clone(),
                identifier: node.identifier.clone(),
                name: node.name().map(str::to_owned),
                kind: node.kind(),
                job_id: job.map(|job| job.id),
                status: job.map(|job| job.status.clone()),
                outcome: entry.outcome(),
                elapsed: latest.filter(|job| job.status.is_final()).map(|job| job.elapsed),
                ui_url: latest.map(|job| links.ui_url(job.reference())),
                artifacts: artifacts.cloned().unwrap_or_default(),
                attempts: node.attempts(),
                carried_over: node.is_carried_over,
                is_check: latest.and_then(|job| tree.run(job)).is_some_and(Run::is_check),
                success_nodes: paths_of(node.success_nodes()),
                failure_nodes: paths_of(node.failure_nodes()),
                always_nodes: paths_of(node.always_nodes()),
                condition_nodes: paths_of(&node.condition_nodes()),
            }
        };
        entries.iter().map(view).collect()
    }

    /// The last part of its path.
    pub fn label(&self) -> &str {
        let inside = |parent: &String| self.path.strip_prefix(parent)?.strip_prefix('/');
        self.parent.as_ref().and_then(inside).unwrap_or(&self.path)
    }

    /// Whether its job failed, and another will start.
    pub fn is_retrying(&self) -> bool {
        self.outcome == Outcome::Unfinished && self.status.as_ref().is_some_and(Status::is_final)
    }
}

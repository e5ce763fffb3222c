//! Runs, nodes and approvals as results and events show them. These keys are public interface.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::api::{Run, RunKind, Status};
use crate::{Links, Outcome};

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
            ui_url: links.page(run.reference()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ApprovalView {
    pub id: u64,
    pub name: String,
    /// Null when the approval was reached by its id rather than through its workflow.
    pub path: Option<String>,
    pub outcome: Outcome,
    pub decided_by: Option<String>,
    pub expires_at: Option<String>,
    pub ui_url: String,
}

impl ApprovalView {
    pub fn new(approval: &Run, path: Option<&str>, links: &Links) -> Self {
        Self {
            id: approval.id,
            name: approval.name.clone(),
            path: path.map(str::to_owned),
            outcome: approval.outcome(),
            decided_by: approval
                .summary_fields
                .approved_or_denied_by
                .as_ref()
                .map(|user| user.username.clone()),
            expires_at: approval.approval_expiration.clone(),
            ui_url: links.page(approval.reference()),
        }
    }

    /// How it stands, as in "denied by alice".
    pub fn standing(&self) -> String {
        match (self.outcome, &self.decided_by) {
            (Outcome::Approved | Outcome::Denied, Some(user)) => {
                format!("{} by {user}", self.outcome)
            }
            (Outcome::Expired, _) => "expired with no decision".to_owned(),
            (Outcome::AwaitingApproval | Outcome::Unfinished, _) => {
                "awaiting a decision".to_owned()
            }
            (outcome, _) => outcome.to_string(),
        }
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
    pub artifacts: Map<String, Value>,
    /// The paths of the nodes that follow this one.
    pub success_nodes: Vec<String>,
    pub failure_nodes: Vec<String>,
    pub always_nodes: Vec<String>,
}

use serde::{Deserialize, Serialize};

use super::{RunKind, RunRef, Status, or_default};
use crate::Outcome;

/// A node of a workflow job, or of a workflow template.
#[derive(Clone, Debug, Deserialize)]
pub struct Node {
    pub id: u64,
    /// A UUID unless someone chose one, and empty on the slices of a sliced job.
    #[serde(default, deserialize_with = "or_default")]
    pub identifier: String,
    pub workflow_job: Option<u64>,
    #[serde(default)]
    pub do_not_run: bool,
    #[serde(default)]
    pub success_nodes: Vec<u64>,
    #[serde(default)]
    pub failure_nodes: Vec<u64>,
    #[serde(default)]
    pub always_nodes: Vec<u64>,
    #[serde(default)]
    summary_fields: NodeSummaries,
}

#[derive(Clone, Debug, Default, Deserialize)]
struct NodeSummaries {
    job: Option<NodeJob>,
    unified_job_template: Option<NodeTemplate>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct NodeJob {
    pub id: u64,
    #[serde(rename = "type")]
    pub kind: RunKind,
    pub status: Status,
    #[serde(default, deserialize_with = "or_default")]
    pub name: String,
    #[serde(default, deserialize_with = "or_default")]
    pub elapsed: f64,
    #[serde(default, deserialize_with = "or_default")]
    pub timed_out: bool,
}

#[derive(Clone, Debug, Deserialize)]
pub struct NodeTemplate {
    pub id: u64,
    #[serde(default, deserialize_with = "or_default")]
    pub name: String,
    /// A sliced job template says `job` and spawns a workflow job.
    #[serde(rename = "unified_job_type")]
    pub kind: RunKind,
}

impl Node {
    /// None until the node spawns, and again once its job is deleted.
    pub fn job(&self) -> Option<&NodeJob> {
        self.summary_fields.job.as_ref()
    }

    /// None once the template is deleted.
    pub fn template(&self) -> Option<&NodeTemplate> {
        self.summary_fields.unified_job_template.as_ref()
    }

    pub fn name(&self) -> Option<&str> {
        self.job()
            .map(|job| job.name.as_str())
            .or(self.template().map(|template| template.name.as_str()))
    }

    pub fn kind(&self) -> Option<RunKind> {
        self.job().map(|job| job.kind).or(self.template().map(|template| template.kind))
    }

    /// The job of the workflow nested in this node, once it has spawned.
    pub fn inner_workflow(&self) -> Option<&NodeJob> {
        self.job().filter(|job| job.kind == RunKind::WorkflowJob)
    }

    pub fn followers(&self) -> impl Iterator<Item = u64> {
        self.success_nodes.iter().chain(&self.failure_nodes).chain(&self.always_nodes).copied()
    }

    /// Whether the node can no longer change.
    pub fn is_settled(&self) -> bool {
        self.job().map_or(self.do_not_run, |job| job.status.is_final())
    }
}

impl NodeJob {
    pub fn reference(&self) -> RunRef {
        RunRef { kind: self.kind, id: self.id }
    }

    pub fn outcome(&self) -> Outcome {
        self.status.outcome(self.kind, self.timed_out)
    }
}

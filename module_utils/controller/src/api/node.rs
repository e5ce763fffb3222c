use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

use super::de::or_default;
use super::kind::{RunKind, RunRef};
use super::status::Status;

/// A node of a workflow job, or of a workflow template.
#[derive(Clone, Debug, Deserialize)]
#[serde(remote = "Self")]
pub struct Node {
    pub id: u64,
    /// A UUID unless someone chose one, and empty on the slices of a sliced job.
    #[serde(default, deserialize_with = "or_default")]
    pub identifier: String,
    pub workflow_job: Option<u64>,
    pub do_not_run: Option<bool>,
    success_nodes: Option<Vec<u64>>,
    failure_nodes: Option<Vec<u64>>,
    always_nodes: Option<Vec<u64>>,
    /// Ascender's edges that test an artifact. Their children are in none of the lists above.
    #[serde(default, deserialize_with = "or_default")]
    condition_edges: Vec<ConditionEdge>,
    /// Ascender: the node passed in the run that this one resumes, and will never have a job.
    #[serde(default, rename = "prior_run_succeeded", deserialize_with = "or_default")]
    pub is_carried_over: bool,
    max_retries: Option<u64>,
    /// 0 during the first attempt.
    retry_attempts: Option<u64>,
    /// The jobs of earlier attempts.
    #[serde(default, deserialize_with = "or_default")]
    pub retried_jobs: Vec<u64>,
    #[serde(default, deserialize_with = "or_default")]
    summary_fields: NodeSummaries,
}

impl<'de> Deserialize<'de> for Node {
    /// A summary that is left out must not pass for a node without a job, or a deleted template.
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let raw = Value::deserialize(from)?;
        let node = Self::deserialize(&raw).map_err(de::Error::custom)?;
        let has_id = |field| raw.get(field).is_some_and(|id| !id.is_null());
        if has_id("job") && node.job().is_none()
            || has_id("unified_job_template") && node.template().is_none()
        {
            return Err(de::Error::missing_field("summary_fields"));
        }
        Ok(node)
    }
}

#[derive(Clone, Debug, Deserialize)]
struct ConditionEdge {
    /// The child node.
    id: u64,
    trigger: Option<String>,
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
    /// Only approvals have it.
    pub timed_out: Option<bool>,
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
        let of_job = self.job().map(|job| job.name.as_str()).filter(|name| !name.is_empty());
        of_job.or(self.template().map(|template| template.name.as_str()))
    }

    pub fn kind(&self) -> Option<RunKind> {
        self.job().map(|job| job.kind).or(self.template().map(|template| template.kind))
    }

    /// The job of the workflow nested in this node, once it has spawned.
    pub fn inner_workflow(&self) -> Option<&NodeJob> {
        self.job().filter(|job| job.kind == RunKind::WorkflowJob)
    }

    pub fn is_skipped(&self) -> bool {
        self.do_not_run == Some(true)
    }

    pub fn success_nodes(&self) -> &[u64] {
        self.success_nodes.as_deref().unwrap_or_default()
    }

    pub fn failure_nodes(&self) -> &[u64] {
        self.failure_nodes.as_deref().unwrap_or_default()
    }

    pub fn always_nodes(&self) -> &[u64] {
        self.always_nodes.as_deref().unwrap_or_default()
    }

    pub fn condition_nodes(&self) -> Vec<u64> {
        self.condition_edges.iter().map(|edge| edge.id).collect()
    }

    /// The children that run after a failure, if their edge's test passes.
    pub fn conditional_failure_nodes(&self) -> impl Iterator<Item = u64> {
        let edges = self.condition_edges.iter();
        edges.filter(|edge| edge.trigger.as_deref() != Some("success")).map(|edge| edge.id)
    }

    /// The children that run after a success, if their edge has no test or its test passes.
    pub fn followers_of_success(&self) -> impl Iterator<Item = u64> {
        let edges = self.condition_edges.iter();
        let tested = edges.filter(|edge| edge.trigger.as_deref() != Some("failure"));
        let plain = self.success_nodes().iter().chain(self.always_nodes());
        plain.copied().chain(tested.map(|edge| edge.id))
    }

    /// Whether nothing can follow a failure of this node.
    pub fn is_dead_end(&self) -> bool {
        self.failure_nodes().is_empty()
            && self.always_nodes().is_empty()
            && self.conditional_failure_nodes().next().is_none()
    }

    /// Whether the answer listed the node's edges.
    pub fn has_edge_lists(&self) -> bool {
        self.success_nodes.is_some() && self.failure_nodes.is_some() && self.always_nodes.is_some()
    }

    pub fn followers(&self) -> impl Iterator<Item = u64> {
        let plain = [self.success_nodes(), self.failure_nodes(), self.always_nodes()];
        plain.into_iter().flatten().copied().chain(self.condition_nodes())
    }

    /// How many jobs the node has started.
    pub fn attempts(&self) -> u64 {
        self.job().map_or(0, |_| self.retry_attempts.unwrap_or_default().saturating_add(1))
    }

    /// Whether Ascender starts another job if this node's fails.
    pub fn has_retries_left(&self) -> bool {
        let is_below_limit = match (self.max_retries, self.retry_attempts) {
            (None, None) | (Some(0), _) => false,
            (Some(limit), Some(used)) => used < limit,
            // With one of the two missing, it stays unknown until the workflow ends.
            _ => true,
        };
        is_below_limit
            && self.template().is_some()
            && self.kind() != Some(RunKind::WorkflowApproval)
    }

    /// Between two attempts, the node shows the job that failed.
    pub fn is_retrying(&self) -> bool {
        let has_failed = |job: &NodeJob| matches!(job.status, Status::Failed | Status::Error);
        self.job().is_some_and(has_failed) && self.has_retries_left()
    }

    /// Whether the node can no longer change.
    pub fn is_settled(&self) -> bool {
        match self.job() {
            Some(job) => job.status.is_final() && !self.is_retrying(),
            None => self.is_skipped() || self.is_carried_over,
        }
    }
}

impl NodeJob {
    pub fn reference(&self) -> RunRef {
        RunRef { kind: self.kind, id: self.id }
    }
}

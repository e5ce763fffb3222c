use std::collections::BTreeMap;
use std::ops::Deref;

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

use super::companion::Companion;
use super::de::{if_present, or_default};
use super::kind::{RunKind, RunRef};
use super::status::Status;

/// A node of a workflow job or of a workflow template: its row, and what earlier runs add to that.
#[derive(Clone, Debug)]
pub struct Node {
    row: NodeRow,
    /// The node passed in the run that this one resumes, and will never have a job.
    pub is_carried_over: bool,
    /// The job with which a carried node passed, where that is known.
    pub earlier_job: Option<NodeJob>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct NodeRow {
    pub id: u64,
    /// A UUID unless someone chose one, and empty on the slices of a sliced job.
    #[serde(default, deserialize_with = "or_default")]
    pub identifier: String,
    pub workflow_job: Option<u64>,
    pub do_not_run: Option<bool>,
    pub all_parents_must_converge: Option<bool>,
    success_nodes: Option<Vec<u64>>,
    failure_nodes: Option<Vec<u64>>,
    always_nodes: Option<Vec<u64>>,
    /// Ascender's edges that test an artifact. Their children are in none of the lists above.
    #[serde(default, deserialize_with = "or_default")]
    condition_edges: Vec<ConditionEdge>,
    /// Only a controller that resumes runs by itself has the field. The inner None is a null.
    #[serde(default, deserialize_with = "if_present")]
    prior_run_succeeded: Option<Option<bool>>,
    /// Ascender: how long the job of a carried node took.
    pub prior_run_elapsed: Option<f64>,
    max_retries: Option<u64>,
    /// 0 during the first attempt.
    retry_attempts: Option<u64>,
    /// The jobs of earlier attempts.
    #[serde(default, deserialize_with = "or_default")]
    pub retried_jobs: Vec<u64>,
    #[serde(default, deserialize_with = "or_default")]
    summary_fields: NodeSummaries,
}

impl Deref for Node {
    type Target = NodeRow;

    fn deref(&self) -> &NodeRow {
        &self.row
    }
}

impl<'de> Deserialize<'de> for Node {
    /// A summary that is left out must not pass for a node without a job, or a deleted template.
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let raw = Value::deserialize(from)?;
        let row = NodeRow::deserialize(&raw).map_err(de::Error::custom)?;
        let is_carried_over = row.prior_run_succeeded == Some(Some(true));
        let mut node = Self { row, is_carried_over, earlier_job: None };
        let has_id = |field| raw.get(field).is_some_and(|id| !id.is_null());
        if has_id("job") && node.job().is_none()
            || has_id("unified_job_template") && node.template().is_none()
        {
            return Err(de::Error::missing_field("summary_fields"));
        }
        node.take_original_name();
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
    workflow_job: Option<Described>,
}

#[derive(Clone, Debug, Deserialize)]
struct Described {
    description: Option<String>,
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
    description: Option<String>,
}

impl Node {
    /// A node that starts a companion keeps the name, and so the path, that it has in the original.
    fn take_original_name(&mut self) {
        let NodeSummaries { job, unified_job_template: Some(template), .. } =
            &mut self.row.summary_fields
        else {
            return;
        };
        if template.description.as_deref().and_then(Companion::from_description).is_some() {
            for name in job.iter_mut().map(|job| &mut job.name).chain([&mut template.name]) {
                *name = Companion::original_name(name).unwrap_or(name).to_owned();
            }
        }
    }

    /// Whether the controller resumes runs by itself.
    pub fn has_own_resume(&self) -> bool {
        self.prior_run_succeeded.is_some()
    }

    /// The run that this node's workflow job resumes, if that is a companion's run.
    pub fn resumes(&self) -> Option<u64> {
        let description = self.summary_fields.workflow_job.as_ref()?.description.as_deref()?;
        Companion::from_description(description)?.resumes
    }

    /// The same node as a later run shows it: carried over if it passed, and otherwise skipped.
    #[must_use]
    pub fn into_earlier(mut self) -> Self {
        let job = self.row.summary_fields.job.take();
        let is_job_deleted =
            job.is_none() && self.do_not_run == Some(false) && self.template().is_some();
        let passed = job.filter(|job| job.status == Status::Successful);
        self.is_carried_over |= passed.is_some() || is_job_deleted;
        self.earlier_job = passed.or(self.earlier_job);
        self.row.do_not_run = Some(!self.is_carried_over);
        self
    }

    /// The same node as a resume begins with it: without a job.
    #[must_use]
    pub fn restarted(mut self, is_carried_over: bool, is_skipped: bool) -> Self {
        (self.row.summary_fields.job, self.earlier_job) = (None, None);
        (self.is_carried_over, self.row.do_not_run) = (is_carried_over, Some(is_skipped));
        self
    }

    /// The same node with another job, as when its slice is run again.
    #[must_use]
    pub fn with_job(mut self, job: NodeJob) -> Self {
        self.row.summary_fields.job = Some(job);
        self
    }

    pub fn take_template_of(&mut self, other: &Self) {
        self.row.summary_fields.unified_job_template = other.template().cloned();
    }

    /// Replaces the ids of its children. An edge to a node that `ids` lacks is dropped.
    pub fn redirect_edges(&mut self, ids: &BTreeMap<u64, u64>) {
        let lists =
            [&mut self.row.success_nodes, &mut self.row.failure_nodes, &mut self.row.always_nodes];
        for children in lists.into_iter().flatten() {
            *children = children.iter().filter_map(|id| ids.get(id).copied()).collect();
        }
    }

    /// Its job in this run, or in the run that it was carried over from.
    pub fn latest_job(&self) -> Option<&NodeJob> {
        self.job().or(self.earlier_job.as_ref())
    }

    /// None until the node spawns, and again once its job is deleted.
    pub fn job(&self) -> Option<&NodeJob> {
        self.summary_fields.job.as_ref()
    }

    /// None once the template is deleted.
    pub fn template(&self) -> Option<&NodeTemplate> {
        self.summary_fields.unified_job_template.as_ref()
    }

    pub fn name(&self) -> Option<&str> {
        let of_job = self.latest_job().map(|job| job.name.as_str()).filter(|name| !name.is_empty());
        of_job.or(self.template().map(|template| template.name.as_str()))
    }

    pub fn kind(&self) -> Option<RunKind> {
        self.latest_job().map(|job| job.kind).or(self.template().map(|template| template.kind))
    }

    /// The job of the workflow nested in this node, once it has spawned. It may be carried over.
    pub fn inner_workflow(&self) -> Option<&NodeJob> {
        self.latest_job().filter(|job| job.kind == RunKind::WorkflowJob)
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

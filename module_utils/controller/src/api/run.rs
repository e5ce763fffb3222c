use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

use super::artifacts::{Artifacts, SplitArtifacts};
use super::de::or_default;
use super::job_settings::JobSettings;
use super::kind::{RunKind, RunRef};
use super::launch_values::LaunchValues;
use super::named::Named;
use super::node::NodeJob;
use super::status::Status;

/// A run of any kind, from its detail or from a list. An answer without a status is not a run.
#[derive(Clone, Debug, Deserialize)]
#[serde(remote = "Self")]
pub struct Run {
    pub id: u64,
    #[serde(rename = "type")]
    pub kind: RunKind,
    pub status: Status,
    #[serde(default, deserialize_with = "or_default")]
    pub name: String,
    #[serde(default, deserialize_with = "or_default")]
    pub elapsed: f64,
    pub description: Option<String>,
    /// None if it was deleted, or the run never had one.
    pub unified_job_template: Option<u64>,
    pub created: Option<String>,
    pub started: Option<String>,
    pub finished: Option<String>,
    /// Set as soon as a cancel is accepted, while the run may still be running.
    pub canceled_on: Option<String>,
    /// Missing from list rows and from workflows, and always true on approvals. It never means "done".
    pub event_processing_finished: Option<bool>,
    #[serde(default, deserialize_with = "or_default")]
    pub job_explanation: String,
    /// Missing from list rows.
    #[serde(default, deserialize_with = "or_default")]
    pub result_traceback: String,
    #[serde(skip)]
    pub artifacts: Artifacts,
    /// On a job or a project update. It is empty until the controller knows it, and for a manual project.
    pub scm_revision: Option<String>,
    /// On a job, the branch that it was given or that its template has. Empty for its project's own.
    pub scm_branch: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub project: Option<u64>,
    /// On a job, a command or a workflow job. Null or empty for none.
    pub limit: Option<String>,
    pub allow_simultaneous: Option<bool>,
    /// On a job, how many slices it is one of.
    pub job_slice_count: Option<u64>,
    /// On a workflow job, whether a job template started it, for slices or a federated inventory.
    pub is_sliced_job: Option<bool>,
    /// On an approval. Ascender can approve on a timeout, so it does not mean failure.
    pub timed_out: Option<bool>,
    pub approval_expiration: Option<String>,
    pub can_approve_or_deny: Option<bool>,
    /// These three are on approvals where the controller counts votes.
    pub required_approvals: Option<u64>,
    pub approvals_received: Option<u64>,
    pub user_has_voted: Option<bool>,
    /// In the detail of an approval on Ascender, which renders it from earlier artifacts.
    pub context_message: Option<String>,
    launched_by: Option<Launcher>,
    #[serde(default, deserialize_with = "or_default")]
    pub summary_fields: RunSummaries,
    #[serde(skip)]
    pub launch: Arc<LaunchValues>,
    #[serde(skip)]
    pub settings: JobSettings,
    /// The object as it came, for the results that pass it on. Known artifacts are null in it.
    #[serde(skip)]
    pub raw: Value,
}

impl<'de> Deserialize<'de> for Run {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let (raw, artifacts) = from.deserialize_map(SplitArtifacts)?;
        let run = Self::deserialize(&raw).map_err(de::Error::custom)?;
        let settings = JobSettings::deserialize(&raw).unwrap_or_default();
        Ok(Self { launch: Arc::new(LaunchValues::of(&raw)), settings, raw, artifacts, ..run })
    }
}

/// One user's answer to an approval.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Vote {
    #[serde(rename(deserialize = "user_name"))]
    pub user: Option<String>,
    /// `approve` or `deny`.
    pub vote: Option<String>,
    pub comment: Option<String>,
}

/// What started the outermost run. It is `{}` where the controller cannot say.
#[derive(Clone, Debug, Deserialize)]
struct Launcher {
    name: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct RunSummaries {
    pub approved_or_denied_by: Option<User>,
    pub created_by: Option<User>,
    /// The workflow that spawned this run.
    pub source_workflow_job: Option<Named>,
    /// The outermost workflow around it.
    pub ancestor_job: Option<Named>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct User {
    #[serde(default)]
    pub id: u64,
    #[serde(default)]
    pub username: String,
    pub is_superuser: Option<bool>,
    pub is_system_auditor: Option<bool>,
}

impl User {
    pub fn reads_everything(&self) -> bool {
        self.is_superuser == Some(true) || self.is_system_auditor == Some(true)
    }
}

impl Run {
    pub fn reference(&self) -> RunRef {
        RunRef { kind: self.kind, id: self.id }
    }

    /// Whether it says no more than a node's summary of its job.
    pub fn is_summary(&self) -> bool {
        self.created.is_none() && self.started.is_none() && self.description.is_none()
    }

    /// Whether the controller says that it is still saving this run's events.
    pub fn is_saving_events(&self) -> bool {
        self.event_processing_finished == Some(false)
    }

    /// Whether this is a finished job whose answer left its artifacts out.
    pub fn lacks_artifacts(&self) -> bool {
        self.kind == RunKind::Job && self.status.is_final() && self.artifacts == Artifacts::Unknown
    }

    /// Why the controller holds the run back. The explanation stays on it after it has started.
    pub fn queued_reason(&self) -> Option<&str> {
        Some(self.job_explanation.as_str()).filter(|why| self.status.is_queued() && !why.is_empty())
    }

    /// The name of the user who started it or its outermost workflow, or of the schedule that did.
    pub fn launched_by(&self) -> Option<&str> {
        let launcher = self.launched_by.as_ref().and_then(|launcher| launcher.name.as_deref());
        let creator = self.summary_fields.created_by.as_ref().map(|user| user.username.as_str());
        launcher.or(creator).filter(|name| !name.is_empty())
    }

    /// The workflow job that spawned it.
    pub fn workflow(&self) -> Option<&Named> {
        self.summary_fields.source_workflow_job.as_ref().filter(|workflow| workflow.id != 0)
    }

    /// Whether this approval is on a controller that counts votes.
    pub fn counts_votes(&self) -> bool {
        self.required_approvals.or(self.approvals_received).is_some()
            || self.user_has_voted.is_some()
    }

    /// A copy that gets the raw object and the launch values, which may be large. This one is left without them.
    #[must_use]
    pub fn take(&mut self) -> Self {
        Self { raw: self.raw.take(), launch: std::mem::take(&mut self.launch), ..self.clone() }
    }

    /// The same run without those, for keeping many.
    #[must_use]
    pub fn slim(self) -> Self {
        Self { raw: Value::Null, launch: Arc::default(), ..self }
    }
}

/// A node's summary of its job, which is all that a user with only the workflow's execute role gets.
impl From<&NodeJob> for Run {
    fn from(job: &NodeJob) -> Self {
        Self {
            id: job.id,
            kind: job.kind,
            status: job.status.clone(),
            name: job.name.clone(),
            elapsed: job.elapsed,
            description: None,
            unified_job_template: None,
            created: None,
            launched_by: None,
            started: None,
            finished: None,
            canceled_on: None,
            event_processing_finished: None,
            job_explanation: String::new(),
            result_traceback: String::new(),
            artifacts: Artifacts::Unknown,
            scm_revision: None,
            scm_branch: None,
            limit: None,
            allow_simultaneous: None,
            context_message: None,
            project: None,
            job_slice_count: None,
            is_sliced_job: None,
            timed_out: job.timed_out,
            approval_expiration: None,
            can_approve_or_deny: None,
            required_approvals: None,
            approvals_received: None,
            user_has_voted: None,
            summary_fields: RunSummaries::default(),
            launch: Arc::default(),
            settings: JobSettings::default(),
            raw: serde_json::to_value(job).unwrap_or_default(),
        }
    }
}

impl From<&Run> for NodeJob {
    fn from(run: &Run) -> Self {
        let &Run { id, kind, elapsed, timed_out, .. } = run;
        Self { id, kind, status: run.status.clone(), name: run.name.clone(), elapsed, timed_out }
    }
}

#[cfg(test)]
mod tests {

    use serde_json::json;

    use super::*;

    fn parse(value: Value) -> Result<Run, serde_json::Error> {
        serde_json::from_value(value)
    }

    #[test]
    fn an_answer_without_a_status_is_no_run() {
        for status in [json!(null), json!(""), json!(3)] {
            assert!(parse(json!({"id": 1, "type": "job", "status": status})).is_err());
        }
        assert!(
            parse(json!({"id": 1, "type": "job", "finished": "2026-01-01T00:00:00Z"})).is_err()
        );
    }

    #[test]
    fn an_unknown_status_means_wait() {
        let run =
            parse(json!({"id": 1, "type": "job", "status": "paused", "failed": true})).unwrap();
        assert!(!run.status.is_final());
        assert_eq!(run.raw["failed"], true);
    }
}

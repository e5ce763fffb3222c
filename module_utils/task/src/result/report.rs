//! A task's result. The names of its serialized fields are public interface.

use bide_json::{Dict, Json};
use bide_plan::Plan;
use bide_protocol::Message;
use serde::Serialize;
use serde_json::Value;

use super::details::Details;
use super::failure::Failure;
use super::template::{TemplateForm, TemplateView};
use super::view::{ApprovalView, NodeView, PendingApproval, RunView};
use crate::verdict::{
    Finding, FindingView, Headline, Judgment, Outcome, Policy, TaskError, Verdict, decide,
};

/// A field that is None is left out. Of two fields with one key, the later wins.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub changed: bool,
    /// The id that the task was given, before its run is read. Null in check mode.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<Option<u64>>,
    /// Only a task about a node has it.
    #[serde(flatten)]
    pub node_task: Option<NodeTask>,
    #[serde(flatten)]
    pub run: Option<RunView>,
    pub failed: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub skipped: bool,
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub msg: Option<Message>,
    /// `msg` for a person, where awx.awx's opening would mislead.
    #[serde(skip)]
    pub plain_msg: Option<Message>,
    /// What went wrong, where the outcome alone does not say it.
    #[serde(skip)]
    pub headline: Option<Headline>,
    pub findings: Vec<FindingView>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Message>,
    #[serde(flatten)]
    pub launch: Launch,
    /// The id of the run that this one resumes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resumed_from: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<ApprovalView>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approvals: Option<Vec<ApprovalView>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nodes: Option<Vec<NodeView>>,
    /// The workflow's nodes for sinks, whatever `include` leaves out of the result.
    #[serde(skip)]
    pub graph: Vec<NodeView>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<Plan>,
    /// All but the nodes.
    #[serde(flatten)]
    pub details: Option<Details>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jobs: Option<Vec<JobEntry>>,
    /// The run as the API gave it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job_data: Option<Json>,
    #[serde(flatten)]
    pub answer: Option<Answer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_log: Option<Vec<String>>,
    /// The task passes whatever its outcome, because it only looks at a run.
    #[serde(skip)]
    pub is_look: bool,
}

/// The keys of a task about a node. Those of a run are null until the node has a job.
#[derive(Clone, Debug, Default, Serialize)]
pub struct NodeTask {
    pub workflow_job_id: Option<u64>,
    #[serde(flatten)]
    no_run: NoRun,
}

#[derive(Clone, Debug, Default, Serialize)]
struct NoRun {
    id: (),
    r#type: (),
    name: (),
    status: (),
    elapsed: (),
    started_at: (),
    finished_at: (),
    queued_reason: (),
    launched_by: (),
    scm_revision: (),
    job_type: (),
    ui_url: (),
}

impl NodeTask {
    pub fn new(workflow_job_id: Option<u64>) -> Self {
        Self { workflow_job_id, ..Self::default() }
    }
}

/// How a launch went.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Launch {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adopted: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attached: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<Option<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ignored_fields: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub errors: Option<Vec<Message>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub candidates: Option<Vec<RunView>>,
    /// These four are awx.awx's, and hold what the API was asked or said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job_info: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub query: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub response: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total_results: Option<usize>,
}

/// An entry of `jobs`.
#[derive(Clone, Debug, Serialize)]
pub struct JobEntry {
    pub id: u64,
    /// Null unless the run was read.
    pub status: (),
    #[serde(flatten)]
    pub run: Option<RunView>,
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artifacts: Option<Dict>,
    /// Why it failed, on one line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub msg: Option<Message>,
    #[serde(flatten)]
    pub details: Option<Details>,
}

impl JobEntry {
    pub fn new(id: u64, run: Option<RunView>, outcome: Outcome) -> Self {
        let run = run.map(|run| RunView { outcome, ..run });
        Self { id, status: (), run, outcome, artifacts: None, msg: None, details: None }
    }
}

impl From<RunView> for JobEntry {
    fn from(run: RunView) -> Self {
        let (id, outcome) = (run.id, run.outcome);
        Self::new(id, Some(run), outcome)
    }
}

/// The result of a task that is not about one run or batch.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Answer {
    /// Rows as the API gave them.
    Runs {
        count: Option<u64>,
        next: Option<String>,
        previous: Option<String>,
        results: Vec<Value>,
    },
    Approvals {
        approvals: Vec<PendingApproval>,
    },
    Templates {
        templates: Vec<TemplateView>,
        /// How many more this user may see, but not launch.
        denied: usize,
    },
    Template {
        template: Box<TemplateForm>,
    },
    Lookup {
        results: Vec<Value>,
    },
    Api {
        json: Value,
    },
    Scenario {
        scenario: String,
    },
    CommitStatus {
        context: String,
        description: String,
        target_url: Option<String>,
        state: String,
        previous_state: Option<String>,
    },
}

impl Default for Report {
    /// Failed, until something says otherwise.
    fn default() -> Self {
        Self {
            changed: false,
            id: None,
            node_task: None,
            run: None,
            failed: true,
            skipped: false,
            outcome: Outcome::Error,
            msg: None,
            plain_msg: None,
            headline: None,
            findings: Vec::new(),
            warnings: Vec::new(),
            launch: Launch::default(),
            resumed_from: None,
            approval: None,
            approvals: None,
            nodes: None,
            graph: Vec::new(),
            plan: None,
            details: None,
            jobs: None,
            job_data: None,
            answer: None,
            request_log: None,
            is_look: false,
        }
    }
}

impl Report {
    /// The result of a task that never got to its module.
    pub fn failure(outcome: Outcome, msg: impl Into<Message>) -> Self {
        Self { outcome, msg: Some(msg.into()), ..Self::default() }
    }

    pub(crate) fn add_details(&mut self, mut details: Details) {
        self.nodes = details.nodes.take();
        self.headline = details.headline.take();
        details.incomplete.extend(self.details.take().into_iter().flat_map(|it| it.incomplete));
        self.details = Some(details);
    }

    /// Takes in the verdict on what was `observed` and found.
    pub(crate) fn end(&mut self, observed: Verdict, findings: &[Finding], policy: &Policy) {
        let has_passed = observed.as_ref().is_ok_and(|outcome| outcome.passes());
        let Judgment { verdict, findings, headline } =
            decide(observed, findings, policy, |finding| self.evidence(finding));
        if headline.is_some() {
            self.plain_msg = None;
        }
        self.findings = findings;
        self.headline = self.headline.take().or(headline);
        self.failed = verdict.is_err() && !self.is_look;
        match verdict {
            Ok(outcome) => self.outcome = outcome,
            Err(TaskError { outcome, msg }) => (self.outcome, self.msg) = (outcome, Some(msg)),
        }
        if let Some(run) = self.run.as_mut().filter(|run| has_passed && run.outcome.is_success()) {
            run.outcome = if self.outcome == Outcome::Failed { self.outcome } else { run.outcome };
        }
    }

    /// The cause of the failure that `finding` is about, or else the link to its run.
    fn evidence(&self, finding: &Finding) -> Option<String> {
        let run = self.run.as_ref().filter(|run| finding.job_id == Some(run.id))?;
        let failures = self.details.iter().flat_map(|details| &details.failures);
        let is_cause = |it: &&Failure| it.path == finding.path && it.has_cause();
        let cause = failures.flat_map(|failures| &failures.listed).find(is_cause);
        Some(cause.map_or_else(|| run.ui_url.clone(), |failure| failure.line()))
    }
}

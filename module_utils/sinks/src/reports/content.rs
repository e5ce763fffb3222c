//! What the reports say about a task. All text in it is masked, and has no control characters.

use bide_controller::api::RunRef;
use bide_protocol::Secrets;
use bide_task::{ApprovalView, Failure, Outcome, Report};
use serde_json::{Value, json};

use crate::view::{self, TaskResult};

pub struct Content {
    pub outcome: Outcome,
    /// The template or node that the task was about, or else its run's name.
    pub name: Option<String>,
    pub launched_by: Option<String>,
    /// Its nodes are the whole workflow, whatever `include` says.
    pub result: TaskResult,
    pub approvals: Vec<ApprovalText>,
    pub failures: Vec<FailureText>,
    /// The task's warnings, and why details are missing.
    pub warnings: Vec<String>,
    /// Masked, but otherwise exact. Null if they were not read.
    pub artifacts: Value,
}

pub struct ApprovalText {
    pub id: u64,
    pub name: String,
    pub path: Option<String>,
    pub outcome: Outcome,
    /// As in "denied by alice".
    pub summary: String,
    /// Those that say more than the summary, as in "alice: deny. Not on a Friday".
    pub votes: Vec<String>,
    pub ui_url: String,
}

pub struct FailureText {
    pub path: Option<String>,
    pub run: Option<RunRef>,
    pub host: Option<String>,
    pub task: Option<String>,
    /// All of it on one line.
    pub summary: String,
    /// The message, the return code and stderr, on several lines.
    pub details: String,
    pub handled: bool,
    pub ui_url: String,
}

impl Content {
    /// `target` is the name that the task was given, if any.
    pub fn new(report: &Report, target: Option<&str>, secrets: &Secrets) -> Self {
        let mut result = view::of_report(report, secrets);
        result.nodes = view::of(&report.graph, secrets);

        let name = report.run.as_ref().map(|run| run.name.as_str()).or(target);
        let launched_by = report.run.as_ref().and_then(|run| run.launched_by.as_deref());
        // An approval that was reached by its id has no workflow around it.
        let alone = report.approval.iter().filter(|_| report.approvals.is_empty());
        let approvals = report.approvals.iter().chain(alone);
        let details = report.details.as_ref();
        let failures = details.iter().flat_map(|details| match &details.failures {
            Some(failures) => failures.listed.as_slice(),
            None => details.cause.as_slice(),
        });
        let gaps = details.iter().flat_map(|details| &details.incomplete);
        let gaps = gaps.map(|gap| format!("Incomplete {}: {}", gap.key, gap.reason));
        let mut keyed =
            json!({"artifacts": details.and_then(|details| details.artifacts.as_deref())});
        secrets.mask_value(&mut keyed);
        Self {
            outcome: report.outcome,
            name: name.map(|name| view::clean(name, secrets)),
            launched_by: launched_by.map(|user| view::clean(user, secrets)),
            approvals: approvals.map(|approval| ApprovalText::new(approval, secrets)).collect(),
            failures: failures.map(|failure| FailureText::new(failure, secrets)).collect(),
            warnings: (result.warnings.iter().cloned())
                .chain(gaps.map(|gap| view::clean(&gap, secrets)))
                .collect(),
            artifacts: keyed.get_mut("artifacts").map(Value::take).unwrap_or_default(),
            result,
        }
    }

    /// For a task with `no_log`.
    pub fn outcome_alone(report: &Report) -> Self {
        let mut bare = Report::default();
        (bare.outcome, bare.failed) = (report.outcome, report.failed);
        Self::new(&bare, None, &Secrets::default())
    }

    /// As in "wait timeout".
    pub fn outcome_words(&self) -> String {
        self.outcome.to_string().replace('_', " ")
    }
}

impl ApprovalText {
    fn new(approval: &ApprovalView, secrets: &Secrets) -> Self {
        let clean = |text: &str| view::clean(text, secrets);
        let votes = approval.votes.as_deref().unwrap_or_default();
        let votes = votes.iter().filter_map(|vote| {
            let comment = vote.comment.as_deref().filter(|comment| !comment.is_empty());
            let is_in_summary = votes.len() == 1 && vote.user == approval.decided_by;
            let [user, vote] = [&vote.user, &vote.vote].map(|text| text.as_deref().unwrap_or("?"));
            match comment {
                Some(comment) => Some(clean(&format!("{user}: {vote}. {comment}"))),
                None => (!is_in_summary).then(|| clean(&format!("{user}: {vote}"))),
            }
        });
        Self {
            id: approval.id,
            name: clean(&approval.name),
            path: approval.path.as_deref().map(clean),
            outcome: approval.outcome,
            summary: clean(&approval.summary()),
            votes: votes.collect(),
            ui_url: clean(&approval.ui_url),
        }
    }
}

impl FailureText {
    /// The details, without a first line that the summary has.
    pub fn beyond_summary(&self) -> Option<&str> {
        let (first, rest) = self.details.split_once('\n').unwrap_or((&self.details, ""));
        let text = if self.summary.ends_with(first) { rest } else { &self.details };
        Some(text).filter(|text| !text.is_empty())
    }

    fn new(failure: &Failure, secrets: &Secrets) -> Self {
        let (clean, cause) = (|text: &str| view::clean(text, secrets), &failure.cause);
        let rc = cause.rc.map(|rc| format!("rc: {rc}"));
        let parts = [Some(&cause.msg), rc.as_ref(), cause.stderr.as_ref()];
        let parts: Vec<String> =
            parts.into_iter().flatten().map(|part| secrets.mask(part)).collect();
        let lines: Vec<String> = parts.iter().flat_map(|part| part.lines()).map(clean).collect();
        Self {
            path: failure.path.as_deref().map(clean),
            run: failure.kind.zip(failure.job_id).map(|(kind, id)| RunRef { kind, id }),
            host: cause.host.as_deref().map(clean),
            task: cause.task.as_deref().map(clean),
            summary: clean(&failure.summary()),
            details: lines.join("\n"),
            handled: failure.handled,
            ui_url: clean(&failure.ui_url),
        }
    }
}

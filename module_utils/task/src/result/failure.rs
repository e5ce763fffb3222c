//! One thing that went wrong, as a result shows it.

use crate::verdict::and_more;
use bide_controller::api::{RunKind, RunRef};
use serde::Serialize;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Cause {
    pub host: Option<String>,
    pub task: Option<String>,
    pub msg: String,
    pub rc: Option<i64>,
    pub stderr: Option<String>,
    /// The most useful part, on one line.
    #[serde(skip)]
    pub headline: String,
    /// How many more hosts failed in the same job.
    #[serde(skip)]
    pub other_hosts: usize,
}

/// An entry of a result's `failures`. These keys are public interface.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Failure {
    /// Null for the run itself, unless it was reached as a node.
    pub path: Option<String>,
    /// Null for a node that never got a job.
    pub job_id: Option<u64>,
    #[serde(flatten)]
    pub cause: Cause,
    /// A failure, always or conditional branch took it up, here or in a workflow further out.
    pub handled: bool,
    /// A failure branch took it up, and all on that branch succeeded.
    pub recovered: bool,
    pub ui_url: String,
    #[serde(skip)]
    pub kind: Option<RunKind>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Failures {
    /// Unhandled ones first.
    #[serde(rename = "failures")]
    pub listed: Vec<Failure>,
    #[serde(rename = "failures_omitted")]
    pub omitted: u64,
}

impl Failure {
    /// An approval has none beyond how it ended.
    pub(crate) fn has_cause(&self) -> bool {
        self.kind != Some(RunKind::WorkflowApproval)
    }

    /// The summary as a sentence, with its link.
    pub fn line(&self) -> String {
        let stop = if self.cause.headline.ends_with(['.', '!', '?']) { "" } else { "." };
        match self.cause.other_hosts {
            0 => format!("{}{stop} {}", self.summary(), self.ui_url),
            more => format!("{} ({}). {}", self.summary(), and_more(more), self.ui_url),
        }
    }

    /// As in `inner/deploy (job 815): web2, task 'Migrate': disk full`.
    pub fn summary(&self) -> String {
        let run = self.kind.zip(self.job_id).map(|(kind, id)| RunRef { kind, id }.to_string());
        let entry = match (&self.path, run) {
            (Some(path), Some(run)) => Some(format!("{path} ({run})")),
            (path, run) => path.clone().or(run),
        };
        let Cause { host, task, headline, .. } = &self.cause;
        let task = task.as_ref().map(|task| format!("task '{task}'"));
        let culprit = join([host.clone(), task], ", ");
        join([entry, Some(culprit), Some(headline.clone())], ": ")
    }

    /// As in `web2: disk full`, for where there is little room.
    pub fn brief(&self) -> String {
        let Cause { host, headline, .. } = &self.cause;
        join([host.clone().or(self.path.clone()), Some(headline.clone())], ": ")
    }
}

fn join(parts: impl IntoIterator<Item = Option<String>>, separator: &str) -> String {
    parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}

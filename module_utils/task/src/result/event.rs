//! What a task reports to its sinks while it runs. No sink can change a verdict.

use std::collections::BTreeMap;
use std::time::Duration;

use bide_json::Dict;
use bide_protocol::Message;

use super::hosts::Running;
use super::view::{ApprovalView, NodeView, RunView};
use crate::verdict::FindingView;

#[derive(Clone, Debug)]
pub enum Event {
    /// Comes first, unless the target is a run that is given by its id.
    Target(Target),
    /// The paths of the nodes that a node wait matches, whenever they change.
    Matches(Vec<String>),
    /// What a task is doing, where it can take long to start its run.
    Preparing(String),
    /// This task started the run.
    Launched(RunView),
    /// This task found the run by its idempotency key, and launched nothing.
    Attached(RunView),
    /// The run as it stood when the wait began, and after each change of its status.
    Status(RunView),
    /// Why the controller holds a run back. `path` names its node, if it is one.
    Queued {
        path: Option<String>,
        job_id: u64,
        reason: String,
    },
    /// A node that started, changed its status or was ruled out.
    Node(NodeView),
    /// Every node, after any of them changed: for drawing the whole workflow.
    Graph(Vec<NodeView>),
    /// An approval that became pending, or ended.
    Approval(ApprovalView),
    Artifacts {
        path: Option<String>,
        job_id: u64,
        artifacts: Dict,
    },
    /// Whole lines of a job's own output, without colours.
    Output {
        path: Option<String>,
        job_id: u64,
        text: String,
    },
    /// A request failed for a transient reason and will be sent again.
    Retry {
        cause: String,
        delay: Duration,
    },
    /// A sign of life after a long silence.
    Heartbeat {
        waited: Duration,
        state: String,
    },
    /// What the jobs are doing now, for a live view. Only a wait on one job has a tally, which is that of the first task.
    Running {
        tasks: Vec<Running>,
        tally: Option<Tally>,
    },
    Usual(UsualTimes),
    /// The task is asking the controller to cancel this run.
    Canceling {
        job_id: u64,
    },
    Warning(Message),
    /// One that only warns is followed by its warning.
    Finding(FindingView),
    /// One attempt at one request, for verbose logs. `answer` is a status code or a fault.
    Request {
        method: String,
        url: String,
        answer: String,
        took: Duration,
    },
}

/// How many of a play's hosts have finished a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tally {
    pub done: u64,
    pub total: u64,
}

/// The seconds that recent runs of the same template took.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct UsualTimes {
    pub run: Option<f64>,
    /// By path.
    pub nodes: BTreeMap<String, f64>,
}

/// What a task is about.
#[derive(Clone, Debug)]
pub enum Target {
    /// One run. `template` names it until it is known.
    Run { template: Option<String> },
    /// The nodes with this name or identifier.
    Node(String),
    /// The plan of this template, or of a run that is given by its id.
    Plan(Option<String>),
    /// This many runs.
    Batch(usize),
}

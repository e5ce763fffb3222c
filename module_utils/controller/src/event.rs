//! What the controller code tells whoever is listening. Nothing that listens can change a verdict.

use std::time::Duration;

use serde_json::{Map, Value};

use crate::{ApprovalView, NodeView, RunView};

#[derive(Clone, Debug)]
pub enum Event {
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
        artifacts: Map<String, Value>,
    },
    /// Whole lines of a job's own output, without colours.
    Output {
        path: Option<String>,
        job_id: u64,
        text: String,
    },
    /// A request failed for a passing reason and will be sent again.
    Retry {
        cause: String,
        delay: Duration,
    },
    /// A sign of life after a long silence.
    Heartbeat {
        waited: Duration,
        state: String,
    },
    /// The task is asking the controller to cancel this run.
    Canceling {
        job_id: u64,
    },
    Warning(String),
    /// One attempt at one request, for verbose logs. `answer` is a status code or a fault.
    Request {
        method: String,
        url: String,
        answer: String,
        took: Duration,
    },
}

pub trait Observer {
    fn event(&self, event: Event);

    /// Registers text that must never reach any output.
    fn secret(&self, text: &str);

    /// The text without its secrets. Whoever cuts a text masks it first: half a secret is not found later.
    fn mask(&self, text: &str) -> String;

    /// Whether anyone wants to hear of nodes as they change. It costs requests to find out.
    fn wants_progress(&self) -> bool;

    /// Whether anyone wants the jobs' own output.
    fn wants_output(&self) -> bool;
}

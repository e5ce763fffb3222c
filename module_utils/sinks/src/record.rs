//! The event file's format. It is released, so it has types of its own: a change to an internal
//! type cannot reach it by accident. `docs/progress.md` describes it.

use bide_controller::api::{RunKind, Status};
use bide_json::Dict;
use bide_task::{ApprovalView, NodeView, Outcome, RunView};
use serde::Serialize;

/// The minor number grows with new types and keys; the major one if any changes or goes.
pub const SCHEMA: &str = "1.1";

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Record<'a> {
    Version {
        schema: &'static str,
        bide: &'static str,
        module: &'a str,
    },
    Launched {
        run: Run<'a>,
    },
    Status {
        run: Run<'a>,
    },
    Queued {
        path: Option<&'a str>,
        job_id: u64,
        reason: &'a str,
    },
    Node {
        node: Node<'a>,
    },
    Approval {
        approval: Approval<'a>,
    },
    Artifacts {
        path: Option<&'a str>,
        job_id: u64,
        artifacts: &'a Dict,
    },
    Output {
        path: Option<&'a str>,
        job_id: u64,
        text: &'a str,
    },
    Retry {
        cause: &'a str,
        delay: f64,
    },
    Heartbeat {
        waited: u64,
    },
    Preparing,
    Canceling {
        job_id: u64,
    },
    Warning,
    Finding {
        kind: String,
        job_id: Option<u64>,
        path: Option<&'a str>,
        fails: bool,
    },
    Request {
        method: &'a str,
        url: &'a str,
        answer: &'a str,
        took: f64,
    },
    Result {
        outcome: Outcome,
        failed: bool,
        changed: bool,
        run: Option<Run<'a>>,
        approval: Option<Approval<'a>>,
    },
}

#[derive(Serialize)]
pub struct Run<'a> {
    id: u64,
    #[serde(rename = "type")]
    kind: RunKind,
    name: &'a str,
    status: &'a Status,
    outcome: Outcome,
    elapsed: f64,
    started_at: Option<&'a str>,
    finished_at: Option<&'a str>,
    ui_url: &'a str,
}

impl<'a> From<&'a RunView> for Run<'a> {
    fn from(run: &'a RunView) -> Self {
        Self {
            id: run.id,
            kind: run.kind,
            name: &run.name,
            status: &run.status,
            outcome: run.outcome,
            elapsed: run.elapsed,
            started_at: run.started_at.as_deref(),
            finished_at: run.finished_at.as_deref(),
            ui_url: &run.ui_url,
        }
    }
}

#[derive(Serialize)]
pub struct Node<'a> {
    path: &'a str,
    identifier: &'a str,
    name: Option<&'a str>,
    #[serde(rename = "type")]
    kind: Option<RunKind>,
    job_id: Option<u64>,
    status: Option<&'a Status>,
    outcome: Outcome,
    elapsed: Option<f64>,
    ui_url: Option<&'a str>,
}

impl<'a> From<&'a NodeView> for Node<'a> {
    fn from(node: &'a NodeView) -> Self {
        Self {
            path: &node.path,
            identifier: &node.identifier,
            name: node.name.as_deref(),
            kind: node.kind,
            job_id: node.job_id,
            status: node.status.as_ref(),
            outcome: node.outcome,
            elapsed: node.elapsed,
            ui_url: node.ui_url.as_deref(),
        }
    }
}

#[derive(Serialize)]
pub struct Approval<'a> {
    id: u64,
    name: &'a str,
    path: Option<&'a str>,
    outcome: Outcome,
    decided_by: Option<&'a str>,
    expires_at: Option<&'a str>,
    ui_url: &'a str,
}

impl<'a> From<&'a ApprovalView> for Approval<'a> {
    fn from(approval: &'a ApprovalView) -> Self {
        Self {
            id: approval.id,
            name: &approval.name,
            path: approval.path.as_deref(),
            outcome: approval.outcome,
            decided_by: approval.decided_by.as_deref(),
            expires_at: approval.expires_at.as_deref(),
            ui_url: &approval.ui_url,
        }
    }
}

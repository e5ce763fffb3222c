//! Views to draw in tests. The command's tests include this file too.

use bide_controller::api::{RunKind, Status};
use bide_task::{ApprovalView, NodeView, Outcome, RunView};

pub fn run(status: Status) -> RunView {
    RunView {
        id: 7,
        kind: RunKind::WorkflowJob,
        name: "Release".into(),
        outcome: Outcome::of(&status, RunKind::WorkflowJob, None),
        elapsed: 187.2,
        started_at: Some("2026-01-05T10:00:00.5Z".into()),
        finished_at: status.is_final().then(|| "2026-01-05T10:03:07.7Z".into()),
        queued_reason: None,
        scm_revision: None,
        job_type: None,
        launched_by: None,
        status,
        ui_url: "https://awx.test/7".into(),
    }
}

pub fn node(path: &str, kind: RunKind, job: Option<(u64, Status)>) -> NodeView {
    let (job_id, status) = job.unzip();
    NodeView {
        path: path.into(),
        parent: None,
        identifier: path.into(),
        name: Some("Template".into()),
        kind: Some(kind),
        job_id,
        outcome: status
            .as_ref()
            .map_or(Outcome::NotReached, |status| Outcome::of(status, kind, None)),
        elapsed: status.as_ref().filter(|status| status.is_final()).map(|_| 2.4),
        status,
        ui_url: job_id.map(|id| format!("https://awx.test/{id}")),
        artifacts: Default::default(),
        success_nodes: Vec::new(),
        failure_nodes: Vec::new(),
        always_nodes: Vec::new(),
        condition_nodes: Vec::new(),
        attempts: 1,
        carried_over: false,
        is_check: false,
    }
}

pub fn approval(outcome: Outcome, decided_by: Option<&str>) -> ApprovalView {
    ApprovalView {
        id: 9,
        name: "Go live".into(),
        path: Some("gate".into()),
        outcome,
        decided_by: decided_by.map(Into::into),
        expires_at: decided_by.is_none().then(|| "2026-01-05T11:00:03.123456Z".into()),
        timed_out: Some(false),
        required_votes: Some(1),
        votes: None,
        votes_received: None,
        context_message: None,
        description: None,
        workflow_job_id: None,
        workflow_name: None,
        launched_by: None,
        requested_at: None,
        ui_url: "https://awx.test/9".into(),
    }
}

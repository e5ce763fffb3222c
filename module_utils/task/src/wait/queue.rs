//! Why a workflow job is held back, where the controller says at most which run it waits for.

use bide_controller::Error;
use bide_controller::api::{Run, RunKind, Status};
use bide_controller::tree::Tree;

use crate::result::ApprovalView;
use crate::session::Context;
use crate::verdict::Outcome;

/// Adds to a pending run's explanation that an earlier run of its workflow stands at an approval, if so.
pub fn explain_queue(cx: Context<'_>, run: &mut Run) {
    // It only adds to a message, so a failure is no error.
    if let Ok(Some(reason)) = gate_ahead(cx, run) {
        run.job_explanation = reason;
    }
}

fn gate_ahead(cx: Context<'_>, run: &Run) -> Result<Option<String>, Error> {
    let is_held = run.kind == RunKind::WorkflowJob
        && run.status == Status::Pending
        && run.allow_simultaneous == Some(false);
    let Some(template) = run.launch.workflow_template().filter(|_| is_held) else {
        return Ok(None);
    };
    let Some(earlier) = cx.client.earlier_active_run(template, run.id)? else { return Ok(None) };
    let (mut tree, links) = (Tree::new(earlier.id), cx.client.links());
    tree.refresh(&cx.client, cx.now(), false)?;
    let entries = tree.entries();
    let mut approvals =
        entries.iter().filter_map(|entry| ApprovalView::of_node(&tree, entry, &links));
    Ok(approvals.find(|it| it.outcome == Outcome::AwaitingApproval).map(|gate| {
        format!(
            "it is behind {}, which waits for the approval '{}' ({})",
            earlier.reference(),
            gate.name,
            gate.ui_url
        )
    }))
}

//! Adding to approvals what their rows lack.

use bide_controller::api::{Run, RunKind, RunRef};
use bide_protocol::message;

use crate::result::ApprovalView;
use crate::session::Context;
use crate::verdict::{Outcome, explain};

/// Each takes a request.
const MAX_MESSAGES: usize = 50;

/// Only Ascender counts votes, and only it has context messages.
fn counting_votes<'r>(rows: impl IntoIterator<Item = &'r Run>) -> Vec<u64> {
    rows.into_iter().filter(|row| row.counts_votes()).map(|row| row.id).collect()
}

/// Reads the votes on those of `views` whose row is among `rows` and says that the controller
/// counts them. If that fails, they stay unknown, with a warning.
pub fn read_votes<'r>(
    cx: Context<'_>,
    rows: impl IntoIterator<Item = &'r Run>,
    views: &mut [ApprovalView],
) {
    match cx.client.votes(&counting_votes(rows)) {
        Ok(mut votes) => {
            for view in views {
                view.votes = votes.remove(&view.id).or(view.votes.take());
            }
        }
        Err(error) => cx.warn(message!("The votes could not be read. {}", explain(&error))),
    }
}

/// Only the detail of an approval has its context message. Where that cannot be read, it stays unknown.
pub fn read_context_messages<'r>(
    cx: Context<'_>,
    rows: impl IntoIterator<Item = &'r Run>,
    views: &mut [ApprovalView],
) {
    let ids = counting_votes(rows);
    let is_wanted = |view: &&mut ApprovalView| {
        view.outcome == Outcome::AwaitingApproval
            && view.context_message.is_none()
            && ids.contains(&view.id)
    };
    for view in views.iter_mut().filter(is_wanted).take(MAX_MESSAGES) {
        let detail = cx.client.run(RunRef { kind: RunKind::WorkflowApproval, id: view.id });
        view.context_message =
            detail.ok().and_then(|it| it.context_message).filter(|it| !it.is_empty());
    }
}

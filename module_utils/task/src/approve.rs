//! Approving and denying. Whatever the answer to the write, the approval itself says what happened.

use std::time::Duration;

use bide_controller::api::Run;
use bide_controller::{Error, WriteResult};
use bide_polling::Pace;
use bide_protocol::choices;
use serde_json::json;

use crate::details::{Effort, describe_node_job, read_detail};
use crate::wait::{NodeGoal, NodeOptions, NodeTarget, NodeVerdict, watch_node};
use crate::{ApprovalView, Context, HasOutcome, Outcome, Task, TaskError, Verdict, sentences};

const READ_BACK_TIME: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_secs(1);
const MAX_SENDS: usize = 10;

choices! {
    pub enum Decision { Approve = "approve", Deny = "deny" }
}

impl Decision {
    fn outcome(self) -> Outcome {
        match self {
            Self::Approve => Outcome::Approved,
            Self::Deny => Outcome::Denied,
        }
    }
}

/// Whether this user's decision stands on the approval, as a final status or as one vote of several.
fn is_recorded(approval: &Run, decision: Decision) -> bool {
    if approval.status.is_final() {
        return approval.outcome() == decision.outcome() && approval.timed_out != Some(true);
    }
    // One denial decides, so a vote on a pending approval is in favor.
    decision == Decision::Approve && approval.user_has_voted == Some(true)
}

/// Why the controller would refuse this decision on a pending approval, as far as its detail shows.
fn predicted_refusal(approval: &Run, decision: Decision) -> Option<&'static str> {
    if approval.can_approve_or_deny == Some(false) {
        Some("This user needs the Approve role on its workflow.")
    } else if decision == Decision::Deny && approval.user_has_voted == Some(true) {
        Some("This user has already voted to approve it.")
    } else {
        None
    }
}

/// The whole work of `workflow_approval`.
pub fn approve(task: &mut Task<'_>, node: &NodeOptions, decision: Decision) -> Verdict {
    let cx = task.cx;
    let Some(target) = NodeTarget::new(task, node, NodeGoal::Decidable)? else {
        return task.without_run("workflow_job_id");
    };
    let watched = watch_node(task, &target)?;
    let undecided = |error: Error| {
        let mut parts = vec![target.openings.stopped(&error)];
        if matches!(error, Error::OutOfTime) {
            let note = "Nothing was decided, and the workflow goes on.".to_owned();
            parts.extend([target.unmatched(&watched), note, cx.ui_url(target.workflow)]);
        }
        TaskError::new(error.outcome(), sentences(parts))
    };
    let (path, mut approval) =
        match (watched.end.clone().map_err(undecided)?, watched.focus.clone()) {
            (NodeVerdict::Reached, Some(focus)) => focus,
            (NodeVerdict::CarriedOver, _) => {
                let (outcome, msg) = watched.carried_over();
                if decision == Decision::Deny {
                    return Err(TaskError::new(
                        outcome,
                        format!("The approval can no longer be denied: {msg}"),
                    ));
                }
                task.report.msg = Some(msg);
                return Ok(outcome);
            }
            (verdict, _) => return Err(target.error(cx, verdict, &watched)),
        };
    let changed = if approval.status.is_final() || task.options.check_mode {
        read_detail(cx, &mut approval);
        Ok(!approval.status.is_final() && approval.user_has_voted != Some(true))
    } else {
        decide(cx, &mut approval, decision)
    };
    describe_node_job(
        task,
        &path,
        &approval,
        changed.as_ref().err().map_or(Effort::Full, Effort::after),
    );
    let changed = changed.map_err(undecided)?;
    let verdict = judge(task, &approval, decision);
    task.report.changed = changed && verdict.is_ok();
    verdict
}

fn judge(task: &Task<'_>, approval: &Run, decision: Decision) -> Verdict {
    let (name, link) = (&approval.name, task.cx.ui_url(approval.reference()));
    let summary = task.report.approval.as_ref().map(ApprovalView::summary).unwrap_or_default();
    match approval.outcome() {
        outcome if outcome == decision.outcome() => Ok(outcome),
        Outcome::AwaitingApproval if task.options.check_mode => {
            match predicted_refusal(approval, decision) {
                Some(why) => {
                    let msg = format!(
                        "The controller would refuse to decide the approval '{name}'. {why} {link}"
                    );
                    Err(TaskError::new(Outcome::Refused, msg))
                }
                None => Ok(Outcome::CheckMode),
            }
        }
        Outcome::AwaitingApproval => {
            task.cx.warn(format!(
                "This user's vote is counted, but the approval '{name}' is still {summary}. {link}"
            ));
            Ok(Outcome::AwaitingApproval)
        }
        outcome => {
            let msg = format!(
                "The approval '{name}' can no longer be {}: {summary}. {link}",
                decision.outcome()
            );
            Err(TaskError::new(outcome, msg))
        }
    }
}

/// Decides or votes on a pending approval, and brings it up to date. Says whether this task's
/// request took effect. Sending twice is safe, because the controller takes one from each user.
fn decide(cx: Context<'_>, approval: &mut Run, decision: Decision) -> Result<bool, Error> {
    let reference = approval.reference();
    let mut read_back = |cx: Context<'_>| {
        *approval = cx.client.run(reference)?;
        let is_ours = is_recorded(approval, decision);
        Ok::<_, Error>((is_ours || approval.status.is_final()).then_some(is_ours))
    };
    // What became of each request that the controller may have acted on.
    let mut sent = Vec::new();
    let decided = cx.poll(
        |_| Pace::Every(PAUSE),
        || {
            if sent.len() >= MAX_SENDS {
                return Err(Error::OutOfTime);
            }
            sent.push(
                match cx.client.post(&reference.below(&decision.to_string()), json!({}))? {
                    WriteResult::Done(_) => "was accepted".to_owned(),
                    WriteResult::InDoubt(cause) => format!("got no answer ({cause})"),
                },
            );
            read_back(cx)
        },
    );
    let Err(error) = decided else { return decided };
    let cx = cx.for_read_back(READ_BACK_TIME);
    let Some(last) = sent.last() else {
        // A 400 says "too late", or "you have voted already".
        let is_settled = error.is_refused_with(400) && read_back(cx)?.is_some();
        return if is_settled { Ok(false) } else { Err(error) };
    };
    cx.poll(|_| Pace::Every(PAUSE), || read_back(cx)).map_err(|_| {
        Error::Unreachable(format!(
            "The request to {decision} {reference} {last}, but the approval was last seen {}. \
             The request may still take effect; running the task again is safe.",
            approval.status
        ))
    })
}

//! Approving and denying. Whatever the answer to the write, the approval itself says what happened.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use crate::api::Run;
use crate::{Client, Error, Outcome, WriteResult};

const READ_BACK_TIME: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_secs(1);
const MAX_SENDS: u32 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Approve,
    Deny,
}

impl Decision {
    pub fn outcome(self) -> Outcome {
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
pub fn predicted_refusal(approval: &Run, decision: Decision) -> Option<&'static str> {
    if approval.can_approve_or_deny == Some(false) {
        Some("This user needs the Approve role on its workflow.")
    } else if decision == Decision::Deny && approval.user_has_voted == Some(true) {
        Some("This user has already voted to approve it.")
    } else {
        None
    }
}

/// Decides or votes on a pending approval, and brings it up to date. Says whether this task's
/// request took effect. Sending twice is safe, because the controller takes one from each user.
pub fn decide(client: &Client<'_>, approval: &mut Run, decision: Decision) -> Result<bool, Error> {
    let action = match decision {
        Decision::Approve => "approve",
        Decision::Deny => "deny",
    };
    let reference = approval.reference();
    let is_settled = |approval: &Run| approval.status.is_final() || is_recorded(approval, decision);
    let mut doubt = None;
    for _ in 0..MAX_SENDS {
        match client.post(&reference.below(action), json!({})) {
            Ok(WriteResult::Done(_)) => doubt = Some("was accepted".to_owned()),
            Ok(WriteResult::InDoubt(cause)) => doubt = Some(format!("got no answer ({cause})")),
            // "Too late", or "you have voted already".
            Err(error) if doubt.is_none() && error.is_refused_with(400) => {
                *approval = client.regardless(READ_BACK_TIME, || client.run(reference))?;
                return if is_settled(approval) { Ok(false) } else { Err(error) };
            }
            Err(error) if doubt.is_none() => return Err(error),
            Err(_) => break,
        }
        let Ok(read) = client.run(reference) else { break };
        *approval = read;
        if is_settled(approval) {
            return Ok(is_recorded(approval, decision));
        }
        client.pause(PAUSE);
    }
    client.regardless(READ_BACK_TIME, || {
        while let Ok(read) = client.run(reference) {
            *approval = read;
            if is_settled(approval) || client.is_out_of_time() {
                break;
            }
            client.pause(PAUSE);
        }
    });
    if is_settled(approval) {
        return Ok(is_recorded(approval, decision));
    }
    Err(Error::Unreachable(format!(
        "The request to {action} {reference} {}, but the approval was last seen {}. \
         The request may still take effect; running the task again is safe.",
        doubt.unwrap_or_default(),
        approval.status
    )))
}

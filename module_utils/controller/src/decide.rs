//! Approving and denying. Whatever the answer to the write, the approval itself says what happened.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use crate::api::{Run, Status};
use crate::{Client, Error, Outcome, Written};

const READ_BACK_TIME: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_secs(1);
const MOST_SENDS: u32 = 10;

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

/// Decides a pending approval and brings it up to date. Says whether this task's decision took effect.
/// Sending twice is safe, because the controller takes one decision only.
pub fn decide(client: &Client<'_>, approval: &mut Run, decision: Decision) -> Result<bool, Error> {
    let (action, status) = match decision {
        Decision::Approve => ("approve", Status::Successful),
        Decision::Deny => ("deny", Status::Failed),
    };
    let reference = approval.reference();
    let mut doubt = None;
    for _ in 0..MOST_SENDS {
        match client.post(&reference.below(action), json!({})) {
            Ok(Written::Done(_)) => {
                let read = client
                    .best_effort(|| client.run(reference))
                    .ok()
                    .filter(|run| run.status.is_final());
                *approval = read.unwrap_or_else(|| Run { status, ..approval.clone() });
                return Ok(true);
            }
            Ok(Written::InDoubt(cause)) => doubt = Some(cause),
            // "Too late", in the same words whichever way it ended.
            Err(error) if doubt.is_none() && error.is_refused_with(400) => {
                *approval = client.regardless(READ_BACK_TIME, || client.run(reference))?;
                return if approval.status.is_final() { Ok(false) } else { Err(error) };
            }
            Err(error) if doubt.is_none() => return Err(error),
            Err(_) => break,
        }
        client.pause(PAUSE);
        let Ok(read) = client.run(reference) else { break };
        *approval = read;
        if approval.status.is_final() {
            return Ok(approval.outcome() == decision.outcome());
        }
    }
    if client.regardless(READ_BACK_TIME, || await_end(client, approval)) {
        return Ok(approval.outcome() == decision.outcome());
    }
    Err(Error::Unreachable(format!(
        "The answer to our request to {action} {reference} was lost ({}), and it was last seen {}. \
         The request may still take effect; running the task again is safe.",
        doubt.unwrap_or_default(),
        approval.status
    )))
}

fn await_end(client: &Client<'_>, approval: &mut Run) -> bool {
    while let Ok(read) = client.run(approval.reference()) {
        *approval = read;
        if approval.status.is_final() || client.deadline().has_passed(client.clock().now()) {
            break;
        }
        client.pause(PAUSE);
    }
    approval.status.is_final()
}

//! The limits that no job may be given.

use bide_protocol::{MASK, Message, message};

use super::error::LaunchError;
use super::prepared::PreparedLaunch;

/// The controller hands a limit to Ansible as one argument, and Linux takes none of this size.
const MAX_BYTES: usize = 128 << 10;

pub(super) fn check_limits(prepared: PreparedLaunch) -> Result<PreparedLaunch, LaunchError> {
    let faults = Vec::from_iter(prepared.body.limits().iter().filter_map(|limit| fault(limit)));
    if faults.is_empty() {
        return Ok(prepared);
    }
    Err(LaunchError::Findings([faults, prepared.preflight_errors].concat()))
}

fn fault(limit: &str) -> Option<Message> {
    if limit.len() >= MAX_BYTES {
        return Some(message!(
            "The limit has {} bytes, and a job cannot start with 128 KiB or more. Launch on parts of the list, or name a group",
            limit.len()
        ));
    }
    limit.contains(MASK).then(|| {
        message!(
            "The limit has a name in which a secret was masked, and Ansible would take the mask for a wildcard. Name that \
             host's group instead"
        )
    })
}

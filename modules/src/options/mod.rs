//! The options and result keys that modules share.

pub mod commit_status;
pub mod connection;
pub mod launch;
pub mod report;
pub mod returns;
pub mod wait;

use std::time::Duration;

/// Seconds as a user gave them. Too many to count means for ever.
pub(crate) fn seconds(value: f64) -> Duration {
    Duration::try_from_secs_f64(value.max(0.0)).unwrap_or(Duration::MAX)
}

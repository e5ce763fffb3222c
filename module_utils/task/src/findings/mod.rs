//! The detectors: each reads what it needs, and says what it found. The verdict decides what that means.

mod changed;
mod check;
mod empty_values;
mod handled;
mod host_counts;
mod hosts;
mod incomplete;
mod recap;
mod revision;
mod subject;
mod tolerated;
mod unmatched;
mod unseen;

pub use check::{check, check_many, check_run, failed_among, has_failed};
pub use empty_values::raise_empty_values;
pub use handled::handled_failures;
pub use hosts::Grace;
pub use incomplete::incomplete_details;
pub use subject::{MAX_UNCHECKED_NAMED, Subject};
pub use tolerated::{Tolerated, may_be_tolerated, tolerate};
pub use unmatched::{MAX_UNMATCHED, unmatched_term};
pub use unseen::{unknown_workflows, unseen_runs};

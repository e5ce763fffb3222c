//! Reading what a result says about a run, beyond its verdict.

mod batch;
mod branches;
mod cause;
mod describe;
mod diffs;
mod ending;
mod failed_hosts;
mod failures;
mod fetcher;
mod host_lists;
mod hosts;
mod incomplete;
mod recap;
mod run;
mod running;
mod stdout;
mod subtree;
mod text;
mod votes;
mod wanted;

pub use batch::{BatchEntry, describe_batch};
pub use describe::{describe_node, describe_node_job, describe_run, describe_slices, read_detail};
pub use ending::Ending;
pub use fetcher::Effort;
pub use incomplete::{ENDED_EARLY, FORBIDDEN, STILL_RUNNING, reason as why_incomplete};
pub use stdout::{cut_start, download, drop_cut_word};
pub use subtree::Subtree;
pub use text::Masked;
pub use votes::{read_context_messages, read_votes};

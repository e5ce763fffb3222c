//! Waiting on a run, on a node, on many runs, or until none is active.

mod activity;
mod batch;
mod cancel;
mod changes;
mod cursor;
mod errors;
mod idle;
mod next_read;
mod node;
mod output;
mod output_reader;
mod own_runs;
mod poller;
mod queue;
mod run;
mod schedule;
mod select;
mod settle;
mod socket;
mod target;
mod usual;
mod watcher;

pub use batch::{wait_for_all, wait_for_launched};
pub use cancel::cancel_and_wait;
pub use errors::stopped_early;
pub use idle::wait_until_idle;
pub use node::{wait_for_node, watch_node};
pub use run::{look_at_run, wait_for_run, wait_until_over};
pub use settle::settle;
pub use target::{NodeGoal, NodeOptions, NodeTarget, NodeVerdict};

//! Mirroring a task's run onto a commit.

mod options;
mod sink;
#[cfg(test)]
mod tests;
mod tracker;
mod wording;

pub use options::{CommitOptions, DEFAULT_CONTEXT, MirrorOptions};
pub use sink::CommitStatusSink;

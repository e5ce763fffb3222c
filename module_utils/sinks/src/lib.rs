//! The readers of a task's events: progress lines, the event file, the request log, commit statuses and report files.

mod appender;
mod commit_options;
mod commit_status;
mod events_file;
mod formatter;
pub mod hosts;
pub mod mermaid;
mod options;
pub mod plan;
mod progress;
mod record;
mod reports;
mod request_log;
pub mod state;
#[cfg(test)]
mod tests;
mod writer;

pub use commit_options::{CommitOptions, DEFAULT_CONTEXT, MirrorOptions};
pub use commit_status::CommitStatusSink;
pub use events_file::EventsFile;
pub use formatter::{EventFormatter, Level};
pub use options::{Filter, Progress, REQUEST_VERBOSITY, SinkOptions};
pub use progress::{Format, ProgressLines};
pub use reports::{ReportFiles, annotations};
pub use request_log::RequestLog;
pub use writer::{BackgroundWriter, write_all};

use formatter::Line;
use record::{Record, SCHEMA};

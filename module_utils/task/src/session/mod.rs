//! What each step of a task works with: its options, time budgets and sinks.

mod context;
mod dispatcher;
mod environment;
mod options;
mod task;

pub(crate) use context::PROGRESS_TIME;
pub use context::{Closing, Context, Deadlines};
pub use dispatcher::{Dispatcher, Sink, finish_sinks};
pub use environment::{Environment, Terminal};
pub use options::{Commit, DEFAULT_SETTLE, Goal, OnIgnored, OnStop, Options, filled, filled_path};
pub use task::Task;

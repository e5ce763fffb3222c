//! Waiting on runs. Verdicts come from the API alone, by pure functions of what was last read.
//!
//! ```text
//! look ──▶ Subject (run + tree) ──▶ judge ──▶ verdict ──▶ settle
//!  ▲              ├──▶ Narrator ──▶ events
//!  │              └──▶ Follower ──▶ the jobs' own output
//!  └── Tempo ◀── Wakeups ◀── websocket
//! ```

mod batch;
mod changes;
mod cursor;
mod node;
mod output;
mod output_reader;
mod poller;
mod run;
mod run_set;
mod schedule;
mod select;
mod settle;
mod socket;

use std::time::Duration;

use bide_polling::Ended;
use serde::Deserialize;

pub use self::batch::{BatchWatched, MAX_RUNS, watch_batch};
pub use self::node::{NodeGoal, NodeVerdict, NodeWatched, watch_node};
pub use self::run::{Watched, watch_run};
pub use self::run_set::RunState;
pub use self::select::Selector;
use crate::Error;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The period of polls, if the user chose one.
    pub interval: Option<Duration>,
    pub websocket: bool,
    /// How long the controller gets to save a finished run's events.
    pub settle: Duration,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Goal {
    #[default]
    Finished,
    Started,
    Approval,
}

fn into_result<V>(ended: Ended<V, Error>) -> Result<V, Error> {
    match ended {
        Ended::Reached(verdict) => Ok(verdict),
        Ended::TimedOut => Err(Error::OutOfTime),
        Ended::Interrupted => Err(Error::Interrupted),
        Ended::Failed(error) => Err(error),
    }
}

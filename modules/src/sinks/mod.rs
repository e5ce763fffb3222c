//! The readers of a task's events.
//!
//! ```text
//! event ──▶ Scribe (sentence, record, masking) ──▶ ProgressLines ──▶ Outlet ──▶ stderr
//!                                              ├─▶ EventsFile ─────▶ Outlet ──▶ file
//!                                              └─▶ RequestLog ─────▶ result
//! ```

pub(crate) mod commit_status;
mod events_file;
mod formatter;
mod progress;
mod record;
mod request_log;
#[cfg(test)]
mod tests;
mod writer;

use std::path::PathBuf;

use bide_protocol::Params;
use serde::Deserialize;

pub(crate) use self::events_file::EventsFile;
pub use self::formatter::{EventFormatter, Level, Line, duration};
pub use self::progress::{Format, ProgressLines};
pub(crate) use self::request_log::RequestLog;
pub use self::writer::BackgroundWriter;
use crate::Module;

/// Ansible's `-vvv`.
pub const REQUEST_VERBOSITY: u8 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Progress {
    None,
    Status,
    Output,
}

#[derive(Default, Deserialize)]
struct Given {
    progress: Option<Progress>,
    events_file: Option<PathBuf>,
}

impl Given {
    fn of(params: &Params) -> Self {
        params.get().unwrap_or_default()
    }
}

/// The lines that a sink takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    pub status: bool,
    pub output: bool,
    pub requests: bool,
}

impl Filter {
    /// What a task shows while it runs. `otherwise` is for a module that has no `progress` option.
    pub fn for_display(params: &Params, otherwise: Progress) -> Self {
        let progress = Given::of(params).progress.unwrap_or(otherwise);
        let progress = if Module::waits(params) { progress } else { Progress::None };
        Self::unless_no_log(params, progress != Progress::None, progress == Progress::Output)
    }

    fn for_file(params: &Params) -> Self {
        Self::unless_no_log(params, true, Given::of(params).progress == Some(Progress::Output))
    }

    fn unless_no_log(params: &Params, status: bool, output: bool) -> Self {
        let requests = params.verbosity >= REQUEST_VERBOSITY;
        if params.no_log { Self::default() } else { Self { status, output, requests } }
    }
}

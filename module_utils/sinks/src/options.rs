//! The options that say what a task shows, and where.

use std::path::PathBuf;

use bide_protocol::choices;
use serde::Deserialize;

use crate::commit_options::MirrorOptions;

/// Ansible's `-vvv`.
pub const REQUEST_VERBOSITY: u8 = 3;

choices! {
    pub enum Progress { Status = "status", Output = "output", None = "none" }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SinkOptions {
    pub progress: Option<Progress>,
    pub events_file: Option<PathBuf>,
    pub summary_file: Option<PathBuf>,
    pub junit_file: Option<PathBuf>,
    pub outputs_file: Option<PathBuf>,
    pub commit_status: Option<MirrorOptions>,
    #[serde(skip)]
    pub no_log: bool,
    #[serde(skip)]
    pub verbosity: u8,
    /// A task that only launches has no progress to show.
    #[serde(skip)]
    pub waits: bool,
}

/// The lines that a sink takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    pub status: bool,
    /// The steps before a launch, which even a task that does not wait shows.
    pub preparing: bool,
    pub output: bool,
    pub requests: bool,
    pub warnings: bool,
}

impl SinkOptions {
    /// What a task shows while it runs. `otherwise` is for a module that has no `progress` option.
    pub fn display_filter(&self, otherwise: Progress) -> Filter {
        let progress = self.progress.unwrap_or(otherwise);
        let filter =
            self.filter(progress != Progress::None, self.waits && progress == Progress::Output);
        Filter { status: filter.status && self.waits, ..filter }
    }

    pub(crate) fn file_filter(&self) -> Filter {
        self.filter(true, self.progress == Some(Progress::Output))
    }

    fn filter(&self, status: bool, output: bool) -> Filter {
        let requests = self.verbosity >= REQUEST_VERBOSITY;
        if self.no_log {
            Filter::default()
        } else {
            Filter { status, preparing: status, output, requests, warnings: true }
        }
    }
}

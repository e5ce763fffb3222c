//! Progress lines, for the action plugin or for a person.

use bide_controller::Event;
use bide_protocol::Secrets;
use serde_json::json;

use super::{Filter, Level, Line, Outlet, REQUEST_VERBOSITY, Scribe};
use crate::{Report, Sink};

#[derive(Clone, Copy, Debug)]
pub enum Format {
    /// JSON Lines with `message` and `verbosity`, which the action plugin displays.
    Relay,
    Plain,
}

pub struct ProgressLines {
    scribe: Scribe,
    format: Format,
    outlet: Outlet,
}

impl ProgressLines {
    pub fn new(secrets: &Secrets, filter: Filter, format: Format, outlet: Outlet) -> Self {
        Self { scribe: Scribe::new(secrets, filter), format, outlet }
    }
}

impl Sink for ProgressLines {
    fn accept(&self, event: &Event) {
        self.scribe.tell(event, |Line { level, message, .. }| {
            let verbosity = match level {
                Level::Status | Level::Output => 0,
                Level::Request => REQUEST_VERBOSITY,
                Level::Record => return,
            };
            self.outlet.send(match self.format {
                Format::Relay => {
                    format!("{}\n", json!({"message": message, "verbosity": verbosity}))
                }
                Format::Plain => message + "\n",
            });
        });
    }

    fn wants_progress(&self) -> bool {
        self.scribe.filter().status && !self.outlet.is_broken()
    }

    fn wants_output(&self) -> bool {
        self.scribe.filter().output && !self.outlet.is_broken()
    }

    fn finish(&self, _: &Report) -> Vec<String> {
        let trouble = self.outlet.close(String::new()).err();
        trouble.map(|why| format!("Progress could not all be shown: {why}.")).into_iter().collect()
    }
}

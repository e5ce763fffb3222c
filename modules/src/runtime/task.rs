//! One use of a module, and the ways it can end.

use bide_controller::{Error, Event, Observer, Outcome};
use bide_protocol::{Invalid, Params};
use serde::Deserialize;

use super::dispatcher::Dispatcher;
use super::{Environment, Report};

/// The outcome of a task that passes, or why it fails.
pub type Ending = Result<Outcome, Failure>;

#[derive(Clone, Debug)]
pub struct Failure {
    pub outcome: Outcome,
    pub msg: String,
}

impl Failure {
    pub fn new(outcome: Outcome, msg: impl Into<String>) -> Self {
        Self { outcome, msg: msg.into() }
    }

    pub fn invalid(msg: impl Into<String>) -> Self {
        Self::new(Outcome::Invalid, msg)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(error.outcome(), error.to_string())
    }
}

impl From<Invalid> for Failure {
    fn from(Invalid(msg): Invalid) -> Self {
        Self::invalid(msg)
    }
}

pub struct Task<'a> {
    pub params: &'a Params,
    pub host: &'a Environment<'a>,
    pub dispatcher: &'a Dispatcher<'a>,
    /// Filled as facts become known, so that a task that fails still has them.
    pub report: Report,
}

impl Task<'_> {
    pub fn warn(&self, text: impl Into<String>) {
        self.dispatcher.event(Event::Warning(text.into()));
    }

    pub fn waits(&self) -> bool {
        waits(self.params)
    }

    /// Ends a task whose `option` holds no run's id. Only in check mode is that a skip: a skipped task
    /// counts as a success, and would open the gate.
    pub fn without_run(&mut self, option: &str) -> Ending {
        if !self.params.check_mode {
            return Err(Failure::invalid(format!(
                "{option} is empty, so there is no run to act on. Check that the task that was to launch the run \
                 was not skipped and did not run in check mode."
            )));
        }
        self.report.skipped = true;
        self.report.msg = Some(format!(
            "Skipped in check mode: {option} is empty, because nothing was launched."
        ));
        self.report.set("id", None::<u64>);
        Ok(Outcome::CheckMode)
    }
}

pub fn waits(params: &Params) -> bool {
    #[derive(Deserialize)]
    struct Wait {
        wait: Option<bool>,
    }
    params.get::<Wait>().ok().and_then(|given| given.wait).unwrap_or(true)
}

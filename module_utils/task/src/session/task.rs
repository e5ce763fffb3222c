//! One use of a module on a controller.

use bide_controller::Error;
use bide_controller::api::Run;
use bide_protocol::{Message, message};

use super::context::Context;
use super::environment::Terminal;
use super::options::{OnStop, Options};
use crate::result::{Report, RunView};
use crate::verdict::{Outcome, TaskError, Verdict};

pub struct Task<'a> {
    pub options: &'a Options,
    pub cx: Context<'a>,
    pub(crate) env: &'a dyn Fn(&str) -> Option<String>,
    pub terminal: Option<&'a dyn Terminal>,
    /// Filled as facts become known, so that a task that fails still has them.
    pub report: &'a mut Report,
}

impl Task<'_> {
    pub(crate) fn set_run(&mut self, run: &Run) {
        self.report.run = Some(RunView::new(run, &self.cx.client.links()));
    }

    /// The option that says what becomes of the run after `error` has ended a wait, and its value.
    pub(crate) fn stop_policy(&self, error: &Error) -> Option<(&'static str, OnStop)> {
        if self.cx.clock.interrupted() {
            return Some(("on_interrupt", self.options.on_interrupt));
        }
        let is_timeout = matches!(error, Error::OutOfTime) || self.cx.is_out_of_time();
        is_timeout.then_some(("on_timeout", self.options.on_timeout))
    }

    /// Ends a task whose `option` holds no run's id. Only in check mode is that a skip: a skipped task
    /// counts as a success, and would open the gate.
    pub fn without_run(&mut self, option: &str) -> Verdict {
        if !self.options.check_mode {
            return Err(TaskError::invalid(message!(
                "{} is empty, so there is no run to act on. Check that the <task that was to launch the run was not \
                 skipped and did not run in check mode|launch gave an id, and did not run with --check>.",
                Message::option(option, option)
            )));
        }
        self.report.skipped = true;
        self.report.msg = Some(message!(
            "Skipped in check mode: {} is empty, because nothing was launched.",
            option
        ));
        self.report.id = Some(None);
        Ok(Outcome::CheckMode)
    }
}

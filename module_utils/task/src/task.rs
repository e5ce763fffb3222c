//! One use of a module on a controller.

use bide_controller::Error;
use bide_controller::api::Run;

use crate::{Context, OnStop, Options, Outcome, Report, RunView, TaskError, Verdict};

pub struct Task<'a> {
    pub options: &'a Options,
    pub cx: Context<'a>,
    pub(crate) env: &'a dyn Fn(&str) -> Option<String>,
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
            return Err(TaskError::invalid(format!(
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

//! Passing a task's events on to its sinks, and keeping the warnings for its result.

use std::cell::RefCell;
use std::time::Duration;

use bide_controller::Observer;
use bide_protocol::{Secrets, guard};
use bide_transport::Request;

use crate::{Event, Report};

const MAX_WARNINGS: usize = 100;

/// A reader of a task's events. It must not block. Events and reports are not yet masked when it gets them.
pub trait Sink {
    fn accept(&self, event: &Event);

    /// Whether it wants an event for each change of a node, which costs requests.
    fn wants_progress(&self) -> bool;

    /// Whether it wants the jobs' own output.
    fn wants_output(&self) -> bool {
        false
    }

    /// Takes the result, and gives warnings to add to it.
    fn finish(&self, report: &Report) -> Vec<String>;
}

/// Gives each sink the report, with the warnings of the sinks before it.
pub fn finish_sinks<'s>(
    mut report: Report,
    sinks: impl IntoIterator<Item = &'s dyn Sink>,
) -> Report {
    for sink in sinks {
        let warnings = guard(|| sink.finish(&report));
        report.warnings.extend(warnings.unwrap_or_else(|panic| vec![panic]));
    }
    report
}

pub struct Dispatcher<'a> {
    pub(crate) secrets: &'a Secrets,
    sinks: &'a [&'a dyn Sink],
    warnings: RefCell<Vec<String>>,
}

impl<'a> Dispatcher<'a> {
    pub(crate) fn new(
        secrets: &'a Secrets,
        sinks: &'a [&'a dyn Sink],
        warnings: &[String],
    ) -> Self {
        Self { secrets, sinks, warnings: RefCell::new(warnings.to_vec()) }
    }

    pub fn emit(&self, event: Event) {
        if matches!(&event, Event::Warning(warning) if !self.keep(warning)) {
            return;
        }
        for sink in self.sinks {
            if let Err(panic) = guard(|| sink.accept(&event)) {
                self.keep(&panic);
            }
        }
    }

    pub fn warn(&self, text: impl Into<String>) {
        self.emit(Event::Warning(text.into()));
    }

    pub(crate) fn wants_progress(&self) -> bool {
        self.sinks.iter().any(|sink| sink.wants_progress())
    }

    pub(crate) fn wants_output(&self) -> bool {
        self.sinks.iter().any(|sink| sink.wants_output())
    }

    pub(crate) fn into_warnings(self) -> Vec<String> {
        self.warnings.into_inner()
    }

    /// False for a repeat.
    fn keep(&self, warning: &String) -> bool {
        let mut warnings = self.warnings.borrow_mut();
        let is_new = !warnings.contains(warning);
        if is_new && warnings.len() < MAX_WARNINGS {
            warnings.push(warning.clone());
        }
        is_new
    }
}

impl Observer for Dispatcher<'_> {
    fn on_request(&self, request: &Request, answer: String, took: Duration) {
        self.emit(Event::Request {
            method: request.method.to_string(),
            url: request.url.clone(),
            answer,
            took,
        });
    }

    fn on_retry(&self, cause: String, delay: Duration) {
        self.emit(Event::Retry { cause, delay });
    }

    fn add_secret(&self, text: &str) {
        self.secrets.add(text);
    }

    fn mask(&self, text: &str) -> String {
        self.secrets.mask(text)
    }
}

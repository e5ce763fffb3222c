//! Passes a task's events on to its sinks, and keeps the warnings for its result.

use std::cell::RefCell;

use bide_controller::{Event, Observer};
use bide_protocol::guard;

use super::{Environment, Sink};

const MAX_WARNINGS: usize = 100;

pub struct Dispatcher<'a> {
    host: &'a Environment<'a>,
    sinks: &'a [&'a dyn Sink],
    warnings: RefCell<Vec<String>>,
}

impl<'a> Dispatcher<'a> {
    pub fn new(host: &'a Environment<'a>, sinks: &'a [&'a dyn Sink], warnings: &[String]) -> Self {
        Self { host, sinks, warnings: RefCell::new(warnings.to_vec()) }
    }

    pub fn into_warnings(self) -> Vec<String> {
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
    fn event(&self, event: Event) {
        if matches!(&event, Event::Warning(warning) if !self.keep(warning)) {
            return;
        }
        for sink in self.sinks {
            if let Err(panic) = guard(|| sink.accept(&event)) {
                self.keep(&panic);
            }
        }
    }

    fn secret(&self, text: &str) {
        self.host.secrets.add(text);
    }

    fn mask(&self, text: &str) -> String {
        self.host.secrets.mask(text)
    }

    fn wants_progress(&self) -> bool {
        self.sinks.iter().any(|sink| sink.wants_progress())
    }

    fn wants_output(&self) -> bool {
        self.sinks.iter().any(|sink| sink.wants_output())
    }
}

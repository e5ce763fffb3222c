//! Passing a task's events on to its sinks, and keeping the warnings and findings for its result.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use bide_controller::Observer;
use bide_protocol::{Message, Secrets, guard};
use bide_transport::Request;

use crate::result::{Event, Redact, Report};
use crate::verdict::{Finding, FindingKind, Level, Policy};

const MAX_WARNINGS: usize = 100;
/// What all sinks share at a task's end. It is real time, because they deliver on threads of their own.
pub(crate) const FLUSH_TIME: Duration = Duration::from_secs(6);

/// A reader of a task's events. Only `flush` may block. Events are not yet masked when it gets them, and the result is.
pub trait Sink {
    fn accept(&self, event: &Event);

    /// Whether it wants an event for each change of a node, which costs requests.
    fn wants_progress(&self) -> bool;

    /// Whether it wants the jobs' own output.
    fn wants_output(&self) -> bool {
        false
    }

    /// Whether it keeps showing what the jobs are doing, which costs requests while they are busy.
    fn wants_live_view(&self) -> bool {
        false
    }

    /// Takes the result, and starts to deliver what is left.
    fn finish(&self, _report: &Report) {}

    /// Waits until all is delivered, but not past `deadline`. Gives warnings to add to the result.
    fn flush(&self, _deadline: Instant) -> Vec<String> {
        Vec::new()
    }
}

/// Masks the report. Every sink gets it before any is waited for, so a slow one takes no time from the others.
pub fn finish_sinks<'s>(
    mut report: Report,
    secrets: &Secrets,
    sinks: impl IntoIterator<Item = &'s dyn Sink>,
) -> Report {
    report.mask(secrets);
    let mut warnings: Vec<String> = Vec::new();
    let sinks: Vec<_> = sinks.into_iter().collect();
    for sink in &sinks {
        warnings.extend(guard(|| sink.finish(&report)).err());
    }
    let deadline = Instant::now() + FLUSH_TIME;
    for sink in sinks {
        warnings.extend(guard(|| sink.flush(deadline)).unwrap_or_else(|panic| vec![panic]));
    }
    report.warnings.extend(warnings.iter().map(|warning| secrets.clean(warning).into()));
    report
}

pub struct Dispatcher<'a> {
    pub(crate) secrets: &'a Secrets,
    sinks: &'a [&'a dyn Sink],
    pub(crate) policy: &'a Policy,
    warnings: RefCell<Vec<Message>>,
    findings: RefCell<Vec<Finding>>,
    requests: Cell<usize>,
}

impl<'a> Dispatcher<'a> {
    pub(crate) fn new(secrets: &'a Secrets, sinks: &'a [&'a dyn Sink], policy: &'a Policy) -> Self {
        Self {
            secrets,
            sinks,
            policy,
            warnings: RefCell::default(),
            findings: RefCell::default(),
            requests: Cell::new(0),
        }
    }

    pub fn emit(&self, event: Event) {
        if matches!(&event, Event::Warning(warning) if !self.keep(warning)) {
            return;
        }
        for sink in self.sinks {
            if let Err(panic) = guard(|| sink.accept(&event)) {
                self.keep(&panic.into());
            }
        }
    }

    pub fn warn(&self, text: impl Into<Message>) {
        self.emit(Event::Warning(text.into()));
    }

    /// Keeps a finding for the verdict, and shows it at once.
    pub(crate) fn raise(&self, finding: Finding) {
        let level = self.policy.level(&finding);
        self.policy.view(&finding).into_iter().for_each(|view| self.emit(Event::Finding(view)));
        if level == Level::Warns {
            self.warn(finding.text.clone());
        }
        self.findings.borrow_mut().extend((level != Level::Silent).then_some(finding));
    }

    /// For a launch whose checks are made again.
    pub(crate) fn forget_findings(&self) {
        self.findings.take();
    }

    /// The findings so far that fail the task.
    pub(crate) fn failing(&self) -> Vec<Finding> {
        self.findings.borrow().iter().filter(|it| self.policy.fails(it)).cloned().collect()
    }

    pub(crate) fn has_found(&self, kind: FindingKind) -> bool {
        self.findings.borrow().iter().any(|it| it.kind == kind && it.is_checked)
    }

    pub(crate) fn wants_progress(&self) -> bool {
        self.sinks.iter().any(|sink| sink.wants_progress())
    }

    pub(crate) fn wants_output(&self) -> bool {
        self.sinks.iter().any(|sink| sink.wants_output())
    }

    pub(crate) fn wants_live_view(&self) -> bool {
        self.sinks.iter().any(|sink| sink.wants_live_view())
    }

    /// How many the task has sent.
    pub(crate) fn requests(&self) -> usize {
        self.requests.get()
    }

    pub(crate) fn into_parts(self) -> (Vec<Finding>, Vec<Message>) {
        (self.findings.into_inner(), self.warnings.into_inner())
    }

    /// False for a repeat, and past the limit.
    fn keep(&self, warning: &Message) -> bool {
        let mut warnings = self.warnings.borrow_mut();
        let is_kept = warnings.len() < MAX_WARNINGS && !warnings.contains(warning);
        warnings.extend(is_kept.then(|| warning.clone()));
        is_kept
    }
}

impl Observer for Dispatcher<'_> {
    fn on_request(&self, request: &Request, answer: String, took: Duration) {
        self.requests.set(self.requests.get() + 1);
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Notes each call, with the deadline of a flush.
    struct Noting<'a>(&'a RefCell<Vec<Option<Instant>>>);

    impl Sink for Noting<'_> {
        fn accept(&self, _: &Event) {}

        fn wants_progress(&self) -> bool {
            false
        }

        fn finish(&self, _: &Report) {
            self.0.borrow_mut().push(None);
        }

        fn flush(&self, deadline: Instant) -> Vec<String> {
            self.0.borrow_mut().push(Some(deadline));
            vec!["late".to_owned()]
        }
    }

    #[test]
    fn all_sinks_get_the_result_first_and_then_share_one_deadline() {
        let calls = RefCell::default();
        let sinks: [&dyn Sink; 2] = [&Noting(&calls), &Noting(&calls)];
        assert_eq!(
            finish_sinks(Report::default(), &Secrets::default(), sinks).warnings,
            ["late".into(), "late".into()]
        );
        let calls = calls.into_inner();
        let deadline = calls.last().copied().flatten();
        assert_eq!(calls, [None, None, deadline, deadline]);
        assert!(deadline.is_some_and(|deadline| deadline <= Instant::now() + FLUSH_TIME));
    }
}

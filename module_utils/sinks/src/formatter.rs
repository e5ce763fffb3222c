//! The one place where an event becomes a sentence and a record, masked and fit for a terminal.

use std::cell::Cell;
use std::time::Duration;

use bide_controller::api::{RunKind, Status, parse_time};
use bide_json::{Dict, Json};
use bide_protocol::{Message, Secrets, escape_ci_commands};
use bide_task::{ApprovalView, Event, FindingView, NodeView, Outcome, Report, RunView, duration};

use crate::{Filter, Record, SCHEMA};

/// In characters. A job's own output is never cut.
const MAX_MESSAGE: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Status,
    Output,
    Request,
    Warning,
    /// Not for a screen, where another line or the result says the same.
    Record,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub level: Level,
    pub message: String,
    pub(super) record: Dict,
}

pub struct EventFormatter {
    secrets: Secrets,
    filter: Filter,
    has_linked: Cell<bool>,
}

impl EventFormatter {
    pub fn new(secrets: &Secrets, filter: Filter) -> Self {
        Self { secrets: secrets.clone(), filter, has_linked: Cell::new(false) }
    }

    pub fn filter(&self) -> Filter {
        self.filter
    }

    /// Gives `take` each line of `event` that passes the filter.
    pub fn format(&self, event: &Event, mut take: impl FnMut(Line)) {
        match event {
            Event::Output { path, job_id, text } if self.filter.output => {
                let label = path.clone().unwrap_or_else(|| format!("job {job_id}"));
                for text in self.secrets.mask(text).lines().map(|text| self.clean(text)) {
                    let record =
                        Record::Output { path: path.as_deref(), job_id: *job_id, text: &text };
                    take(self.line(Level::Output, format!("{label} | {text}").trim_end(), &record));
                }
            }
            Event::Request { method, url, answer, took } if self.filter.requests => {
                let sentence = format!("{method} {url}: {answer} ({} ms)", took.as_millis());
                let record = Record::Request { method, url, answer, took: seconds(*took) };
                take(self.line(Level::Request, &sentence, &record));
            }
            Event::Warning(text) if self.filter.warnings => {
                take(self.line(Level::Warning, &text.text(), &Record::Warning))
            }
            Event::Preparing(step) if self.filter.preparing => {
                take(self.line(Level::Status, step, &Record::Preparing))
            }
            _ if self.filter.status => {
                if let Some((level, sentence, record)) = self.status_line(event) {
                    take(self.line(level, &sentence, &record));
                }
            }
            _ => {}
        }
    }

    pub(super) fn opening(&self, module: &str) -> Line {
        let bide = env!("CARGO_PKG_VERSION");
        let record = Record::Version { schema: SCHEMA, bide, module };
        // Readers depend on the versions, so no password may be masked out of them.
        Line {
            level: Level::Record,
            message: format!("bide {bide} runs {module}"),
            record: Json::of(&record).dict().unwrap_or_default(),
        }
    }

    pub(super) fn closing(&self, report: &Report) -> Line {
        let &Report { outcome, failed, changed, .. } = report;
        let shown = self.filter.status.then_some(report);
        let run = shown.and_then(|report| report.run.as_ref()).map(Into::into);
        let approval = shown.and_then(|report| report.approval.as_ref()).map(Into::into);
        let msg = shown.and_then(|report| report.msg.as_ref()).map(Message::text);
        let sentence = msg.unwrap_or_else(|| format!("the task ended: {outcome}"));
        self.line(
            Level::Record,
            &sentence,
            &Record::Result { outcome, failed, changed, run, approval },
        )
    }

    fn status_line<'a>(&self, event: &'a Event) -> Option<(Level, String, Record<'a>)> {
        let (sentence, record) = match event {
            Event::Launched(run) => {
                (self.about_run(run, "launched"), Record::Launched { run: run.into() })
            }
            Event::Attached(run) => {
                (self.about_run(run, "attached"), Record::Launched { run: run.into() })
            }
            Event::Status(run) => {
                let state = state(&run.status, run.outcome, Some(run.elapsed));
                (self.about_run(run, &state), Record::Status { run: run.into() })
            }
            Event::Queued { path, job_id, reason } => {
                let (path, job_id) = (path.as_deref(), *job_id);
                let subject = subject(path, RunKind::Job, job_id);
                (format!("{subject}: queued. {reason}"), Record::Queued { path, job_id, reason })
            }
            Event::Node(node) => (about_node(node), Record::Node { node: node.into() }),
            Event::Approval(approval) => {
                (about_approval(approval), Record::Approval { approval: approval.into() })
            }
            Event::Artifacts { path, job_id, artifacts } => {
                let (path, job_id) = (path.as_deref(), *job_id);
                let subject = subject(path, RunKind::Job, job_id);
                let masked = self.secrets.mask_data(&artifacts.clone().into());
                let sentence = format!("{subject}: artifacts {masked}");
                (sentence, Record::Artifacts { path, job_id, artifacts })
            }
            Event::Retry { cause, delay } => {
                let sentence = format!("trying again in {:.1}s: {cause}", delay.as_secs_f64());
                (sentence, Record::Retry { cause, delay: seconds(*delay) })
            }
            Event::Heartbeat { waited, state } => {
                let sentence =
                    format!("still waiting after {}: {state}", duration(waited.as_secs_f64()));
                (sentence, Record::Heartbeat { waited: waited.as_secs() })
            }

            Event::Canceling { job_id } => {
                (format!("canceling run {job_id}"), Record::Canceling { job_id: *job_id })
            }
            Event::Finding(FindingView { kind, job_id, path, message, fails }) => {
                let (kind, path) = (kind.to_string(), path.as_deref());
                (message.text(), Record::Finding { kind, job_id: *job_id, path, fails: *fails })
            }
            Event::Warning(_)
            | Event::Target(_)
            | Event::Preparing(_)
            | Event::Matches(_)
            | Event::Graph(_)
            | Event::Running { .. }
            | Event::Usual(_)
            | Event::Output { .. }
            | Event::Request { .. } => return None,
        };
        let is_shown_elsewhere = match event {
            Event::Node(node) => {
                node.kind == Some(RunKind::WorkflowApproval) && node.job_id.is_some()
            }
            Event::Status(run) => run.kind == RunKind::WorkflowApproval,
            event => matches!(event, Event::Finding(_)),
        };
        Some((if is_shown_elsewhere { Level::Record } else { Level::Status }, sentence, record))
    }

    /// The first line about a run carries its link.
    fn about_run(&self, run: &RunView, state: &str) -> String {
        let link =
            if self.has_linked.replace(true) { String::new() } else { format!(". {}", run.ui_url) };
        format!("{}: {state}{link}", run.title())
    }

    fn line(&self, level: Level, sentence: &str, record: &Record<'_>) -> Line {
        // Masked before it is cut, because half a secret is no longer recognized.
        let mut message = self.clean(sentence);
        let is_whole = matches!(level, Level::Output | Level::Warning)
            || matches!(record, Record::Result { .. });
        if let Some((end, _)) = message.char_indices().nth(MAX_MESSAGE).filter(|_| !is_whole) {
            message.replace_range(end.., "...");
        }
        let record = self.secrets.mask_object(&Json::of(record)).dict().unwrap_or_default();
        Line { level, message: escape_ci_commands(&message), record }
    }

    fn clean(&self, text: &str) -> String {
        self.secrets.clean(text)
    }
}

fn subject(path: Option<&str>, kind: RunKind, id: u64) -> String {
    path.map_or_else(|| format!("{kind} {id}"), |path| format!("{path} ({kind} {id})"))
}

fn state(status: &Status, outcome: Outcome, elapsed: Option<f64>) -> String {
    match elapsed {
        _ if !status.is_final() => status.to_string(),
        Some(elapsed) => format!("{outcome} after {}", duration(elapsed)),
        None => outcome.to_string(),
    }
}

fn about_node(node: &NodeView) -> String {
    match (node.kind, node.job_id, &node.status) {
        _ if node.carried_over => format!("{}: carried over", node.path),
        (Some(kind), Some(id), Some(status)) if node.is_retrying() => {
            let subject = subject(Some(&node.path), kind, id);
            format!("{subject}: {status} on attempt {}, and will be retried", node.attempts)
        }
        (Some(kind), Some(id), Some(status)) => {
            format!(
                "{}: {}",
                subject(Some(&node.path), kind, id),
                state(status, node.outcome, node.elapsed)
            )
        }
        _ => format!("{}: {}", node.path, node.outcome.to_string().replace('_', " ")),
    }
}

fn about_approval(approval: &ApprovalView) -> String {
    let subject = subject(approval.path.as_deref(), RunKind::WorkflowApproval, approval.id);
    let sentence = format!("{subject}: '{}' {}", approval.name, approval.summary());
    if approval.outcome != Outcome::AwaitingApproval {
        return sentence;
    }
    let expiry =
        approval.expires_at.as_deref().map(|time| format!(" until {}", to_the_second(time)));
    format!("{sentence}{}. {}", expiry.unwrap_or_default(), approval.ui_url)
}

fn to_the_second(time: &str) -> String {
    match parse_time(time) {
        Some(time) => time.to_rfc3339_opts(chrono::SecondsFormat::Secs, true),
        None => time.to_owned(),
    }
}

/// To the millisecond.
fn seconds(duration: Duration) -> f64 {
    duration.as_millis() as f64 / 1000.0
}

//! `summary_file`, `junit_file` and `outputs_file`: each is written once, when the task ends.

use std::cell::RefCell;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

use bide_protocol::Secrets;
use bide_task::{Event, Redact, Report, Sink, Target, filled_path};

use super::{junit, outputs, summary};
use crate::appender::Appender;
use crate::{BackgroundWriter, SinkOptions};

/// Starts to write one file.
type Write = fn(&Path, &Ended<'_>) -> BackgroundWriter;

struct Ended<'a> {
    /// Masked, but otherwise exact.
    exact: &'a Report,
    /// Without control characters.
    shown: Report,
    target: Option<String>,
}

struct ReportFile {
    option: &'static str,
    path: PathBuf,
    write: Write,
}

pub struct ReportFiles {
    files: Vec<ReportFile>,
    /// One for each file, once the task has ended.
    writers: RefCell<Vec<BackgroundWriter>>,
    /// The name of the template or node, for a task that ends before it has a run.
    target: RefCell<Option<String>>,
    no_log: bool,
    secrets: Secrets,
}

impl ReportFiles {
    /// None if the task asks for no report.
    pub fn new(options: &SinkOptions, secrets: &Secrets) -> Option<Self> {
        let all: [(_, _, Write); 3] = [
            ("outputs_file", &options.outputs_file, write_outputs),
            ("summary_file", &options.summary_file, write_summary),
            ("junit_file", &options.junit_file, write_junit),
        ];
        let files: Vec<_> = (all.into_iter())
            .filter_map(|(option, path, write)| {
                Some(ReportFile { option, path: filled_path(path)?, write })
            })
            .collect();
        (!files.is_empty()).then(|| Self {
            files,
            writers: RefCell::default(),
            target: RefCell::default(),
            no_log: options.no_log,
            secrets: secrets.clone(),
        })
    }
}

impl Sink for ReportFiles {
    fn accept(&self, event: &Event) {
        if let Event::Target(
            Target::Run { template: Some(name) } | Target::Node(name) | Target::Plan(Some(name)),
        ) = event
        {
            self.target.replace(Some(name.clone()));
        }
    }

    fn wants_progress(&self) -> bool {
        false
    }

    fn finish(&self, report: &Report) {
        let bare = Report { outcome: report.outcome, failed: report.failed, ..Report::default() };
        let exact = if self.no_log { &bare } else { report };
        let target = self.target.take().filter(|_| !self.no_log).for_screen(&self.secrets);
        let ended = Ended { exact, shown: exact.for_screen(&self.secrets), target };
        for file in &self.files {
            self.writers.borrow_mut().push((file.write)(&file.path, &ended));
        }
    }

    fn flush(&self, deadline: Instant) -> Vec<String> {
        let warning = |(file, writer): (&ReportFile, BackgroundWriter)| {
            let why = writer.flush(deadline).err()?;
            Some(format!("{} {} is incomplete: {why}.", file.option, file.path.display()))
        };
        self.files.iter().zip(self.writers.take()).filter_map(warning).collect()
    }
}

fn write_outputs(path: &Path, ended: &Ended<'_>) -> BackgroundWriter {
    let mut appender = Appender::new(path);
    start(outputs::render(&ended.shown, ended.exact), move |text| appender.append(text))
}

/// The limit is on the whole file, which earlier tasks may have filled.
fn write_summary(path: &Path, ended: &Ended<'_>) -> BackgroundWriter {
    let (mut text, mut ends) = (String::new(), Vec::new());
    for part in summary::parts(&ended.shown, ended.target.as_deref()) {
        text += &part;
        ends.push(text.len());
    }
    let mut appender = Appender::new(path);
    start(text, move |text| {
        let mut is_whole = true;
        appender.append_with(|taken| {
            let (end, note) = summary::fit(&ends, taken);
            is_whole = end == text.len();
            [text.get(..end).unwrap_or_default(), note.as_bytes()].concat()
        })?;
        is_whole.then_some(()).ok_or_else(|| io::Error::other("it has reached its limit of 1 MiB"))
    })
}

fn write_junit(path: &Path, ended: &Ended<'_>) -> BackgroundWriter {
    let path = path.to_owned();
    start(junit::render(&ended.shown, ended.target.as_deref()), move |text| {
        std::fs::write(&path, text)
    })
}

fn start(
    text: String,
    write: impl FnMut(&[u8]) -> io::Result<()> + Send + 'static,
) -> BackgroundWriter {
    let writer = BackgroundWriter::new(write);
    writer.end(text);
    writer
}

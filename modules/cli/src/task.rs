//! One use of a module from a shell: run it, show its progress, print its result.

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::time::Instant;

use bide_modules::Module;
use bide_modules::process::{self, Caller};
use bide_protocol::{Drawing, Invalid, Message, Secrets, escape_ci_commands, render_result};
use bide_sinks::{BackgroundWriter, Format, Progress, ProgressLines, SinkOptions};
use bide_task::{Answer, Options, Outcome, Redact, Report, Sink, Terminal};
use serde_json::{Map, Value};

use crate::flags::Wording;
use crate::screen::{
    Live, Screen, approval_table, document, mermaid, run_table, summary, templates,
};
use crate::terminal::Console;
use crate::warnings::{Printed, WarningLines};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Text,
    Json,
    Mermaid,
    /// Text, with annotations in place of the error.
    GitHub,
}

pub struct Task {
    command: String,
    pub module: &'static Module,
    pub output: Output,
    /// Whether a table of approvals shows all about each.
    pub has_details: bool,
    pub args: Map<String, Value>,
    /// The flags that could not be turned into arguments.
    pub problems: Vec<Invalid>,
    /// Tasks that must pass first. They count against this one's timeout.
    pub before: Vec<Task>,
    secrets: Secrets,
    warnings: Printed,
}

impl Task {
    pub fn new(command: String, module: &'static Module, output: Output) -> Self {
        let (has_details, args, problems, before, secrets, warnings) = Default::default();
        Self { command, module, output, has_details, args, problems, before, secrets, warnings }
    }

    pub fn run(mut self) -> ExitCode {
        let has_only_jobs = !["kinds", "templates"].iter().any(|key| self.args.contains_key(*key));
        let stderr = BackgroundWriter::to_stream(io::stderr());
        let report = self.run_those_before(&stderr).unwrap_or_else(|| self.execute(&stderr));
        // A stderr that nobody reads has already cost its lines, and must not hold the exit too.
        let _ = stderr.close(String::new());
        let code = process::exit_code(&report);
        if self.output == Output::Json {
            return process::print_and_exit(render_result(&report), code);
        }
        let (text, diagnostics) = self.draw(report, has_only_jobs);
        let code = process::print_and_exit(text, code);
        if !stderr.is_broken() {
            let _ = BackgroundWriter::to_stream(io::stderr()).close(diagnostics);
        }
        code
    }

    fn execute(&mut self, stderr: &BackgroundWriter) -> Report {
        let args = std::mem::take(&mut self.args);
        if !self.problems.is_empty() {
            let problems = self.problems.iter().map(|Invalid(why)| why.clone());
            let report = Report::failure(Outcome::Invalid, Message::join(problems, " "));
            return process::refuse(self.module, &args, &self.secrets, report);
        }
        let display = |options: &SinkOptions| self.display(options, stderr);
        let console = Console::open(stderr);
        let terminal = console.as_ref().map(|console| console as &dyn Terminal);
        process::run(self.module, args, &self.secrets, Caller::Shell, &display, terminal)
    }

    /// The report of the first that fails, which then stands for this task's.
    fn run_those_before(&mut self, stderr: &BackgroundWriter) -> Option<Report> {
        if self.before.is_empty() || !self.problems.is_empty() {
            return None;
        }
        // Nothing starts for a task whose own options are wrong.
        let invocation = self.module.parse(self.args.clone(), &process::env, &self.secrets).ok()?;
        let (timeout, began) = (invocation.params.get::<Options>().ok()?.timeout, Instant::now());
        let limit = |args: &mut Map<String, Value>| {
            let left = timeout.saturating_sub(began.elapsed().as_secs()).max(1);
            args.extend((timeout > 0).then(|| ("timeout".to_owned(), left.into())));
        };
        for mut task in std::mem::take(&mut self.before) {
            task.secrets = self.secrets.clone();
            limit(&mut task.args);
            let mut report = task.execute(stderr);
            if report.failed {
                report
                    .warnings
                    .push("The step ends with this sync, and starts nothing more.".into());
                return Some(process::refuse(self.module, &self.args, &self.secrets, report));
            }
        }
        limit(&mut self.args);
        None
    }

    fn display(&self, options: &SinkOptions, stderr: &BackgroundWriter) -> Vec<Box<dyn Sink>> {
        let (filter, secrets) = (options.display_filter(Progress::Status), &self.secrets);
        let lines = |writer| Box::new(ProgressLines::new(secrets, filter, Format::Plain, writer));
        let (stdout, writer) = (BackgroundWriter::to_stream(io::stdout()), stderr.clone());
        let mut print: Box<dyn Fn(String)> = Box::new(move |line| writer.send(line));
        let is_live = self.module.spec.drawing.contains(&Drawing::LiveTree);
        let progress: Box<dyn Sink> = if !is_live || self.output == Output::Json {
            lines(stderr.clone())
        } else if filter.status && io::stdout().is_terminal() && Screen::can_redraw() {
            let live = Live::new(secrets, filter, stdout, || Screen::of(&io::stdout()));
            if io::stderr().is_terminal() {
                print = Box::new(live.printer());
            }
            Box::new(live)
        } else {
            lines(stdout)
        };
        let (wording, printed) = (self.wording(), self.warnings.clone());
        let warnings = WarningLines { wording, secrets: secrets.clone(), printed, print };
        let warnings = filter.warnings.then(|| Box::new(warnings) as _);
        [progress].into_iter().chain(warnings).collect()
    }

    fn wording(&self) -> Wording {
        match self.output {
            Output::GitHub => Wording::Inputs,
            _ => Wording::Flags(self.module.spec),
        }
    }

    /// What goes to stdout, and what to stderr.
    fn draw(&self, mut report: Report, has_only_jobs: bool) -> (String, String) {
        for message in
            report.msg.iter_mut().chain(&mut report.plain_msg).chain(&mut report.warnings)
        {
            *message = self.wording().say(message).into();
        }
        let (report, screen) = (report.for_screen(&self.secrets), Screen::of(&io::stdout()));
        let text = match &report.answer {
            Some(Answer::Api { json }) => document::draw(json, &self.secrets),
            Some(Answer::Templates { templates, denied }) => {
                escape_ci_commands(&templates::list(templates, *denied, &screen))
            }
            Some(Answer::Template { template }) => {
                escape_ci_commands(&templates::form(template, &screen))
            }
            Some(Answer::Scenario { scenario }) => scenario.clone(),
            Some(Answer::Approvals { approvals }) => {
                escape_ci_commands(&approval_table::draw(approvals, self.has_details, &screen))
            }
            Some(Answer::Runs { count, next, results, .. }) => {
                let list = run_table::List {
                    rows: results,
                    count: *count,
                    has_more: next.is_some(),
                    has_only_jobs,
                };
                escape_ci_commands(&run_table::draw(&list, &screen))
            }
            _ if self.output == Output::Mermaid => {
                let nodes = report.nodes.as_deref().unwrap_or_default();
                escape_ci_commands(&mermaid::draw(report.run.as_ref(), nodes))
            }
            _ => escape_ci_commands(&summary::draw(&report, &screen)),
        };
        if self.output == Output::GitHub {
            return (text + &bide_sinks::annotations(&report, &self.secrets), String::new());
        }
        let screen = Screen::of(&io::stderr());
        let left = report.warnings.iter().filter(|warning| !self.warnings.has(warning));
        let mut diagnostics: String =
            left.map(|it| summary::warning(&it.text(), &screen)).collect();
        diagnostics.extend(summary::error(&report, &screen));
        if report.outcome == Outcome::Invalid {
            diagnostics +=
                &format!("For the options and their flags, try 'bide {} --help'.\n", self.command);
        }
        if !self.module.spec.drawing.contains(&Drawing::NoResumeHint) {
            diagnostics.extend(summary::how_to_resume(&report));
        }
        (text, escape_ci_commands(&diagnostics))
    }
}

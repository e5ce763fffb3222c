//! `junit_file`: a test case for the task, and one for each of its nodes, runs and hosts.
//!
//! CI follows a case from one build to the next by its class and name, so those hold no id where a name will do.

use std::collections::BTreeMap;

use bide_task::{Failure, JobEntry, NodeView, Outcome, Report, is_within};

use super::content;
use crate::hosts;
use crate::state::{HasState, RowStyle, State, title};

/// The name of the task's own case.
const VERDICT: &str = "(verdict)";

#[derive(Clone, Copy, PartialEq, Eq)]
enum CaseResult {
    Passed,
    Failure,
    Error,
    Skipped,
}

struct Case<'a> {
    name: String,
    seconds: Option<f64>,
    result: CaseResult,
    /// As in "not reached".
    state: String,
    message: Option<String>,
    failures: Vec<&'a Failure>,
    ui_url: &'a str,
}

pub fn render(report: &Report, target: Option<&str>) -> String {
    let (jobs, failures) = (report.jobs.as_deref().unwrap_or_default(), content::failures(report));
    let mut cases = vec![verdict(report)];
    // A wait on one node gives no verdict on the others.
    if report.node_task.is_none() && jobs.is_empty() {
        cases.extend(report.graph.iter().map(|node| of_node(node, failures)));
    }
    cases.extend(jobs.iter().map(of_run));
    cases.extend(of_hosts(report));
    // CI fails a build over any case, so in a task that passed, what failed was allowed or only waited out.
    for case in
        cases.iter_mut().filter(|case| report.outcome.passes() && case.result != CaseResult::Passed)
    {
        case.result = CaseResult::Skipped;
    }
    let name = content::name(report, target).filter(|_| jobs.is_empty());
    let suite = escape(name.unwrap_or("bide"));
    let count = |result| cases.iter().filter(|case| case.result == result).count();
    let totals = format!(
        r#"name="{suite}" tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3}""#,
        cases.len(),
        count(CaseResult::Failure),
        count(CaseResult::Error),
        count(CaseResult::Skipped),
        cases.iter().filter_map(|case| case.seconds).fold(0.0, f64::max),
    );
    let cases: String = cases.iter().map(|case| case.render(&suite)).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite {totals}>\n{cases}  </testsuite>\n</testsuites>\n"
    )
}

fn verdict(report: &Report) -> Case<'_> {
    let run = report.run.as_ref();
    Case {
        name: VERDICT.to_owned(),
        seconds: run.map(|run| run.elapsed),
        result: match report.outcome {
            outcome if outcome.is_success() => CaseResult::Passed,
            outcome if outcome.passes() => CaseResult::Skipped,
            Outcome::Failed
            | Outcome::Canceled
            | Outcome::Denied
            | Outcome::Expired
            | Outcome::NotReached => CaseResult::Failure,
            _ => CaseResult::Error,
        },
        state: content::outcome_words(report.outcome),
        message: content::message(report),
        failures: content::failures(report).iter().filter(|failure| !failure.handled).collect(),
        ui_url: run.map_or("", |run| &run.ui_url),
    }
}

/// A nested workflow has the failures of the nodes in it.
fn of_node<'a>(node: &'a NodeView, failures: &'a [Failure]) -> Case<'a> {
    let is_own =
        |failure: &&Failure| failure.path.as_ref().is_some_and(|it| is_within(it, &node.path));
    let failures: Vec<_> = failures.iter().filter(is_own).collect();
    Case {
        name: node.path.clone(),
        seconds: node.elapsed.filter(|_| !node.carried_over),
        result: if node.carried_over { CaseResult::Skipped } else { result_of(node.state()) },
        state: node.state().words,
        message: failures.first().map(|failure| failure.summary()),
        failures,
        ui_url: node.ui_url.as_deref().unwrap_or_default(),
    }
}

fn of_run(job: &JobEntry) -> Case<'_> {
    Case {
        name: title(job),
        seconds: job.run.as_ref().map(|run| run.elapsed),
        result: result_of(job.state()),
        state: job.state().words,
        message: job.msg.as_ref().map(|msg| msg.text()),
        failures: Vec::new(),
        ui_url: job.run.as_ref().map_or("", |run| &run.ui_url),
    }
}

/// Those that are named in a failure, and all that `include` has asked for.
fn of_hosts(report: &Report) -> Vec<Case<'_>> {
    let mut states = report.details.as_ref().map(hosts::states).unwrap_or_default();
    let of_jobs =
        report.jobs.iter().flatten().filter_map(|job| job.details.as_ref()?.failures.as_ref());
    let mut causes: BTreeMap<&str, Vec<&Failure>> = BTreeMap::new();
    for failure in content::failures(report).iter().chain(of_jobs.flat_map(|it| &it.listed)) {
        let Some(host) = failure.cause.host.as_deref() else { continue };
        states
            .entry(host)
            .or_insert(State { row_style: RowStyle::Failed, words: "failed".to_owned() });
        let own = causes.entry(host).or_default();
        own.extend((!own.contains(&failure)).then_some(failure));
    }
    let case = |(host, state): (&str, State)| {
        let failures = causes.remove(host).unwrap_or_default();
        Case {
            name: format!("host {host}"),
            seconds: None,
            state: state.words.clone(),
            result: result_of(state),
            message: failures.first().map(|failure| failure.summary()),
            ui_url: failures.first().map_or("", |&failure| &failure.ui_url),
            failures,
        }
    };
    states.into_iter().map(case).collect()
}

fn result_of(state: State) -> CaseResult {
    match (state.row_style, state.words.as_str()) {
        (RowStyle::Succeeded, _) => CaseResult::Passed,
        (RowStyle::Failed, "error" | "not found") => CaseResult::Error,
        (RowStyle::Failed, _) => CaseResult::Failure,
        _ => CaseResult::Skipped,
    }
}

impl Case<'_> {
    fn render(&self, class: &str) -> String {
        let (name, state, seconds) = (escape(&self.name), escape(&self.state), self.seconds);
        let problem = |element: &str| {
            let message = self.message.as_deref().unwrap_or(&self.state);
            // GitLab shows the body alone, so it has the message too.
            let mut body = vec![message.to_owned()];
            for failure in &self.failures {
                body.extend(Some(failure.summary()).filter(|line| !message.contains(line)));
                body.extend(content::beyond_summary(failure));
            }
            let (message, body) = (escape(message), escape(&body.join("\n")));
            format!(r#"<{element} type="{state}" message="{message}">{body}</{element}>"#)
        };
        let result = match self.result {
            CaseResult::Passed => None,
            CaseResult::Failure => Some(problem("failure")),
            CaseResult::Error => Some(problem("error")),
            CaseResult::Skipped => Some(format!(r#"<skipped message="{state}"/>"#)),
        };
        // No server text goes here: GitLab and Jenkins take `[[ATTACHMENT|PATH]]` in it for a file to publish.
        let link = Some(escape(self.ui_url)).filter(|url| !url.is_empty());
        let link = link.map(|url| format!("<system-out>{url}</system-out>"));
        let children = [result, link].into_iter().flatten();
        format!(
            "    <testcase classname=\"{class}\" name=\"{name}\" time=\"{:.3}\">\n{}    </testcase>\n",
            seconds.unwrap_or(0.0),
            children.map(|child| format!("      {child}\n")).collect::<String>(),
        )
    }
}

/// For an attribute or an element. Control characters are gone already, and XML forbids two more.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

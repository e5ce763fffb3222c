//! `junit_file`: a test case for the task, and one for each of its nodes or runs.
//!
//! CI follows a case from one build to the next by its class and name, so those hold no id where a name will do.

use bide_task::Outcome;

use super::content::{Content, FailureText};
use crate::view::{Node, RowStyle, Run, State};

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
    message: Option<&'a str>,
    failures: Vec<&'a FailureText>,
    ui_url: &'a str,
}

pub fn render(content: &Content) -> String {
    let result = &content.result;
    let mut cases = vec![verdict(content)];
    // A wait on one node gives no verdict on the others.
    if result.workflow_job_id.is_none() && result.jobs.is_empty() {
        cases.extend(result.nodes.iter().map(|node| of_node(node, &content.failures)));
    }
    cases.extend(result.jobs.iter().map(|run| of_run(run, result.failed)));

    let name = content.name.as_deref().filter(|_| result.jobs.is_empty());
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

fn verdict(content: &Content) -> Case<'_> {
    let run = &content.result.run;
    Case {
        name: VERDICT.to_owned(),
        seconds: run.elapsed,
        result: match content.outcome {
            outcome if outcome.is_success() => CaseResult::Passed,
            outcome if outcome.passes() => CaseResult::Skipped,
            Outcome::Failed
            | Outcome::Canceled
            | Outcome::Denied
            | Outcome::Expired
            | Outcome::NotReached => CaseResult::Failure,
            _ => CaseResult::Error,
        },
        state: content.outcome_words(),
        message: content.result.msg.as_deref(),
        failures: content.failures.iter().filter(|failure| !failure.handled).collect(),
        ui_url: &run.ui_url,
    }
}

/// A nested workflow has the failures of the nodes in it.
fn of_node<'a>(node: &'a Node, failures: &'a [FailureText]) -> Case<'a> {
    let is_within = |failure: &&FailureText| {
        let rest = failure.path.as_deref().and_then(|path| path.strip_prefix(&node.path));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let failures: Vec<_> = failures.iter().filter(is_within).collect();
    Case {
        name: node.path.clone(),
        seconds: node.elapsed.filter(|_| !node.carried_over),
        result: if node.carried_over { CaseResult::Skipped } else { result_of(node.state()) },
        state: node.state().words(),
        message: failures.first().map(|failure| failure.summary.as_str()),
        failures,
        ui_url: node.ui_url.as_deref().unwrap_or_default(),
    }
}

/// A task that passed, though a run failed, was only waiting for that run to be out of the way.
fn of_run(run: &Run, has_task_failed: bool) -> Case<'_> {
    let counts = has_task_failed || run.state().row_style != RowStyle::Failed;
    Case {
        name: run.title(),
        seconds: run.elapsed,
        result: if counts { result_of(run.state()) } else { CaseResult::Skipped },
        state: run.state().words(),
        message: run.msg.as_deref(),
        failures: Vec::new(),
        ui_url: &run.ui_url,
    }
}

fn result_of(state: State<'_>) -> CaseResult {
    match (state.row_style, state.words().as_str()) {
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
            let message = self.message.unwrap_or(&self.state);
            // GitLab shows the body alone, so it has the message too.
            let mut body = vec![message];
            for failure in &self.failures {
                body.extend(Some(failure.summary.as_str()).filter(|line| !message.contains(line)));
                body.extend(failure.beyond_summary());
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

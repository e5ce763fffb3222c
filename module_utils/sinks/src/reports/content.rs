//! The parts of a result that several reports show.

use bide_protocol::Message;
use bide_task::{ApprovalView, Failure, Outcome, Report};

/// As in "wait timeout".
pub fn outcome_words(outcome: Outcome) -> String {
    outcome.to_string().replace('_', " ")
}

/// The task's message, for a person.
pub fn message(report: &Report) -> Option<String> {
    report.plain_msg.as_ref().or(report.msg.as_ref()).map(Message::text)
}

/// The name of the run, or else of the template or node that the task was about.
pub fn name<'r>(report: &'r Report, target: Option<&'r str>) -> Option<&'r str> {
    report.run.as_ref().map(|run| run.name.as_str()).or(target)
}

pub fn approvals(report: &Report) -> &[ApprovalView] {
    match report.approvals.as_deref() {
        // An approval that was reached by its id has no workflow around it.
        None | Some([]) => report.approval.as_slice(),
        Some(all) => all,
    }
}

/// At least the cause, whatever `include` says.
pub fn failures(report: &Report) -> &[Failure] {
    report.details.as_ref().map_or(&[], |details| match &details.failures {
        Some(failures) => &failures.listed,
        None => details.cause.as_slice(),
    })
}

pub fn failures_omitted(report: &Report) -> Option<u64> {
    let failures = report.details.as_ref()?.failures.as_ref()?;
    Some(failures.omitted).filter(|omitted| *omitted > 0)
}

/// The task's warnings, and why details are missing.
pub fn warnings(report: &Report) -> Vec<String> {
    let gaps = report.details.iter().flat_map(|details| &details.incomplete);
    let warnings = Vec::from_iter(report.warnings.iter().map(Message::text));
    let is_told =
        |reason: &str| warnings.iter().any(|it| it.contains(reason.trim_end_matches('.')));
    let gaps = gaps.filter(|gap| !is_told(&gap.reason));
    let gaps = Vec::from_iter(gaps.map(|gap| format!("Incomplete {}: {}", gap.key, gap.reason)));
    [warnings, gaps].concat()
}

/// The message, the return code and stderr, on several lines.
pub fn details(failure: &Failure) -> String {
    let cause = &failure.cause;
    let rc = cause.rc.map(|rc| format!("rc: {rc}"));
    let parts = [Some(&cause.msg), rc.as_ref(), cause.stderr.as_ref()].into_iter().flatten();
    Vec::from_iter(parts.flat_map(|part| part.lines())).join("\n")
}

/// The details, without a first line that the failure's summary has.
pub fn beyond_summary(failure: &Failure) -> Option<String> {
    let details = details(failure);
    let (first, rest) = details.split_once('\n').unwrap_or((&details, ""));
    let text = if failure.summary().ends_with(first) { rest } else { &details };
    Some(text.to_owned()).filter(|text| !text.is_empty())
}

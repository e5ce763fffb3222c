//! A task's result, for a person.

use bide_controller::api::{RunKind, Status};
use bide_json::Json;
use bide_task::{
    Answer, ApprovalView, Details, Failure, Outcome, Report, RunView, Running, and_more,
};

use super::state::{HasState, RowStyle, text_of};
use super::tree::{self, Row};
use super::{BOLD, RED, Screen, YELLOW, hosts, plan};

/// In columns. `--json` has the whole of it.
const MAX_ARTIFACT: usize = 200;

/// For stdout.
pub fn draw(report: &Report, screen: &Screen) -> String {
    let titled = |title: &str, lines: Vec<String>| {
        let title = lines.first().map(|_| screen.paint(BOLD, title));
        title.into_iter().chain(lines.iter().map(|line| format!("  {line}"))).collect()
    };
    let artifact = |(key, value): (&String, &Json)| {
        screen.fit(&format!("{key}: {}", text_of(value)), MAX_ARTIFACT)
    };
    let none = Details::default();
    let details = report.details.as_ref().unwrap_or(&none);
    let queued = report.run.iter().flat_map(|run| &run.queued_reason);
    let is_check = report.run.as_ref().is_some_and(RunView::is_check);
    let mut sections: Vec<Vec<String>> = vec![
        details.stdout.iter().flat_map(|text| text.0.lines()).map(str::to_owned).collect(),
        tree::draw(&rows(report), screen).into_iter().map(|line| line.text).collect(),
        queued.map(|why| format!("Queued: {why}")).collect(),
        details.host_summary.iter().filter(|_| is_check).cloned().collect(),
        report.approval.iter().flat_map(approval).collect(),
        report.plan.iter().flat_map(|it| plan::draw(it, screen)).collect(),
        titled("Under way", details.running.iter().flatten().map(Running::phrase).collect()),
        titled("Hosts", hosts::lines(details, screen)),
        titled(
            "Diffs",
            details.diffs.iter().flatten().flat_map(|it| hosts::diff(it, screen)).collect(),
        ),
        titled(
            "Artifacts",
            details.artifacts.iter().flat_map(|it| it.iter()).map(artifact).collect(),
        ),
        titled("Failures", failures(details)),
    ];
    sections.retain(|lines| !lines.is_empty());
    let closing_line = closing_line(report).or_else(|| {
        (sections.is_empty() && !report.failed)
            .then(|| report.outcome.to_string().replace('_', " "))
    });
    sections.extend(closing_line.map(|line| vec![line]));
    sections.iter().map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n")
}

pub fn warning(text: &str, screen: &Screen) -> String {
    format!("{} {text}\n", screen.paint(YELLOW.bold(), "warning:"))
}

pub fn error(report: &Report, screen: &Screen) -> Option<String> {
    let msg = report.plain_msg.as_ref().or(report.msg.as_ref()).filter(|_| report.failed)?;
    Some(format!("{} {}\n", screen.paint(RED.bold(), "error:"), msg.text()))
}

/// For a workflow or a sliced job that has a failed node. A wait on one node is not about the whole run.
pub fn how_to_resume(report: &Report) -> Option<String> {
    let run = report.run.as_ref().filter(|run| run.kind == RunKind::WorkflowJob)?;
    let has_stopped = run.status == Status::Canceled
        || report.graph.iter().any(|node| node.state().row_style == RowStyle::Failed);
    let has_failed = report.failed && matches!(run.outcome, Outcome::Failed | Outcome::Canceled);
    (has_failed && has_stopped && report.node_task.is_none()).then(|| {
        format!("To resume it where it stopped: bide job-relaunch {} --nodes failed\n", run.id)
    })
}

fn rows(report: &Report) -> Vec<Row> {
    if let Some(jobs) = report.jobs.as_ref().filter(|jobs| !jobs.is_empty()) {
        return jobs.iter().map(Row::of_job).collect();
    }
    let nodes = Row::of_nodes(report.nodes.as_deref().unwrap_or_default());
    let heading = match report.node_task.as_ref().and_then(|task| task.workflow_job_id) {
        // The run of a task that waited on a node is one of the nodes, and not the workflow above them.
        Some(id) if !nodes.is_empty() => Some(Row::title(format!("workflow job {id}"))),
        _ => report.run.as_ref().map(Row::heading),
    };
    let mut rows: Vec<Row> = heading.into_iter().chain(nodes).collect();
    // A wait that is cut short may have read its run long ago, so that time would be too small.
    if let Some(row) =
        rows.first_mut().filter(|row| report.failed && row.row_style == Some(RowStyle::Running))
    {
        row.time.clear();
    }
    rows
}

fn approval(approval: &ApprovalView) -> Vec<String> {
    let place = approval.path.as_ref().map(|path| format!(" ({path})")).unwrap_or_default();
    let is_pending = approval.outcome == Outcome::AwaitingApproval;
    let link = if is_pending { format!(". {}", approval.ui_url) } else { String::new() };
    let message =
        approval.context_message.iter().filter(|it| !it.is_empty()).map(|it| format!("  {it}"));
    [format!("Approval '{}'{place}: {}{link}", approval.name, approval.summary())]
        .into_iter()
        .chain(message)
        .collect()
}

fn failures(details: &Details) -> Vec<String> {
    let Some(failures) = &details.failures else { return Vec::new() };
    let line = |failure: &Failure| match failure {
        Failure { recovered: true, .. } => failure.summary() + " (recovered)",
        Failure { handled: true, .. } => failure.summary() + " (handled)",
        _ => failure.summary(),
    };
    let more = (failures.omitted > 0).then(|| and_more(failures.omitted));
    failures.listed.iter().map(line).chain(more).collect()
}

/// The error of a failed task comes last on stderr, with its link.
fn closing_line(report: &Report) -> Option<String> {
    let is_under_way = report.details.iter().flat_map(|it| &it.running).any(|it| !it.is_empty());
    let words = match (&report.msg, &report.answer) {
        _ if report.failed => return None,
        // What is under way has a section of its own.
        (Some(msg), _) if !is_under_way => Some(msg.text()),
        (_, Some(Answer::CommitStatus { context, state, .. })) => {
            Some(format!("{context}: {state}"))
        }
        _ => report.run.as_ref().map(|run| run.ui_url.clone()),
    };
    if report.outcome != Outcome::CheckMode {
        return words;
    }
    let lines = words.into_iter().chain(["This was a check: nothing was changed.".to_owned()]);
    Some(Vec::from_iter(lines).join("\n"))
}

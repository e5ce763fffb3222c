//! A task's result, for a person.

use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use super::tree::{self, Row};
use super::view::{Approval, RowStyle, TaskResult};
use super::{BOLD, RED, Screen, YELLOW, pad};

/// In columns. `--json` has the whole of it.
const MAX_ARTIFACT: usize = 200;

/// For stdout.
pub fn draw(result: &TaskResult, screen: &Screen) -> String {
    let titled = |title: &str, lines: Vec<String>| {
        let title = lines.first().map(|_| screen.paint(BOLD, title));
        title.into_iter().chain(lines.iter().map(|line| format!("  {line}"))).collect()
    };
    let mut failures = result.failures.clone();
    failures.extend(
        (result.failures_omitted > 0).then(|| bide_task::and_more(result.failures_omitted)),
    );
    let artifact = |(key, value): (&String, &Value)| {
        screen.fit(&format!("{key}: {}", super::view::text_of(value)), MAX_ARTIFACT)
    };
    let mut sections: Vec<Vec<String>> = vec![
        result.stdout_lines.clone(),
        tree::draw(&rows(result), screen).into_iter().map(|line| line.text).collect(),
        result.run.queued_reason.iter().map(|why| format!("Queued: {why}")).collect(),
        result.approval.iter().map(approval).collect(),
        titled("Hosts", hosts(result)),
        titled("Artifacts", result.artifacts.iter().map(artifact).collect()),
        titled("Failures", failures),
    ];
    sections.retain(|lines| !lines.is_empty());
    let closing_line = closing_line(result).or_else(|| {
        (sections.is_empty() && !result.failed).then(|| result.outcome.replace('_', " "))
    });
    sections.extend(closing_line.map(|line| vec![line]));
    sections.iter().map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n")
}

/// For stderr.
pub fn diagnostics(result: &TaskResult, screen: &Screen) -> String {
    let warnings =
        result.warnings.iter().map(|text| (screen.paint(YELLOW.bold(), "warning:"), text));
    let error = result
        .msg
        .iter()
        .filter(|_| result.failed)
        .map(|text| (screen.paint(RED.bold(), "error:"), text));
    warnings.chain(error).map(|(label, text)| format!("{label} {text}\n")).collect()
}

/// For a workflow or a sliced job that has a failed node. A wait on one node is not about the whole run.
pub fn how_to_resume(result: &TaskResult) -> Option<String> {
    let TaskResult { run, nodes, .. } = result;
    let has_stopped = run.outcome == "canceled"
        || nodes.iter().any(|node| node.state().row_style == RowStyle::Failed);
    let is_over = matches!(run.outcome.as_str(), "failed" | "canceled" | "successful");
    let is_about_it = run.kind == "workflow_job" && result.workflow_job_id.is_none();
    (result.failed && is_about_it && is_over && has_stopped).then(|| {
        format!("To resume it where it stopped: bide job-relaunch {} --nodes failed\n", run.id)
    })
}

fn rows(result: &TaskResult) -> Vec<Row> {
    if !result.jobs.is_empty() {
        return result.jobs.iter().map(Row::of_run).collect();
    }
    let nodes = Row::of_nodes(&result.nodes);
    let heading = match result.workflow_job_id {
        // The run of a task that waited on a node is one of the nodes, and not the workflow above them.
        Some(id) if !nodes.is_empty() => Some(Row::title(format!("workflow job {id}"))),
        _ => result.run.status.as_ref().map(|_| Row::heading(&result.run)),
    };
    let mut rows: Vec<Row> = heading.into_iter().chain(nodes).collect();
    // A wait that is cut short may have read its run long ago, so that time would be too small.
    if let Some(row) =
        rows.first_mut().filter(|row| result.failed && row.row_style == Some(RowStyle::Running))
    {
        row.time.clear();
    }
    rows
}

fn approval(approval: &Approval) -> String {
    let place = approval.path.as_ref().map(|path| format!(" ({path})")).unwrap_or_default();
    let is_pending = approval.outcome == "awaiting_approval";
    let link = if is_pending { format!(". {}", approval.ui_url) } else { String::new() };
    format!("Approval '{}'{place}: {}{link}", approval.name, approval.summary)
}

fn hosts(result: &TaskResult) -> Vec<String> {
    let width = result.hosts.keys().map(|name| name.width()).max().unwrap_or(0);
    let lines = result.hosts.iter().map(|(name, counts)| {
        let counts = counts.iter().filter(|(_, count)| **count != 0);
        counts.fold(pad(name, width) + " ", |line, (key, count)| format!("{line} {key}={count}"))
    });
    lines.collect()
}

/// The error of a failed task comes last on stderr, with its link.
fn closing_line(result: &TaskResult) -> Option<String> {
    if result.failed {
        return None;
    }
    let status = result
        .context
        .as_ref()
        .zip(result.state.as_ref())
        .map(|(context, state)| format!("{context}: {state}"));
    let link = Some(result.run.ui_url.clone()).filter(|url| !url.is_empty());
    let words = result.msg.clone().or(status).or(link);
    if result.outcome != "check_mode" {
        return words;
    }
    Some(
        words
            .into_iter()
            .chain(["This was a check: nothing was changed.".to_owned()])
            .collect::<Vec<_>>()
            .join("\n"),
    )
}

//! The result of `job_list`, for a person.

use bide_controller::api::{Run, RunKind, Status, parse_time};
use bide_task::{HasOutcome, Outcome, duration};
use serde::Deserialize;
use serde_json::Value;

use super::table::{self, Column};
use super::{CYAN, DIM, GREEN, RED, Screen, YELLOW};

pub struct List<'a> {
    pub rows: &'a [Value],
    pub count: Option<u64>,
    pub has_more: bool,
    /// The command was not told which kinds to list.
    pub has_only_jobs: bool,
}

pub fn draw(&List { rows, count, has_more, has_only_jobs }: &List<'_>, screen: &Screen) -> String {
    // The rows are the server's own, and one that is odd must not hide the others.
    let runs: Vec<Run> =
        rows.iter().filter_map(|row| <Run as Deserialize>::deserialize(row).ok()).collect();
    let column = |title, cell: fn(&Run) -> String| Column::new(title, runs.iter().map(cell));
    let mut columns = vec![column("ID", |run| run.id.to_string())];
    columns.extend((!has_only_jobs).then(|| column("TYPE", kind).dropped(4)));
    columns.extend([
        column("NAME", |run| run.name.clone()).of_names(),
        Column::styled("STATUS", runs.iter().map(state)),
        column("LAUNCHER", |run| run.launched_by().unwrap_or("").into()).of_names().dropped(2),
        column("STARTED (UTC)", start).dropped(1),
        column("TIME", time).dropped(3),
    ]);
    let mut lines = if runs.is_empty() { Vec::new() } else { table::draw(columns, screen) };
    lines.extend((!lines.is_empty()).then(String::new));
    let total = count.map(|count| format!(" of {count}")).unwrap_or_default();
    lines.push(format!("{}{total} {}", runs.len(), if has_only_jobs { "jobs" } else { "runs" }));
    if has_more {
        lines.push("For others, add --newest N, --page N or --all-pages.".to_owned());
    }
    if has_only_jobs {
        lines.push("For workflows and other runs, add --kinds all.".to_owned());
    }
    lines.join("\n") + "\n"
}

fn kind(run: &Run) -> String {
    match run.kind {
        RunKind::WorkflowJob => "workflow".to_owned(),
        RunKind::Unknown => run.raw.get("type").and_then(Value::as_str).unwrap_or("").to_owned(),
        known => known.to_string(),
    }
}

fn state(run: &Run) -> (anstyle::Style, String) {
    match run.outcome() {
        Outcome::AwaitingApproval => (YELLOW, run.status.to_string()),
        Outcome::Unfinished if run.status == Status::Running => (CYAN, run.status.to_string()),
        Outcome::Unfinished => (DIM, run.status.to_string()),
        ended => (if ended.is_success() { GREEN } else { RED }, ended.to_string()),
    }
}

fn start(run: &Run) -> String {
    let time = run.started.as_deref().and_then(parse_time);
    time.map(|time| time.to_utc().format("%Y-%m-%d %H:%M").to_string()).unwrap_or_default()
}

fn time(run: &Run) -> String {
    run.started.as_ref().map(|_| duration(run.elapsed)).unwrap_or_default()
}

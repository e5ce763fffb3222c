//! `summary_file`: a task's result as Markdown.

use bide_task::{Outcome, and_more, duration};

use super::content::{ApprovalText, Content, FailureText};
use super::markdown::{block, code, link, words};
use crate::mermaid;
use crate::view::{self, Node, RowStyle, Run, State, TaskResult};

/// GitHub drops a step's summary that is larger.
pub const MAX_FILE_BYTES: usize = 1 << 20;
const CUT_NOTE: &str = "\nThe rest is left out, because a summary may have 1 MiB at most.\n\n";
const MAX_ROWS: usize = 200;
/// By default Mermaid draws an error in place of a graph that has more.
const MAX_GRAPH_BYTES: usize = 50_000;
const MAX_GRAPH_EDGES: usize = 500;

/// The summary in parts, after each of which it may be cut.
pub fn parts(content: &Content) -> Vec<String> {
    let result = &content.result;
    let mut failures: Vec<String> = content.failures.iter().map(failure).collect();
    failures
        .extend((result.failures_omitted > 0).then(|| and_more(result.failures_omitted) + "\n\n"));
    let warning = |text: &String| format!("- {}\n", code(text));
    let sections = [
        ("Failures", failures),
        ("Approvals", list(content.approvals.iter().map(approval))),
        ("Warnings", list(content.warnings.iter().map(warning))),
        ("Artifacts", list(result.artifacts.iter().map(|(key, value)| artifact(key, value)))),
        ("Nodes", rows(&result.nodes, |node| node.state().row_style, node)),
        ("Runs", rows(&result.jobs, |run| run.state().row_style, listed_run)),
    ];
    let mut parts = verdict(content);
    parts.extend(graph(result));
    for (title, mut entries) in sections {
        if let Some(first) = entries.first_mut() {
            first.insert_str(0, &format!("#### {title}\n\n"));
        }
        parts.extend(entries);
    }
    parts
}

/// How much of a summary to write after `taken` bytes, and what follows it. `ends` are those of its parts.
pub fn fit(ends: &[usize], taken: u64) -> (usize, &'static str) {
    let room = usize::try_from(taken).map_or(0, |taken| MAX_FILE_BYTES.saturating_sub(taken));
    let whole = ends.last().copied().unwrap_or(0);
    match ends.iter().rfind(|&&end| end + CUT_NOTE.len() <= room) {
        _ if whole <= room => (whole, ""),
        Some(&end) => (end, CUT_NOTE),
        None => (0, ""),
    }
}

fn verdict(content: &Content) -> Vec<String> {
    let (result, run) = (&content.result, &content.result.run);
    let subject = match (result.jobs.len(), &content.name) {
        (0, Some(name)) => format!("{}: ", code(name)),
        (0, None) => String::new(),
        (1, _) => "1 run: ".to_owned(),
        (count, _) => format!("{count} runs: "),
    };
    // The blank line ends a list or an HTML block that the file may end with.
    let heading =
        format!("\n### {} {subject}{}\n\n", outcome_mark(content.outcome), content.outcome_words());
    let mut parts = vec![heading];
    if run.status.is_some() && result.jobs.is_empty() {
        let state = state(run.state(), run.elapsed);
        let user: String = content
            .launched_by
            .iter()
            .map(|user| format!(", launched by {}", code(user)))
            .collect();
        parts.push(format!("{}{user}: {state}\n\n", link(&run.reference(), &run.ui_url)));
    }
    parts.extend(result.resumed_from.map(|id| format!("It resumes workflow job {id}.\n\n")));
    parts.extend(run.queued_reason.iter().map(|why| format!("Queued: {}\n\n", code(why))));
    parts.extend(result.msg.iter().map(|msg| format!("> {}\n\n", code(msg))));
    parts
}

fn graph(result: &TaskResult) -> Option<String> {
    if result.nodes.is_empty() {
        return None;
    }
    let (chart, edges) = (mermaid::draw(result), mermaid::edges(&result.nodes).len());
    Some(if chart.len() <= MAX_GRAPH_BYTES && edges <= MAX_GRAPH_EDGES {
        block("mermaid", &chart) + "\n"
    } else {
        format!("The graph of {} nodes is too large to draw.\n\n", result.nodes.len())
    })
}

fn failure(failure: &FailureText) -> String {
    let run = failure.run.map_or("the workflow".to_owned(), |run| run.to_string());
    let places = [
        failure.path.as_deref().map(code),
        Some(link(&run, &failure.ui_url)),
        failure.host.as_deref().map(|host| format!("host {}", code(host))),
        failure.task.as_deref().map(|task| format!("task {}", code(task))),
        failure.handled.then(|| "handled by a branch".to_owned()),
    ];
    let places: Vec<String> = places.into_iter().flatten().collect();
    let mark = mark(RowStyle::Failed);
    format!("{mark} {}\n\n{}\n", places.join(", "), block("text", &failure.details))
}

fn approval(approval: &ApprovalText) -> String {
    let ApprovalText { id, name, path, outcome, summary, votes, ui_url } = approval;
    let place = path.iter().map(|path| format!(" at {}", code(path))).collect::<String>();
    let link = link(&format!("approval {id}"), ui_url);
    let votes = votes.iter().map(|vote| format!("  - {}\n", code(vote))).collect::<String>();
    let (mark, name, summary) = (outcome_mark(*outcome), code(name), code(summary));
    format!("- {mark} {name}{place}: {summary} ({link})\n{votes}")
}

fn artifact(key: &str, value: &serde_json::Value) -> String {
    format!("- {}: {}\n", code(key), code(&view::text_of(value)))
}

fn node(node: &Node) -> String {
    let kind = node.kind.as_deref().unwrap_or_default();
    let words = node.job_id.map_or("earlier run".to_owned(), |id| view::reference(kind, id));
    let job = node.ui_url.as_deref().map(|url| format!(" ({})", link(&words, url)));
    let (mark, state) = (
        mark(node.state().row_style),
        state(node.state(), node.elapsed.filter(|_| !node.carried_over)),
    );
    format!("- {mark} {}: {state}{}\n", code(&node.path), job.unwrap_or_default())
}

fn listed_run(run: &Run) -> String {
    let name = if run.name.is_empty() { String::new() } else { format!(" {}", code(&run.name)) };
    let cause = run.msg.iter().map(|msg| format!("  - {}\n", code(msg))).collect::<String>();
    let (mark, state) = (mark(run.state().row_style), state(run.state(), run.elapsed));
    format!("- {mark} {}{name}: {state}\n{cause}", link(&run.reference(), &run.ui_url))
}

/// In the given order, unless there are too many: then those that matter most come first.
fn rows<T>(items: &[T], style: impl Fn(&T) -> RowStyle, row: fn(&T) -> String) -> Vec<String> {
    let mut items: Vec<&T> = items.iter().collect();
    if items.len() > MAX_ROWS {
        items.sort_by_key(|item| style(item));
    }
    list(items.into_iter().map(row))
}

fn list(rows: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let more = rows.len().saturating_sub(MAX_ROWS);
    let mut rows: Vec<String> = rows.take(MAX_ROWS).collect();
    rows.extend((more > 0).then(|| format!("- {}\n", and_more(more))));
    if let Some(last) = rows.last_mut() {
        last.push('\n');
    }
    rows
}

fn state(state: State<'_>, elapsed: Option<f64>) -> String {
    let is_over = matches!(state.row_style, RowStyle::Succeeded | RowStyle::Failed);
    let time = elapsed.filter(|_| is_over).map(|elapsed| format!(" after {}", duration(elapsed)));
    words(&state.words()) + &time.unwrap_or_default()
}

fn outcome_mark(outcome: Outcome) -> &'static str {
    mark(match outcome {
        Outcome::AwaitingApproval => RowStyle::AwaitingApproval,
        Outcome::Unfinished => RowStyle::Running,
        Outcome::CheckMode => RowStyle::Skipped,
        outcome if outcome.is_success() => RowStyle::Succeeded,
        _ => RowStyle::Failed,
    })
}

fn mark(style: RowStyle) -> &'static str {
    match style {
        RowStyle::AwaitingApproval => "✋",
        RowStyle::Failed => "❌",
        RowStyle::Running => "🔵",
        RowStyle::Queued => "⏳",
        RowStyle::Succeeded => "✅",
        RowStyle::Skipped => "➖",
    }
}

//! `summary_file`: a task's result as Markdown.

use bide_json::Json;
use bide_task::{
    ApprovalView, Details, Diff, Failure, JobEntry, NodeView, Outcome, Plan, Report, RunView,
    and_more, check_mark, duration,
};

use super::content;
use super::markdown::{block, code, link, words};
use crate::hosts::{self, ListLine};
use crate::state::{HasState, RowStyle, State, reference, text_of};
use crate::{mermaid, plan};

/// GitHub drops a step's summary that is larger.
pub const MAX_FILE_BYTES: usize = 1 << 20;
const CUT_NOTE: &str = "\nThe rest is left out, because a summary may have 1 MiB at most.\n\n";
const MAX_ROWS: usize = 200;
/// By default Mermaid draws an error in place of a graph that has more.
const MAX_GRAPH_BYTES: usize = 50_000;
const MAX_GRAPH_EDGES: usize = 500;

/// The summary in parts, after each of which it may be cut.
pub fn parts(report: &Report, target: Option<&str>) -> Vec<String> {
    let mut failures: Vec<String> = content::failures(report).iter().map(failure).collect();
    failures.extend(content::failures_omitted(report).map(|more| and_more(more) + "\n\n"));
    let warning = |text: &String| format!("- {}\n", code(text));
    let none = Details::default();
    let details = report.details.as_ref().unwrap_or(&none);
    let artifacts = details.artifacts.clone().unwrap_or_default();
    let running = details.running.as_deref().unwrap_or_default();
    let sections = [
        ("Failures", failures),
        ("Under way", list(running.iter().map(|it| format!("- {}\n", code(&it.phrase()))))),
        ("Approvals", list(content::approvals(report).iter().map(approval))),
        ("Warnings", list(content::warnings(report).iter().map(warning))),
        ("Artifacts", list(artifacts.iter().map(|(key, value)| artifact(key, value)))),
        ("Nodes", rows(&report.graph, node)),
        ("Runs", rows(report.jobs.as_deref().unwrap_or_default(), listed_run)),
        ("Hosts", hosts(details)),
        ("Diffs", diffs(details)),
    ];
    let mut parts = verdict(report, target);
    parts.extend(report.plan.iter().flat_map(plan_parts));
    parts.extend(graph(&report.graph));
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

fn verdict(report: &Report, target: Option<&str>) -> Vec<String> {
    let runs = report.jobs.as_ref().map_or(0, Vec::len);
    let is_check = report.run.as_ref().is_some_and(RunView::is_check);
    let subject = match (runs, content::name(report, target)) {
        (0, Some(name)) => format!("{}{}: ", code(name), check_mark(is_check)),
        (0, None) => String::new(),
        (1, _) => "1 run: ".to_owned(),
        (count, _) => format!("{count} runs: "),
    };
    let headline = report.headline.as_ref().map(|headline| code(&headline.in_full()));
    // A plan by itself says nothing of how a run went.
    let is_plan = report.plan.is_some()
        && report.run.as_ref().is_none_or(|run| run.outcome != Outcome::Successful)
        && report.outcome == Outcome::Successful;
    let words = if is_plan { "planned".to_owned() } else { content::outcome_words(report.outcome) };
    let headline = headline.unwrap_or(words);
    // The blank line ends a list or an HTML block that the file may end with.
    let mut parts = vec![format!("\n### {} {subject}{headline}\n\n", outcome_mark(report.outcome))];
    if let Some(run) = report.run.as_ref().filter(|_| runs == 0) {
        let state = state(run.state(), Some(run.elapsed));
        let user = run.launched_by.as_ref().map(|user| format!(", launched by {}", code(user)));
        let link = link(&run.reference().to_string(), &run.ui_url);
        parts.push(format!("{link}{}: {state}\n\n", user.unwrap_or_default()));
    }
    parts.extend(report.resumed_from.map(|id| format!("It resumes workflow job {id}.\n\n")));
    let queued = report.run.iter().flat_map(|run| &run.queued_reason);
    parts.extend(queued.map(|why| format!("Queued: {}\n\n", code(why))));
    parts.extend(content::message(report).map(|msg| format!("> {}\n\n", code(&msg))));
    parts
}

/// The tree is in blocks, so that it can be cut between them.
fn plan_parts(it: &Plan) -> Vec<String> {
    let lines = Vec::from_iter(
        plan::tree(it, true, |text| text.chars().count()).iter().map(|row| row.concat()),
    );
    let blocks = lines.chunks(MAX_ROWS).map(|lines| block("text", &lines.join("\n")) + "\n");
    let notes = plan::notes(it).into_iter().map(|note| format!("{}\n\n", code(&note)));
    [format!("#### Plan: {}\n\n", plan::headline(it))]
        .into_iter()
        .chain(blocks)
        .chain(notes)
        .collect()
}

fn graph(nodes: &[NodeView]) -> Option<String> {
    if nodes.is_empty() {
        return None;
    }
    let (chart, edges) = (mermaid::draw(None, nodes), mermaid::edges(nodes).len());
    Some(if chart.len() <= MAX_GRAPH_BYTES && edges <= MAX_GRAPH_EDGES {
        block("mermaid", &chart) + "\n"
    } else {
        format!("The graph of {} nodes is too large to draw.\n\n", nodes.len())
    })
}

fn failure(failure: &Failure) -> String {
    let run = failure.job_id.map_or("the workflow".to_owned(), |id| reference(failure.kind, id));
    let fate = if failure.recovered { "recovered by a branch" } else { "handled by a branch" };
    let places = [
        failure.path.as_deref().map(code),
        Some(link(&run, &failure.ui_url)),
        failure.cause.host.as_deref().map(|host| format!("host {}", code(host))),
        failure.cause.task.as_deref().map(|task| format!("task {}", code(task))),
        failure.handled.then(|| fate.to_owned()),
    ];
    let places: Vec<String> = places.into_iter().flatten().collect();
    let mark = mark(RowStyle::Failed);
    format!("{mark} {}\n\n{}\n", places.join(", "), block("text", &content::details(failure)))
}

fn approval(approval: &ApprovalView) -> String {
    let ApprovalView { id, name, path, outcome, ui_url, .. } = approval;
    let place = path.iter().map(|path| format!(" at {}", code(path))).collect::<String>();
    let link = link(&format!("approval {id}"), ui_url);
    let votes: String = votes(approval).map(|vote| format!("  - {}\n", code(&vote))).collect();
    let (mark, name, summary) = (outcome_mark(*outcome), code(name), code(&approval.summary()));
    format!("- {mark} {name}{place}: {summary} ({link})\n{votes}")
}

/// Those that say more than the approval's summary, as in "alice: deny. Not on a Friday".
fn votes(approval: &ApprovalView) -> impl Iterator<Item = String> {
    let votes = approval.votes.as_deref().unwrap_or_default();
    votes.iter().filter_map(|vote| {
        let comment = vote.comment.as_deref().filter(|comment| !comment.is_empty());
        let is_in_summary = votes.len() == 1 && vote.user == approval.decided_by;
        let [user, vote] = [&vote.user, &vote.vote].map(|text| text.as_deref().unwrap_or("?"));
        match comment {
            Some(comment) => Some(format!("{user}: {vote}. {comment}")),
            None => (!is_in_summary).then(|| format!("{user}: {vote}")),
        }
    })
}

fn artifact(key: &str, value: &Json) -> String {
    format!("- {}: {}\n", code(key), code(&text_of(value)))
}

fn node(node: &NodeView) -> String {
    let words = node.job_id.map_or("earlier run".to_owned(), |id| reference(node.kind, id));
    let job = node.ui_url.as_deref().map(|url| format!(" ({})", link(&words, url)));
    let (mark, state) = (
        mark(node.state().row_style),
        state(node.state(), node.elapsed.filter(|_| !node.carried_over)),
    );
    format!(
        "- {mark} {}{}: {state}{}\n",
        code(&node.path),
        check_mark(node.is_check),
        job.unwrap_or_default()
    )
}

fn listed_run(job: &JobEntry) -> String {
    let run = job.run.as_ref();
    let name = run
        .filter(|run| !run.name.is_empty())
        .map(|run| format!(" {}{}", code(&run.name), check_mark(run.is_check())));
    let link = link(&reference(run.map(|run| run.kind), job.id), run.map_or("", |run| &run.ui_url));
    let cause: String = job.msg.iter().map(|msg| format!("  - {}\n", code(&msg.text()))).collect();
    let (mark, state) =
        (mark(job.state().row_style), state(job.state(), run.map(|run| run.elapsed)));
    format!("- {mark} {link}{}: {state}\n{cause}", name.unwrap_or_default())
}

/// The lists, and then each host's counts, failed ones first.
fn hosts(details: &Details) -> Vec<String> {
    let line = |it: ListLine| {
        format!("- {} {}: {}\n", mark(it.state.row_style), it.state.words, code(&it.names))
    };
    let mut counts = Vec::from_iter(details.hosts.iter().flatten());
    counts.sort_by_key(|(_, counts)| counts.failures() == 0);
    let counts = counts.into_iter().map(|(host, counts)| {
        format!(
            "- {} {}: {}\n",
            mark(hosts::state(counts).row_style),
            code(host),
            hosts::counts(counts)
        )
    });
    [list(hosts::lists(details).into_iter().map(line)), list(counts)].concat()
}

fn diffs(details: &Details) -> Vec<String> {
    let entry = |diff: &Diff| {
        format!("{}\n\n{}\n", code(&hosts::diff_title(diff)), block("diff", &diff.diff))
    };
    list(details.diffs.as_deref().unwrap_or_default().iter().map(entry))
}

/// In the given order, unless there are too many: then those that matter most come first.
fn rows<T: HasState>(items: &[T], row: fn(&T) -> String) -> Vec<String> {
    let mut items: Vec<&T> = items.iter().collect();
    if items.len() > MAX_ROWS {
        items.sort_by_key(|item| item.state().row_style);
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

fn state(state: State, elapsed: Option<f64>) -> String {
    let is_over = matches!(state.row_style, RowStyle::Succeeded | RowStyle::Failed);
    let time = elapsed.filter(|_| is_over).map(|elapsed| format!(" after {}", duration(elapsed)));
    words(&state.words) + &time.unwrap_or_default()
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

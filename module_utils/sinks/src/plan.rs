//! A plan in words, for a terminal, a summary and a commit status.

use std::collections::{BTreeMap, BTreeSet};

use bide_controller::api::RunKind;
use bide_json::Json;
use bide_task::{Change, Plan, PlanNode, PlanVariable, UnknownKey, duration, listed};

use crate::state::text_of;

/// In characters. The result has the whole of a value.
const MAX_VALUE: usize = 60;
const MAX_VARIABLES: usize = 20;
const MAX_CHANGES: usize = 12;

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// As in "4 jobs and 1 approval, on 9 hosts. Usually 14m00s." It names nothing, so a public commit can show it.
pub fn headline(plan: &Plan) -> String {
    let count = |kinds: &[RunKind]| {
        plan.nodes.iter().filter(|it| it.kind.is_some_and(|it| kinds.contains(&it))).count()
    };
    let jobs = count(&[RunKind::Job, RunKind::AdHocCommand]);
    let others = [
        (count(&[RunKind::ProjectUpdate, RunKind::InventoryUpdate]), "sync"),
        (count(&[RunKind::SystemJob]), "system job"),
        (count(&[RunKind::WorkflowApproval]), "approval"),
    ];
    let parts = [(jobs, "job")].into_iter().chain(others).filter(|(count, _)| *count > 0);
    let mut parts = Vec::from_iter(parts.map(|(count, noun)| counted(count, noun)));
    let is_partial = unknown_keys(plan).any(|it| it.key == "nodes");
    parts.extend(is_partial.then(|| "nodes that are not known".to_owned()));
    let what = match parts.pop() {
        None => "nothing to start".to_owned(),
        Some(last) if parts.is_empty() => last,
        Some(last) => format!("{} and {last}", parts.join(", ")),
    };
    let hosts = plan
        .host_count
        .filter(|_| jobs > 0)
        .map(|count| format!(", on {}", counted(count, "host")));
    let usual = plan.usual_seconds.map(|seconds| format!(" Usually {}.", duration(seconds as f64)));
    format!("{what}{}.{}", hosts.unwrap_or_default(), usual.unwrap_or_default())
}

fn unknown_keys(plan: &Plan) -> impl Iterator<Item = &UnknownKey> {
    plan.unknown.iter().chain(plan.nodes.iter().flat_map(|node| &node.unknown))
}

/// The lines about a node. The first says on what it runs, and when.
pub fn lines(node: &PlanNode) -> Vec<String> {
    let template = node.template.as_deref().unwrap_or_default();
    let what = match node.kind {
        None => "its template was deleted".to_owned(),
        Some(RunKind::Job | RunKind::AdHocCommand) => target(node),
        Some(RunKind::WorkflowApproval) => "approval".to_owned(),
        Some(RunKind::WorkflowJob) => format!("workflow {template}"),
        Some(kind) => format!("{kind} of {}", node.inventory.as_deref().unwrap_or(template)),
    };
    let is_first = node.when == "at once" || node.when.starts_with("when ");
    let mut lines = vec![if is_first { what } else { format!("{what}, {}", node.when) }];
    let list = |title: &str, items: &Option<Vec<String>>| {
        items
            .as_ref()
            .filter(|it| !it.is_empty())
            .map(|it| format!("{title} {}", listed(it, MAX_VARIABLES)))
    };
    let revision = node.scm_revision.as_ref().map(|it| format!("{it:.7}"));
    let code = match (
        node.scm_branch
            .as_deref()
            .filter(|it| !it.is_empty() && Some(*it) != node.scm_revision.as_deref()),
        revision,
    ) {
        (Some(branch), Some(revision)) => Some(format!("{branch} @ {revision}")),
        (Some(branch), None) => Some(format!("branch {branch}")),
        (None, revision) => revision.map(|it| format!("commit {it}")),
    };
    let check =
        node.job_type.as_deref().filter(|it| *it == "check").map(|_| "only a check".to_owned());
    let parts = [
        check,
        code,
        list("tags", &node.tags),
        list("without the tags", &node.skip_tags),
        list("with", &node.credentials),
    ];
    lines.extend(
        Some(Vec::from_iter(parts.into_iter().flatten()).join("; ")).filter(|it| !it.is_empty()),
    );
    let variables = node.variables.as_deref().unwrap_or_default();
    lines.extend(variables.iter().take(MAX_VARIABLES).map(variable));
    lines.extend(
        variables
            .get(MAX_VARIABLES..)
            .filter(|it| !it.is_empty())
            .map(|it| format!("and {} more", counted(it.len(), "variable"))),
    );
    lines.extend(doubts(node));
    lines
}

/// As in "8 of 12 hosts in Prod (web1 … web8)".
fn target(node: &PlanNode) -> String {
    let Some(inventory) = &node.inventory else {
        let is_unknown = node.unknown.iter().any(|it| it.key == "inventory");
        return if is_unknown { "unknown hosts" } else { "no inventory" }.to_owned();
    };
    match (node.hosts.as_deref().unwrap_or_default(), node.host_count, node.inventory_size) {
        ([only], _, Some(1)) => format!("{only} in {inventory}"),
        (names, Some(count), Some(size)) => {
            let share = if count == size && size > 0 {
                format!("all {size} hosts")
            } else {
                format!("{count} of {}", counted(size, "host"))
            };
            let names = match names {
                [] => String::new(),
                _ if count <= 3 => format!(" ({})", names.join(", ")),
                [first, .., last] if names.len() == count => format!(" ({first} ... {last})"),
                [first, ..] => format!(" ({first} ...)"),
            };
            format!("{share} in {inventory}{names}")
        }
        _ => match node.limit.as_deref() {
            Some("") => format!("all hosts in {inventory}"),
            Some(limit) => format!("'{}' in {inventory}", shortened(limit)),
            None => format!("unknown hosts in {inventory}"),
        },
    }
}

fn variable(PlanVariable { name, value, source, replaces, fallback }: &PlanVariable) -> String {
    let replaced = replaces
        .as_ref()
        .map(|it| format!("; replaces {} from the {}", value_text(&it.value), it.source));
    match (value.as_ref().zip(*source), fallback) {
        (Some((value, source)), _) => {
            format!("{name} = {} ({source}{})", value_text(value), replaced.unwrap_or_default())
        }
        (None, Some(it)) => {
            format!("{name} = {} ({}; may be replaced)", value_text(&it.value), it.source)
        }
        (None, None) => format!("{name} is unknown"),
    }
}

/// One line for each reason. Missing roles are named once for the whole plan.
fn doubts(node: &PlanNode) -> Vec<String> {
    let mut by_reason: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for UnknownKey { key, reason, .. } in node.unknown.iter().filter(|it| !it.needs_role) {
        let word = match key.as_str() {
            UnknownKey::MORE_VARIABLES => "more variables",
            "host_count" => "hosts",
            key if key.starts_with("variables.") => continue,
            key => noun(key),
        };
        by_reason.entry(reason).or_default().insert(word);
    }
    by_reason
        .into_iter()
        .map(|(reason, words)| format!("{}: {reason}", listed(words, usize::MAX)))
        .collect()
}

fn noun(key: &str) -> &str {
    match key {
        "scm_revision" => "commit",
        "scm_branch" => "branch",
        "host_count" => "hosts",
        key => key.strip_prefix("variables.").unwrap_or(key),
    }
}

/// What has changed since the last run, and the roles that would show more.
pub fn notes(plan: &Plan) -> Vec<String> {
    let since = plan.since.as_ref().map(|since| {
        let mut seen = BTreeSet::new();
        let changes =
            Vec::from_iter(since.changes.iter().map(change).filter(|it| seen.insert(it.clone())));
        let changes = if changes.is_empty() {
            "no known change".to_owned()
        } else {
            listed(changes, MAX_CHANGES)
        };
        format!("Since run {}, the last that passed: {changes}.", since.job_id)
    });
    let roles = BTreeSet::from_iter(unknown_keys(plan).filter_map(UnknownKey::object_to_read));
    let roles = (!roles.is_empty())
        .then(|| format!("The Read role would show more, on {}.", listed(roles, MAX_CHANGES)));
    let gaps = plan
        .unknown
        .iter()
        .filter(|it| !it.needs_role)
        .map(|it| format!("Some nodes are not known: {}.", it.reason));
    since.into_iter().chain(gaps).chain(roles).collect()
}

fn change(Change { path, key, before, after }: &Change) -> String {
    let text = |value: &Option<Json>| match value.as_ref().map(value_text) {
        Some(revision) if key == "scm_revision" => format!("{revision:.7}"),
        text => text.filter(|it| it != "''").unwrap_or_else(|| "none".to_owned()),
    };
    match (key.as_str(), before, after) {
        ("template", None, _) => format!("{path} is new"),
        ("template", _, None) => format!("{path} is gone"),
        _ => format!("{} {} -> {}", noun(key), text(before), text(after)),
    }
}

fn value_text(value: &Json) -> String {
    Some(shortened(&text_of(value))).filter(|it| !it.is_empty()).unwrap_or_else(|| "''".to_owned())
}

fn shortened(text: &str) -> String {
    if text.chars().nth(MAX_VALUE).is_some() {
        format!("{text:.MAX_VALUE$}...")
    } else {
        text.to_owned()
    }
}

/// The nodes as a tree. Each line has its stem, its node's label padded to the widest, and its text.
pub fn tree(plan: &Plan, has_unicode: bool, width: fn(&str) -> usize) -> Vec<[String; 3]> {
    let [fork, last, through] =
        if has_unicode { ["├─ ", "└─ ", "│  "] } else { ["|- ", "`- ", "|  "] };
    let paths = BTreeSet::from_iter(plan.nodes.iter().map(|it| it.path.as_str()));
    // The node around one may have started, and is then not in the plan.
    let parent = |node: &PlanNode| node.parent.as_deref().and_then(|it| paths.get(it)).copied();
    let last_in = BTreeMap::from_iter(plan.nodes.iter().map(|it| (parent(it), &it.path)));
    let (mut below, mut rows) = (BTreeMap::<&str, String>::new(), Vec::new());
    for node in &plan.nodes {
        let above = parent(node).and_then(|it| below.get(it)).cloned().unwrap_or_default();
        let is_last = last_in.get(&parent(node)) == Some(&&node.path);
        let stem = above.clone() + if is_last { "   " } else { through };
        let label = if parent(node).is_some() { node.label() } else { &node.path };
        let mut lines = lines(node).into_iter();
        rows.extend(
            lines
                .next()
                .map(|line| [above + if is_last { last } else { fork }, label.to_owned(), line]),
        );
        rows.extend(lines.map(|line| [stem.clone(), String::new(), line]));
        below.insert(&node.path, stem);
    }
    let widest = rows
        .iter()
        .map(|[stem, label, _]| width(stem) + width(label))
        .filter(|it| *it <= MAX_VALUE)
        .max()
        .unwrap_or_default();
    for [stem, label, _] in &mut rows {
        *label += &" ".repeat(widest.saturating_sub(width(stem) + width(label)) + 2);
    }
    rows
}

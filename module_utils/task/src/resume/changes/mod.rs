//! `changed_since`: comparing what each job would get now with what the old run gave it, or would have given it.
//!
//! A run keeps no copy of its templates. So for a node that never started, only a template that nobody has changed
//! since says what the node would have got.

mod approvals;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use bide_controller::MAX_NODES;
use bide_controller::api::{LaunchValues, Node, Prompt, Run, RunKind, Template, TemplateNode};
use bide_controller::tree::{MAX_DEPTH, NodeRef, in_running_order, labels};
use bide_controller::variables::is_blank;
use bide_json::Dict;
use bide_plan::Step;
use bide_protocol::Message;
use serde_json::Value;

pub(super) use self::values::{compared, level_of_own};
use crate::resume::graph::Fate;
use crate::resume::history::History;
use crate::resume::record::{Level, Record};
use crate::verdict::{self, Finding, FindingKind, Headline, MAX_NAMED, listed};

const KIND: FindingKind = FindingKind::ChangedSince;
const SAME_SCOPE: &str = "the same inventory and limit";

/// Where the new run takes its nodes and values from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// The old run, wherever a workflow is resumed.
    Companion,
    /// The templates as they are now.
    Templates,
}

pub(super) fn changed(path: Option<&str>, what: &str, text: impl Into<Message>) -> Finding {
    Finding::new(KIND, Headline::new(format!("{what} has changed since the old run")), text)
        .at(path)
}

pub(super) fn unknown(text: impl Into<Message>) -> Finding {
    Finding::unchecked(KIND, text)
}

/// A node without a fate is inside one that starts from its beginning, or is new.
pub(super) fn compare(
    history: &History,
    record: &Record,
    fates: &BTreeMap<String, Fate>,
    source: Source,
) -> Vec<Finding> {
    let entries = history.tree.entries();
    let (findings, doubts, syncs, around, seen) = Default::default();
    let since = record.since(history);
    let mut it = Comparison {
        record,
        entries: &entries,
        fates,
        source,
        since,
        has_lost_inventory: false,
        findings,
        doubts,
        syncs,
        around,
        seen,
    };
    let Some((level, template)) =
        record.levels.get(&history.run.id).and_then(|it| Some((it, it.template?)))
    else {
        return Vec::new();
    };
    it.has_lost_inventory = has_lost_inventory(record, level);
    let old = Side::of(history.run.id, level);
    it.compare_launch(template, &old);
    it.compare_level(template, "", &old, &old.values, None);
    let doubts = it.doubts.into_iter().map(|((what, why), paths)| {
        unknown(format!("Cannot tell whether {} will get {what}: {why}.", listed(paths, MAX_NAMED)))
    });
    it.findings.into_iter().chain(doubts).collect()
}

/// Deleting an inventory takes it off the runs that had it. Whether there is a sign that the workflow job had one.
pub(super) fn has_lost_inventory(record: &Record, level: &Level) -> bool {
    let lacks = |run: &Run| run.launch.value(Prompt::INVENTORY).is_some_and(Value::is_null);
    let template = |id: Option<u64>| record.graph.template(id?).known();
    let prompts = |job: &Run| {
        template(job.launch.source).is_some_and(|it| it.asks(Prompt::INVENTORY) == Some(true))
    };
    // It would have had the template's own.
    let had_one = template(level.template).is_some_and(|it| {
        is_set(it.value(Prompt::INVENTORY)) && !it.is_changed_since(level.run.created.as_deref())
    });
    lacks(&level.run) && (had_one || record.jobs.values().any(|job| lacks(job) && prompts(job)))
}

/// What a workflow job hands to its nodes, by field. None is unknown, and null is not set.
type Values<'a> = BTreeMap<&'static str, Option<&'a Value>>;

/// A workflow as the old run had it, or would have had it.
struct Side<'a> {
    /// The workflow job in the history. Without one, the nodes are the template's.
    run: Option<u64>,
    nodes: &'a [TemplateNode],
    values: Values<'a>,
    variables: Dict,
}

impl<'a> Side<'a> {
    fn of(id: u64, Level { run, nodes, .. }: &'a Level) -> Self {
        let variables = run.launch.variables().unwrap_or_default();
        Self { run: Some(id), nodes, values: values(|prompt| run.launch.value(prompt)), variables }
    }
}

fn values<'a>(value: impl Fn(Prompt) -> Option<&'a Value>) -> Values<'a> {
    LaunchValues::workflow_prompts().map(|it| (it.field, value(it))).collect()
}

/// One node, as the old run had it and as the new one would.
struct Pair<'a, 'p> {
    path: &'p str,
    old: Step<'a>,
    new: Step<'a>,
    side: &'p Side<'a>,
    values: &'p Values<'a>,
    /// The run that the node started.
    run: Option<&'a Run>,
    /// The same, or one of its slices.
    job: Option<&'a Run>,
}

impl<'a> Pair<'a, '_> {
    fn outer(values: &Values<'a>, prompt: Prompt) -> Option<&'a Value> {
        values.get(prompt.field).copied().unwrap_or(Some(&Value::Null))
    }

    fn now(&self, prompt: Prompt) -> Option<&'a Value> {
        self.new.value(prompt, Self::outer(self.values, prompt))
    }

    /// What the old run would give it with today's template.
    fn then(&self, prompt: Prompt) -> Option<&'a Value> {
        self.old.value(prompt, Self::outer(&self.side.values, prompt))
    }

    /// What the old run has recorded for it, on the workflow or on the node.
    fn given(&self, prompt: Prompt) -> Option<&'a Value> {
        let all = [Self::outer(&self.side.values, prompt), self.old.node.value(prompt)];
        all.into_iter().flatten().find(|it| !it.is_null())
    }

    fn got(&self, prompt: Prompt) -> Option<&'a Value> {
        if prompt == Prompt::INVENTORY { self.run } else { self.job }?.launch.value(prompt)
    }
}

struct Comparison<'a> {
    record: &'a Record,
    entries: &'a [NodeRef<'a>],
    fates: &'a BTreeMap<String, Fate>,
    source: Source,
    since: Option<&'a str>,
    has_lost_inventory: bool,
    findings: Vec<Finding>,
    /// The paths for which something is not known, by what that is and why.
    doubts: BTreeMap<(&'static str, String), Vec<String>>,
    /// The projects that a remaining node syncs.
    syncs: BTreeSet<u64>,
    /// The workflows that are being compared, since one may hold itself.
    around: Vec<u64>,
    seen: usize,
}

impl<'a> Comparison<'a> {
    fn doubt(&mut self, path: &str, what: &'static str, why: impl Into<String>) {
        let paths = self.doubts.entry((what, why.into())).or_default();
        paths.extend(paths.last().is_none_or(|last| last != path).then(|| path.to_owned()));
    }

    fn is_changed(&self, template: &Template) -> bool {
        template.is_changed_since(self.since)
    }

    /// `gate` is a carried approval that lets this whole workflow run.
    fn compare_level(
        &mut self,
        template: u64,
        prefix: &str,
        old: &Side<'a>,
        values: &Values<'a>,
        gate: Option<&str>,
    ) {
        if self.around.contains(&template) || self.around.len() > MAX_DEPTH || self.seen > MAX_NODES
        {
            return;
        }
        self.around.push(template);
        let current = self.record.graph.nodes(template).known().unwrap_or_default();
        let has_fates = old.nodes.iter().any(|it| {
            self.entry(old, &it.node).is_some_and(|it| self.fates.contains_key(&it.path))
        });
        let nodes = if self.source == Source::Companion && has_fates { old.nodes } else { current };
        let nodes: Vec<&TemplateNode> = in_order(nodes);
        self.seen += nodes.len();
        if has_fates {
            self.find_new_gates(old, current, prefix);
        }
        // For each node, a carried approval from which a path without another approval leads to it.
        let mut gates: BTreeMap<u64, String> = BTreeMap::new();
        let children = BTreeSet::from_iter(nodes.iter().flat_map(|it| it.node.followers()));
        for (new, label) in
            nodes.iter().zip(labels(&Vec::from_iter(nodes.iter().map(|it| &it.node))))
        {
            let path = self
                .entry(old, &new.node)
                .map_or_else(|| format!("{prefix}{label}"), |it| it.path.clone());
            let fate = self.fates.get(&path).copied().unwrap_or(Fate::Remaining);
            let synced = new.node.template().filter(|it| it.kind == RunKind::ProjectUpdate);
            self.syncs.extend(synced.filter(|_| fate == Fate::Remaining).map(|it| it.id));
            let is_first = !children.contains(&new.node.id);
            let gate = gates.remove(&new.node.id).or(gate.filter(|_| is_first).map(str::to_owned));
            let hands_on = match (fate, is_approval(&new.node)) {
                (Fate::Skipped, _) | (Fate::Remaining, true) => None,
                (Fate::Carried, true) => Some(path.clone()),
                (_, false) => self.carried_gate_inside(&path).or(gate.clone()),
            };
            gates.extend(
                hands_on.iter().flat_map(|gate| new.node.followers().map(|id| (id, gate.clone()))),
            );
            let before = old.nodes.iter().find(|it| it.node.identifier == new.node.identifier);
            if let (Fate::Remaining, Some(before)) = (fate, before) {
                let step = |node| Step { node, template: self.record.graph.template_of(node) };
                let (run, job) = self.runs_of(old, &new.node);
                self.compare_node(
                    &Pair {
                        path: &path,
                        old: step(before),
                        new: step(new),
                        side: old,
                        values,
                        run,
                        job,
                    },
                    gate.as_deref(),
                );
            }
        }
        self.around.pop();
    }

    fn entry(&self, side: &Side<'_>, node: &Node) -> Option<&'a NodeRef<'a>> {
        self.entries
            .iter()
            .find(|it| Some(it.workflow) == side.run && it.node.identifier == node.identifier)
    }

    fn runs_of(&self, side: &Side<'_>, node: &Node) -> (Option<&'a Run>, Option<&'a Run>) {
        let row = |entry: &NodeRef<'_>| self.record.jobs.get(&entry.node.latest_job()?.id);
        let run = self.entry(side, node).and_then(row);
        let slice = run
            .and_then(|run| self.entries.iter().filter(|it| it.workflow == run.id).find_map(row));
        (run, slice.or(run.filter(|run| run.kind == RunKind::Job)))
    }

    fn compare_node(&mut self, pair: &Pair<'a, '_>, gate: Option<&str>) {
        let path = pair.path;
        let unknown_fields = pair.old.node.unknown_fields();
        if self.source == Source::Companion && !unknown_fields.is_empty() {
            let fields = listed(unknown_fields, MAX_NAMED);
            self.doubt(
                path,
                "all that it had",
                format!("bide.awx does not know the node's {fields}, so a companion goes without"),
            );
        }
        if !pair.new.can_prompt() {
            return;
        }
        let Some(template) = pair.new.template.known() else {
            return self.doubt(
                path,
                SAME_SCOPE,
                "this user needs the Read role on the template of each",
            );
        };
        let inner =
            self.entry(pair.side, &pair.old.node.node).and_then(|it| it.node.inner_workflow());
        let inner = inner.and_then(|it| Some(Side::of(it.id, self.record.levels.get(&it.id)?)));
        let is_resumed_inside = self.source == Source::Companion
            && self.fates.keys().any(|it| it != path && verdict::is_within(it, path));
        if !is_resumed_inside {
            self.compare_variables(pair, template, inner.as_ref());
        }
        if inner.is_none() {
            let is_taken = |it: &Prompt| {
                pair.new.node.nested_workflow().is_none()
                    || LaunchValues::OF_WORKFLOW.contains(&it.field)
            };
            let prompts =
                Prompt::ALL.into_iter().filter(|it| !Prompt::LISTS.contains(it)).filter(is_taken);
            prompts.for_each(|prompt| self.compare_value(pair, template, prompt));
        }
        let Some(nested) = pair.new.node.nested_workflow() else {
            return gate.into_iter().for_each(|gate| self.compare_commit(pair, template, gate));
        };
        let old = inner.unwrap_or_else(|| {
            let nodes = self.record.graph.nodes(nested).known().unwrap_or_default();
            Side {
                run: None,
                nodes,
                values: values(|prompt| pair.then(prompt)),
                variables: Dict::default(),
            }
        });
        let now =
            if is_resumed_inside { old.values.clone() } else { values(|prompt| pair.now(prompt)) };
        self.compare_level(nested, &format!("{path}/"), &old, &now, gate);
    }
}

/// As in "the limit 'web'" and "no limit".
pub(super) fn in_words(prompt: Prompt, value: &Value, name: Option<&str>) -> String {
    match name.or(value.as_str()) {
        _ if is_blank(value) => format!("no {}", prompt.field),
        Some(text) => format!("the {} '{text}'", prompt.field),
        None => format!("the {} {value}", prompt.field),
    }
}

pub(super) fn is_alike(one: &Value, other: &Value) -> bool {
    one == other || is_blank(one) && is_blank(other)
}

/// That of the node, or of the nearest one around it that has a fate.
pub(super) fn fate_of(fates: &BTreeMap<String, Fate>, path: &str) -> Fate {
    let mut paths = std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0));
    paths.find_map(|path| fates.get(path).copied()).unwrap_or(Fate::Remaining)
}

fn is_set(value: Option<&Value>) -> bool {
    value.is_some_and(|it| !it.is_null())
}

fn is_approval(node: &Node) -> bool {
    node.kind() == Some(RunKind::WorkflowApproval)
}

fn in_order(nodes: &[TemplateNode]) -> Vec<&TemplateNode> {
    let by_id = BTreeMap::from_iter(nodes.iter().map(|it| (it.node.id, it)));
    let ordered = in_running_order(Vec::from_iter(nodes.iter().map(|it| &it.node)));
    ordered.into_iter().filter_map(|it| by_id.get(&it.id).copied()).collect()
}

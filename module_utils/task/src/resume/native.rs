//! Resuming on a controller that does it by itself, as Ascender does.
//!
//! It takes the nodes from the template as that is now, and carries over each whose identifier passed in the old
//! run. It keeps no link between the two runs.

use std::collections::{BTreeMap, BTreeSet};

use bide_controller::api::{LaunchType, Node, TemplateKind, TemplateNode, run_lists};
use bide_controller::variables::is_secret;

use super::changes::{changed, unknown};
use super::graph::{self, Fate};
use super::history::{self, History};
use super::lock::Lock;
use super::plan::not_secrets;
use super::record::Record;
use crate::findings::{Subject, handled_failures};
use crate::launch::error::LaunchError;
use crate::launch::expected::Expected;
use crate::launch::prepared::{Launched, PreparedLaunch};
use crate::launch::recovery::RunSearch;
use crate::launch::relaunch::Relaunch;
use crate::launch::resumes::{carries_over, companion_run, has_passed};
use crate::result::RunView;
use crate::session::Context;
use crate::verdict::Finding;

/// A controller without this field would ignore the request to resume, and run every node. A companion has no
/// nodes left to relaunch.
fn is_supported(history: &History) -> bool {
    history.run.companion().is_none()
        && history.run.launch.workflow_template().is_some()
        && history.nodes_of(history.run.id).iter().any(|entry| entry.node.has_own_resume())
}

/// Whether the controller would take the request at all.
pub(super) fn is_possible(history: &History) -> bool {
    is_supported(history)
        && history.from_node.is_none()
        && history.nodes_of(history.run.id).iter().any(|it| has_failed_job(it.node))
}

/// By path, for the outermost nodes.
pub(super) fn fates(history: &History) -> BTreeMap<String, Fate> {
    let entries = history.nodes_of(history.run.id);
    let fates = entries.iter().zip(right_fates(history));
    fates
        .map(|(entry, fate)| {
            (entry.path.clone(), if has_passed(entry.node) { Fate::Carried } else { fate })
        })
        .collect()
}

fn right_fates(history: &History) -> Vec<Fate> {
    let nodes =
        Vec::from_iter(history.nodes_of(history.run.id).into_iter().map(|entry| entry.node));
    graph::fates(&history::vertices(&nodes, has_passed))
}

/// What the controller's own resume would do otherwise than the old run.
pub(super) fn shortfalls(history: &History, record: &Record) -> Vec<Finding> {
    let (mut findings, entries) = (Vec::new(), history.nodes_of(history.run.id));
    for (entry, fate) in
        entries.iter().zip(right_fates(history)).filter(|(entry, _)| has_passed(entry.node))
    {
        let path = &entry.path;
        if fate == Fate::Remaining {
            let text = format!(
                "This controller would not run {path} again, although it follows a node that failed."
            );
            findings.push(changed(Some(path), "what runs after a failure", text));
        }
        if let Some(inner) = entry.node.inner_workflow() {
            findings.extend(handled_failures(&Subject::new(
                &inner.into(),
                None,
                Some(&history.tree),
            )));
        }
    }
    let fates = fates(history);
    for entry in entries.iter().filter(|entry| fates.get(&entry.path) == Some(&Fate::Remaining)) {
        let inner = entry.node.inner_workflow().filter(|it| record.levels.contains_key(&it.id));
        if inner.is_some_and(|it| history.nodes_of(it.id).iter().any(|it| has_passed(it.node))) {
            let text = format!(
                "This controller would start {} from its beginning, and repeat what passed there.",
                entry.path
            );
            findings.push(changed(Some(&entry.path), "what runs again", text));
        }
    }
    findings.extend(edits(history, record, &fates));
    findings
}

/// How the template differs from the old run's copy of it, where nodes remain.
fn edits(history: &History, record: &Record, fates: &BTreeMap<String, Fate>) -> Vec<Finding> {
    let Some((old, id)) =
        record.levels.get(&history.run.id).and_then(|it| Some((it, it.template?)))
    else {
        return Vec::new();
    };
    let (since, current) =
        (record.since(history), record.graph.nodes(id).known().unwrap_or_default());
    let entries = history.nodes_of(history.run.id);
    let (before, now) = (places(&old.nodes), places(current));
    let mut findings = Vec::new();
    for identifier in BTreeSet::from_iter(before.keys().chain(now.keys()).copied()) {
        let path = entries
            .iter()
            .find(|it| it.node.identifier == identifier)
            .map_or(identifier, |it| &it.path);
        let is_carried = fates.get(path) == Some(&Fate::Carried);
        let what = match (before.get(identifier), now.get(identifier)) {
            (None, _) => "was added",
            (_, None) => "was removed",
            (Some(old), Some(new)) if old.parents != new.parents => "has other parents",
            _ if is_carried => continue,
            (Some(old), Some(new)) if old.start() != new.start() => "starts something else",
            (_, Some(new)) if new.start().0.is_none() => "has lost its template",
            (_, Some(new)) if new.node.is_changed_since(since) => {
                findings.push(unknown(format!(
                    "The node {path} was changed since the old run, and runs as it is now."
                )));
                continue;
            }
            _ => continue,
        };
        let text =
            format!("This controller would run the workflow as it is now, in which {path} {what}.");
        findings.push(changed(Some(path), "the workflow", text));
    }
    if let Some(template) =
        record.graph.template(id).known().filter(|it| it.is_changed_since(since))
    {
        findings.push(unknown(format!(
            "'{}' was changed since the old run, and its own values are taken as they are now.",
            template.object.name
        )));
    }
    findings
}

struct Place<'n> {
    node: &'n TemplateNode,
    /// Each with the kind of its edge.
    parents: BTreeSet<(&'n str, usize)>,
}

impl Place<'_> {
    fn start(&self) -> (Option<u64>, Option<bool>) {
        (self.node.node.template().map(|it| it.id), self.node.node.all_parents_must_converge)
    }
}

fn places(nodes: &[TemplateNode]) -> BTreeMap<&str, Place<'_>> {
    let mut places = BTreeMap::from_iter(
        nodes.iter().map(|node| (node.node.id, Place { node, parents: BTreeSet::new() })),
    );
    for node in nodes.iter().map(|it| &it.node) {
        let lists = [
            node.success_nodes(),
            node.failure_nodes(),
            node.always_nodes(),
            &node.condition_nodes(),
        ];
        for (edge, children) in lists.into_iter().enumerate() {
            for child in children {
                places
                    .entry(*child)
                    .and_modify(|it| _ = it.parents.insert((&node.identifier, edge)));
            }
        }
    }
    places.into_values().map(|it| (it.node.node.identifier.as_str(), it)).collect()
}

pub(super) fn prepare(
    cx: Context<'_>,
    history: &History,
    record: &Record,
    request: &Relaunch,
) -> Result<PreparedLaunch, LaunchError> {
    let given = &request.extra_vars.0;
    if !given.is_empty() {
        let nodes = record.levels.values().flat_map(|it| &it.nodes).map(TemplateNode::variables);
        let all = Vec::from_iter(nodes.chain([history.run.launch.variables()]).flatten());
        let is_hidden = |name: &String| all.iter().filter_map(|it| it.get(name)).any(is_secret);
        if let Some(problem) = not_secrets(given, is_hidden) {
            return Err(history.refusal(vec![problem]));
        }
    }
    let mut launch = request.prepare(cx, &history.run)?;
    launch.body.only_failed_nodes();
    Ok(launch)
}

/// Fails if the run was resumed, in either way. The controller's own resume is a later relaunch whose carried nodes
/// took as long as ours did.
pub(super) fn check_not_resumed(
    cx: Context<'_>,
    history: &History,
    request: &Relaunch,
) -> Result<(), LaunchError> {
    let old = &history.run;
    let Some(template) = old.launch.workflow_template().filter(|_| is_supported(history)) else {
        return Ok(());
    };
    let resumed = |run| {
        Err(LaunchError::AlreadyResumed {
            old: old.reference(),
            run: Box::new(RunView::new(&run, &cx.client.links())),
        })
    };
    let (entries, expected) = (history.nodes_of(old.id), request.prepare(cx, old)?.search.expected);
    let all = RunSearch::manual(
        run_lists::of_template(TemplateKind::Workflow, template),
        Expected::default(),
    );
    for run in (RunSearch { launch_type: LaunchType::Relaunch, ..all }).alike_since(cx, old.id)? {
        let nodes: Vec<Node> = cx.client.nodes(run.id)?;
        let is_alike = expected.compare(&run.launch, &[]).different.is_empty();
        let is_resume = carries_over(entries.iter().map(|entry| entry.node), &nodes);
        // One that ended without starting a job has done nothing.
        let has_run = !run.status.is_final() || nodes.iter().any(|node| node.job().is_some());
        if is_alike && !run.status.is_final() || is_resume && has_run {
            return resumed(run);
        } else if is_alike && has_run && !entries.iter().any(|entry| has_passed(entry.node)) {
            cx.warn(format!(
                "The {} may have been resumed already, as {}. Its nodes run once more.",
                old.reference(),
                run.reference()
            ));
        }
    }
    companion_run(cx, template, old.id)?.map_or(Ok(()), resumed)
}

pub(super) fn launch(
    cx: Context<'_>,
    history: &History,
    request: &Relaunch,
    launch: PreparedLaunch,
) -> Result<Launched, LaunchError> {
    let old = &history.run;
    let lock =
        Lock::for_template_of(cx, old, TemplateKind::Workflow, old.launch.workflow_template())?;
    let launched = check_not_resumed(cx, history, request)
        .and_then(|()| launch.launch_if(cx, || lock.renew(cx)));
    lock.release_after(cx, &launched);
    launched
}

fn has_failed_job(node: &Node) -> bool {
    node.job().is_some_and(|job| job.status.is_unsuccessful())
}

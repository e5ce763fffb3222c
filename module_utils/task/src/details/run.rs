//! Gathering the details that are wanted of a run, a workflow or a node.

use std::collections::BTreeMap;

use bide_controller::api::{Run, RunKind, Status};
use bide_controller::tree::Tree;
use bide_json::Dict;

use super::fetcher::DetailsFetcher;
use super::hosts::HostDetails;
use super::incomplete;
use super::recap::host_summary;
use super::subtree::Subtree;
use super::wanted::Wanted;
use crate::result::{Detail, Details, Failures, NodeView, Running, Stdout};

/// Each level of nesting repeats the artifacts below it.
const MAX_NODE_ARTIFACT_BYTES: usize = 4 << 20;

/// A tree, and why it may be out of date.
struct Nodes<'t> {
    tree: &'t Tree,
    fault: Option<String>,
}

impl DetailsFetcher<'_> {
    /// `run` is its detail or a list row. If it is a workflow, `tree` is brought up to date.
    pub fn run(&mut self, run: &Run, tree: &mut Tree, wanted: Wanted<'_>) -> Details {
        let details = if run.kind == RunKind::WorkflowJob {
            let nodes = self.update(tree, run);
            self.workflow(run, None, &nodes, wanted)
        } else {
            self.single(run, None, wanted)
        };
        self.finish(details)
    }

    /// The details of the job at a path, with the nodes of the whole workflow. While there is no
    /// job, the workflow's failures say why.
    pub fn node(
        &mut self,
        workflow: &Run,
        tree: &mut Tree,
        focus: Option<(&str, &Run)>,
        carried: &[String],
        wanted: Wanted<'_>,
    ) -> Details {
        let nodes = self.update(tree, workflow);
        let only = |keep: fn(&Detail) -> bool| {
            wanted.keys.iter().copied().filter(keep).collect::<Vec<_>>()
        };
        let own = Wanted { keys: &only(|key| *key != Detail::Nodes), ..wanted };
        let mut details = match focus {
            Some((path, job)) if job.kind == RunKind::WorkflowJob => {
                self.workflow(job, Some(path), &nodes, own)
            }
            Some((path, job)) => self.single(job, Some(path), own),
            None => {
                let failures = Wanted { keys: &only(|key| *key == Detail::Failures), ..wanted };
                self.workflow(workflow, None, &nodes, failures)
            }
        };
        if wanted.has(Detail::Artifacts) {
            self.add_carried_artifacts(&mut details, nodes.tree, carried);
        }
        if wanted.has(Detail::Nodes) {
            let subtree = self.subtree(workflow.id, &nodes, &[Detail::Nodes]);
            details.nodes = subtree.map(|subtree| self.views(&subtree, &subtree.artifacts()));
        }
        self.finish(details)
    }

    /// Those two details alone, of a tree whose nodes are not read again.
    pub fn nodes_and_artifacts(
        &mut self,
        run: &Run,
        tree: &mut Tree,
        wanted: Wanted<'_>,
    ) -> Details {
        let read = self.try_to(|cx| tree.read_runs(&cx.client, cx.now()));
        let nodes = Nodes { tree, fault: read.err().map(|error| incomplete::reason(&error)) };
        let mut keys = wanted.keys.to_vec();
        keys.retain(|key| matches!(key, Detail::Nodes | Detail::Artifacts));
        let mut details = Details::default();
        if let Some(subtree) = self.subtree(run.id, &nodes, &keys) {
            self.add_nodes_and_artifacts(&mut details, run.id, &subtree, &nodes, wanted);
        }
        self.finish(details)
    }

    /// The details about hosts alone, for one run of many.
    pub(super) fn hosts_alone(&mut self, run: &Run, wanted: Wanted<'_>) -> HostDetails {
        if run.kind != RunKind::WorkflowJob {
            return self.hosts_of_run(None, run, wanted);
        }
        let mut tree = Tree::new(run.id);
        let nodes = self.update(&mut tree, run);
        match self.subtree(run.id, &nodes, wanted.keys) {
            Some(subtree) => self.hosts_of_workflow(None, &subtree, wanted),
            None => HostDetails::unknown(false),
        }
    }

    /// The same for what is under way.
    pub(super) fn running_alone(&mut self, run: &Run) -> Option<Vec<Running>> {
        if run.kind != RunKind::WorkflowJob {
            return self.running_in_run(None, run);
        }
        let mut tree = Tree::new(run.id);
        let nodes = self.update(&mut tree, run);
        let subtree = self.subtree(run.id, &nodes, &[Detail::Running])?;
        self.running_in_workflow(run, &subtree)
    }

    /// They rank below those of the job in focus.
    fn add_carried_artifacts(&mut self, details: &mut Details, tree: &Tree, carried: &[String]) {
        for entry in tree.entries().iter().rev().filter(|entry| carried.contains(&entry.path)) {
            match entry.node.earlier_job.as_ref().map(|job| Subtree::output_of(tree, job)) {
                _ if entry.node.kind() == Some(RunKind::WorkflowApproval) => {}
                Some(Ok(mut artifacts)) => {
                    artifacts.extend(details.artifacts.take().unwrap_or_default());
                    details.artifacts = Some(artifacts);
                }
                unknown => {
                    let reason = unknown.and_then(Result::err).unwrap_or(incomplete::CARRIED_OVER);
                    self.incomplete.note(Detail::Artifacts, entry.workflow, reason);
                }
            }
        }
    }

    fn update<'t>(&mut self, tree: &'t mut Tree, workflow: &Run) -> Nodes<'t> {
        let read = self.try_to(|cx| {
            tree.refresh_if_stale(&cx.client, cx.now(), workflow.status.is_final())?;
            tree.read_runs(&cx.client, cx.now())
        });
        Nodes { tree, fault: read.err().map(|error| incomplete::reason(&error)) }
    }

    /// The nodes under a workflow, if any were read. What is missing of them is missing from `keys`.
    fn subtree<'t>(&mut self, id: u64, nodes: &Nodes<'t>, keys: &[Detail]) -> Option<Subtree<'t>> {
        let Nodes { tree, fault } = nodes;
        let subtree = Subtree::new(tree, id);
        let workflows = subtree.jobs().map(|(_, job)| job.id).chain([id]);
        let hidden =
            workflows.filter(|id| tree.is_hidden(*id)).map(|id| (id, incomplete::FORBIDDEN));
        for (id, reason) in hidden.chain(fault.as_deref().map(|reason| (id, reason))) {
            keys.iter().for_each(|key| self.incomplete.note(*key, id, reason));
        }
        let mut workflows = subtree.entries.iter().map(|entry| entry.workflow);
        if keys.contains(&Detail::Nodes)
            && let Some(id) = workflows.find(|id| tree.lacks_carried_nodes(*id))
        {
            self.incomplete.note(Detail::Nodes, id, incomplete::EARLIER_RUN);
        }
        if !subtree.entries.iter().all(|entry| entry.node.has_edge_lists()) {
            let affected =
                keys.iter().filter(|key| matches!(key, Detail::Nodes | Detail::Failures));
            affected.for_each(|key| self.incomplete.note(*key, id, incomplete::NO_EDGES));
        }
        tree.is_read().then_some(subtree)
    }

    fn single(&mut self, run: &Run, path: Option<&str>, wanted: Wanted<'_>) -> Details {
        let detail = self.detail_if_needed(run, wanted);
        let is_unreadable = matches!(detail, Some(None));
        let run = detail.as_ref().and_then(Option::as_ref).unwrap_or(run);

        let failures = if is_unreadable {
            self.failures_from_row(run, path)
        } else {
            self.failures_of_run(run, path, wanted.room_for_failures())
        };
        let mut details = with_failures(run, failures, wanted);
        details.host_summary = host_summary(run);
        if wanted.has(Detail::Artifacts) {
            details.artifacts = Some(run.artifacts.known().cloned().unwrap_or_default());
            if let Some(reason) = incomplete::of_artifacts(run).filter(|_| !is_unreadable) {
                self.incomplete.note(Detail::Artifacts, run.id, reason);
            }
        }
        let hosts = self.hosts_of_run(path, run, wanted);
        self.set_hosts(&mut details, run.id, hosts, wanted);
        details.running = self.running_in_run(path, run);
        if wanted.has(Detail::Stdout) && !is_unreadable {
            details.stdout = self.stdout_of_run(run).map(Stdout);
        }
        details
    }

    /// None if `run` holds all that is wanted, and Some(None) if its detail could not be read.
    fn detail_if_needed(&mut self, run: &Run, wanted: Wanted<'_>) -> Option<Option<Run>> {
        if run.event_processing_finished.is_some() || run.kind.events().is_none() {
            return None;
        }
        let needs = [
            (Detail::Failures, run.status.is_unsuccessful() && run.status != Status::Canceled),
            (Detail::Artifacts, wanted.has(Detail::Artifacts) && run.lacks_artifacts()),
            (Detail::Stdout, wanted.has(Detail::Stdout)),
        ];
        let keys: Vec<Detail> =
            needs.into_iter().filter_map(|(key, is)| is.then_some(key)).collect();
        (!keys.is_empty()).then(|| self.detail(&keys, run.reference()))
    }

    fn workflow(
        &mut self,
        run: &Run,
        path: Option<&str>,
        nodes: &Nodes<'_>,
        wanted: Wanted<'_>,
    ) -> Details {
        let Some(subtree) = self.subtree(run.id, nodes, wanted.keys) else {
            return with_failures(run, self.failures_from_row(run, path), wanted);
        };
        let mut failures = Failures::default();
        if wanted.has(Detail::Failures) || run.status.is_unsuccessful() {
            let room = wanted.room_for_failures();
            failures = self.failures_of_workflow(run, path, &subtree, room);
        }

        let mut details = with_failures(run, failures, wanted);
        details.headline = subtree.headline(&run.status);
        self.add_nodes_and_artifacts(&mut details, run.id, &subtree, nodes, wanted);
        let hosts = self.hosts_of_workflow(path, &subtree, wanted);
        self.set_hosts(&mut details, run.id, hosts, wanted);
        details.running = self.running_in_workflow(run, &subtree);
        if wanted.has(Detail::Stdout) {
            details.stdout = Some(Stdout(self.stdout_of_workflow(&subtree)));
        }
        details
    }

    fn add_nodes_and_artifacts(
        &mut self,
        details: &mut Details,
        workflow: u64,
        subtree: &Subtree<'_>,
        nodes: &Nodes<'_>,
        wanted: Wanted<'_>,
    ) {
        let mut merged = subtree.artifacts();
        if wanted.has(Detail::Nodes) {
            details.nodes = Some(self.views(subtree, &merged));
        }
        if wanted.has(Detail::Artifacts) {
            details.artifacts = merged.remove(&workflow);
            for (id, reason) in
                subtree.missing_artifacts().into_iter().filter(|_| nodes.fault.is_none())
            {
                self.incomplete.note(Detail::Artifacts, id, reason);
            }
            let conflicts = Vec::from_iter(subtree.slice_conflicts()).join(", ");
            if !conflicts.is_empty() {
                self.cx.warn(format!(
                    "The slices of a job set different values for {conflicts}. `artifacts` has those of the slice \
                     that finished last, and `nodes` has each slice's own."
                ));
            }
        }
    }

    /// A nested workflow's node gets what was merged inside it.
    fn views(&mut self, subtree: &Subtree<'_>, merged: &BTreeMap<u64, Dict>) -> Vec<NodeView> {
        let jobs: BTreeMap<&String, Option<u64>> = (subtree.entries.iter())
            .map(|entry| (&entry.path, entry.node.latest_job().map(|job| job.id)))
            .collect();
        let mut views = NodeView::all(subtree.tree, &self.cx.client.links());
        views.retain(|view| jobs.contains_key(&view.path));
        let mut room = MAX_NODE_ARTIFACT_BYTES;
        for view in &mut views {
            let Some(&Some(id)) = jobs.get(&view.path) else { continue };
            if let Some(inside) = merged.get(&id) {
                view.artifacts = inside.clone();
            }
            let size = view.artifacts.to_string().len();
            if let Some(left) = room.checked_sub(size) {
                room = left;
            } else if !std::mem::take(&mut view.artifacts).is_empty() {
                let reason = "The nodes' own artifacts are too large to repeat. See `artifacts`.";
                self.incomplete.note(Detail::Nodes, id, reason);
            }
        }
        views
    }
}

fn with_failures(run: &Run, failures: Failures, wanted: Wanted<'_>) -> Details {
    let cause = failures
        .listed
        .first()
        .filter(|first| run.status.is_unsuccessful() && !first.handled)
        .cloned();
    Details {
        cause,
        failures: wanted.has(Detail::Failures).then_some(failures),
        ..Details::default()
    }
}

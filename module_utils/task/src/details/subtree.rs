//! The part of a tree under one workflow job: what failed there, and what it left behind.

use std::collections::{BTreeMap, BTreeSet};

use bide_controller::api::{NodeJob, RunKind, Status, merged_artifacts, parse_time};
use bide_controller::tree::{MAX_DEPTH, NodeRef, NodeState, Tree};
use bide_json::Dict;

use super::branches::{Branch, FailedNode, Levels, is_timer};
use super::incomplete;
use crate::verdict::{Headline, is_within};

pub struct Subtree<'t> {
    pub tree: &'t Tree,
    root: u64,
    /// Each followed by those of its nested workflow.
    pub entries: Vec<NodeRef<'t>>,
}

impl<'t> Subtree<'t> {
    pub fn new(tree: &'t Tree, root: u64) -> Self {
        let mut workflows = BTreeSet::from([root]);
        let mut entries = tree.entries();
        entries.retain(|entry| {
            let is_inside = workflows.contains(&entry.workflow);
            workflows.extend(entry.node.inner_workflow().filter(|_| is_inside).map(|job| job.id));
            is_inside
        });
        Self { tree, root, entries }
    }

    /// The nodes that have spawned, with their jobs.
    pub fn jobs(&self) -> impl Iterator<Item = (&str, &'t NodeJob)> {
        self.entries.iter().filter_map(|entry| Some((entry.path.as_str(), entry.node.job()?)))
    }

    fn by_workflow(&self) -> BTreeMap<u64, Vec<&NodeRef<'t>>> {
        let mut levels: BTreeMap<u64, Vec<&NodeRef<'t>>> = BTreeMap::new();
        for entry in &self.entries {
            levels.entry(entry.workflow).or_default().push(entry);
        }
        levels
    }

    /// Unhandled ones first, and canceled ones after those that failed. `status` is the workflow's.
    pub fn failed_nodes<'s>(&'s self, status: &Status) -> Vec<FailedNode<'s>> {
        let levels = self.by_workflow();
        let by_id =
            |entries: &Vec<&'s NodeRef<'t>>| entries.iter().map(|&it| (it.node.id, it)).collect();
        let ids = levels.iter().map(|(workflow, entries)| (*workflow, by_id(entries))).collect();
        let mut failed_nodes = failed_nodes_in(&levels, &ids, self.root, status, 0);
        failed_nodes.sort_by_key(|failed| {
            let is_canceled =
                failed.entry.node.job().is_some_and(|job| job.status == Status::Canceled);
            (failed.handled, is_canceled)
        });
        failed_nodes
    }

    /// For a workflow that failed at an approval or on a failure branch, which its first cause does not tell.
    pub fn headline(&self, status: &Status) -> Option<Headline> {
        let failed_nodes = self.failed_nodes(status);
        let first = failed_nodes.first().filter(|it| *status == Status::Failed && !it.handled)?;
        let led_there = |it: &&FailedNode<'_>| {
            matches!(it.branch, Branch::Failed(at) if is_within(&first.entry.path, &at.path))
                && !it.is_timer
        };
        let is_approval = first.entry.node.kind() == Some(RunKind::WorkflowApproval);
        let told = failed_nodes.iter().find(led_there).or(is_approval.then_some(first))?;
        Some(told.headline(self.tree))
    }

    /// The artifacts of this workflow and of each inside it. Those of jobs that succeeded or failed
    /// count, by the time they finished and then by id, with a nested workflow counting as one job.
    pub fn artifacts(&self) -> BTreeMap<u64, Dict> {
        let levels = self.by_workflow();
        let inner = self.entries.iter().rev().filter_map(|entry| entry.node.inner_workflow());
        let mut merged: BTreeMap<u64, Dict> = BTreeMap::new();
        for workflow in inner.map(|job| job.id).chain([self.root]) {
            let jobs = levels.get(&workflow).into_iter().flatten();
            let jobs = jobs.filter_map(|entry| entry.node.latest_job());
            let mut jobs: Vec<&NodeJob> = jobs.filter(|job| passes_on_artifacts(job)).collect();
            jobs.sort_by_cached_key(|job| {
                let finished = self.tree.run(job).and_then(|run| run.finished.as_deref());
                let finished = finished.and_then(parse_time);
                (finished.is_none(), finished, job.id)
            });
            let parts = jobs.into_iter().filter_map(|job| merged.get(&job.id).or(self.own(job)));
            let whole = merged_artifacts::merge(&parts.collect::<Vec<_>>());
            merged.insert(workflow, whole);
        }
        merged
    }

    fn own(&self, job: &NodeJob) -> Option<&'t Dict> {
        self.tree.run(job)?.artifacts.known()
    }

    /// All that a job or a nested workflow gives to later nodes, or why that is not known.
    pub fn output_of(tree: &'t Tree, job: &NodeJob) -> Result<Dict, &'static str> {
        let inside = Self::new(tree, job.id);
        let workflows = inside.entries.iter().filter_map(|entry| entry.node.inner_workflow());
        match job.kind {
            RunKind::Job => inside.artifacts_of_job(job).cloned(),
            _ if workflows.chain([job]).any(|it| tree.is_hidden(it.id)) => {
                Err(incomplete::FORBIDDEN)
            }
            _ if inside.entries.iter().any(|entry| entry.is_job_deleted) => {
                Err(incomplete::JOB_DELETED)
            }
            _ => match inside.missing_artifacts().first() {
                Some((_, reason)) => Err(reason),
                None => Ok(inside.artifacts().remove(&job.id).unwrap_or_default()),
            },
        }
    }

    fn artifacts_of_job(&self, job: &NodeJob) -> Result<&'t Dict, &'static str> {
        let run = self.tree.run(job).ok_or(incomplete::FORBIDDEN)?;
        run.artifacts.known().ok_or_else(|| incomplete::of_artifacts(run).unwrap_or_default())
    }

    /// The artifacts to which the slices of one job gave different values.
    pub fn slice_conflicts(&self) -> BTreeSet<&'t str> {
        let of_level = |entries: Vec<&NodeRef<'t>>| {
            let slices = entries.iter().filter(|entry| entry.node.identifier.is_empty());
            let jobs = slices.filter_map(|entry| self.own(entry.node.latest_job()?));
            merged_artifacts::conflicts(&jobs.collect::<Vec<_>>())
        };
        self.by_workflow().into_values().flat_map(of_level).collect()
    }

    /// The runs whose artifacts would count but are not known, each with the reason.
    pub fn missing_artifacts(&self) -> Vec<(u64, &'static str)> {
        let missing = |entry: &NodeRef<'t>| {
            let node = entry.node;
            let is_unknown = |job: &NodeJob| self.tree.is_hidden(job.id);
            if self.tree.lacks_carried_nodes(entry.workflow)
                || node.is_carried_over
                    && node.kind() != Some(RunKind::WorkflowApproval)
                    && node.earlier_job.as_ref().is_none_or(is_unknown)
            {
                return Some((entry.workflow, incomplete::CARRIED_OVER));
            }
            let job = node.latest_job();
            let job = job.filter(|job| job.kind == RunKind::Job && passes_on_artifacts(job))?;
            Some((job.id, self.artifacts_of_job(job).err()?))
        };
        self.entries.iter().filter_map(missing).collect()
    }
}

fn passes_on_artifacts(job: &NodeJob) -> bool {
    matches!(job.status, Status::Successful | Status::Failed)
}

fn failed_nodes_in<'b>(
    levels: &BTreeMap<u64, Vec<&'b NodeRef<'b>>>,
    ids: &Levels<'b>,
    workflow: u64,
    status: &Status,
    depth: usize,
) -> Vec<FailedNode<'b>> {
    let Some(entries) = levels.get(&workflow).filter(|_| depth <= MAX_DEPTH) else {
        return Vec::new();
    };
    let spawned: BTreeSet<u64> = entries
        .iter()
        .filter(|entry| entry.node.job().is_some())
        .map(|entry| entry.node.id)
        .collect();
    let skipped: BTreeSet<u64> =
        entries.iter().filter(|entry| entry.node.is_skipped()).map(|entry| entry.node.id).collect();
    let mut failed_nodes = Vec::new();
    for &entry in entries
        .iter()
        .filter(|entry| !matches!(entry.state, NodeState::Retrying | NodeState::CarriedOver))
    {
        let node = entry.node;
        // A conditional edge whose test fails has its child skipped.
        let conditional = node.conditional_failure_nodes().filter(|id| !skipped.contains(id));
        let mut handlers =
            node.failure_nodes().iter().chain(node.always_nodes()).copied().chain(conditional);
        let handled = match status {
            // The controller fails a workflow over any failure that nothing handles.
            Status::Successful => true,
            // A canceled workflow takes no more branches.
            Status::Canceled => handlers.any(|id| spawned.contains(&id)),
            _ => handlers.next().is_some(),
        };
        let failed = |has_failed_job| {
            let branch = Branch::after(entry, ids);
            // "Confirm, or roll back" has the edges of a timer.
            let is_timer = is_timer(node) && !branch.rolls_back();
            FailedNode { entry, handled, has_failed_job, is_timer, branch }
        };
        let Some(job) = node.job() else {
            let counts =
                *status == Status::Failed || (*status == Status::Successful && !node.is_dead_end());
            if counts && node.template().is_none() && !node.is_skipped() {
                failed_nodes.push(failed(false));
            }
            continue;
        };
        let has_failed = job.status.is_unsuccessful();
        let inside = match node.inner_workflow() {
            Some(inner) => failed_nodes_in(levels, ids, inner.id, &inner.status, depth + 1),
            None => Vec::new(),
        };
        if has_failed && inside.iter().all(|failed| failed.handled) {
            failed_nodes.push(failed(true));
        }
        let branch = if has_failed { Branch::after(entry, ids) } else { Branch::None };
        let outside = |failed: FailedNode<'b>| FailedNode {
            branch: if failed.handled { failed.branch } else { branch },
            handled: failed.handled || (handled && (has_failed || !job.status.is_final())),
            ..failed
        };
        failed_nodes.extend(inside.into_iter().map(outside));
    }
    // The controller also fails a workflow over a template that was deleted after its job had run.
    if *status == Status::Failed && failed_nodes.iter().all(|failed| failed.handled) {
        let orphans = entries.iter().filter(|entry| {
            let node = entry.node;
            node.template().is_none() && node.job().is_some() && node.is_dead_end()
        });
        failed_nodes.extend(orphans.map(|entry| FailedNode {
            entry,
            handled: false,
            has_failed_job: false,
            is_timer: false,
            branch: Branch::None,
        }));
    }
    failed_nodes
}

#[cfg(test)]
mod tests {

    use bide_controller::api::Node;

    use serde_json::json;

    use super::*;

    /// A node whose job has its id. A name that starts with `inner` is a workflow.
    fn node(id: u64, name: &str, status: &str, on_failure: &[u64]) -> Node {
        let kind = if name.starts_with("inner") { "workflow_job" } else { "job" };
        let job = (!status.is_empty()).then(|| json!({"id": id, "type": kind, "status": status}));
        let template =
            (name != "deleted").then(|| json!({"id": 1, "name": name, "unified_job_type": kind}));
        let fields = json!({"id": id, "identifier": name, "failure_nodes": on_failure,
            "summary_fields": {"job": job, "unified_job_template": template}});
        serde_json::from_value(fields).unwrap()
    }

    fn tree(outer: Vec<Node>, inner: Vec<Node>) -> Tree {
        let mut tree = Tree::new(1);
        tree.set_nodes(1, 0, outer, true);
        tree.set_nodes(2, 1, inner, true);
        tree
    }

    fn failed_nodes(status: Status, outer: Vec<Node>, inner: Vec<Node>) -> Vec<String> {
        let tree = tree(outer, inner);
        let subtree = Subtree::new(&tree, 1);
        let name = |it: &FailedNode<'_>| {
            format!("{}{}", it.entry.path, if it.handled { " handled" } else { "" })
        };
        subtree.failed_nodes(&status).iter().map(name).collect()
    }

    #[test]
    fn the_leaf_is_blamed_and_unhandled_failures_come_first() {
        let outer = vec![
            node(2, "inner", "failed", &[]),
            node(3, "stopped", "canceled", &[]),
            node(4, "broken", "error", &[]),
        ];
        let inner = vec![node(5, "try", "failed", &[6]), node(6, "undo", "failed", &[])];
        assert_eq!(
            failed_nodes(Status::Failed, outer, inner),
            ["inner/undo", "broken", "stopped", "inner/try handled"]
        );
    }

    #[test]
    fn a_branch_further_out_handles_what_failed_inside() {
        let outer = vec![node(2, "inner", "failed", &[3]), node(3, "undo", "successful", &[])];
        let inner = vec![node(5, "deploy", "failed", &[])];
        assert_eq!(failed_nodes(Status::Successful, outer, inner), ["inner/deploy handled"]);
    }

    #[test]
    fn a_nested_workflow_with_nothing_to_blame_is_blamed_itself() {
        assert_eq!(
            failed_nodes(Status::Failed, vec![node(2, "inner", "failed", &[])], vec![]),
            ["inner"]
        );
    }

    #[test]
    fn a_branch_that_a_cancel_kept_from_running_handled_nothing() {
        let outer = vec![node(3, "deploy", "canceled", &[4]), node(4, "undo", "", &[])];
        assert_eq!(failed_nodes(Status::Canceled, outer, vec![]), ["deploy"]);
    }

    #[test]
    fn a_deleted_template_is_blamed_only_where_it_failed_the_workflow() {
        for job in ["", "successful"] {
            let nodes = || vec![node(3, "deleted", job, &[])];
            assert_eq!(failed_nodes(Status::Failed, nodes(), vec![]), ["deleted"]);
            for status in [Status::Running, Status::Successful, Status::Canceled] {
                assert_eq!(failed_nodes(status, nodes(), vec![]), [""; 0]);
            }
        }
    }

    #[test]
    fn artifacts_merge_by_finishing_time_with_a_nested_workflow_as_one_job() {
        let outer = vec![
            node(2, "inner", "successful", &[]),
            node(3, "late", "failed", &[]),
            node(4, "early", "successful", &[]),
            node(7, "stopped", "canceled", &[]),
        ];
        let mut tree = tree(outer, vec![node(5, "leaf", "successful", &[])]);
        let rows = [
            (5, "successful", "01Z", json!({"a": "leaf", "b": "leaf", "map": {"y": 2}})),
            (4, "successful", "02Z", json!({"a": "early", "c": "early", "map": {"x": 1}})),
            (2, "successful", "03Z", json!({})),
            (3, "failed", "03.5Z", json!({"b": "late"})),
            (7, "canceled", "09Z", json!({"a": "stopped"})),
        ];
        tree.set_runs(rows.map(|(id, status, second, artifacts)| {
            let fields = json!({"id": id, "type": "job", "status": status, "artifacts": artifacts,
                "finished": format!("2026-01-01T00:00:{second}")});
            serde_json::from_value(fields).unwrap()
        }));
        let merged = json!(Subtree::new(&tree, 1).artifacts());
        assert_eq!(merged["1"], json!({"a": "leaf", "b": "late", "c": "early", "map": {"y": 2}}));
        assert_eq!(merged["2"], json!(Subtree::new(&tree, 2).artifacts()[&2]));
        assert_eq!(merged["2"]["b"], "leaf");
    }
}

//! A workflow job's nodes, through every nested workflow, as last read.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::layout::{in_running_order, labels};
use crate::api::{Node, NodeJob, Run, Status};
use crate::client::MAX_NODES;

pub const MAX_DEPTH: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub(super) root: u64,
    /// The run that the outermost workflow resumes, if the caller knows it.
    pub(super) resumed_from: Option<u64>,
    /// By the id of the workflow job.
    pub(super) levels: BTreeMap<u64, Level>,
    /// The list rows of the nodes' jobs, where they were asked for and the user may see them.
    pub(super) runs: BTreeMap<u64, Run>,
    pub(super) asked: BTreeMap<u64, Asked>,
    /// The jobs whose detail was read for the artifacts that their row lacks.
    pub(super) read_in_detail: BTreeSet<u64>,
    /// When the list of all nodes last returned every node that can change. Until it has, an empty answer means nothing.
    pub(super) listed_at: Option<Duration>,
    /// When the last refresh that read all these nodes began.
    pub(super) refreshed_at: Option<Duration>,
}

/// One workflow job's own nodes.
#[derive(Clone, Debug, Default)]
pub(super) struct Level {
    /// Each node comes after those that lead to it.
    pub(super) nodes: Vec<Node>,
    /// The nodes were read after the workflow had ended, so they will stay as they are.
    pub(super) is_closed: bool,
    /// When the user was last refused this nested workflow's nodes.
    pub(super) refused_at: Option<Duration>,
    pub(super) depth: usize,
    pub(super) resumed_from: Option<u64>,
    /// It resumes a run that could not be read, so the carried nodes are missing.
    pub(super) lacks_carried_nodes: bool,
}

impl Level {
    /// The nodes that can still change.
    pub(super) fn open_nodes(&self) -> impl Iterator<Item = &Node> {
        let nodes = self.nodes.iter();
        nodes.filter(|node| !node.is_settled() && (!self.is_closed || node.job().is_some()))
    }

    /// Whether nothing here can change until a job ends. A node starts only once all its parents are over. One
    /// that needs all its parents is skipped as soon as one of them does not lead to it.
    pub(super) fn is_steady(&self) -> bool {
        let held: BTreeSet<u64> = self.open_nodes().flat_map(Node::followers).collect();
        let settled = self.nodes.iter().filter(|node| node.is_settled());
        let maybe_ruled_out: BTreeSet<u64> = settled
            .flat_map(|parent| {
                let has_passed = parent.is_carried_over
                    || parent.job().is_some_and(|job| job.status == Status::Successful);
                let leads_on = move |id: &u64| {
                    has_passed
                        && (parent.success_nodes().contains(id)
                            || parent.always_nodes().contains(id))
                };
                parent.followers().filter(move |id| !leads_on(id))
            })
            .collect();
        let may_be_skipped = |node: &Node| {
            node.all_parents_must_converge != Some(false) && maybe_ruled_out.contains(&node.id)
        };
        self.open_nodes().all(|node| match node.job() {
            Some(job) => job.kind.last_active_status() == job.status && !node.has_retries_left(),
            None => node.template().is_some() && held.contains(&node.id) && !may_be_skipped(node),
        })
    }
}

/// When a job's row was last asked for.
#[derive(Clone, Debug)]
pub(super) struct Asked {
    pub(super) status: Status,
    pub(super) at: Duration,
    pub(super) times: u32,
}

/// A node, and where it is.
#[derive(Clone, Debug)]
pub struct NodeRef<'t> {
    pub node: &'t Node,
    /// As in `inner/gate`. No two nodes of one workflow share it.
    pub path: String,
    pub parent: Option<String>,
    /// The id of the workflow job that the node belongs to.
    pub workflow: u64,
    pub state: NodeState<'t>,
    /// Its workflow ran to its end and did not skip it, yet it has no job.
    pub is_job_deleted: bool,
    /// It is in a nested workflow that is started again if it fails.
    pub may_run_again: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum NodeState<'t> {
    /// It may still spawn.
    NotStarted,
    Spawned(&'t NodeJob),
    /// Its job failed, and another will start.
    Retrying,
    /// It passed in the run that this one resumes.
    CarriedOver,
    /// Its branch was not taken, its template is gone, or its workflow ended without it.
    RuledOut,
}

impl Tree {
    /// The tree of this workflow job, not yet read.
    pub fn new(root: u64) -> Self {
        Self { root, ..Self::default() }
    }

    /// Says which run the workflow resumes. Call it before the first read.
    pub fn set_resumed_from(&mut self, old: Option<u64>) {
        self.resumed_from = old;
    }

    /// The run that one of the tree's workflow jobs resumes, as far as that is known.
    pub fn resumed_from(&self, workflow: u64) -> Option<u64> {
        self.levels.get(&workflow)?.resumed_from
    }

    /// Whether this workflow job resumes a run that is gone, or that the user may not read.
    pub fn lacks_carried_nodes(&self, workflow: u64) -> bool {
        self.levels.get(&workflow).is_some_and(|level| level.lacks_carried_nodes)
    }

    pub fn is_read(&self) -> bool {
        self.levels.contains_key(&self.root)
    }

    /// Every node, each followed by those of its nested workflow.
    pub fn entries(&self) -> Vec<NodeRef<'_>> {
        let mut entries = Vec::new();
        self.collect(self.root, 0, None, false, &mut entries);
        entries
    }

    fn collect<'t>(
        &'t self,
        workflow: u64,
        depth: usize,
        parent: Option<&str>,
        may_run_again: bool,
        entries: &mut Vec<NodeRef<'t>>,
    ) {
        // A level hangs at one depth only, so a workflow that contains itself ends here.
        let Some(level) = self.levels.get(&workflow).filter(|level| level.depth == depth) else {
            return;
        };
        let has_run = level.is_closed && level.nodes.iter().any(|node| node.job().is_some());
        for (node, label) in level.nodes.iter().zip(labels(&level.nodes)) {
            if entries.len() >= MAX_NODES {
                return;
            }
            let path = parent.map_or_else(|| label.clone(), |parent| format!("{parent}/{label}"));
            let state = match node.job() {
                Some(_) if node.is_retrying() && !level.is_closed => NodeState::Retrying,
                Some(job) => NodeState::Spawned(job),
                None if node.is_carried_over => NodeState::CarriedOver,
                None if node.is_skipped() || level.is_closed || node.template().is_none() => {
                    NodeState::RuledOut
                }
                None => NodeState::NotStarted,
            };
            entries.push(NodeRef {
                node,
                path: path.clone(),
                parent: parent.map(str::to_owned),
                workflow,
                state,
                is_job_deleted: has_run
                    && node.job().is_none()
                    && node.do_not_run == Some(false)
                    && !node.is_carried_over
                    && node.template().is_some(),
                may_run_again,
            });
            if let Some(inner) = node.inner_workflow() {
                let is_open = !level.is_closed && !node.is_settled();
                let may_run_again = may_run_again || is_open && node.has_retries_left();
                self.collect(inner.id, depth + 1, Some(&path), may_run_again, entries);
            }
        }
    }

    /// Whether a job of the outermost workflow is under way, which keeps that workflow from ending.
    pub fn is_busy(&self) -> bool {
        let nodes = self.levels.get(&self.root).into_iter().flat_map(|level| &level.nodes);
        nodes.filter_map(Node::job).any(|job| !job.status.is_final())
    }

    /// Whether the next change can only be the end of a job that is under way.
    pub fn is_steady(&self) -> bool {
        self.is_busy() && self.levels.values().all(Level::is_steady)
    }

    /// Whether this run is one of the tree's workflows.
    pub fn has_workflow(&self, id: u64) -> bool {
        id == self.root || self.levels.contains_key(&id)
    }

    /// Whether the user may not read the nodes of this nested workflow job.
    pub fn is_hidden(&self, workflow: u64) -> bool {
        self.levels.get(&workflow).is_some_and(|level| level.refused_at.is_some())
    }

    /// Whether this workflow job was read after its end, and has no nodes at all.
    pub fn is_empty(&self, workflow: u64) -> bool {
        let level = self.levels.get(&workflow);
        level.is_some_and(|it| it.is_closed && it.refused_at.is_none() && it.nodes.is_empty())
    }

    /// The paths of the nodes whose nested workflow the user may not read.
    pub fn hidden_paths(&self) -> Vec<String> {
        let holds_hidden = |entry: &NodeRef<'_>| {
            entry.node.inner_workflow().is_some_and(|inner| self.is_hidden(inner.id))
        };
        self.entries().into_iter().filter(holds_hidden).map(|entry| entry.path).collect()
    }

    /// The list row of a node's job, if [`Self::read_runs`] got one that agrees with the node.
    pub fn run(&self, job: &NodeJob) -> Option<&Run> {
        self.runs.get(&job.id).filter(|run| run.status == job.status)
    }

    /// That row, or else what the node says of its job.
    pub fn run_or_summary(&self, job: &NodeJob) -> Run {
        self.run(job).cloned().unwrap_or_else(|| Run::from(job))
    }

    /// Takes in the list rows of nodes' jobs.
    pub fn set_runs(&mut self, rows: impl IntoIterator<Item = Run>) {
        self.runs.extend(rows.into_iter().map(|run| (run.id, run.slim())));
    }

    /// Takes in all the nodes of one workflow job. `is_over` says that it had ended before they were read.
    pub fn set_nodes(&mut self, workflow: u64, depth: usize, nodes: Vec<Node>, is_over: bool) {
        let nodes = in_running_order(nodes);
        self.levels
            .insert(workflow, Level { nodes, is_closed: is_over, depth, ..Level::default() });
    }
}

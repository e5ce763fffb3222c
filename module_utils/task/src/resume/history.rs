//! How each node of the old run ended, and what it left for later nodes.

use std::collections::BTreeMap;

use bide_controller::Error;
use bide_controller::api::{Edge, Node, NodeJob, Run, RunKind, RunRef};
use bide_controller::tree::{MAX_RESUMES, NodeRef, Tree};
use bide_protocol::{Message, closest, message};

use super::graph::Vertex;
use super::workflow::Artifacts;
use crate::details::Subtree;
use crate::launch::error::LaunchError;
use crate::launch::resumes::{companion_run, has_passed};
use crate::session::Context;
use crate::verdict::{MAX_NAMED, is_within, listed};

pub(super) const NOTHING_FAILED: &str =
    "None of its nodes failed: to run them all again, use nodes: all";

/// A workflow job that has ended, with the nodes that it carried over itself.
pub(super) struct History {
    pub run: Run,
    pub tree: Tree,
    /// The path of a node that is to run again although it passed.
    pub from_node: Option<String>,
}

impl History {
    /// Also for a run that goes on, or of which parts are gone. It has no artifacts.
    pub fn read_any(cx: Context<'_>, run: Run) -> Result<Self, Error> {
        let mut tree = Tree::new(run.id);
        // Where the controller has carried nodes over itself, this has their jobs looked up.
        tree.set_resumed_from(Some(run.id));
        tree.refresh(&cx.client, cx.now(), run.status.is_final())?;
        Ok(Self { run, tree, from_node: None })
    }

    pub fn read(cx: Context<'_>, run: Run) -> Result<Self, LaunchError> {
        let mut history = Self::read_any(cx, run)?;
        history.tree.read_runs(&cx.client, cx.now())?;
        let entries = history.tree.entries();
        let mut jobs = entries.iter().filter_map(|entry| entry.node.job());
        let active = jobs.find(|job| !job.status.is_final()).map(NodeJob::reference);
        let problem = match active {
            _ if !history.run.status.is_final() => {
                format!("It is still {}: wait for its end, or cancel it", history.run.status)
            }
            Some(job) => format!("Its {job} has not ended yet"),
            None if entries
                .iter()
                .any(|entry| history.tree.lacks_carried_nodes(entry.workflow)) =>
            {
                "It resumes a run that was deleted, or that this user may not read".to_owned()
            }
            None => return Ok(history),
        };
        Err(history.refusal(vec![problem]))
    }

    /// Fails if the run is a second launch of a companion, whose first is the resume.
    pub fn check_not_a_double(&self, cx: Context<'_>) -> Result<(), LaunchError> {
        let resumed = self.run.companion().and_then(|it| Some((it.original, it.resumes?)));
        let first = resumed.map(|(original, old)| companion_run(cx, original, old)).transpose()?;
        match first.flatten().filter(|first| first.id < self.run.id) {
            Some(first) => Err(self.refusal(vec![format!(
                "It is a direct launch of a companion. The resume is {}",
                first.reference()
            )])),
            None => Ok(()),
        }
    }

    /// Has the node at `path` count as one that failed.
    pub fn start_from(&mut self, path: &str) -> Result<(), LaunchError> {
        let (entries, run) = (self.tree.entries(), self.run.reference());
        let problem = match entries.iter().find(|entry| entry.path == path) {
            None => {
                let paths = || entries.iter().map(|entry| entry.path.as_str());
                let hint = match closest(path, paths()) {
                    Some(near) => format!("Did you mean '{near}'?"),
                    None => format!("It has {}.", listed(paths(), MAX_NAMED)),
                };
                message!(
                    "<from_node> is '{}', and no node of {} has that path. {}",
                    path,
                    run,
                    hint
                )
            }
            Some(entry) if entry.node.identifier.is_empty() => {
                message!(
                    "<from_node> is the slice {}, and a sliced node runs as a whole. Give the path of that node.",
                    path
                )
            }
            Some(entry) if entry.node.latest_job().is_none() && !is_job_deleted(entry) => {
                message!(
                    "<from_node> is {}, which {} never reached. Give a node that ran.",
                    path,
                    run
                )
            }
            Some(_) => {
                self.from_node = Some(path.to_owned());
                return Ok(());
            }
        };
        Err(LaunchError::Invalid(problem))
    }

    /// Whether the node passed with all that is inside it, and is not asked for again.
    pub fn is_done(&self, NodeRef { node, path, .. }: &NodeRef<'_>) -> bool {
        let is_asked_for = |from: &String| is_within(from, path) || is_within(path, from);
        has_passed(node)
            && !node.inner_workflow().is_some_and(|inner| self.has_failure_inside(inner.id))
            && !self.from_node.as_ref().is_some_and(is_asked_for)
    }

    pub fn refusal(&self, errors: Vec<impl Into<Message>>) -> LaunchError {
        let errors = errors.into_iter().map(Into::into).collect();
        LaunchError::NotResumable { run: self.run.reference(), errors }
    }

    /// The nodes of one of the tree's workflow jobs, each after its parents.
    pub fn nodes_of(&self, workflow: u64) -> Vec<NodeRef<'_>> {
        let mut entries = self.tree.entries();
        entries.retain(|entry| entry.workflow == workflow);
        entries
    }

    /// Whether a node inside this workflow job failed, even if a branch handled that.
    pub fn has_failure_inside(&self, workflow: u64) -> bool {
        Subtree::new(&self.tree, workflow).jobs().any(|(_, job)| job.status.is_unsuccessful())
    }

    /// What a job that passed gives to later nodes, or why that is not known.
    pub fn artifacts(&self, path: &str, job: &NodeJob) -> Artifacts {
        let artifacts = Subtree::output_of(&self.tree, job);
        artifacts.map_err(|why| match job.kind == RunKind::Job && self.tree.run(job).is_none() {
            true => format!(
                "This user needs the Read role on '{}', for the artifacts of {path}",
                job.name
            ),
            false => format!("The artifacts of {path} cannot be carried over. {why}"),
        })
    }
}

pub(super) fn is_job_deleted(entry: &NodeRef<'_>) -> bool {
    entry.is_job_deleted || entry.node.is_carried_over && entry.node.earlier_job.is_none()
}

/// `nodes` has each node after its parents. An edge with a condition counts as one that may always be followed.
pub(super) fn vertices(nodes: &[&Node], has_passed: impl Fn(&Node) -> bool) -> Vec<Vertex> {
    let mut by_id: Vec<(usize, &&Node)> = nodes.iter().enumerate().collect();
    by_id.sort_by_key(|(_, node)| node.id);
    let mut parents: BTreeMap<u64, Vec<(Edge, usize)>> = BTreeMap::new();
    for (at, node) in by_id {
        let lists = [
            (Edge::Success, node.success_nodes()),
            (Edge::Failure, node.failure_nodes()),
            (Edge::Always, node.always_nodes()),
            (Edge::Always, &node.condition_nodes()),
        ];
        for (edge, children) in lists {
            children.iter().for_each(|id| parents.entry(*id).or_default().push((edge, at)));
        }
    }
    let vertex = |node: &&Node| Vertex {
        parents: parents.remove(&node.id).unwrap_or_default(),
        needs_all_parents: node.all_parents_must_converge == Some(true),
        has_passed: has_passed(node),
    };
    nodes.iter().map(vertex).collect()
}

/// The run with which a series of resumes began.
pub(super) fn first_run(cx: Context<'_>, mut run: Run) -> Result<Run, Error> {
    for _ in 0..MAX_RESUMES {
        match run.companion().and_then(|companion| companion.resumes) {
            Some(old) => run = cx.client.run(RunRef::workflow(old))?,
            None => return Ok(run),
        }
    }
    Err(Error::TooLarge(format!("A run can be resumed {MAX_RESUMES} times in a row, at most.")))
}

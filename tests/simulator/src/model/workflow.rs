//! Workflow jobs: which nodes run, with what values, and when it is over.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use super::World;
use super::run::{Kind, Launch, Run, Status};
use super::values::Prompt;
use crate::scenario::catalog::{Edge, Id, Node, Vars, by_id, by_id_mut};
use crate::scenario::format::LaunchType;

/// A node of a workflow job.
pub struct JobNode {
    pub id: Id,
    pub workflow: Id,
    /// The id of the workflow job's first node, from which the edges' positions count.
    pub first: Id,
    pub spec: Arc<Node>,
    /// Stays set when the job is deleted, so that the node is not run again.
    pub job: Option<Id>,
    pub do_not_run: bool,
    ancestor_artifacts: Vars,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Undecided,
    Skipped,
    TemplateDeleted,
    Active,
    Ended(Status),
}

impl State {
    fn is_settled(self) -> bool {
        !matches!(self, Self::Undecided | Self::Active)
    }

    fn is_failure(self) -> bool {
        self == Self::TemplateDeleted || matches!(self, Self::Ended(status) if status.is_failure())
    }

    fn follows(self, edge: Edge) -> bool {
        let succeeded = self == Self::Ended(Status::Successful);
        (succeeded && edge != Edge::Failure) || (self.is_failure() && edge != Edge::Success)
    }
}

impl World {
    pub(super) fn add_nodes(&mut self, workflow: Id, specs: Vec<Arc<Node>>) -> Range<Id> {
        let first = self.nodes.len() as Id + 1;
        for (spec, id) in specs.into_iter().zip(first..) {
            let (job, do_not_run, ancestor_artifacts) = (None, false, Vars::new());
            self.nodes.push(JobNode {
                id,
                workflow,
                first,
                spec,
                job,
                do_not_run,
                ancestor_artifacts,
            });
        }
        first..self.nodes.len() as Id + 1
    }

    pub fn nodes_of(&self, run: &Run) -> impl Iterator<Item = &JobNode> {
        run.nodes.clone().filter_map(|id| by_id(&self.nodes, id))
    }

    /// The node that spawned a run, while its workflow job exists.
    pub fn node_of(&self, run: &Run) -> Option<&JobNode> {
        by_id(&self.nodes, run.launch.node?).filter(|node| self.run(node.workflow).is_some())
    }

    /// The workflow jobs around a run, innermost first.
    pub fn ancestors<'a>(&'a self, run: &'a Run) -> impl Iterator<Item = &'a Run> {
        std::iter::successors(Some(run), |run| self.run(self.node_of(run)?.workflow)).skip(1)
    }

    fn state(&self, node: &JobNode) -> State {
        match node.job.and_then(|id| self.runs.get(&id)) {
            Some(job) if job.is_active() => State::Active,
            Some(job) => State::Ended(job.status),
            None if node.do_not_run => State::Skipped,
            None if node.spec.template.is_none() => State::TemplateDeleted,
            None => State::Undecided,
        }
    }

    fn parents<'a>(&'a self, node: &'a JobNode) -> impl Iterator<Item = (Edge, &'a JobNode)> {
        let parents = node.spec.parents.iter();
        parents.filter_map(|(edge, at)| Some((*edge, by_id(&self.nodes, node.first + *at as Id)?)))
    }

    /// One pass of AWX's workflow manager over a running workflow job.
    pub(super) fn review(&mut self, id: Id) -> Option<()> {
        let run = self.run(id).filter(|run| run.status == Status::Running)?;
        if run.canceled_on.is_some() {
            return self.wind_down(id);
        }
        self.skip_unreachable(run.nodes.clone());
        let run = self.run(id)?;
        if !self.nodes_of(run).all(|node| self.state(node).is_settled()) {
            for node in self.ready_nodes(run) {
                self.spawn(node);
            }
            return Some(());
        }
        let unhandled = |node: &JobNode| {
            self.state(node).is_failure()
                && node.spec.children.iter().all(|(edge, _)| *edge == Edge::Success)
        };
        if !self.nodes_of(run).any(unhandled) {
            return self.finish(id, Status::Successful);
        }
        self.active_mut(id)?.explanation =
            "No error handling paths found, marking workflow as failed".into();
        self.finish(id, Status::Failed)
    }

    /// A canceled workflow stays `running` until a pass finds all its jobs over.
    fn wind_down(&mut self, id: Id) -> Option<()> {
        let mut any_active = false;
        for node in self.run(id)?.nodes.clone() {
            let node = by_id_mut(&mut self.nodes, node)?;
            node.do_not_run |= node.job.is_none();
            if let Some(job) = node.job {
                any_active |= self.active_mut(job).is_some();
                self.cancel(job);
            }
        }
        if any_active { Some(()) } else { self.finish(id, Status::Canceled) }
    }

    fn skip_unreachable(&mut self, nodes: Range<Id>) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for id in nodes.clone() {
                if by_id(&self.nodes, id).is_some_and(|node| self.is_unreachable(node))
                    && let Some(node) = by_id_mut(&mut self.nodes, id)
                {
                    node.do_not_run = true;
                    changed = true;
                }
            }
        }
    }

    fn is_unreachable(&self, node: &JobNode) -> bool {
        if node.do_not_run || node.job.is_some() || node.spec.parents.is_empty() {
            return false;
        }
        let mut parents = self.parents(node).map(|(edge, parent)| (edge, self.state(parent)));
        if !node.spec.all_parents_must_converge {
            return parents.all(|(edge, state)| state.is_settled() && !state.follows(edge));
        }
        // As in AWX, a parent that errored or was canceled does not count against convergence.
        parents.any(|(edge, state)| match state {
            State::Ended(Status::Successful | Status::Failed) => !state.follows(edge),
            _ => state == State::Skipped,
        })
    }

    /// The nodes that a followed edge leads to, and whose parents are all settled.
    fn ready_nodes(&self, run: &Run) -> Vec<Id> {
        let mut ahead: Vec<_> =
            self.nodes_of(run).filter(|it| it.spec.parents.is_empty()).collect();
        let (mut seen, mut ready) = (BTreeSet::new(), Vec::new());
        while let Some(node) = ahead.pop() {
            if !seen.insert(node.id) {
                continue;
            }
            let state = self.state(node);
            let mut parents = self.parents(node);
            if state == State::Undecided && parents.all(|(_, it)| self.state(it).is_settled()) {
                ready.push(node.id);
            }
            let followed = node.spec.children.iter().filter(|(edge, _)| state.follows(*edge));
            ahead.extend(followed.filter_map(|(_, at)| by_id(&self.nodes, node.first + *at as Id)));
        }
        ready.sort_unstable();
        ready
    }

    fn spawn(&mut self, node_id: Id) -> Option<()> {
        let node = by_id(&self.nodes, node_id)?;
        let mut artifacts = Vars::new();
        for (_, parent) in self.parents(node) {
            artifacts.extend(parent.ancestor_artifacts.clone());
            artifacts
                .extend(parent.job.map(|job| self.effective_artifacts(job)).unwrap_or_default());
        }
        let launch = self.child_launch(node, &artifacts)?;
        let job = self.launch(launch);
        let node = by_id_mut(&mut self.nodes, node_id)?;
        node.job = Some(job);
        node.ancestor_artifacts = artifacts;
        let obstacle = self.obstacle(self.run(job)?)?;
        self.active_mut(job)?.explanation = obstacle;
        self.finish(job, Status::Failed)
    }

    /// The workflow's values win over the node's, and the template takes those it asks for. The
    /// workflow's variables and the artifacts reach a job whether it asks or not.
    fn child_launch(&self, node: &JobNode, artifacts: &Vars) -> Option<Launch> {
        let (workflow, template) = (self.run(node.workflow)?, self.template(node.spec.template)?);
        let mut inherited = workflow.launch.prompts.clone();
        if !workflow.is_sliced() {
            inherited = workflow.values.clone();
            inherited.fields.remove(&Prompt::Labels);
        }
        let mut given = node.spec.values.clone();
        given.fields.extend(inherited.fields);
        if template.kind == Kind::Workflow {
            given.vars.append(&mut inherited.vars);
        }
        let mut prompts = template.sort(&given).accepted;
        let mut secrets = workflow.launch.secrets.clone();
        if matches!(template.kind, Kind::Job | Kind::Workflow) {
            prompts.vars.extend(artifacts.clone());
            if prompts.vars.shift_remove("_ansible_no_log").is_some() {
                secrets.extend(artifacts.keys().cloned());
            }
        }
        prompts.vars.extend(inherited.vars);
        let slice = ((node.id - node.first) as usize + 1, workflow.nodes.clone().count());
        Some(Launch {
            launch_type: LaunchType::Workflow,
            secrets,
            node: Some(node.id),
            slice: workflow.is_sliced().then_some(slice),
            behavior: node.spec.behavior.clone(),
            ..Launch::new(template.kind, node.spec.template, workflow.launch.user, prompts)
        })
    }

    /// Why a spawned run cannot start.
    fn obstacle(&self, run: &Run) -> Option<String> {
        let opening = "Job spawned from workflow could not start because it";
        let around = || self.ancestors(run).filter(|it| it.launch.kind == Kind::Workflow);
        if run.launch.kind == Kind::Workflow
            && around().any(|it| it.launch.template == run.launch.template)
        {
            let chain = std::iter::once(run).chain(around());
            let names = chain
                .filter_map(|it| Some(format!("<{}-{}>", it.launch.name, it.launch.template?)));
            let names = names.collect::<Vec<_>>().join(", ");
            Some(format!(
                "Workflow {opening} would result in recursion (spawn order, most recent first: {names})"
            ))
        } else if run.kind == Kind::Job && run.values.id(Prompt::Inventory).is_none() {
            Some(format!("{opening} was missing a related resource such as project or inventory"))
        } else if run.launch.slice.is_none()
            && !self.catalog.passwords_needed(&run.values).is_empty()
        {
            Some(format!("{opening} was not in the right state or required manual credentials"))
        } else {
            None
        }
    }

    /// A job's artifacts, or those of a workflow's jobs merged in the order in which they ended.
    pub fn effective_artifacts(&self, id: Id) -> Vars {
        let Some(run) = self.run(id) else { return Vars::new() };
        let jobs = self.nodes_of(run).filter_map(|node| self.run(node.job?));
        let mut jobs: Vec<_> =
            jobs.filter(|job| matches!(job.status, Status::Successful | Status::Failed)).collect();
        jobs.sort_by_key(|job| (job.finished, job.id));
        let mut artifacts = run.artifacts();
        artifacts.extend(jobs.iter().flat_map(|job| self.effective_artifacts(job.id)));
        artifacts
    }
}

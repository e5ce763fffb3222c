//! Workflow jobs: which nodes run, with what values, and when it is over.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use super::World;
use super::records::JobNode;
use super::run::{Launch, Run, Status};
use crate::scenario::catalog::{Edge, Node, by_id, by_id_mut};
use crate::scenario::format::{LaunchType, Trigger};
use crate::scenario::values::Prompt;
use crate::time::Time;
use crate::types::{Id, Kind, Vars};

#[derive(Clone, Copy, PartialEq)]
enum State {
    Undecided,
    Skipped,
    TemplateDeleted,
    Active,
    /// Its job has failed, and will be replaced at this time or later.
    RetryAt(Time),
    Ended(Status),
}

impl State {
    fn is_settled(self) -> bool {
        !matches!(self, Self::Undecided | Self::Active | Self::RetryAt(_))
    }

    fn is_failure(self) -> bool {
        self == Self::TemplateDeleted || matches!(self, Self::Ended(status) if status.is_failure())
    }

    fn fits(self, trigger: Trigger) -> bool {
        let succeeded = self == Self::Ended(Status::Successful);
        (succeeded && trigger != Trigger::Failure)
            || (self.is_failure() && trigger != Trigger::Success)
    }
}

impl World {
    pub(super) fn add_nodes(&mut self, workflow: Id, specs: Vec<Arc<Node>>) -> Range<Id> {
        let first = self.nodes.len() as Id + 1;
        for (spec, id) in specs.into_iter().zip(first..) {
            self.nodes.push(JobNode { id, workflow, first, spec, ..JobNode::default() });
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

    /// Whether a later attempt has taken the run's place on its node.
    pub fn is_replaced(&self, run: &Run) -> bool {
        self.node_of(run).is_some_and(|node| node.retried_jobs.contains(&run.id))
    }

    /// Marks the nodes of a new workflow job that passed in the one which it relaunches.
    pub fn carry_over(&mut self, old: Id, new: Id) -> Option<()> {
        for (from, to) in self.run(old)?.nodes.clone().zip(self.run(new)?.nodes.clone()) {
            let from = by_id(&self.nodes, from)?;
            let job = from.job.and_then(|id| self.run(id));
            let passed = job.filter(|job| job.status == Status::Successful);
            if let Some(elapsed) = from.prior_elapsed.or(passed.map(|job| job.elapsed(self.now))) {
                let artifacts = self.artifacts_after(from);
                let to = by_id_mut(&mut self.nodes, to)?;
                to.prior_elapsed = Some(elapsed);
                to.ancestor_artifacts = artifacts;
            }
        }
        Some(())
    }

    /// The workflow jobs around a run, innermost first.
    pub fn ancestors<'a>(&'a self, run: &'a Run) -> impl Iterator<Item = &'a Run> {
        std::iter::successors(Some(run), |run| self.run(self.node_of(run)?.workflow)).skip(1)
    }

    fn state(&self, node: &JobNode) -> State {
        match node.job.and_then(|id| self.runs.get(&id)) {
            Some(job) if job.is_active() => State::Active,
            Some(job @ Run { status: Status::Failed | Status::Error, .. })
                if job.kind != Kind::Approval && node.retry_attempts < node.spec.max_retries =>
            {
                State::RetryAt(job.finished.unwrap_or(self.now) + node.spec.retry_delay)
            }
            Some(job) => State::Ended(job.status),
            None if node.do_not_run => State::Skipped,
            None if node.prior_elapsed.is_some() => State::Ended(Status::Successful),
            None if node.spec.template.is_none() => State::TemplateDeleted,
            None => State::Undecided,
        }
    }

    fn follows(&self, parent: &JobNode, edge: Edge) -> bool {
        let state = self.state(parent);
        match edge {
            Edge::Plain(trigger) => state.fits(trigger),
            Edge::Condition(at) => parent.spec.conditions.get(at).is_some_and(|condition| {
                state.fits(condition.trigger) && condition.holds(&self.artifacts_after(parent))
            }),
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
                && !node.spec.children.iter().any(|(edge, _)| self.follows(node, *edge))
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
        let mut parents =
            self.parents(node).map(|(edge, it)| (self.follows(it, edge), self.state(it)));
        if !node.spec.all_parents_must_converge {
            return parents.all(|(follows, state)| state.is_settled() && !follows);
        }
        // As in AWX, a parent that errored or was canceled does not count against convergence.
        parents.any(|(follows, state)| match state {
            State::Ended(Status::Successful | Status::Failed) => !follows,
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
            let is_ready = match self.state(node) {
                State::Undecided => self.parents(node).all(|(_, it)| self.state(it).is_settled()),
                State::RetryAt(time) => time <= self.now,
                _ => false,
            };
            if is_ready {
                ready.push(node.id);
            }
            let followed = node.spec.children.iter().filter(|(edge, _)| self.follows(node, *edge));
            ahead.extend(followed.filter_map(|(_, at)| by_id(&self.nodes, node.first + *at as Id)));
        }
        ready.sort_unstable();
        ready
    }

    fn spawn(&mut self, node_id: Id) -> Option<()> {
        let node = by_id(&self.nodes, node_id)?;
        let is_seeded = self.catalog.controller.nested_root_artifacts;
        let mut artifacts = if is_seeded { node.ancestor_artifacts.clone() } else { Vars::new() };
        for (_, parent) in self.parents(node) {
            self.merge_artifacts(&mut artifacts, self.artifacts_after(parent));
        }
        let launch = self.child_launch(node, &artifacts)?;
        let is_nested = launch.kind == Kind::Workflow;
        let outer = if is_nested { self.run(node.workflow)?.shown_vars() } else { Vars::new() };
        let job = self.launch(launch);
        for id in self.run(job)?.nodes.clone().filter(|_| is_nested && is_seeded) {
            if let Some(root) =
                by_id_mut(&mut self.nodes, id).filter(|it| it.spec.parents.is_empty())
            {
                root.ancestor_artifacts.clone_from(&artifacts);
            }
        }
        let node = by_id_mut(&mut self.nodes, node_id)?;
        // AWX merges the workflow's variables into the node's own in place, and then saves the node.
        if is_nested && !node.spec.values.vars.is_empty() {
            Arc::make_mut(&mut node.spec).values.vars.extend(outer);
        }
        node.retried_jobs.extend(node.job.replace(job));
        node.retry_attempts = node.retried_jobs.len();
        node.ancestor_artifacts = artifacts;
        let obstacle = self.obstacle(self.run(job)?)?;
        self.active_mut(job)?.explanation = obstacle;
        // No retry helps a job that cannot start, so Ascender counts them all as used.
        let node = by_id_mut(&mut self.nodes, node_id)?;
        node.retry_attempts = node.spec.max_retries;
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
        let is_seeded = self.catalog.controller.nested_root_artifacts;
        if template.kind == Kind::Job || template.kind == Kind::Workflow && !is_seeded {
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
            slice: (workflow.is_sliced() && node.spec.member.is_none()).then_some(slice),
            member: node.spec.member,
            unknown_type: node.spec.unknown_type.clone(),
            behavior: node
                .spec
                .behavior_in(node.retried_jobs.len() + usize::from(node.job.is_some())),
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
        } else if !run.launch.is_part() && !self.catalog.passwords_needed(&run.values).is_empty() {
            Some(format!("{opening} was not in the right state or required manual credentials"))
        } else {
            None
        }
    }
}

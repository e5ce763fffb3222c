//! Handing a launch's values down to each node, as the controller does.

use std::collections::BTreeMap;
use std::rc::Rc;

use bide_controller::MAX_NODES;
use bide_controller::api::{
    Companion, Edge, LaunchConfig, Prompt, Run, RunKind, Template, TemplateNode,
};
use bide_controller::graph::{Part, TemplateGraph};
use bide_controller::tree::{MAX_DEPTH, in_running_order, labels};
use bide_controller::variables::{self, ENCRYPTED, same};
use bide_json::{Dict, Json};
use serde_json::Value;

use crate::condition::{self, Parent};
use crate::known::{Known, Setting, Source, Unknown};
use crate::nodes::{Nodes, PROMPTS, PlannedNode, Settings, State, setting_in};
use crate::step::Step;
use crate::variables::Variables;

/// The values of a launch that its template takes.
#[derive(Clone, Debug, Default)]
pub struct Given {
    pub values: Vec<(Prompt, Value)>,
    pub variables: Dict,
}

impl Given {
    pub fn value(&self, prompt: Prompt) -> Option<&Value> {
        self.values.iter().find(|(it, _)| *it == prompt).map(|(_, value)| value)
    }

    /// Over those of `template`, which are of `source`.
    fn settings(&self, template: Option<&Template>, source: Source) -> Settings {
        PROMPTS.map(|prompt| match (self.value(prompt), template) {
            (Some(value), _) => Ok(Setting { value: value.clone(), source: Source::Launch }),
            (None, Some(template)) if source == Source::Template || prompt != Prompt::JOB_TYPE => {
                let value = template.value(prompt).ok_or_else(Unknown::not_shown)?.clone();
                Ok(Setting { value, source })
            }
            (None, _) => Ok(Setting { value: Value::Null, source }),
        })
    }
}

/// How far a run has come.
#[derive(Debug, Default)]
pub struct Progress {
    /// By the id of the workflow job. One that may not be read is left out.
    pub workflows: BTreeMap<u64, StartedWorkflow>,
    /// What each node that has ended gives to later ones, by the node's id.
    pub artifacts: BTreeMap<u64, Known<Dict>>,
}

#[derive(Debug)]
pub struct StartedWorkflow {
    pub run: Run,
    pub nodes: Vec<TemplateNode>,
}

/// What a workflow job hands to each of its nodes.
struct Scope {
    settings: Settings,
    variables: Variables,
    /// The node that starts it.
    parent: Option<usize>,
    /// The templates of this workflow and of those around it.
    templates: Vec<u64>,
    is_over: bool,
}

pub struct Planner<'a> {
    graph: &'a TemplateGraph,
    progress: Option<&'a Progress>,
    /// Each template's form and variables, since many nodes may share one.
    configs: BTreeMap<u64, Rc<(Option<LaunchConfig>, Variables)>>,
    nodes: Vec<PlannedNode>,
}

impl<'a> Planner<'a> {
    pub fn new(graph: &'a TemplateGraph) -> Self {
        Self { graph, progress: None, configs: BTreeMap::new(), nodes: Vec::new() }
    }

    /// A launch of a job template or a workflow, which the graph must hold.
    pub fn launch(mut self, id: u64, name: &str, kind: RunKind, given: &Given) -> Nodes {
        let source = if kind == RunKind::Job { Source::Template } else { Source::Workflow };
        let template = match self.template(id, name) {
            Ok(template) => template,
            Err(why) => return Nodes { all: Vec::new(), unknown: Some(why) },
        };
        let (config, own) = &*self.config(id, name, source);
        // That answer asks for the stored password.
        let is_answer = |(name, value): &(String, Json)| {
            *value != *ENCRYPTED || config.as_ref().and_then(|it| it.question(name)).is_none()
        };
        let answers = given.variables.clone().into_iter().filter(is_answer).collect();
        let variables = own.clone().under(&Variables::of(answers, Source::Launch));
        let settings = given.settings(Some(template), source);
        if kind == RunKind::Job {
            let slices = given.value(Prompt::SLICES).or(template.value(Prompt::SLICES));
            let node = PlannedNode::new(name.to_owned(), Some(kind), settings);
            let node = PlannedNode { template: Some(id), variables, slices: count(slices), ..node };
            return Nodes { all: vec![node], unknown: None };
        }
        let scope =
            Scope { settings, variables, parent: None, templates: vec![id], is_over: false };
        let unknown = self.add_template_nodes(id, name, &scope).err();
        Nodes { all: self.nodes, unknown }
    }

    /// A workflow that has no template of its own, as a bulk launch.
    pub fn workflow(mut self, nodes: &[TemplateNode], given: &Given) -> Nodes {
        let unknown = self.add_nodes(nodes, &Scope::of_launch(given)).err();
        Nodes { all: self.nodes, unknown }
    }

    pub fn command(module: &str, given: &Given) -> Nodes {
        let Scope { settings, variables, .. } = Scope::of_launch(given);
        let node = PlannedNode::new(module.to_owned(), Some(RunKind::AdHocCommand), settings);
        Nodes { all: vec![PlannedNode { variables, ..node }], unknown: None }
    }

    /// A workflow job, with the nodes that have started too.
    pub fn run(mut self, run: &Run, progress: &'a Progress) -> Nodes {
        self.progress = Some(progress);
        let unknown = self.add_run_nodes(run.id, &run.name, None, &[]).err();
        Nodes { all: self.nodes, unknown }
    }

    fn template(&self, id: u64, name: &str) -> Known<&'a Template> {
        known(self.graph.template(id), name)
    }

    fn config(
        &mut self,
        id: u64,
        name: &str,
        source: Source,
    ) -> Rc<(Option<LaunchConfig>, Variables)> {
        let (graph, template) = (self.graph, self.template(id, name));
        let read = || {
            let config = graph.launch_config(id);
            let variables = match &config {
                Some(config) => Variables::of_template(config, source),
                None => Variables::unknown(template.err().unwrap_or_else(Unknown::not_shown)),
            };
            Rc::new((config, variables))
        };
        self.configs.entry(id).or_insert_with(read).clone()
    }

    fn add_template_nodes(&mut self, id: u64, name: &str, scope: &Scope) -> Known<()> {
        self.add_nodes(known(self.graph.nodes(id), name)?, scope)
    }

    /// `parent` is the node that started it.
    fn add_run_nodes(
        &mut self,
        id: u64,
        name: &str,
        parent: Option<usize>,
        around: &[u64],
    ) -> Known<()> {
        let started = self.progress.and_then(|it| it.workflows.get(&id));
        let StartedWorkflow { run, nodes } = started.ok_or_else(|| needs_read(name))?;
        let template = run.launch.workflow_template();
        // A run does not say where its values came from, so they are compared with those that it would have had.
        let usual = match parent.and_then(|at| self.nodes.get(at)) {
            Some(node) => node.variables.clone(),
            None => template
                .map(|id| self.config(id, name, Source::Workflow).1.clone())
                .unwrap_or_default(),
        };
        let otherwise = if parent.is_some() { Source::Workflow } else { Source::Launch };
        let source = |name: &str, value: &Json| {
            usual.get(name).filter(|it| same(&it.value, value)).map_or(otherwise, |it| it.source)
        };
        let variables = match run.launch.stored_variables.as_ref().and_then(variables::read) {
            Some(shown) => Variables::with_sources(shown, source),
            None => Variables::unknown(Unknown::not_shown()),
        };
        let settings = PROMPTS.map(|prompt| {
            let value = if prompt == Prompt::JOB_TYPE {
                Some(&Value::Null)
            } else {
                run.launch.value(prompt)
            };
            Ok(Setting {
                value: value.ok_or_else(Unknown::not_shown)?.clone(),
                source: Source::Workflow,
            })
        });
        let templates = around.iter().copied().chain(template).collect();
        let is_over = run.status.is_final() || run.canceled_on.is_some();
        self.add_nodes(nodes, &Scope { settings, variables, parent, templates, is_over })
    }

    fn add_nodes(&mut self, rows: &[TemplateNode], scope: &Scope) -> Known<()> {
        let depth = std::iter::successors(scope.parent, |at| self.nodes.get(*at)?.parent).count();
        if self.nodes.len() + rows.len() > MAX_NODES || depth > MAX_DEPTH {
            return Err(too_many());
        }
        if !rows.iter().all(|row| row.node.has_edge_lists()) {
            return Err(Unknown::because(
                "the controller does not show the edges between its nodes",
            ));
        }
        let ordered = in_running_order(rows.iter().map(|row| &row.node).collect());
        let by_id = BTreeMap::from_iter(rows.iter().map(|row| (row.node.id, row)));
        let rows = Vec::from_iter(ordered.iter().filter_map(|node| by_id.get(&node.id).copied()));
        // For each row so far: its position, and the artifacts that it hands on.
        let mut added: Vec<(usize, Variables)> = Vec::new();
        for ((row, label), parents) in
            rows.iter().zip(labels(&ordered)).zip(condition::parents(&rows))
        {
            let edges = parents.iter().filter_map(|&Parent { at, edge }| {
                let (position, artifacts) = added.get(at)?;
                Some(Incoming {
                    edge,
                    position: *position,
                    from: self.nodes.get(*position)?,
                    artifacts,
                })
            });
            let (mut node, artifacts) = self.place(row, label, scope, &Vec::from_iter(edges));
            self.give_values(&mut node, row, scope, &artifacts);
            let (position, handed_on) = (self.nodes.len(), self.handed_on(&node, row, artifacts));
            self.nodes.push(node);
            let inner = self.add_inner_nodes(position, row, scope);
            self.nodes
                .get_mut(position)
                .into_iter()
                .for_each(|it| it.unknown_nodes = inner.clone().err());
            added.push((position, handed_on));
        }
        Ok(())
    }

    /// The node with its place in the graph, and the artifacts that reach it.
    fn place(
        &self,
        row: &TemplateNode,
        label: String,
        scope: &Scope,
        edges: &[Incoming<'_>],
    ) -> (PlannedNode, Variables) {
        let (outer, template) =
            (scope.parent.and_then(|at| self.nodes.get(at)), row.node.template());
        let needs_all = row.node.all_parents_must_converge == Some(true);
        let live = || edges.iter().filter(|it| it.from.state != State::Skipped);
        let leads_here = |it: &Incoming<'_>| {
            it.from.is_on_success_path && matches!(it.edge, Some(Edge::Success | Edge::Always))
                || it.from.state == State::Ended
        };
        let is_reached = if needs_all {
            edges.iter().all(leads_here)
        } else {
            edges.is_empty() || edges.iter().any(leads_here)
        };
        let prefix = outer.map(|it| format!("{}/", it.path)).unwrap_or_default();
        let words = |it: &Incoming<'_>| {
            condition::words(
                it.edge,
                it.from.path.strip_prefix(&prefix).unwrap_or(&it.from.path),
                it.from.kind,
            )
        };
        let when = Vec::from_iter(
            live().filter(|it| it.from.kind.is_some() || it.from.state == State::Ahead).map(words),
        );
        let is_sure =
            |it: &Incoming<'_>| needs_all || live().count() == 1 || it.from.state != State::Ahead;
        let artifacts = Variables::merged(live().map(|it| (it.artifacts, is_sure(it))));
        let state = match row.node.job() {
            Some(_) if row.node.is_settled() => State::Ended,
            Some(_) => State::Active,
            None if row.node.is_carried_over
                || row.node.identifier.starts_with(Companion::PLACEHOLDER) =>
            {
                State::Ended
            }
            None if row.node.is_skipped() || scope.is_over => State::Skipped,
            None => State::Ahead,
        };
        let node =
            PlannedNode::new(prefix + &label, template.map(|it| it.kind), scope.settings.clone());
        let node = PlannedNode {
            parent: scope.parent,
            follows: edges.iter().map(|it| it.position).collect(),
            row: Some(row.clone()),
            template: template.map(|it| it.id),
            name: template.map(|it| it.name.clone()),
            when: match outer {
                _ if !when.is_empty() => when.join(if needs_all { " and " } else { " or " }),
                Some(outer) => format!("when {} starts", outer.path),
                None => node.when.clone(),
            },
            is_on_success_path: is_reached && outer.is_none_or(|it| it.is_on_success_path),
            is_recursive: row.nested_workflow().is_some_and(|id| scope.templates.contains(&id)),
            state,
            ..node
        };
        (node, artifacts)
    }

    fn give_values(
        &mut self,
        node: &mut PlannedNode,
        row: &TemplateNode,
        scope: &Scope,
        artifacts: &Variables,
    ) {
        let step = Step { node: row, template: self.graph.template_of(row) };
        let name = node.name.clone().unwrap_or_default();
        let template = known(step.template, &name);
        let own_source = if node.kind == Some(RunKind::WorkflowJob) {
            Source::Workflow
        } else {
            Source::Template
        };
        node.settings = PROMPTS.map(|prompt| {
            let outer = setting_in(&scope.settings, prompt);
            if prompt == Prompt::JOB_TYPE && node.kind != Some(RunKind::Job) {
                return Ok(Setting { value: Value::Null, source: own_source });
            }
            if step.can_prompt() {
                template.clone()?;
            }
            let unknown =
                || outer.clone().and(template.clone()).err().unwrap_or_else(Unknown::not_shown);
            let value =
                step.value(prompt, outer.as_ref().ok().map(|it| &it.value)).ok_or_else(unknown)?;
            let asks = template.as_ref().is_ok_and(|it| it.asks(prompt) == Some(true));
            let source = match outer {
                Ok(outer) if asks && !outer.value.is_null() => outer.source,
                _ if asks && row.value(prompt).is_some_and(|it| !it.is_null()) => Source::Node,
                _ => own_source,
            };
            Ok(Setting { value: value.clone(), source })
        });
        let is_wiped = |prompt: &Prompt| {
            setting_in(&scope.settings, *prompt).is_ok_and(|it| it.value == "")
                && step.would_lose_own(*prompt)
        };
        node.wiped = PROMPTS.into_iter().filter(is_wiped).collect();
        if let Some((id, kind)) = node.template.zip(node.kind).filter(|_| step.can_prompt()) {
            if kind == RunKind::Job {
                node.slices =
                    template.and_then(|_| count(step.value(Prompt::SLICES, Some(&Value::Null))));
            }
            let (config, own) = &*self.config(id, &name, own_source);
            let given = row.variables().map(|it| Variables::of(it, Source::Node));
            let given = given.unwrap_or_else(|| Variables::unknown(Unknown::not_shown()));
            node.variables =
                own.for_node(kind, config.as_ref(), [&given, artifacts, &scope.variables]);
        }
    }

    /// The artifacts that reached a node, and over them its own.
    fn handed_on(&self, node: &PlannedNode, row: &TemplateNode, reached: Variables) -> Variables {
        let own = match node.kind {
            // It never starts, and so never takes in any.
            None => return Variables::default(),
            Some(RunKind::Job | RunKind::WorkflowJob) if node.state == State::Ended => {
                let read = self.progress.and_then(|it| it.artifacts.get(&row.node.id)).cloned();
                read.unwrap_or_else(|| Err(Unknown::not_shown()))
            }
            Some(RunKind::Job | RunKind::WorkflowJob) => Err(Unknown::After(node.path.clone())),
            Some(_) => return reached,
        };
        reached
            .under(&own.map_or_else(Variables::unknown, |it| Variables::of(it, Source::Artifact)))
    }

    fn add_inner_nodes(&mut self, position: usize, row: &TemplateNode, outer: &Scope) -> Known<()> {
        let Some((id, node)) = row.nested_workflow().zip(self.nodes.get(position)) else {
            return Ok(());
        };
        let name = node.name.clone().unwrap_or_default();
        match row.node.job() {
            _ if !node.is_open() || node.is_recursive => Ok(()),
            Some(job) => self.add_run_nodes(job.id, &name, Some(position), &outer.templates),
            None => {
                let (settings, variables) = (node.settings.clone(), node.variables.clone());
                let templates = [&outer.templates[..], &[id]].concat();
                let scope = Scope {
                    settings,
                    variables,
                    parent: Some(position),
                    templates,
                    is_over: false,
                };
                self.add_template_nodes(id, &name, &scope)
            }
        }
    }
}

impl Scope {
    fn of_launch(given: &Given) -> Self {
        let variables = Variables::of(given.variables.clone(), Source::Launch);
        let settings = given.settings(None, Source::Launch);
        Self { settings, variables, parent: None, templates: Vec::new(), is_over: false }
    }
}

/// An edge from a node that is already planned.
struct Incoming<'a> {
    edge: Option<Edge>,
    position: usize,
    from: &'a PlannedNode,
    artifacts: &'a Variables,
}

fn count(slices: Option<&Value>) -> Known<u64> {
    slices.and_then(Value::as_u64).ok_or_else(Unknown::not_shown)
}

fn known<T>(part: Part<T>, name: &str) -> Known<T> {
    match part {
        Part::Known(it) => Ok(it),
        Part::Forbidden => Err(needs_read(name)),
        Part::Deleted => Err(Unknown::because("its template was deleted")),
        Part::TooMany => Err(too_many()),
    }
}

fn needs_read(template: &str) -> Unknown {
    Unknown::NeedsRead(format!("the template {template}"))
}

fn too_many() -> Unknown {
    Unknown::because(format!("a plan has at most {MAX_NODES} nodes, nested {MAX_DEPTH} deep"))
}

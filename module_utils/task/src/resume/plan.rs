//! What the companions must hold, so that the remaining nodes run as they would have in the old run.

use std::collections::{BTreeMap, BTreeSet};

use bide_controller::api::merged_artifacts::is_automatic;
use bide_controller::api::{
    Companion, Edge, LaunchConfig, LaunchValues, Object, Prompt, Question, RunKind,
};
use bide_controller::variables::{is_secret, same};
use bide_json::{Dict, Json};
use bide_plan::{VariableSources, takes_variable};
use bide_protocol::{Message, message};

use super::graph::{self, Fate};
use super::workflow::{Artifacts, Fields, Launch, Step, Target, Workflow};
use crate::companions::access::Rule;
use crate::verdict::{MAX_NAMED, listed};

pub(super) struct Plan {
    /// Each before those that start it.
    pub nested: Vec<Blueprint>,
    pub outermost: Blueprint,
    pub warnings: Vec<String>,
    /// Why it would not be faithful, and must not be written.
    pub problems: Vec<Message>,
}

/// The contents of one companion.
pub(super) struct Blueprint {
    pub original: Object,
    /// Which of the original's companions it takes, counted from 1.
    pub number: usize,
    pub resumes: Option<u64>,
    pub variables: Dict,
    /// The answers to a survey of password questions, so that the controller hides them.
    pub secrets: Dict,
    /// Each after its parents.
    pub nodes: Vec<PlannedNode>,
}

pub(super) struct PlannedNode {
    pub identifier: String,
    /// Positions in the blueprint's nodes.
    pub parents: Vec<(Edge, usize)>,
    pub needs_all_parents: bool,
    pub starts: Starts,
    pub values: Fields,
    pub variables: Dict,
    pub lists: Vec<(Prompt, Vec<u64>)>,
}

pub(super) enum Starts {
    /// The controller passes over a node without a template at once, and follows its `always` edges.
    Nothing,
    Approval(Fields),
    Template(u64),
    /// A position in [`Plan::nested`].
    Companion(usize),
}

impl Plan {
    /// `given` has the secrets that cannot be read back.
    pub fn new(workflow: &Workflow, given: &Fields) -> Self {
        let mut planner = Planner::new(given);
        let outermost = planner.blueprint(
            workflow,
            &workflow.values,
            workflow.variables.clone(),
            &Dict::default(),
        );
        let Planner { nested, warnings, mut problems, missing, used, .. } = planner;
        let mut seen = BTreeSet::new();
        problems.retain(|problem| seen.insert(problem.clone()));
        let mut problems = Vec::from_iter(problems.into_iter().map(Message::from));
        if !missing.is_empty() {
            problems.push(message!(
                "The controller hides the value of {}: give that again in <extra_vars>",
                listed(&missing, MAX_NAMED)
            ));
        }
        let is_secret_in_run = |name: &String| used.contains(name) || has_secret(workflow, name);
        problems.extend(not_secrets(given, is_secret_in_run));
        Self { nested, outermost, warnings, problems }
    }

    pub fn blueprints(&self) -> impl Iterator<Item = &Blueprint> {
        self.nested.iter().chain([&self.outermost])
    }
}

/// Refuses the variables in `given` that would change the run.
pub(super) fn not_secrets(given: &Fields, is_secret: impl Fn(&String) -> bool) -> Option<Message> {
    let others: Vec<_> = given.keys().filter(|name| !is_secret(name)).collect();
    (!others.is_empty()).then(|| {
        message!("A resume keeps the old run's variables, and <extra_vars> is only for its secrets: leave out {}", listed(others, MAX_NAMED))
    })
}

/// The settings of a node that hold whatever its template prompts for.
fn not_prompts(values: &Fields) -> Fields {
    let is_prompt = |name: &String| Prompt::ALL.iter().any(|it| it.field == name);
    values.clone().into_iter().filter(|(name, _)| !is_prompt(name)).collect()
}

fn has_secret(workflow: &Workflow, name: &str) -> bool {
    let all = workflow.steps.iter().map(|step| &step.variables).chain([&workflow.variables]);
    all.filter_map(|variables| variables.get(name)).any(is_secret)
        || workflow.resumed_inside().any(|inner| has_secret(inner, name))
}

struct Planner<'a> {
    given: &'a Fields,
    nested: Vec<Blueprint>,
    warnings: Vec<String>,
    problems: Vec<String>,
    /// The secrets that are needed: those that were not given, and those that were.
    missing: BTreeSet<String>,
    used: BTreeSet<String>,
}

/// What a workflow job hands to each of its nodes.
struct Scope<'a> {
    values: &'a Fields,
    variables: &'a Dict,
    /// The carried values that become its variables.
    pinned: &'a Dict,
}

impl<'a> Planner<'a> {
    fn new(given: &'a Fields) -> Self {
        let (nested, warnings, problems, missing, used) = Default::default();
        Self { given, nested, warnings, problems, missing, used }
    }

    /// `values` and `variables` are those that the workflow job would have, and `outer` the artifacts that its first nodes get.
    fn blueprint(
        &mut self,
        workflow: &Workflow,
        values: &Fields,
        variables: Dict,
        outer: &Dict,
    ) -> Blueprint {
        self.problems.extend(workflow.problems.iter().cloned());
        let carried = self.carried_values(workflow, outer);
        let pinned = self.pin(workflow, &carried, &variables);
        let scope = Scope { values, variables: &variables, pinned: &pinned };
        let nodes = self.nodes(workflow, &carried, &scope);
        let (secrets, plain): (Vec<_>, Vec<_>) =
            variables.into_iter().partition(|(_, value)| is_secret(value));
        let original = workflow.template.clone();
        let earlier = self.nested.iter().filter(|it| it.original.id == original.id).count();
        Blueprint {
            number: earlier + 1,
            original,
            resumes: workflow.run,
            variables: plain.into_iter().chain(pinned).collect(),
            secrets: self.reveal(secrets.into_iter().collect()),
            nodes,
        }
    }

    /// For each node, the artifacts of the carried nodes before it. Empty for one that takes no variables.
    fn carried_values(&mut self, workflow: &Workflow, outer: &Dict) -> Vec<Dict> {
        let mut inherited: Vec<Artifacts> = Vec::new();
        for step in &workflow.steps {
            let parents = step.vertex.parents.iter();
            let parents =
                parents.filter_map(|&(_, at)| workflow.steps.get(at).zip(inherited.get(at)));
            let parents = parents.filter(|(parent, _)| parent.fate != Fate::Skipped);
            let parts = parents.flat_map(|(it, before)| [before.clone(), output(it)]);
            inherited.push(merged([Ok(outer.clone())].into_iter().chain(parts)));
        }
        let values = |(step, inherited): (&Step, Artifacts)| {
            let is_needed = step
                .launch()
                .is_some_and(|launch| matches!(launch.kind, RunKind::Job | RunKind::WorkflowJob));
            let inherited = if is_needed { inherited } else { Ok(Dict::default()) };
            inherited.map_err(|why| self.problems.push(why)).unwrap_or_default()
        };
        workflow.steps.iter().zip(inherited).map(values).collect()
    }

    /// The carried values that a job gets only as variables of the workflow, since its template does not take them.
    fn pin(&mut self, workflow: &Workflow, carried: &[Dict], variables: &Dict) -> Dict {
        let jobs = workflow.steps.iter().zip(carried).filter_map(|(step, carried)| {
            let launch = step.launch().filter(|launch| launch.kind == RunKind::Job)?;
            Some((step, launch.config.as_ref()?, carried))
        });
        let (mut pinned, mut paths, mut without_stats) =
            (Dict::default(), BTreeSet::new(), BTreeSet::new());
        for (step, config, carried) in jobs.clone() {
            for (name, value) in carried.iter() {
                if !variables.contains_key(name) && !takes_variable(config, name, value) {
                    // As a workflow variable, it would tell every later job of the wrong hosts.
                    if is_automatic(name) {
                        without_stats.insert(&step.path);
                        continue;
                    }
                    pinned.entry(name.clone()).or_insert_with(|| value.clone());
                    paths.insert(&step.path);
                }
            }
        }
        let paths = listed(paths, MAX_NAMED);
        for (step, config, carried) in jobs {
            for name in overridden(step, config, carried, &pinned) {
                self.problems.push(format!(
                    "The carried value of {name} would replace the one that {} has, because it can reach {paths} \
                     only as a workflow variable. Let the templates there prompt for variables",
                    step.path
                ));
            }
        }
        if !without_stats.is_empty() {
            self.warnings.push(format!(
    "The ascender_stats variables of the carried jobs do not reach {}. If they are needed, let the templates there prompt for variables.",
    listed(without_stats, MAX_NAMED)));
        }
        if !pinned.is_empty() {
            self.warnings.push(format!(
                "These carried values become workflow variables, which reach every job and outrank later \
                 artifacts: {}. To avoid that, let the templates of {paths} prompt for variables.",
                listed(pinned.keys(), MAX_NAMED)
            ));
        }
        pinned
    }

    fn nodes(
        &mut self,
        workflow: &Workflow,
        carried: &[Dict],
        scope: &Scope<'_>,
    ) -> Vec<PlannedNode> {
        let fates: Vec<Fate> = workflow.steps.iter().map(|step| step.fate).collect();
        // Without its carried parent, such a node would depend on its other parents alone.
        let joins_carried = |step: &Step| {
            step.fate == Fate::Remaining
                && graph::follows_carried(&step.vertex, &fates)
                && graph::follows_remaining(&step.vertex, &fates)
        };
        let handled = handled_by_skipped_nodes(workflow);
        let has_placeholder = workflow.steps.iter().any(joins_carried) || !handled.is_empty();
        let placeholder = || PlannedNode::new(Companion::PLACEHOLDER, Starts::Nothing);
        let mut nodes = Vec::from_iter(has_placeholder.then(placeholder));
        let mut positions: Vec<Option<usize>> = Vec::new();
        for (step, carried) in workflow.steps.iter().zip(carried) {
            let node = match &step.target {
                Some(Target::Approval(fields)) => {
                    Some(PlannedNode::new(&step.identifier, Starts::Approval(fields.clone())))
                }
                Some(Target::Template(launch)) => Some(self.node(step, launch, carried, scope)),
                None => None,
            };
            let parents = step.vertex.parents.iter();
            let parents = parents.filter_map(|&(edge, at)| Some((edge, (*positions.get(at)?)?)));
            let parents = parents.chain(joins_carried(step).then_some((Edge::Always, 0))).collect();
            let needs_all_parents = step.vertex.needs_all_parents;
            positions.push(node.is_some().then_some(nodes.len()));
            nodes.extend(node.map(|node| PlannedNode { parents, needs_all_parents, ..node }));
        }
        if !handled.is_empty() {
            let handled = handled.into_iter().filter_map(|at| *positions.get(at)?);
            nodes.extend(skipped_handler(nodes.len(), handled));
        }
        nodes
    }

    fn node(
        &mut self,
        step: &Step,
        launch: &Launch,
        carried: &Dict,
        scope: &Scope<'_>,
    ) -> PlannedNode {
        let mut node = PlannedNode::new(&step.identifier, Starts::Template(launch.template));
        let Some(config) = &launch.config else {
            return PlannedNode {
                variables: step.variables.clone(),
                values: not_prompts(&launch.values),
                ..node
            };
        };
        // The workflow's prompts go on each node, because those of a template cannot be unset again.
        node.values = launch.values.clone().into_iter().chain(scope.values.clone()).collect();
        let ignored = Prompt::ALL.into_iter().filter(|prompt| config.ignores(*prompt));
        for prompt in ignored {
            node.values.shift_remove(prompt.field);
        }
        if launch.kind == RunKind::WorkflowJob {
            node.values.retain(|name, _| LaunchValues::OF_WORKFLOW.contains(&name.as_str()));
            node.values.extend(not_prompts(&launch.values));
        }
        let nested = launch.nested.as_ref();
        if let Some(nested) =
            nested.filter(|it| it.run.is_some() || !fits(step, config, carried, scope))
        {
            return self.companion(step, nested, config, carried, scope, &node.values);
        }
        let mut variables = step.variables.clone();
        variables.extend(carried.clone());
        variables.retain(|name, value| takes_variable(config, name, value));
        for (name, _) in variables.iter().filter(|(_, value)| is_secret(value)) {
            if !config.question(name).is_some_and(Question::is_secret) {
                self.problems.push(format!(
                    "The template of {} no longer asks for {name} as a password, so the controller would show it",
                    step.path
                ));
            }
        }
        PlannedNode { variables: self.reveal(variables), lists: launch.lists.clone(), ..node }
    }

    /// The node that starts a nested workflow's companion. `prompted` has the values that the original would take.
    fn companion(
        &mut self,
        step: &Step,
        nested: &Workflow,
        config: &LaunchConfig,
        carried: &Dict,
        scope: &Scope<'_>,
        prompted: &Fields,
    ) -> PlannedNode {
        let (mut values, mut variables) = (nested.values.clone(), nested.variables.clone());
        if nested.run.is_none() {
            values.extend(
                prompted
                    .clone()
                    .into_iter()
                    .filter(|(name, _)| LaunchValues::OF_WORKFLOW.contains(&name.as_str())),
            );
            let sources = VariableSources {
                template: &nested.variables,
                node: &step.variables,
                artifacts: carried,
                workflow: scope.variables,
            };
            let ranked = sources.ranked(RunKind::WorkflowJob, config).into_iter();
            variables = ranked.map(|(name, value)| (name.clone(), value.clone())).collect();
        }
        // A newer controller gives them to the first nodes, so that the nested run does not show them.
        let mut outer = carried.clone();
        outer.retain(|name, _| !variables.contains_key(name));
        let blueprint = self.blueprint(nested, &values, variables, &outer);
        let node = PlannedNode::new(&step.identifier, Starts::Companion(self.nested.len()));
        let node = PlannedNode {
            variables: blueprint.secrets.clone(),
            values: not_prompts(prompted),
            ..node
        };
        self.nested.push(blueprint);
        node
    }

    /// The same variables, with the given value for each that the controller hides.
    fn reveal(&mut self, mut variables: Dict) -> Dict {
        for (name, value) in variables.iter_mut().filter(|(_, value)| is_secret(value)) {
            match self.given.get(name).map(Json::from).filter(|given| !is_secret(given)) {
                Some(secret) => {
                    *value = secret.text().unwrap_or_else(|| secret.to_string()).into();
                    self.used.insert(name.clone())
                }
                None => self.missing.insert(name.clone()),
            };
        }
        variables
    }
}

impl Blueprint {
    pub fn names(&self) -> Vec<String> {
        Companion::names(&self.original.name, self.original.id, self.number)
    }

    /// Who may read and approve its runs.
    pub fn access(&self) -> [Rule; 2] {
        [
            Rule::READERS,
            Rule::approvers(
                self.nodes.iter().any(|node| matches!(node.starts, Starts::Approval(_))),
            ),
        ]
    }
}

impl PlannedNode {
    fn new(identifier: &str, starts: Starts) -> Self {
        let (parents, values, variables, lists) = Default::default();
        let identifier = identifier.to_owned();
        Self { identifier, parents, needs_all_parents: false, starts, values, variables, lists }
    }
}

/// The remaining nodes with a failure or always edge to a skipped one. The controller counts a failure as
/// handled if it has such an edge, even to a node that never runs.
fn handled_by_skipped_nodes(workflow: &Workflow) -> BTreeSet<usize> {
    let skipped = workflow.steps.iter().filter(|step| step.fate == Fate::Skipped);
    let remains = |at: usize| workflow.steps.get(at).is_some_and(|it| it.fate == Fate::Remaining);
    let edges = skipped.flat_map(|step| &step.vertex.parents);
    edges.filter(|(edge, at)| *edge != Edge::Success && remains(*at)).map(|(_, at)| *at).collect()
}

/// Two nodes that go at `position`, and that the controller skips. The second takes the failures of `handled`.
fn skipped_handler(position: usize, handled: impl Iterator<Item = usize>) -> [PlannedNode; 2] {
    let node =
        |name| PlannedNode::new(&format!("{}-{name}", Companion::PLACEHOLDER), Starts::Nothing);
    let parents = [(Edge::Success, position), (Edge::Always, 0)].into_iter();
    let parents = parents.chain(handled.map(|at| (Edge::Failure, at))).collect();
    [
        PlannedNode { parents: vec![(Edge::Success, 0)], ..node("skipped") },
        PlannedNode { parents, needs_all_parents: true, ..node("handler") },
    ]
}

/// What a node adds to the carried values: its job's artifacts, or those of the nodes carried inside it.
fn output(step: &Step) -> Artifacts {
    match step.resumed_inside() {
        Some(inner) => merged(inner.steps.iter().map(output)),
        None => step.artifacts.clone(),
    }
}

fn merged(parts: impl Iterator<Item = Artifacts>) -> Artifacts {
    Ok(parts.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}

/// The pinned variables for which a node would otherwise have another value.
fn overridden<'p>(
    step: &Step,
    config: &LaunchConfig,
    carried: &Dict,
    pinned: &'p Dict,
) -> Vec<&'p String> {
    let (template, none) = (config.default_variables().unwrap_or_default(), Dict::default());
    let sources = VariableSources {
        template: &template,
        node: &step.variables,
        artifacts: carried,
        workflow: &none,
    };
    let own = BTreeMap::from_iter(sources.ranked(RunKind::Job, config));
    let differs =
        |&(name, value): &(&String, &Json)| own.get(name).is_some_and(|own| !same(*own, value));
    pinned.iter().filter(differs).map(|(name, _)| name).collect()
}

/// Whether a nested workflow's own template can be started with the right variables.
fn fits(step: &Step, config: &LaunchConfig, carried: &Dict, scope: &Scope<'_>) -> bool {
    let arrives = |(name, value): (&String, &Json)| {
        takes_variable(config, name, value)
            && scope.variables.get(name).is_none_or(|outer| same(outer, value))
    };
    let mut replaced = overridden(step, config, carried, scope.pinned).into_iter();
    carried.iter().all(arrives) && !replaced.any(|name| config.takes_variable(name))
}

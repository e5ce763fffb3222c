//! Reading the graph that a companion is made from.
//!
//! It is that of the first run in a series of resumes, since later ones have only some of the nodes, with
//! carried values mixed into them.

use std::collections::BTreeMap;

use bide_controller::Error;
use bide_controller::api::{LaunchConfig, Node, Object, Run, RunKind, TemplateNode};
use bide_controller::tree::{NodeRef, in_running_order, labels};
use bide_json::Dict;

use super::graph::{self, Fate};
use super::history::{self, History};
use super::templates::{Problem, Templates, graph_problems, inherited};
use super::workflow::{Launch, Step, Target, Workflow};
use crate::launch::error::LaunchError;
use crate::verdict::is_within;

use crate::session::Context;

pub(super) fn read(cx: Context<'_>, history: &History) -> Result<Workflow, LaunchError> {
    let mut reader = Reader { cx, history, templates: Templates::new(cx)? };
    reader.of_run(history.run.clone(), "").map_err(|problem| match problem {
        Problem::Controller(error) => error.into(),
        Problem::Unfaithful(why) => history.refusal(vec![why]),
    })
}

struct Reader<'a> {
    cx: Context<'a>,
    history: &'a History,
    templates: Templates<'a>,
}

impl Reader<'_> {
    /// `prefix` starts the paths of its nodes.
    fn of_run(&mut self, run: Run, prefix: &str) -> Result<Workflow, Problem> {
        let (id, reference) = (run.id, run.reference());
        let first = history::first_run(self.cx, run)?;
        let companion = first.companion();
        let template = match companion.map(|it| it.original).or(first.launch.workflow_template()) {
            Some(template) => self.templates.workflow(template)?,
            None => None,
        };
        let template = template.ok_or_else(|| {
            format!("The {reference} has no workflow job template: that was deleted, or it is a bulk launch")
        })?;
        if companion.is_some_and(|it| it.nested_in.is_none()) || template.companion().is_some() {
            return Err(format!("No resume started {reference}, which is a companion's run").into());
        }
        let (variables, values) =
            (first.launch.variables(), inherited(|prompt| first.launch.value(prompt)));
        let (variables, values) = (variables.zip(values))
            .ok_or_else(|| format!("The controller does not show all values of {reference}"))?;
        let mut nodes = in_running_order(self.cx.client.nodes(first.id)?);
        if companion.is_some() {
            self.templates.restore_approvals(&mut nodes, template.id)?;
        }
        let (steps, problems) = Default::default();
        let workflow = Workflow { template, run: Some(id), values, variables, steps, problems };
        Ok(self.with_steps(workflow, &nodes, prefix)?)
    }

    /// A nested workflow that starts from its beginning.
    fn of_template(
        &mut self,
        template: Object,
        config: &LaunchConfig,
        prefix: &str,
    ) -> Result<Workflow, Error> {
        let graph = &self.templates.graph;
        let (row, nodes) = (graph.template(template.id).known(), graph.nodes(template.id).known());
        let (variables, values) =
            (config.default_variables(), inherited(|prompt| row?.value(prompt)));
        let is_whole = variables.is_some() && values.is_some() && nodes.is_some();
        let nodes = in_running_order(nodes.unwrap_or_default().to_vec());
        let name = &template.name;
        let problem =
            || format!("The controller does not show all values of the workflow '{name}'");
        let workflow = Workflow {
            problems: (!is_whole).then(problem).into_iter().collect(),
            template,
            run: None,
            values: values.unwrap_or_default(),
            variables: variables.unwrap_or_default(),
            steps: Vec::new(),
        };
        self.with_steps(workflow, &nodes, prefix)
    }

    fn with_steps(
        &mut self,
        mut workflow: Workflow,
        definitions: &[TemplateNode],
        prefix: &str,
    ) -> Result<Workflow, Error> {
        let history = self.history;
        let entries = workflow.run.map(|id| history.nodes_of(id)).unwrap_or_default();
        let past: BTreeMap<&str, &NodeRef<'_>> =
            entries.iter().map(|entry| (entry.node.identifier.as_str(), entry)).collect();
        let past_of = |node: &Node| past.get(node.identifier.as_str()).copied();
        let has_passed = |node: &Node| past_of(node).is_some_and(|past| history.is_done(past));
        let nodes: Vec<&Node> = definitions.iter().map(|it| &it.node).collect();
        let vertices = history::vertices(&nodes, has_passed);
        let fates = graph::fates(&vertices);
        let remaining =
            definitions.iter().zip(&fates).filter(|(_, fate)| **fate == Fate::Remaining);
        self.templates.read(remaining.map(|(node, _)| node))?;
        let steps =
            definitions.iter().zip(labels(definitions)).zip(vertices.into_iter().zip(&fates));
        for ((definition, label), (vertex, &fate)) in steps {
            let past = past_of(&definition.node);
            let path = past.map_or_else(|| format!("{prefix}{label}"), |past| past.path.clone());
            let is_first = fate != Fate::Skipped && !graph::follows_remaining(&vertex, &fates);
            let is_asked_for =
                history.from_node.as_ref().is_some_and(|from| is_within(&path, from));
            if is_first && !is_asked_for && past.is_some_and(history::is_job_deleted) {
                let problem =
                    format!("The job of {path} was deleted, so it is not known how it ended");
                workflow.problems.push(problem);
            }
            workflow.problems.extend(graph_problems(definition, &path));
            let job = past.and_then(|past| past.node.latest_job());
            let mut step = Step {
                identifier: definition.node.identifier.clone(),
                artifacts: match job.filter(|_| fate == Fate::Carried) {
                    Some(job) => history.artifacts(&path, job),
                    None => Ok(Dict::default()),
                },
                variables: definition.variables().unwrap_or_default(),
                target: None,
                path,
                vertex,
                fate,
            };
            if definition.nested_workflow().is_some() {
                // They win anyway, and the controller has copied them onto a node that started, secrets too.
                step.variables.retain(|name, _| !workflow.variables.contains_key(name));
            }
            if fate == Fate::Remaining {
                workflow.problems.extend(self.templates.lacks_role(definition, &step.path)?);
                match self.target(definition, past.filter(|_| is_first), &step.path) {
                    Ok(target) => step.target = Some(target),
                    Err(Problem::Unfaithful(why)) => workflow.problems.push(why),
                    Err(Problem::Controller(error)) => return Err(error),
                }
            }
            workflow.steps.push(step);
        }
        if workflow.carries_anything() {
            self.add_nested_templates(&mut workflow)?;
        }
        Ok(workflow)
    }

    /// `past` is given if nothing before the node runs again, so that a workflow in it can be resumed.
    fn target(
        &mut self,
        definition: &TemplateNode,
        past: Option<&NodeRef<'_>>,
        path: &str,
    ) -> Result<Target, Problem> {
        let mut target = self.templates.target(definition, path)?;
        let inner = past.and_then(|past| past.node.inner_workflow());
        if let (Target::Template(launch), Some(inner)) = (&mut target, inner)
            && launch.kind == RunKind::WorkflowJob
            && launch.config.is_some()
        {
            let nested =
                self.of_run(self.cx.client.run(inner.reference())?, &format!("{path}/"))?;
            launch.nested =
                Some(nested).filter(|it| it.carries_anything() && it.has_remaining_nodes());
        }
        Ok(target)
    }

    /// Each nested workflow that starts anew needs a companion if it does not take the carried values.
    fn add_nested_templates(&mut self, workflow: &mut Workflow) -> Result<(), Error> {
        for Step { target, path, .. } in &mut workflow.steps {
            let Some(Target::Template(launch)) = target else { continue };
            if let Launch { kind: RunKind::WorkflowJob, nested: None, config: Some(config), .. } =
                &**launch
                && let Some(template) = self.templates.workflow(launch.template)?
            {
                launch.nested = Some(self.of_template(template, config, &format!("{path}/"))?);
            }
        }
        Ok(())
    }
}

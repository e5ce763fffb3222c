//! The password questions of a workflow's nodes, at any depth.
//!
//! A workflow hands its variables to every node. The controller hides one only in the run whose own
//! survey asks for it, so the workflow job and all its other jobs show it in clear.

use std::collections::BTreeSet;

use bide_controller::api::{LaunchConfig, RunKind};
use bide_controller::graph::TemplateGraph;
use bide_controller::variables::is_secret;
use bide_controller::{Client, Error};
use bide_json::{Dict, Json};

use crate::session::Context;

/// Each takes a request. Further surveys count as unknown.
const MAX_SURVEYS: usize = 50;

/// Reads what [`password_variables`] needs.
pub fn read_surveys(
    client: Client<'_>,
    graph: &mut TemplateGraph,
    workflows: &[u64],
) -> Result<(), Error> {
    graph.read(client, workflows.iter().map(|id| (*id, RunKind::WorkflowJob)))?;
    let templates: Vec<u64> = graph.templates_in(workflows).map(|it| it.id).collect();
    graph.read_surveys(client, &templates, MAX_SURVEYS)
}

/// The variables that a node in this workflow asks for as a password, and whether those are all.
pub fn password_variables(graph: &TemplateGraph, workflow: u64) -> (BTreeSet<&str>, bool) {
    let templates = graph.templates_in(&[workflow]);
    let templates = templates.filter(|it| matches!(it.kind, RunKind::Job | RunKind::WorkflowJob));
    let surveys: Vec<_> = templates.map(|it| graph.questions(it.id).known()).collect();
    let is_whole = surveys.iter().all(Option::is_some)
        && graph.workflows_in(&[workflow]).iter().all(|id| graph.nodes(*id).known().is_some());
    let passwords = surveys.into_iter().flatten().flatten().filter(|it| it.is_secret());
    (passwords.map(|it| it.variable.as_str()).collect(), is_whole)
}

/// Keeps out of all output the variables of a launch, and of its workflow, that answer a node's
/// password question.
pub fn register_node_passwords(
    cx: Context<'_>,
    graph: &mut TemplateGraph,
    workflow: u64,
    config: &LaunchConfig,
    given: &Dict,
) -> Result<(), Error> {
    let own = config.own_variables().unwrap_or_default();
    if given.is_empty() && own.is_empty() {
        return Ok(());
    }
    read_surveys(cx.client, graph, &[workflow])?;
    let (names, _) = password_variables(graph, workflow);
    let answers = names.into_iter().filter_map(|name| given.get(name).or(own.get(name)));
    let answers = answers.filter(|it| !is_secret(it)).map(Json::to_value);
    answers.for_each(|answer| cx.events.secrets.add_all(&answer));
    Ok(())
}

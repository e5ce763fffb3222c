//! Hiding passwords in the variables of runs, before a result shows them.

use std::collections::{BTreeMap, BTreeSet};

use bide_controller::api::{Run, RunKind};
use bide_controller::graph::TemplateGraph;
use bide_controller::tree::{MAX_DEPTH, add_workflows};
use bide_controller::variables::{self, ENCRYPTED, is_secret};
use bide_controller::{Client, Error};
use bide_json::Json;
use serde::Deserialize;
use serde_json::Value;

use super::names::is_secret_name;
use super::questions::{password_variables, read_surveys};

/// The templates of a run and of the workflows around it. None stands for one that is unknown.
type Templates = BTreeSet<Option<u64>>;

/// Puts `$encrypted$` in place of each variable that answers a password question of any node in
/// a run's workflows. Where a survey is unknown, the variable's name decides.
///
/// `rows` are runs as the API gave them, and `workflows` the workflow jobs that are already read.
/// After an error the rows are as safe as their names can make them.
pub fn hide_passwords(
    client: Client<'_>,
    rows: &mut [Value],
    mut workflows: BTreeMap<u64, Run>,
) -> Result<(), Error> {
    let mut runs: Vec<(Run, &mut Value)> =
        rows.iter_mut().filter_map(|row| Some((with_workflow_variables(row)?, row))).collect();
    let outer = runs.iter().filter_map(|(run, _)| Some(run.workflow()?.id)).collect();
    let read = add_workflows(client, outer, &mut workflows);
    let around: Vec<Templates> = runs.iter().map(|(run, _)| templates(run, &workflows)).collect();
    let all: BTreeSet<u64> = around.iter().flatten().flatten().copied().collect();
    let (all, mut graph) = (Vec::from_iter(all), TemplateGraph::default());
    let read = read.and_then(|()| read_surveys(client, &mut graph, &all));
    let asked: BTreeMap<u64, _> =
        all.into_iter().map(|id| (id, password_variables(&graph, id))).collect();
    for ((_, row), templates) in runs.iter_mut().zip(around) {
        hide(row, |name| {
            templates.iter().any(|id| match id.and_then(|id| asked.get(&id)) {
                Some((names, is_whole)) => {
                    names.contains(name) || !is_whole && is_secret_name(name)
                }
                None => is_secret_name(name),
            })
        });
    }
    read
}

/// The run as the API gave it, without passwords. It cannot fail, since the verdict is in.
pub fn job_data(client: Client<'_>, run: &Run) -> Json {
    let mut rows = [run.raw.clone()];
    _ = hide_passwords(client, &mut rows, BTreeMap::new());
    let [row] = rows;
    run.artifacts.put_back(row)
}

/// The run, if it is a workflow or in one, and has a variable that may need hiding.
fn with_workflow_variables(row: &Value) -> Option<Run> {
    let run = <Run as Deserialize>::deserialize(row).ok()?.slim();
    let is_in_workflow = is_workflow(&run) || run.workflow().is_some();
    let variables = is_in_workflow.then(|| variables::of_row(row))??;
    variables.values().any(|value| value != ENCRYPTED).then_some(run)
}

fn is_workflow(run: &Run) -> bool {
    run.kind == RunKind::WorkflowJob && run.is_sliced_job != Some(true)
}

fn templates(run: &Run, workflows: &BTreeMap<u64, Run>) -> Templates {
    let outer = |run: &Option<&Run>| Some(workflows.get(&run.as_ref()?.workflow()?.id));
    let around = std::iter::successors(Some(Some(run)), outer).take(MAX_DEPTH + 2);
    around.filter(|run| run.is_none_or(is_workflow)).map(|run| run?.unified_job_template).collect()
}

fn hide(row: &mut Value, is_password: impl Fn(&str) -> bool) {
    let Some(mut variables) = variables::of_row(row) else { return };
    let mut is_changed = false;
    for (name, value) in variables.iter_mut().filter(|(_, value)| *value != ENCRYPTED) {
        let is_empty = value.scalar().is_some_and(|it| it.is_null() || it.is_boolean() || it == "");
        // A password that was handed down to a nested workflow can show as its ciphertext.
        if is_secret(value) || !is_empty && is_password(name) {
            (*value, is_changed) = (ENCRYPTED.into(), true);
        }
    }
    if is_changed {
        variables::replace_in(row, &variables);
    }
}

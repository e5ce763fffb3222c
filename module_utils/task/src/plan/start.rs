//! `cannot_start`: a node that will fail, or go without a required answer, once all before it have run.

use std::collections::BTreeMap;

use bide_controller::api::Prompt;
use bide_plan::{Forecast, PlannedNode};

use super::scope::at_nodes;
use crate::verdict::{Finding, FindingKind, Headline, Level, Policy};

/// `is_told` says that another finding has what is wrong with a limit.
pub fn cannot_start(
    forecast: &Forecast<'_>,
    policy: &Policy,
    is_told: impl Fn(&str) -> bool,
) -> Vec<Finding> {
    let mut paths: BTreeMap<(bool, String), Vec<&str>> = BTreeMap::new();
    for (at, node) in forecast.nodes.ahead() {
        let limit = node
            .text(Prompt::LIMIT)
            .ok()
            .filter(|it| node.runs_on_hosts() && !it.is_empty() && !is_told(it));
        let hosts = limit.and_then(|limit| lacks_hosts(forecast, at, node, limit));
        // The controller checks the rest itself, if the job is launched alone.
        let others = if node.row.is_some() { lacks(forecast, node) } else { Vec::new() };
        for why in others.into_iter().chain(hosts) {
            paths.entry((!node.is_on_success_path, why)).or_default().push(&node.path);
        }
    }
    let finding = |((is_aside, why), paths): (&(bool, String), &Vec<&str>)| {
        at_nodes(policy, paths, |paths| {
            let headline = Headline::new(format!("{paths} cannot start"));
            let finding = Finding::new(
                FindingKind::CannotStart,
                headline,
                format!("{paths} cannot start: {why}."),
            );
            finding.at_most(if *is_aside { Level::Warns } else { Level::Fails })
        })
    };
    paths.iter().filter_map(finding).collect()
}

fn lacks(forecast: &Forecast<'_>, node: &PlannedNode) -> Vec<String> {
    let Some(id) = node.template else {
        return vec!["its template was deleted. Give the node one, or remove it".to_owned()];
    };
    let (graph, mut faults) = (&forecast.facts.graph, Vec::new());
    faults.extend(
        node.is_recursive.then(|| "it starts a workflow that it is itself part of".to_owned()),
    );
    if node.runs_on_hosts() {
        faults.extend((node.inventory() == Ok(None)).then(|| {
            "it has no inventory. Give one to the launch, the node or its template".to_owned()
        }));
        faults.extend(
            graph
                .template(id)
                .known()
                .filter(|it| it.object.lacks_project())
                .map(|_| "its template has no project".to_owned()),
        );
        let asking = forecast
            .credentials(node)
            .unwrap_or_default()
            .iter()
            .filter(|it| !it.passwords_needed.is_empty());
        faults.extend(asking.map(|it| format!("the credential '{}' asks for a password, which no workflow can give. Use one that stores it", it.name)));
    }
    for question in graph.questions(id).known().unwrap_or_default().iter().filter(|it| it.required)
    {
        let is_answered = node.variables.get(&question.variable).is_some_and(|it| it.value != *"");
        faults.extend((!is_answered && node.variables.more.is_none()).then(|| {
            format!("its survey requires {}, and nothing gives that. Answer it in the launch or on the node", question.variable)
        }));
    }
    faults
}

/// Ansible refuses a limit that leaves it no host, unless the inventory has none to begin with.
fn lacks_hosts(
    forecast: &Forecast<'_>,
    at: usize,
    job: &PlannedNode,
    limit: &str,
) -> Option<String> {
    let id = job.inventory().ok()??;
    let (selected, all) =
        (forecast.hosts(at, job).ok()?.len(), forecast.inventory(at, id).ok()?.hosts().len());
    let (inventory, slices) =
        (forecast.facts.inventory_name(id), all.min(*job.slices.as_ref().ok()? as usize));
    let can_pin = job
        .template
        .and_then(|id| forecast.facts.graph.template(id).known())
        .is_some_and(|it| it.pins_hosts());
    match selected {
        0 if all > 0 => Some(format!("the limit '{limit:.80}' selects no host of {inventory}")),
        _ if selected < slices && !can_pin => Some(format!(
            "the limit '{limit:.80}' selects {selected} of the hosts of {inventory}, so one of its {slices} slices has none and fails. Use fewer slices"
        )),
        _ => None,
    }
}

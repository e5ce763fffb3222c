//! Which of a workflow's nodes a launch value reaches. The controller hands it only to those whose own
//! template prompts for it, and says nothing about the rest.

use std::collections::{BTreeSet, VecDeque};

use serde_json::Value;

use super::TemplateKind;
use super::form::Form;
use super::values::{Prompt, Values};
use crate::api::{Endpoint, Node, RunKind};
use crate::lookup::Object;
use crate::{Client, Error};

const MOST_WORKFLOWS: usize = 50;
const MOST_NODES: usize = 10_000;
const MOST_NAMED: usize = 20;

/// A node that runs a job template or a workflow.
struct Target {
    label: String,
    /// None if this user may not read it.
    template: Option<Object>,
}

impl Target {
    /// Whether it runs with `value`. None if that cannot be told.
    fn has(&self, prompt: Prompt, value: &Value) -> Option<bool> {
        let raw = &self.template.as_ref()?.raw;
        Some(raw.get(prompt.flag)? == true || raw.get(prompt.field) == Some(value))
    }
}

pub(super) fn warnings(
    client: &Client,
    workflow: u64,
    form: &Form,
    values: &Values,
) -> Result<Vec<String>, Error> {
    let mut warnings = Vec::new();
    if !form.node_templates_missing.is_empty() {
        warnings.push(format!(
            "The template of {} of the workflow's nodes was deleted. Such a node fails when it is reached.",
            form.node_templates_missing.len()
        ));
    }
    // Labels stay on the workflow job.
    let mut handed_down = values.given();
    handed_down.retain(|(prompt, _)| *prompt != Prompt::LABELS);
    if handed_down.is_empty() {
        return Ok(warnings);
    }
    let outer = targets(client, workflow, "")?;
    for (prompt, value) in &handed_down {
        if *prompt == Prompt::LIMIT {
            warnings.extend(limit_warnings(client, workflow, &outer, value)?);
        } else if !outer.is_empty()
            && outer.iter().all(|one| one.has(*prompt, value) == Some(false))
        {
            let field = prompt.field;
            warnings.push(format!("No node's template prompts for {field}, so it has no effect."));
        }
    }
    Ok(warnings)
}

/// A node that misses the limit runs on more hosts than were meant, so each is named, at any depth.
fn limit_warnings(
    client: &Client,
    workflow: u64,
    outer: &[Target],
    limit: &Value,
) -> Result<Vec<String>, Error> {
    let (mut missed, mut unknown) = (Vec::new(), Vec::new());
    let (mut nested, mut seen) = (VecDeque::new(), BTreeSet::from([workflow]));
    let mut sort = |targets: &[Target], nested: &mut VecDeque<(u64, String)>| {
        for target in targets {
            let inner = target.template.as_ref();
            let inner = inner.filter(|one| TemplateKind::of(one) == Some(TemplateKind::Workflow));
            match (target.has(Prompt::LIMIT, limit), inner) {
                (Some(false), _) => missed.push(target.label.clone()),
                (Some(true), Some(inner)) if seen.len() <= MOST_WORKFLOWS => {
                    nested.extend(seen.insert(inner.id).then(|| (inner.id, target.label.clone())));
                }
                (Some(true), None) => {}
                _ => unknown.push(target.label.clone()),
            }
        }
    };
    sort(outer, &mut nested);
    while let Some((inner, label)) = nested.pop_front() {
        sort(&targets(client, inner, &format!(" in {label}"))?, &mut nested);
    }
    let missed = name(missed).map(|nodes| {
        format!(
            "The limit does not reach {nodes}: a node whose template does not prompt for a limit runs \
             with the template's own, or with none."
        )
    });
    let unknown = name(unknown).map(|nodes| {
        format!(
            "The limit may not reach {nodes}: whether the template prompts for one cannot be read."
        )
    });
    Ok(missed.into_iter().chain(unknown).collect())
}

fn name(mut labels: Vec<String>) -> Option<String> {
    let more = labels.len().saturating_sub(MOST_NAMED);
    labels.truncate(MOST_NAMED);
    labels.extend((more > 0).then(|| format!("{more} more")));
    (!labels.is_empty()).then(|| labels.join(", "))
}

fn targets(client: &Client, workflow: u64, place: &str) -> Result<Vec<Target>, Error> {
    let list = TemplateKind::Workflow.below(workflow, "workflow_nodes").with("order_by", "id");
    let nodes: Vec<Node> = client.list(list, MOST_NODES)?;
    let runs_playbooks = |kind| matches!(kind, RunKind::Job | RunKind::WorkflowJob);
    let nodes = nodes.iter().filter_map(|node| Some((node, node.template()?)));
    let nodes: Vec<_> = nodes.filter(|(_, template)| runs_playbooks(template.kind)).collect();
    let ids: BTreeSet<u64> = nodes.iter().map(|(_, template)| template.id).collect();
    let readable: Vec<Object> =
        client.list_by_id(&Endpoint::new("unified_job_templates"), &Vec::from_iter(ids))?;
    let targets = nodes.iter().map(|(node, template)| Target {
        label: format!("node {} ('{}'){place}", node.identifier, template.name),
        template: readable.iter().find(|row| row.id == template.id).cloned(),
    });
    Ok(targets.collect())
}

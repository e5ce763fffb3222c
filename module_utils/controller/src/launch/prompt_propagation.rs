//! Which of a workflow's nodes a launch value reaches. The controller hands it only to those whose own
//! template prompts for it, and says nothing about the rest.

use std::collections::{BTreeSet, VecDeque};

use serde_json::Value;

use super::TemplateKind;
use super::config::LaunchConfig;
use super::values::{Prompt, Values, is_blank};
use crate::api::Endpoint;
use crate::lookup::Object;
use crate::{Client, Error};

const MAX_WORKFLOWS: usize = 50;
const MAX_NODES: usize = 10_000;
const MAX_NAMED: usize = 20;

/// A node that runs a job template or a workflow.
struct Target {
    label: String,
    /// The node's row, with its own launch values.
    node: Value,
    /// None if this user may not read it.
    template: Option<Object>,
}

impl Target {
    /// Whether it runs with `value`. None if that cannot be told.
    fn has(&self, prompt: Prompt, value: &Value) -> Option<bool> {
        let raw = &self.template.as_ref()?.raw;
        Some(raw.get(prompt.flag)? == true || raw.get(prompt.field) == Some(value))
    }

    /// Whether an empty value from the workflow replaces one of the node or of its template.
    fn loses(&self, prompt: Prompt) -> bool {
        let has_own = |row: &Value| row.get(prompt.field).is_some_and(|value| !is_blank(value));
        let template = self.template.as_ref().map(|template| &template.raw);
        match template.and_then(|template| template.get(prompt.flag)?.as_bool()) {
            Some(asks) => asks && (has_own(&self.node) || template.is_some_and(has_own)),
            // A node can be given a value only if its template prompts for it.
            None => has_own(&self.node),
        }
    }
}

pub(super) fn warnings(
    client: &Client,
    workflow: u64,
    config: &LaunchConfig,
    values: &Values,
) -> Result<Vec<String>, Error> {
    let mut warnings = Vec::new();
    if !config.node_templates_missing.is_empty() {
        warnings.push(format!(
            "The template of {} of the workflow's nodes was deleted. Such a node fails when it is reached.",
            config.node_templates_missing.len()
        ));
    }
    // Labels stay on the workflow job.
    let mut handed_down = values.given();
    handed_down.retain(|(prompt, _)| *prompt != Prompt::LABELS);
    // A workflow's own value is null until it is set. Once cleared it is "", and that is handed down.
    let is_given = |prompt: &Prompt| handed_down.iter().any(|(given, _)| given == prompt);
    let cleared: Vec<_> = Prompt::ALL
        .into_iter()
        .filter(|prompt| config.own(*prompt) == "" && !is_given(prompt))
        .collect();
    if handed_down.is_empty() && cleared.is_empty() {
        return Ok(warnings);
    }
    let outer = targets(client, workflow, "")?;
    for prompt in cleared {
        warnings.extend(cleared_warning(client, workflow, &outer, prompt)?);
    }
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

/// Calls `visit` for each of `outer`, and for the nodes of each nested workflow for which it returns true.
/// Returns the labels of the workflows that were too many to read.
fn walk(
    client: &Client,
    workflow: u64,
    outer: &[Target],
    mut visit: impl FnMut(&Target) -> bool,
) -> Result<Vec<String>, Error> {
    let (mut nested, mut seen, mut unread) =
        (VecDeque::new(), BTreeSet::from([workflow]), Vec::new());
    let mut visit_all = |targets: &[Target], nested: &mut VecDeque<(u64, String)>| {
        for target in targets {
            let inner = target.template.as_ref();
            let inner = inner.filter(|one| TemplateKind::of(one) == Some(TemplateKind::Workflow));
            match (visit(target), inner) {
                (true, Some(_)) if seen.len() > MAX_WORKFLOWS => unread.push(target.label.clone()),
                (true, Some(inner)) if seen.insert(inner.id) => {
                    nested.push_back((inner.id, target.label.clone()));
                }
                _ => {}
            }
        }
    };
    visit_all(outer, &mut nested);
    while let Some((inner, label)) = nested.pop_front() {
        visit_all(&targets(client, inner, &format!(" in {label}"))?, &mut nested);
    }
    Ok(unread)
}

fn cleared_warning(
    client: &Client,
    workflow: u64,
    outer: &[Target],
    prompt: Prompt,
) -> Result<Option<String>, Error> {
    let mut overridden = Vec::new();
    walk(client, workflow, outer, |target| {
        overridden.extend(target.loses(prompt).then(|| target.label.clone()));
        target.has(prompt, &"".into()) == Some(true)
    })?;
    let effect = if prompt == Prompt::LIMIT { ", so every host is a target" } else { "" };
    Ok(name(overridden).map(|nodes| {
        format!(
            "The workflow's own {field} is an empty text, which replaces the {field} of {nodes}{effect}. \
             Set it to null on the workflow job template.",
            field = prompt.field
        )
    }))
}

/// A node that misses the limit runs on more hosts than were meant, so each is named, at any depth.
fn limit_warnings(
    client: &Client,
    workflow: u64,
    outer: &[Target],
    limit: &Value,
) -> Result<Vec<String>, Error> {
    let (mut missed, mut unknown) = (Vec::new(), Vec::new());
    let unread = walk(client, workflow, outer, |target| {
        let has_limit = target.has(Prompt::LIMIT, limit);
        match has_limit {
            Some(true) => {}
            Some(false) => missed.push(target.label.clone()),
            None => unknown.push(target.label.clone()),
        }
        has_limit == Some(true)
    })?;
    unknown.extend(unread);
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
    let more = labels.len().saturating_sub(MAX_NAMED);
    labels.truncate(MAX_NAMED);
    labels.extend((more > 0).then(|| format!("{more} more")));
    (!labels.is_empty()).then(|| labels.join(", "))
}

fn targets(client: &Client, workflow: u64, place: &str) -> Result<Vec<Target>, Error> {
    let list = TemplateKind::Workflow.below(workflow, "workflow_nodes").with("order_by", "id");
    let nodes: Vec<Value> = client.list(list, MAX_NODES)?;
    let nodes: Vec<_> =
        nodes.into_iter().filter_map(|node| Some((playbook_template(&node)?, node))).collect();
    let ids: BTreeSet<u64> = nodes.iter().map(|(id, _)| *id).collect();
    let readable: Vec<Object> =
        client.list_by_id(&Endpoint::new("unified_job_templates"), &Vec::from_iter(ids))?;
    let target = |(id, node): (u64, Value)| {
        let template = readable.iter().find(|row| row.id == id).cloned();
        let text = |path| node.pointer(path).and_then(Value::as_str);
        let name = text("/summary_fields/unified_job_template/name");
        let name = name.or(template.as_ref().map(|row| row.name.as_str())).unwrap_or_default();
        let label = format!("node {} ('{name}'){place}", text("/identifier").unwrap_or_default());
        let is_other = |row: &Object| row.text("type").is_some() && TemplateKind::of(row).is_none();
        (!template.as_ref().is_some_and(is_other)).then_some(Target { label, node, template })
    };
    Ok(nodes.into_iter().filter_map(target).collect())
}

/// The id of the node's template, unless it is deleted or is known to run no playbook.
fn playbook_template(node: &Value) -> Option<u64> {
    let summary = |field| node.pointer("/summary_fields/unified_job_template")?.get(field);
    let id = node.get("unified_job_template").or_else(|| summary("id"))?.as_u64()?;
    summary("unified_job_type")
        .is_none_or(|kind| kind == "job" || kind == "workflow_job")
        .then_some(id)
}

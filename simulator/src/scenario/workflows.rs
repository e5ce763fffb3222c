//! Resolves the nodes and edges of a workflow.

use std::ops::Range;
use std::sync::Arc;

use serde_saphyr::Spanned;

use super::catalog::{Catalog, Decision, Edge, Gate, Node};
use super::format::{self, Trigger};
use super::names::{Result, declared_twice, unknown};
use super::templates::blank;
use super::values::Prompt;
use super::yaml::{Name, ScenarioError};
use crate::text::uuid;
use crate::types::{Id, Kind};

pub fn add_nodes(catalog: &mut Catalog, id: Id, workflow: &format::Workflow) -> Result<()> {
    let organization = catalog.templates.get(&id).and_then(|it| it.object.organization);
    let mut nodes: Vec<Node> = Vec::new();
    // An entry with a `count` stands for several nodes.
    let mut entries: Vec<(&format::Node, Range<usize>)> = Vec::new();
    for entry in &workflow.nodes {
        let node = resolve_node(catalog, entry, organization)?;
        let (it, first) = (&entry.value, nodes.len());
        for number in 1..=it.count.unwrap_or(1) {
            let identifier = match (&it.identifier, it.count) {
                (Some(name), Some(_)) => format!("{}-{number}", name.value),
                (Some(name), None) => name.value.clone(),
                (None, _) => uuid(id, nodes.len()),
            };
            if let Some(name) = &it.identifier
                && nodes.iter().any(|node| node.identifier == identifier)
            {
                return Err(declared_twice(name));
            }
            let node_id = (catalog.nodes.len() + nodes.len() + 1) as Id;
            nodes.push(Node { id: node_id, workflow: id, identifier, ..node.clone() });
        }
        entries.push((it, first..nodes.len()));
    }

    for (it, parents) in &entries {
        let plain = [
            (Trigger::Success, &it.success),
            (Trigger::Failure, &it.failure),
            (Trigger::Always, &it.always),
        ];
        let plain = plain.into_iter().flat_map(|(trigger, names)| {
            names.iter().map(move |name| (Edge::Plain(trigger), name))
        });
        let tested =
            it.conditions.iter().enumerate().map(|(at, it)| (Edge::Condition(at), &it.node));
        for (edge, name) in plain.chain(tested) {
            let children = positions(&entries, name)?;
            for parent in parents.clone() {
                link(&mut nodes, edge, parent, children.clone(), name)?;
            }
        }
    }

    let nodes: Vec<_> = nodes.into_iter().map(Arc::new).collect();
    catalog.nodes.extend(nodes.iter().cloned());
    if let Some(template) = catalog.templates.get_mut(&id) {
        template.nodes = nodes;
    }
    Ok(())
}

fn positions(entries: &[(&format::Node, Range<usize>)], name: &Name) -> Result<Range<usize>> {
    let named =
        || entries.iter().filter_map(|(it, at)| Some((&*it.identifier.as_ref()?.value, at)));
    let found = named().find(|(identifier, _)| *identifier == name.value);
    found.map(|(_, at)| at.clone()).ok_or_else(|| unknown(name, "node", named().map(|it| it.0)))
}

fn link(
    nodes: &mut [Node],
    edge: Edge,
    parent: usize,
    to: Range<usize>,
    name: &Name,
) -> Result<()> {
    for child in to {
        if reaches(nodes, child, parent) {
            let problem = format!("the edge to `{}` closes a cycle, which AWX forbids", name.value);
            return Err(ScenarioError::at(name, problem));
        }
        if let Ok([from, to]) = nodes.get_disjoint_mut([parent, child]) {
            from.children.push((edge, child));
            to.parents.push((edge, parent));
        }
    }
    Ok(())
}

pub fn reaches(nodes: &[Node], from: usize, to: usize) -> bool {
    let (mut seen, mut ahead) = (std::collections::BTreeSet::new(), vec![from]);
    while let Some(at) = ahead.pop() {
        if let Some(node) = nodes.get(at).filter(|_| seen.insert(at)) {
            ahead.extend(node.children.iter().map(|(_, child)| child));
        }
    }
    seen.contains(&to)
}

fn resolve_node(
    catalog: &mut Catalog,
    entry: &Spanned<format::Node>,
    organization: Option<Id>,
) -> Result<Node> {
    let it = &entry.value;
    let mut values = catalog.resolve_values(&it.values(), organization)?;
    let keys = [&it.job_template, &it.workflow, &it.project, &it.inventory_source, &it.system_job];
    let targets = catalog.find_targets(keys, organization)?;
    check_keys(catalog, entry)?;
    let template = match (targets.as_slice(), &it.approval, it.deleted_template) {
        ([template], None, false) => Some(*template),
        ([], None, true) => None,
        ([], Some(name), false) => {
            let timeout = values.id(Prompt::Timeout).unwrap_or(0);
            values.fields.remove(&Prompt::Timeout);
            Some(add_approval(catalog, name, it, timeout)?)
        }
        _ => {
            let problem = "a node needs exactly one of `job_template`, `workflow`, `approval`, \
                           `project`, `inventory_source`, `system_job` and `deleted_template`";
            return Err(ScenarioError::at(entry, problem));
        }
    };
    Ok(Node {
        template,
        values,
        conditions: it.conditions.clone(),
        all_parents_must_converge: it.all_parents_must_converge,
        max_retries: it.max_retries.unwrap_or(0).into(),
        retry_delay: it.retry_delay.unwrap_or_default().0,
        unknown_type: it.unknown_type.clone(),
        behavior: it.run.as_ref().map(|run| catalog.resolve_behavior(run)).transpose()?,
        reruns: it.reruns.iter().map(|run| catalog.resolve_behavior(run)).collect::<Result<_>>()?,
        ..Node::default()
    })
}

/// Refuses keys that the node's kind or the controller does not have.
fn check_keys(catalog: &Catalog, entry: &Spanned<format::Node>) -> Result<()> {
    let it = &entry.value;
    let ascender_keys = [
        ("required_approvals", it.required_approvals.is_some()),
        ("on_timeout", it.on_timeout.is_some()),
        ("context_message", it.context_message.is_some()),
        ("max_retries", it.max_retries.is_some()),
        ("conditions", !it.conditions.is_empty()),
    ];
    if let Some((key, _)) = ascender_keys.into_iter().find(|(_, is_given)| *is_given) {
        catalog.require_ascender(key, entry)?;
    }
    let is_approval = it.approval.is_some();
    let problem = if !is_approval && (!it.decide.0.is_empty() || it.expiry_delay.is_some()) {
        "`decide` and `expiry_delay` belong on an `approval`"
    } else if !is_approval
        && (it.required_approvals.is_some()
            || it.on_timeout.is_some()
            || it.context_message.is_some())
    {
        "`required_approvals`, `on_timeout` and `context_message` belong on an `approval`"
    } else if it.retry_delay.is_some() && it.max_retries.is_none() {
        "`retry_delay` needs `max_retries`"
    } else if !it.reruns.is_empty() && it.max_retries.is_none() {
        "a node's `reruns` need `max_retries`"
    } else if it.unknown_type.is_some() && it.job_template.is_none() {
        "`unknown_type` needs a `job_template`"
    } else {
        return Ok(());
    };
    Err(ScenarioError::at(entry, problem))
}

fn add_approval(catalog: &mut Catalog, name: &Name, it: &format::Node, timeout: u64) -> Result<Id> {
    let decisions = it.decide.0.iter().map(|decide| {
        let by = catalog.find_user(&decide.by)?;
        Ok(Decision {
            after: decide.after.0,
            action: decide.action,
            by,
            comment: decide.comment.clone(),
        })
    });
    let id = catalog.templates.keys().next_back().map_or(1, |last| last + 1);
    let mut template = blank(Kind::Approval, id, &name.value, None);
    template.gate = Gate {
        context_template: String::new(),
        timeout,
        expiry_delay: it.expiry_delay.unwrap_or_default().0,
        required_votes: it.required_approvals.map_or(1, |count| count.get().into()),
        on_timeout: it.on_timeout,
        context_message: it.context_message.clone().unwrap_or_default(),
        decisions: decisions.collect::<Result<_>>()?,
    };
    catalog.templates.insert(id, template);
    Ok(id)
}

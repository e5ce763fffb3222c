//! Writes to the nodes of workflow job templates.

use std::sync::Arc;

use serde_json::json;

use super::actions::made;
use super::body::{self, Body};
use super::rows::Model;
use super::workflows::require_admin;
use super::{Answer, Call, bad_request, forbidden, no_such_page, not_allowed};
use crate::model::World;
use crate::model::editing::EdgeError;
use crate::scenario::catalog::{Family, Node, Template, by_id};
use crate::scenario::format::{Action, Trigger};
use crate::scenario::values::{Prompt, Values};
use crate::text::uuid;
use crate::types::{Id, Kind};
use crate::wire::Response;

const LISTS: [(Prompt, Family); 3] = [
    (Prompt::Credentials, Family::Credential),
    (Prompt::Labels, Family::Label),
    (Prompt::InstanceGroups, Family::InstanceGroup),
];

/// A node of a workflow that the caller may change.
fn editable(world: &World, call: &Call, id: Id) -> Result<Arc<Node>, Response> {
    let node = by_id(&world.catalog.nodes, id).ok_or_else(no_such_page)?;
    require_admin(world, call, node.workflow).map(|()| Arc::clone(node))
}

pub fn create(world: &mut World, call: &Call, workflow: Id) -> Answer {
    let id = add(world, call, workflow)?;
    Ok(made(world, call, Model::TemplateNode, id))
}

fn add(world: &mut World, call: &Call, workflow: Id) -> Result<Id, Response> {
    let (mut body, view) = (Body::parse(call.request)?, call.view(world));
    body.fields.retain(|_, value| !value.is_null());
    let template = body.take("unified_job_template", |it| body::key(&view, Family::Template, it));
    let is_field =
        |it: &&Prompt| **it != Prompt::Variables && LISTS.iter().all(|list| list.0 != **it);
    let mut values =
        body.values(&view, &Vec::from_iter(Prompt::of(Kind::Job).iter().filter(is_field).copied()));
    values.vars = body.take("extra_data", body::variables).unwrap_or_default();
    let identifier = body.take("identifier", body::text);
    let identifier = identifier.unwrap_or_else(|| uuid(workflow, world.catalog.nodes.len()));
    let converges = body.take("all_parents_must_converge", body::flag).unwrap_or_default();
    let max_retries = world.is_ascender().then(|| body.take("max_retries", body::count)).flatten();
    let siblings = &world.template(Some(workflow)).ok_or_else(no_such_page)?.nodes;
    if siblings.iter().any(|node| node.identifier == identifier) {
        let message = "Workflow job template node with this Identifier and Workflow job template already exists.";
        body.complain("__all__", message);
    }
    match world.template(template) {
        Some(template) => check_prompts(template, &values, &mut body),
        None => values = Values::default(),
    }
    body.check()?;
    require_admin(world, call, workflow)?;
    let may_start = world.template(template).is_none_or(|it| world.may_start(call.user, it));
    if !may_start || !world.may_use(call.user, &values) {
        return Err(forbidden());
    }
    let node = Node {
        identifier,
        template,
        values,
        all_parents_must_converge: converges,
        max_retries: max_retries.unwrap_or_default() as usize,
        ..Node::default()
    };
    world.add_node(workflow, node).ok_or_else(no_such_page)
}

/// A required answer may be left out, since the workflow can give it.
fn check_prompts(template: &Template, values: &Values, body: &mut Body) {
    let unprompted = template.sort(values).unprompted;
    for prompt in unprompted.fields.keys() {
        body.complain(prompt.field(), "Field is not configured to prompt on launch.");
    }
    if !unprompted.vars.is_empty() {
        let names = Vec::from_iter(unprompted.vars.keys().map(String::as_str)).join(", ");
        body.complain("extra_data", format!("Variables {names} are not allowed on launch."));
    }
    for question in &template.survey {
        let answer = values.vars.get(&question.variable);
        for problem in answer.map(|it| question.problems(Some(it))).unwrap_or_default() {
            body.complain("variables_needed_to_start", problem);
        }
    }
    if template.kind == Kind::Job
        && template.values.id(Prompt::Inventory).or(values.id(Prompt::Inventory)).is_none()
    {
        body.complain(
            "resources_needed_to_start",
            "Job Template inventory is missing or undefined.",
        );
    }
}

pub fn delete(world: &mut World, call: &Call, id: Id) -> Answer {
    editable(world, call, id)?;
    world.delete_node(id);
    Ok(Response::empty(204))
}

pub fn create_approval(world: &mut World, call: &Call, id: Id) -> Answer {
    editable(world, call, id)?;
    let mut body = Body::parse(call.request)?;
    body.require("name");
    let name = body.take("name", body::text).unwrap_or_default();
    let description = body.take("description", body::text).unwrap_or_default();
    let timeout = body.take("timeout", body::count).unwrap_or_default();
    if !world.is_ascender() {
        body.fields.clear();
    }
    let votes = body.take("required_approvals", body::count).unwrap_or(1);
    let on_timeout = body.take("on_timeout", |it| body::choice(it, &["approve", "deny"]));
    let context = body.take("context_template", body::text).unwrap_or_default();
    body.check()?;
    let template = world.add_approval(id, &name, &description, timeout).ok_or_else(no_such_page)?;
    let gate = &mut world.template_mut(template).ok_or_else(no_such_page)?.gate;
    (gate.required_votes, gate.context_template) = (votes as usize, context);
    gate.on_timeout = on_timeout.filter(|it| it == "approve").map(|_| Action::Approve);
    Ok(made(world, call, Model::Template(Some(Kind::Approval)), template))
}

/// A POST to one of the lists below a node.
pub fn attach(world: &mut World, call: &Call, id: Id, list: &str) -> Answer {
    let node = editable(world, call, id)?;
    let trigger = match list {
        "success_nodes" => Trigger::Success,
        "failure_nodes" => Trigger::Failure,
        "always_nodes" => Trigger::Always,
        _ => return attach_prompt(world, call, &node, list),
    };
    let given = Body::parse(call.request)?.attachment()?;
    let (child, is_joined) = match given {
        Some(given) => given,
        None => (add(world, call, node.workflow)?, true),
    };
    match world.set_edge(id, trigger, child, is_joined).ok_or_else(forbidden)? {
        Err(EdgeError::Cycle) => Err(bad_request(json!({"Error": "Cycle detected."}))),
        Err(EdgeError::OtherEdge) => {
            Err(bad_request(json!({"Error": "Relationship not allowed."})))
        }
        Ok(()) if given.is_some() => Ok(Response::empty(204)),
        Ok(()) => Ok(made(world, call, Model::TemplateNode, child)),
    }
}

fn attach_prompt(world: &mut World, call: &Call, node: &Node, list: &str) -> Answer {
    let found = LISTS.into_iter().find(|(prompt, _)| prompt.field() == list);
    let (prompt, family) = found.ok_or_else(|| not_allowed(call.request))?;
    let (id, is_added) = Body::parse(call.request)?.existing(&call.view(world), family)?;
    let mut added = Values::default();
    added.set(prompt, vec![id]);
    if is_added && !world.may_use(call.user, &added) {
        return Err(forbidden());
    }
    let asks = world.template(node.template).is_some_and(|it| it.asks.contains(&prompt));
    if is_added && prompt == Prompt::Credentials && !asks {
        let msg = "Related template is not configured to accept credentials on launch.";
        return Err(bad_request(json!({ "msg": msg })));
    }
    let mut ids = node.values.ids(prompt);
    ids.retain(|other| *other != id);
    ids.extend(is_added.then_some(id));
    world.edit_node(node.id, |node| node.values.set(prompt, ids));
    Ok(Response::empty(204))
}

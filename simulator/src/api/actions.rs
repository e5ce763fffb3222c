//! Writes that launch nothing: cancels, decisions, deletions, tokens and labels.

use serde_json::json;

use super::body::{self, Body};
use super::json::Json;
use super::render::Form;
use super::rows::Model;
use super::{Answer, Call, bad_request, forbidden, no_such_page, not_allowed, ok};
use crate::model::World;
use crate::model::approvals::VoteError;
use crate::model::run::Run;
use crate::scenario::catalog::{Family, Role, Template, by_id_mut};
use crate::scenario::format::Action;
use crate::scenario::values::Prompt;
use crate::time::SECOND;
use crate::types::{Id, Kind};
use crate::wire::Response;

pub fn can_cancel(run: &Run) -> Response {
    ok(match run.kind {
        Kind::Workflow => {
            json!({"can_cancel": run.is_active(), "job_explanation": run.explanation})
        }
        _ => json!({"can_cancel": run.is_active()}),
    })
}

pub fn cancel(world: &mut World, call: &Call, id: Id) -> Answer {
    let run = world.run(id).ok_or_else(no_such_page)?;
    if !world.may_cancel(call.user, run) {
        return Err(forbidden());
    }
    if !run.is_active() {
        return Err(not_allowed(call.request));
    }
    world.request_cancel(id);
    Ok(Response::empty(202))
}

pub fn decide(world: &mut World, call: &Call, id: Id, action: Action) -> Answer {
    if !world.may_decide(call.user, world.run(id).ok_or_else(no_such_page)?) {
        return Err(forbidden());
    }
    // AWX does not read the body, and Ascender drops a comment that is not text.
    let body = world.is_ascender().then(|| Body::parse(call.request)).transpose()?;
    let comment = body.as_ref().and_then(|it| it.fields.get("comment")?.as_str());
    let error = match world.decide(id, action, call.user.id, comment.unwrap_or_default()) {
        Ok(()) => return Ok(Response::empty(204)),
        Err(VoteError::AlreadyDecided) => "This workflow step has already been approved or denied.",
        Err(VoteError::AlreadyVoted) => "You have already voted on this workflow step.",
    };
    Err(bad_request(json!({ "error": error })))
}

pub fn delete(world: &mut World, call: &Call, model: Model, id: Id) -> Answer {
    match model {
        Model::Run(_) => delete_run(world, call, id),
        Model::Named(Family::Inventory) => delete_inventory(world, call, id),
        Model::Token => {
            let token = by_id_mut(&mut world.tokens, id);
            token
                .filter(|it| it.user == call.user.id || call.user.superuser)
                .ok_or_else(forbidden)?
                .live = false;
            Ok(Response::empty(204))
        }
        _ => Err(not_allowed(call.request)),
    }
}

fn delete_run(world: &mut World, call: &Call, id: Id) -> Answer {
    let run = world.run(id).ok_or_else(no_such_page)?;
    if !world.may_administer(call.user, run) {
        return Err(forbidden());
    }
    if world.ancestors(run).next().is_some_and(Run::is_active) {
        return Err(Response::detail(
            403,
            "Cannot delete job resource when associated workflow job is running.",
        ));
    }
    if run.is_active() {
        return Err(Response::detail(403, "Cannot delete running job resource."));
    }
    if is_saving_events(world, run) {
        return Err(bad_request(json!({"error": "Job has not finished processing events."})));
    }
    world.delete(id);
    Ok(Response::empty(204))
}

/// AWX gives up on a run's events a minute after its end.
fn is_saving_events(world: &World, run: &Run) -> bool {
    let is_recent = run.finished.is_some_and(|end| world.now < end + 60 * SECOND);
    is_recent && run.kind.executes() && !run.event_processing_finished(world.now)
}

fn delete_inventory(world: &mut World, call: &Call, id: Id) -> Answer {
    if !call.user.has(Role::Admin, Family::Inventory, Some(id)) {
        return Err(forbidden());
    }
    let users = || {
        world
            .runs
            .values()
            .filter(|run| !run.deleted && run.values.id(Prompt::Inventory) == Some(id))
    };
    let active = users().filter(|run| run.is_active());
    let active: Vec<_> = active.map(|run| json!({"type": run.kind, "id": run.id})).collect();
    if !active.is_empty() {
        let body =
            json!({"error": "Resource is being used by running jobs.", "active_jobs": active});
        return Err(Response::of_json(409, body));
    }
    if let Some(run) = users().find(|run| is_saving_events(world, run)) {
        let run = format!("{} {} ({})", run.kind.names().run_type, run.id, run.status.name());
        return Err(Response::detail(
            403,
            &format!("Related job {run} is still processing events."),
        ));
    }
    world.delete_inventory(id);
    Ok(Response::empty(202))
}

pub fn create_token(world: &mut World, call: &Call) -> Answer {
    let mut body = Body::parse(call.request)?;
    let description = body.take("description", body::text).unwrap_or_default();
    let scope = body.take("scope", |it| body::choice(it, &["read", "write", "read write"]));
    body.check()?;
    if call.user.external {
        let message = "(access_denied) OAuth2 Tokens cannot be created by users associated with an \
                       external authentication provider (ldap)";
        return Err(Response::detail(403, message));
    }
    let id = world.add_token(call.user.id, None, scope.as_deref() != Some("read"), &description);
    Ok(made(world, call, Model::Token, id))
}

pub fn create_label(world: &mut World, call: &Call) -> Answer {
    const MAX_NAME: usize = 512;
    let (mut body, view) = (Body::parse(call.request)?, call.view(world));
    let organization = body.take("organization", |it| body::key(&view, Family::Organization, it));
    if !call.user.has(Role::Member, Family::Organization, organization) {
        return Err(forbidden());
    }
    let name = body.take("name", |value| match body::name(&view, value)? {
        name if name.is_empty() => Err("This field may not be blank.".into()),
        name if name.chars().count() > MAX_NAME => {
            Err(format!("Ensure this field has no more than {MAX_NAME} characters."))
        }
        name => Ok(name),
    });
    body.require("name");
    body.require("organization");
    let mut labels = world.labels.iter().filter(|it| !it.deleted).map(|it| &it.object);
    if labels.any(|it| Some(&it.name) == name.as_ref() && it.organization == organization) {
        body.complain("__all__", "Label with this Name and Organization already exists.");
    }
    body.check()?;
    let id = world.add_label(name.unwrap_or_default(), organization, call.user.id);
    Ok(made(world, call, Model::Named(Family::Label), id))
}

pub fn made(world: &World, call: &Call, model: Model, id: Id) -> Response {
    let view = call.view(world);
    let body = Json::object(|json| view.write(json, model, id, Form::Created));
    Response::of_json(201, body).with("Location", &view.url(model, id))
}

/// Puts an existing label on a template, or takes it off. AWX does not ask whether the template had it.
pub fn set_label(world: &mut World, call: &Call, template: &Template) -> Answer {
    let (label, is_added) =
        Body::parse(call.request)?.existing(&call.view(world), Family::Label)?;
    let (id, user) = (template.object.id, call.user);
    // AWX takes the label's `id` in the body for a change of the job template's own, which needs these roles.
    let inventory = template.values.id(Prompt::Inventory);
    let uses_its_parts = inventory
        .is_none_or(|it| user.has(Role::Use, Family::Inventory, Some(it)))
        && template.project.is_none_or(|it| user.has(Role::Use, Family::Template, Some(it)));
    let may = match is_added {
        true => world.may_read(user, Family::Label, label),
        false => template.kind == Kind::Workflow || label == id || uses_its_parts,
    };
    if !may || !world.has_role(user, Role::Admin, Some(id)) {
        return Err(forbidden());
    }
    let mut ids = template.values.ids(Prompt::Labels);
    if ids.contains(&label) != is_added {
        ids.retain(|other| *other != label);
        ids.extend(is_added.then_some(label));
        world.template_mut(id).ok_or_else(no_such_page)?.values.set(Prompt::Labels, ids);
    }
    world.delete_if_unused(label);
    Ok(Response::empty(204))
}

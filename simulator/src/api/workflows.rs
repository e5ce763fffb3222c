//! Writes to workflow job templates and their surveys, and changes to job templates.

use serde_json::{Value, json};

use super::actions::made;
use super::body::{self, Body};
use super::rows::Model;
use super::{Answer, Call, bad_request, forbidden, no_such_page, ok};
use crate::model::World;
use crate::scenario::blank;
use crate::scenario::catalog::{Family, Role, Template};
use crate::scenario::survey::Question;
use crate::scenario::values::Prompt;
use crate::types::{Id, Kind, Vars};
use crate::wire::Response;

const MODEL: Model = Model::Template(Some(Kind::Workflow));
const TEXTS: [Prompt; 4] = [Prompt::Limit, Prompt::ScmBranch, Prompt::Tags, Prompt::SkipTags];

pub fn require_admin(world: &World, call: &Call, workflow: Id) -> Result<(), Response> {
    world.has_role(call.user, Role::Admin, Some(workflow)).then_some(()).ok_or_else(forbidden)
}

pub fn create(world: &mut World, call: &Call) -> Answer {
    let mut body = Body::parse(call.request)?;
    body.fields.retain(|_, value| !value.is_null());
    let view = call.view(world);
    let organization = body.take("organization", |it| body::key(&view, Family::Organization, it));
    if !call.user.has(Role::WorkflowAdmin, Family::Organization, organization) {
        return Err(forbidden());
    }
    body.require("name");
    let new = Template { allow_simultaneous: false, ..blank(Kind::Workflow, 0, "", organization) };
    let mut template = edited(world, call, body, new)?;
    let id = world.add_workflow(&template.object.name, organization, call.user);
    template.object.id = id;
    *world.template_mut(id).ok_or_else(no_such_page)? = template;
    Ok(made(world, call, MODEL, id))
}

pub fn patch(world: &mut World, call: &Call, template: &Template) -> Answer {
    let id = template.object.id;
    require_admin(world, call, id)?;
    let template = edited(world, call, Body::parse(call.request)?, template.clone())?;
    let (model, modified) = (Model::Template(Some(template.kind)), Some(world.now));
    *world.template_mut(id).ok_or_else(no_such_page)? = Template { modified, ..template };
    Ok(ok(call.view(world).detail(model, id)))
}

fn edited(
    world: &World,
    call: &Call,
    mut body: Body,
    mut it: Template,
) -> Result<Template, Response> {
    let view = call.view(world);
    if body.fields.get("inventory").is_some_and(Value::is_null) {
        it.values.fields.remove(&Prompt::Inventory);
    }
    body.fields.retain(|_, value| !value.is_null());
    let inventory = body.values(&view, &[Prompt::Inventory]);
    // On a workflow, AWX keeps these four in one field, which it replaces if any of them is set.
    let texts = body.values(&view, &TEXTS).fields;
    let keeps_others = texts.is_empty() || it.kind == Kind::Job;
    it.values.fields.retain(|prompt, _| keeps_others || !TEXTS.contains(prompt));
    it.values.fields.extend(texts.into_iter().chain(inventory.fields.clone()));
    if it.kind == Kind::Job {
        it.values.fields.extend(body.values(&view, &[Prompt::JobType]).fields);
    }
    if let Some(vars) = body.take("extra_vars", body::variables) {
        it.values.vars = vars;
        it.vars_text = body.take("extra_vars", body::text);
    }
    it.object.name = body.take("name", |it| body::name(&view, it)).unwrap_or(it.object.name);
    it.description = body.take("description", body::text).unwrap_or(it.description);
    let simultaneous = body.take("allow_simultaneous", body::flag);
    it.allow_simultaneous = simultaneous.unwrap_or(it.allow_simultaneous);
    for &prompt in Prompt::of(it.kind) {
        if let Some(asks) = body.take(&format!("ask_{}_on_launch", prompt.ask_name()), body::flag) {
            it.asks.retain(|asked| *asked != prompt);
            it.asks.extend(asks.then_some(prompt));
        }
    }
    if let Some(is_enabled) = body.take("survey_enabled", body::flag) {
        let survey = it.disabled_survey.take().unwrap_or(std::mem::take(&mut it.survey));
        match is_enabled {
            true => it.survey = survey,
            false => it.disabled_survey = Some(survey),
        }
        it.has_empty_survey = is_enabled;
    }
    let clashes = |other: &Template| {
        other.kind == it.kind
            && other.object.id != it.object.id
            && other.object.name == it.object.name
            && other.object.organization == it.object.organization
    };
    if world.catalog.templates.values().any(clashes) {
        let message = "WorkflowJobTemplate with this (polymorphic_ctype, name, organization) combination already exists.";
        body.complain("__all__", message);
    }
    body.check()?;
    world.may_use(call.user, &inventory).then_some(it).ok_or_else(forbidden)
}

pub fn delete(world: &mut World, call: &Call, id: Id) -> Answer {
    require_admin(world, call, id)?;
    let active = world.runs.values().filter(|it| it.launch.template == Some(id) && it.is_active());
    let active: Vec<_> = active.map(|run| json!({"type": run.kind, "id": run.id})).collect();
    if !active.is_empty() {
        let body =
            json!({"error": "Resource is being used by running jobs.", "active_jobs": active});
        return Err(Response::of_json(409, body));
    }
    world.delete_template(id);
    Ok(Response::empty(204))
}

pub fn set_survey(world: &mut World, call: &Call, id: Id) -> Answer {
    require_admin(world, call, id)?;
    let fields = Body::parse(call.request)?.fields;
    let refuse = |error: String| bad_request(json!({ "error": error }));
    if let Some(field) =
        ["spec", "description", "name"].iter().find(|it| !fields.contains_key(**it))
    {
        return Err(refuse(format!("Field '{field}' is missing from survey spec.")));
    }
    let spec = fields.get("spec").and_then(Value::as_array).filter(|spec| !spec.is_empty());
    let spec = spec.ok_or_else(|| refuse("'spec' doesn't contain any items.".into()))?;
    let question = |(at, entry): (usize, &Value)| {
        let mut entry: Vars = entry.as_object().cloned().unwrap_or_default();
        let needed = ["type", "question_name", "variable", "required"];
        if let Some(field) = needed.iter().find(|it| !entry.contains_key(**it)) {
            return Err(refuse(format!("'{field}' missing from survey question {at}")));
        }
        entry.retain(|key, _| !key.starts_with("question_"));
        let question = serde_json::from_value::<Question>(entry.into());
        question.map_err(|error| refuse(format!("Survey question {at}: {error}")))
    };
    let questions = spec.iter().enumerate().map(question).collect::<Result<_, _>>()?;
    let template = world.template_mut(id).ok_or_else(no_such_page)?;
    match template.is_survey_enabled() {
        true => template.survey = questions,
        false => template.disabled_survey = Some(questions),
    }
    Ok(Response::empty(200))
}

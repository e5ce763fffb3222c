//! Maps a method and a path to a handler.

use serde_json::json;

use super::filter::Filter;
use super::rows::Model;
use super::{
    Answer, Call, actions, assignments, bulk, grants, launch, list, no_such_page, not_allowed, ok,
    stdout, workflow_nodes, workflows,
};
use crate::model::World;
use crate::scenario::catalog::Family;
use crate::scenario::format::Action;
use crate::types::{Id, Kind};
use crate::wire::Response;

const WORKFLOW: Model = Model::Template(Some(Kind::Workflow));
const JOB_TEMPLATE: Model = Model::Template(Some(Kind::Job));
const NOTIFICATION: Model = Model::Named(Family::NotificationTemplate);

pub enum Route<'a> {
    Me,
    Bulk,
    BulkLaunch,
    List(Model),
    /// The holders of a role: users, or else teams.
    Role(Id, bool),
    RoleDefinitions,
    /// The roles given to users, or else to teams: all of them, or one.
    Assignments(bool, Option<Id>),
    Object(Model, &'a str, Page<'a>),
}

/// What lies at or below an object's URL.
pub enum Page<'a> {
    Detail,
    /// The objects that a relation leads to. Some such lists hide what the caller may not read.
    Related {
        relation: &'a str,
        of: Model,
        hides: bool,
    },
    Launch,
    Survey,
    CreateApproval,
    Script,
    Update,
    UpdateSources,
    Cancel,
    Relaunch,
    CreateSchedule,
    Stdout,
    Decide(Action),
}

impl Route<'_> {
    pub fn is_about_tokens(&self) -> bool {
        matches!(self, Self::List(Model::Token) | Self::Object(Model::Token, ..))
    }

    pub fn is_about_assignments(&self) -> bool {
        matches!(self, Self::RoleDefinitions | Self::Assignments(..))
    }

    pub fn needs_ascender(&self) -> bool {
        matches!(
            self,
            Self::List(Model::Vote)
                | Self::Object(Model::Vote, ..)
                | Self::Object(_, _, Page::Related { relation: "votes" | "condition_nodes", .. })
        )
    }
}

pub fn parse(path: &str) -> Option<Route<'_>> {
    match path {
        "me" => return Some(Route::Me),
        "bulk" => return Some(Route::Bulk),
        "role_definitions" => return Some(Route::RoleDefinitions),
        "bulk/job_launch" => return Some(Route::BulkLaunch),
        _ => {}
    }
    let mut segments = path.splitn(3, '/');
    let collection = segments.next()?;
    if matches!(collection, "role_user_assignments" | "role_team_assignments") {
        let id = segments.next().map(str::parse).transpose().ok()?;
        return Some(Route::Assignments(collection == "role_user_assignments", id));
    }
    if collection == "roles" {
        let id = segments.next()?.parse().ok()?;
        let holders = segments.next().filter(|it| matches!(*it, "users" | "teams"))?;
        return Some(Route::Role(id, holders == "users"));
    }
    let only_by_id = [Model::Event(Kind::Job), Model::Event(Kind::AdHoc), Model::HostSummary];
    let model = Model::all().chain(only_by_id).find(|model| model.path() == collection)?;
    let Some(key) = segments.next() else {
        return (!only_by_id.contains(&model)).then_some(Route::List(model));
    };
    let has_names = matches!(model, Model::Named(_) | Model::Template(_));
    let is_key = !key.is_empty() && (key.bytes().all(|byte| byte.is_ascii_digit()) || has_names);
    if !is_key || matches!(model, Model::Run(None) | Model::Template(None)) {
        return None;
    }
    let page = segments.next().map_or(Some(Page::Detail), |name| page(model, name))?;
    Some(Route::Object(model, key, page))
}

fn page(model: Model, name: &str) -> Option<Page<'_>> {
    use Kind::*;
    use Model::{JobNode, Named, Run, Template, TemplateNode};
    let all = |relation, of| Page::Related { relation, of, hides: false };
    let visible = |relation, of| Page::Related { relation, of, hides: true };
    Some(match (model, name) {
        (Template(Some(Job | Workflow | SystemJob)), "launch") => Page::Launch,
        (Template(Some(Job | Workflow)), "survey_spec") => Page::Survey,
        (Template(Some(ProjectUpdate | InventoryUpdate)), "update") => Page::Update,
        (Named(Family::Inventory), "script") => Page::Script,
        (Named(Family::Inventory), "hosts") => all(name, Model::Host),
        (Named(Family::Inventory), "groups") => visible(name, Model::Group),
        (Named(Family::Inventory), "input_inventories") => visible(name, model),
        (Named(Family::Inventory), "update_inventory_sources") => Page::UpdateSources,
        (Run(Some(Job)), "create_schedule") => Page::CreateSchedule,
        (Run(Some(Approval)), "approve") => Page::Decide(Action::Approve),
        (Run(Some(Approval)), "deny") => Page::Decide(Action::Deny),
        (Run(Some(Approval)), "votes") => all(name, Model::Vote),
        (Run(Some(kind)), "cancel") if kind != Approval => Page::Cancel,
        (Run(Some(Job | Workflow | AdHoc)), "relaunch") => Page::Relaunch,
        (Run(Some(Job | ProjectUpdate | InventoryUpdate | AdHoc)), "stdout") => Page::Stdout,

        (
            Template(Some(Job | Workflow)) | Run(Some(Job | Workflow)) | JobNode | TemplateNode,
            "labels",
        ) => visible(name, Named(Family::Label)),
        (Template(Some(Job)), "credentials") => all(name, Named(Family::Credential)),
        (Run(Some(Job | InventoryUpdate)) | JobNode | TemplateNode, "credentials") => {
            visible(name, Named(Family::Credential))
        }
        (Template(Some(Job)), "instance_groups") => all(name, Named(Family::InstanceGroup)),
        (JobNode | TemplateNode, "instance_groups") => visible(name, Named(Family::InstanceGroup)),
        (
            JobNode | TemplateNode,
            "success_nodes" | "failure_nodes" | "always_nodes" | "condition_nodes",
        ) => all(name, model),
        (TemplateNode, "create_approval_template") => Page::CreateApproval,
        (
            Template(Some(Workflow)),
            "notification_templates_started"
            | "notification_templates_success"
            | "notification_templates_error"
            | "notification_templates_approvals",
        ) => visible(name, Named(Family::NotificationTemplate)),
        (Template(Some(Workflow)), "workflow_nodes") => {
            all("workflow_job_template_nodes", TemplateNode)
        }
        (Run(Some(Workflow)), "workflow_nodes") => all("workflow_job_nodes", JobNode),
        (Template(Some(Job)), "slice_workflow_jobs") => visible("runs", Run(Some(Workflow))),
        (Template(Some(SystemJob)), "jobs") => visible("runs", Run(Some(SystemJob))),
        (Template(Some(Approval)), "approvals") => visible("runs", Run(Some(Approval))),
        (Template(Some(kind)), _) if name == kind.names().runs => visible("runs", Run(Some(kind))),
        (Named(Family::Inventory), "inventory_sources") => {
            visible(name, Template(Some(InventoryUpdate)))
        }
        (Named(Family::Inventory), "ad_hoc_commands") => visible(name, Run(Some(AdHoc))),
        (Run(Some(Job)), "job_host_summaries") => all(name, Model::HostSummary),
        (Run(Some(Job)), "job_events") => all("events", Model::Event(Job)),
        (Run(Some(kind)), "events") if kind.executes() && kind != Job => {
            all(name, Model::Event(kind))
        }
        _ => return None,
    })
}

pub fn follow(world: &mut World, call: &Call, route: Route) -> Answer {
    let method = if call.request.method == "HEAD" { "GET" } else { &call.request.method };
    let view = call.view(world);
    let (model, id, page) = match (method, route) {
        ("GET", Route::Me) => {
            return list::page(view, call, Model::User, Some(vec![call.user.id]), false);
        }
        ("GET", Route::Bulk) => {
            return Ok(ok(json!({"job_launch": format!("{}bulk/job_launch/", call.base)})));
        }
        ("POST", Route::BulkLaunch) => return bulk::launch(world, call),
        ("GET", Route::List(model)) => return list::page(view, call, model, None, true),
        ("POST", Route::List(Model::Token)) => return actions::create_token(world, call),
        ("POST", Route::List(Model::Named(Family::Label))) => {
            return actions::create_label(world, call);
        }
        ("POST", Route::List(Model::Run(Some(Kind::AdHoc)))) => return launch::ad_hoc(world, call),
        ("POST", Route::List(WORKFLOW)) => return workflows::create(world, call),
        ("POST", Route::List(NOTIFICATION)) => {
            return grants::create_notification_template(world, call);
        }
        ("GET", Route::RoleDefinitions) => return Ok(assignments::definitions(world)),
        ("GET", Route::Assignments(are_users, None)) => {
            return Ok(assignments::list(world, call, are_users));
        }
        ("POST", Route::Assignments(true, None)) => return assignments::create(world, call),
        ("DELETE", Route::Assignments(true, Some(id))) => {
            return assignments::delete(world, call, id);
        }
        (_, Route::Role(id, are_users)) => return grants::holders(world, call, id, are_users),
        (_, Route::Object(model, key, page)) => (model, view.locate(model, key)?, page),
        _ => return Err(not_allowed(call.request)),
    };
    let catalog = world.catalog.clone();
    let template = || catalog.templates.get(&id).ok_or_else(no_such_page);
    let run = || view.world.run(id).ok_or_else(no_such_page);
    match (method, page) {
        // The filters of a list apply to an object's own page too.
        ("GET", Page::Detail) => match Filter::parse(catalog.controller.mode, model, &call.query)?
            .passes(&view, model, id)
        {
            true => Ok(ok(view.detail(model, id))),
            false => Err(model.not_found()),
        },
        ("PATCH", Page::Detail) if model == WORKFLOW || model == JOB_TEMPLATE => {
            workflows::patch(world, call, template()?)
        }
        ("DELETE", Page::Detail) if model == WORKFLOW || model == JOB_TEMPLATE => {
            workflows::delete(world, call, id)
        }
        ("POST", Page::Survey) if model == WORKFLOW => workflows::set_survey(world, call, id),
        ("POST", Page::Related { relation, of: NOTIFICATION, .. }) => {
            grants::attach_notification(world, call, id, relation)
        }
        ("POST", Page::Related { relation: "labels", .. })
            if matches!(model, Model::Template(_)) =>
        {
            actions::set_label(world, call, template()?)
        }
        ("POST", Page::Related { relation, .. }) if model == Model::TemplateNode => {
            workflow_nodes::attach(world, call, id, relation)
        }
        ("POST", Page::Related { of: Model::TemplateNode, .. }) => {
            workflow_nodes::create(world, call, id)
        }
        ("POST", Page::CreateApproval) => workflow_nodes::create_approval(world, call, id),
        ("DELETE", Page::Detail) if model == Model::TemplateNode => {
            workflow_nodes::delete(world, call, id)
        }
        ("DELETE", Page::Detail) => actions::delete(world, call, model, id),
        ("GET", Page::Related { relation, of, hides }) => {
            list::page(view, call, of, Some(view.related(model, id, relation)), hides)
        }
        ("GET", Page::Launch) => Ok(ok(view.launch_form(template()?))),
        ("POST", Page::Launch) => launch::template(world, call, template()?),
        ("GET", Page::Survey) => Ok(ok(view.survey_spec(template()?))),
        ("GET", Page::Script) => {
            // Any value counts as true.
            let has_disabled =
                call.query.iter().any(|(key, value)| key == "all" && !value.is_empty());
            let slice =
                call.param("subset").filter(|it| !it.is_empty()).map_or(Some((1, 1)), slice_of);
            let slice = slice.ok_or_else(|| {
                Response::detail(400, "Subset does not use any supported syntax.")
            })?;
            Ok(ok(view.inventory_script(id, has_disabled, slice)))
        }
        ("GET", Page::Update) => Ok(ok(json!({"can_update": !template()?.scm.manual}))),
        ("POST", Page::Update) => launch::update(world, call, template()?),
        ("POST", Page::UpdateSources) => launch::update_sources(world, call, id),
        ("GET", Page::Cancel) => Ok(actions::can_cancel(run()?)),
        ("POST", Page::Cancel) => actions::cancel(world, call, id),
        ("GET", Page::Relaunch) => Ok(launch::relaunch_form(world, run()?)),
        ("GET", Page::CreateSchedule) => Ok(launch::saved_prompts(&view, run()?)),
        ("POST", Page::Relaunch) => launch::relaunch(world, call, id),
        ("GET", Page::Stdout) => stdout::respond(call, run()?, world.now),
        ("GET", Page::Decide(_)) => Ok(ok(json!({"job_explanation": run()?.explanation}))),
        ("POST", Page::Decide(action)) => actions::decide(world, call, id, action),
        _ => Err(not_allowed(call.request)),
    }
}

/// As in `slice1of2`.
fn slice_of(subset: &str) -> Option<(usize, usize)> {
    let (number, count) = subset.strip_prefix("slice")?.split_once("of")?;
    let (number, count) = (number.parse().ok()?, count.parse().ok()?);
    (1..=count).contains(&number).then_some((number, count))
}

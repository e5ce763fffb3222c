//! The role API that AWX has beside `roles/` since 24.3, for the roles of workflow job templates. There are no teams.

use serde_json::{Value, json};

use super::body::{self, Body};
use super::workflows::require_admin;
use super::{Answer, Call, bad_request, no_such_page, ok};
use crate::model::World;
use crate::scenario::catalog::{Family, Role, User, by_id};
use crate::scenario::format::Mode;
use crate::types::{Id, Kind};
use crate::wire::Response;

pub const LISTS: [&str; 3] = ["role_definitions", "role_user_assignments", "role_team_assignments"];
const CONTENT_TYPE: &str = "awx.workflowjobtemplate";
/// Their ids count from 1.
const DEFINITIONS: [(Role, &str, &[&str]); 4] = [
    (Role::Admin, "Admin", &["approve", "change", "delete", "execute", "view"]),
    (Role::Execute, "Execute", &["execute", "view"]),
    (Role::Approve, "Approve", &["approve", "view"]),
    (Role::Read, "Read Compat", &["view"]),
];
/// An assignment's id has its workflow, its user and its definition as digits of this base.
const BASE: Id = 10_000;

pub fn are_served(mode: Mode) -> bool {
    matches!(mode, Mode::Awx | Mode::Gateway)
}

fn page(rows: Vec<Value>) -> Response {
    ok(json!({"count": rows.len(), "next": null, "previous": null, "results": rows}))
}

/// Each role on a workflow: the workflow, the user and the definition.
fn all(world: &World) -> impl Iterator<Item = (Id, &User, Id)> {
    let grants = world.users.iter().flat_map(|user| user.grants.iter().map(move |it| (user, it)));
    grants.filter_map(|(user, &(role, family, id))| {
        world
            .template(Some(id))
            .filter(|it| family == Family::Template && it.kind == Kind::Workflow)?;
        Some((id, user, DEFINITIONS.iter().position(|it| it.0 == role)? as Id + 1))
    })
}

fn row((workflow, user, definition): (Id, &User, Id)) -> Value {
    json!({
        "id": (workflow * BASE + user.id) * BASE + definition,
        "summary_fields": {"user": {"id": user.id, "username": user.name}},
        "content_type": CONTENT_TYPE,
        "object_id": workflow.to_string(),
        "role_definition": definition,
        "user": user.id,
    })
}

/// AWX makes the one for reading when that role is first given through `roles/`.
pub fn definitions(world: &World) -> Response {
    let exists = |role: Role, id: Id| role != Role::Read || all(world).any(|it| it.2 == id);
    let rows = DEFINITIONS.into_iter().zip(1..).filter(|(it, id)| exists(it.0, *id));
    page(Vec::from_iter(rows.map(|((role, name, actions), id)| {
        json!({
            "id": id,
            "permissions": Value::from_iter(actions.iter().map(|it| format!("awx.{it}_workflowjobtemplate"))),
            "content_type": CONTENT_TYPE,
            "name": format!("WorkflowJobTemplate {name}"),
            "managed": role != Role::Read,
        })
    })))
}

/// Of the filters, it knows only `object_id__in`.
pub fn list(world: &World, call: &Call, are_users: bool) -> Response {
    let is_asked = |id: Id| {
        call.param("object_id__in").is_none_or(|all| all.split(',').any(|it| it.parse() == Ok(id)))
    };
    let is_shown =
        |id| are_users && is_asked(id) && world.may_read(call.user, Family::Template, id);
    page(all(world).filter(|it| is_shown(it.0)).map(row).collect())
}

pub fn create(world: &mut World, call: &Call) -> Answer {
    let mut body = Body::parse(call.request)?;
    let [definition, workflow, user] = ["role_definition", "object_id", "user"].map(|field| {
        body.require(field);
        body.take(field, body::count).unwrap_or_default()
    });
    body.check()?;
    let unknown = |field: &str, id| {
        bad_request(json!({field: [format!("Invalid pk \"{id}\" - object does not exist.")]}))
    };
    let (role, ..) =
        *by_id(&DEFINITIONS, definition).ok_or_else(|| unknown("role_definition", definition))?;
    let holder =
        world.user(user).filter(|it| call.user.may_see(it)).ok_or_else(|| unknown("user", user))?;
    require_admin(world, call, workflow)?;
    let answer = Response::of_json(201, row((workflow, holder, definition)));
    world.set_role(user, role, workflow, true);
    Ok(answer)
}

/// Unlike `roles/`, it does not ask whether the caller may see the user.
pub fn delete(world: &mut World, call: &Call, id: Id) -> Answer {
    let (workflow, user, definition) = (id / BASE / BASE, id / BASE % BASE, id % BASE);
    if !all(world).any(|it| (it.0, it.1.id, it.2) == (workflow, user, definition)) {
        return Err(Response::detail(404, "No RoleUserAssignment matches the given query."));
    }
    require_admin(world, call, workflow)?;
    let (role, ..) = *by_id(&DEFINITIONS, definition).ok_or_else(no_such_page)?;
    world.set_role(user, role, workflow, false);
    Ok(Response::empty(204))
}

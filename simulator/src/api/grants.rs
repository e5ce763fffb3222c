//! Who holds the roles of a workflow job template, and which notifications it sends. There are no teams.

use super::actions::made;
use super::body::{self, Body};
use super::render::roles::ROLES;
use super::rows::Model;
use super::workflows::require_admin;
use super::{Answer, Call, forbidden, list, no_such_page, not_allowed};
use crate::model::World;
use crate::scenario::catalog::{Family, Object, Role, User};
use crate::types::{Id, Kind};
use crate::wire::Response;

/// `roles/ID/users/` or `roles/ID/teams/`.
pub fn holders(world: &mut World, call: &Call, id: Id, are_users: bool) -> Answer {
    let (workflow, view) = (id / 4, call.view(world));
    let (role, ..) = *ROLES.get((id % 4) as usize).ok_or_else(no_such_page)?;
    match view.may_read(Model::Template(Some(Kind::Workflow)), workflow) {
        None => return Err(Response::detail(404, "No Role matches the given query.")),
        Some(false) => return Err(forbidden()),
        Some(true) => {}
    }
    if call.request.method == "GET" {
        let holds =
            |user: &&User| are_users && user.grants.contains(&(role, Family::Template, workflow));
        let ids = world.users.iter().filter(holds).map(|user| user.id).collect();
        return list::page(view, call, Model::User, Some(ids), false);
    }
    if call.request.method != "POST" {
        return Err(not_allowed(call.request));
    }
    let given = Body::parse(call.request)?.attachment()?;
    let found =
        given.and_then(|(id, is_held)| Some((world.user(id).filter(|_| are_users)?, is_held)));
    let (user, is_held) =
        found.ok_or_else(|| Response::detail(400, "No User matches the given query."))?;
    require_admin(world, call, workflow)?;
    if !call.user.may_see(user) {
        return Err(forbidden());
    }
    world.set_role(user.id, role, workflow, is_held);
    Ok(Response::empty(204))
}

/// Only its name and organization are kept. Nothing is ever sent.
pub fn create_notification_template(world: &mut World, call: &Call) -> Answer {
    if !call.user.superuser {
        return Err(forbidden());
    }
    let (mut body, view) = (Body::parse(call.request)?, call.view(world));
    ["name", "organization", "notification_type"].into_iter().for_each(|it| body.require(it));
    let name = body.take("name", body::text).unwrap_or_default();
    let organization = body.take("organization", |it| body::key(&view, Family::Organization, it));
    body.check()?;
    let all = &mut world.catalog_mut().notification_templates;
    let id = all.len() as Id + 1;
    all.push(Object { id, name, organization });
    Ok(made(world, call, Model::Named(Family::NotificationTemplate), id))
}

pub fn attach_notification(world: &mut World, call: &Call, workflow: Id, list: &str) -> Answer {
    let family = Family::NotificationTemplate;
    let (id, is_added) = Body::parse(call.request)?.existing(&call.view(world), family)?;
    if !call.user.has(Role::Admin, family, Some(id)) {
        return Err(forbidden());
    }
    let attached = &mut world.template_mut(workflow).ok_or_else(no_such_page)?.notifications;
    let entry = (list.to_owned(), id);
    attached.retain(|other| *other != entry);
    attached.extend(is_added.then_some(entry));
    Ok(Response::empty(204))
}

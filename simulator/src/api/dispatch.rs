//! Where the API is mounted, who is calling, and the documents at its roots.

use serde_json::{Value, json};

use super::{
    Answer, Call, assignments, forbidden, no_such_page, not_allowed, ok, render, routes, rows,
};
use crate::model::World;
use crate::scenario::format::{Controller, Mode};
use crate::types::Id;
use crate::wire::{Login, Request, Response};

const AWX_BASE: &str = "/api/v2/";
const GATEWAY_BASE: &str = "/api/gateway/v1/";

#[derive(Clone, Copy)]
pub struct Caller {
    pub user: Id,
    can_write: bool,
}

pub fn authenticate(world: &World, request: &Request) -> Option<Caller> {
    match request.login() {
        Login::None => None,
        Login::Bearer(secret) => {
            let token = world.tokens.iter().find(|token| token.live && token.secret == secret)?;
            Some(Caller { user: token.user, can_write: token.can_write })
        }
        Login::Basic { user, password } => {
            let mut users = world.catalog.users.iter();
            let user = users.find(|it| it.name == user && it.password == password)?;
            Some(Caller { user: user.id, can_write: true })
        }
    }
}

pub fn is_socket_path(world: &World, request: &Request) -> bool {
    let controller = &world.catalog.controller;
    let path = request.path_and_query().0.strip_prefix(&controller.prefix);
    match controller.mode {
        Mode::Gateway => path == Some("/api/controller/v2/websocket/"),
        _ => matches!(path, Some("/websocket/" | "/api/websocket/")),
    }
}

pub fn respond(world: &mut World, request: &Request) -> Response {
    let (product, version) = product(world.catalog.controller.mode);
    let mut response = dispatch(world, request).unwrap_or_else(|refusal| refusal);
    let is_unknown_path = response.status == 404 && response.json().is_null();
    if is_unknown_path && world.is_ascender() && request.target.contains("/api/") {
        response = Response::detail(404, "The requested resource could not be found.");
    }
    response.with("X-API-Product-Name", product).with("X-API-Product-Version", version)
}

fn product(mode: Mode) -> (&'static str, &'static str) {
    match mode {
        Mode::Awx => ("AWX", "24.6.1"),
        Mode::Ascender => ("AWX", "25.5.1"),
        Mode::Aap24 => ("Red Hat Ansible Automation Platform", "4.5.0"),
        Mode::Gateway => ("Red Hat Ansible Automation Platform", "4.7.1"),
    }
}

fn dispatch(world: &mut World, request: &Request) -> Answer {
    /// nginx's limit on a request line.
    const MAX_TARGET: usize = 8177;
    if request.target.len() > MAX_TARGET {
        return Err(Response::html(414, "414 Request-URI Too Large"));
    }
    let (catalog, users) = (world.catalog.clone(), world.users.clone());
    let controller = &catalog.controller;
    let (full_path, query) = request.path_and_query();
    let path = full_path.strip_prefix(&controller.prefix).ok_or_else(no_such_page)?;
    let reads = matches!(&*request.method, "GET" | "HEAD" | "OPTIONS");
    let slashed = if path.ends_with('/') { path.to_owned() } else { format!("{path}/") };
    let is_gateway = controller.mode == Mode::Gateway;
    let mount = if is_gateway { "/api/controller/v2/" } else { AWX_BASE };
    let prefix = if controller.wrong_links { "" } else { &controller.prefix };
    let base = if controller.wrong_links { AWX_BASE.into() } else { format!("{prefix}{mount}") };

    let document = root_document(controller, &slashed, prefix, mount);
    let at_gateway = slashed.strip_prefix(GATEWAY_BASE).filter(|_| is_gateway);
    let below =
        at_gateway.or(slashed.strip_prefix(mount)).unwrap_or_default().trim_end_matches('/');
    let route = routes::parse(below).filter(|route| match at_gateway {
        _ if route.is_about_tokens() => {
            controller.token_endpoint && is_gateway == at_gateway.is_some()
        }
        _ if route.is_about_assignments() => {
            assignments::are_served(controller.mode) && at_gateway.is_none()
        }
        _ if route.needs_ascender() => controller.mode == Mode::Ascender,
        Some(_) => below == "me",
        None => true,
    });
    if document.is_none() && route.is_none() {
        return Err(no_such_page());
    }
    if reads && slashed != path {
        let joint = if query.is_empty() { "" } else { "?" };
        return Ok(Response::empty(301).with("Location", &format!("{full_path}/{joint}{query}")));
    }
    let accept = request.header("accept").unwrap_or("*/*");
    if !["json", "*/*", "text/"].iter().any(|kind| accept.contains(kind)) {
        return Err(Response::detail(406, "Could not satisfy the request Accept header."));
    }
    let Some(route) = route else {
        return document.filter(|_| reads).map(ok).ok_or_else(|| not_allowed(request));
    };

    let caller = authenticate(world, request).ok_or_else(unauthorized)?;
    if !reads && !caller.can_write {
        return Err(forbidden());
    }
    let base = if at_gateway.is_some() { format!("{prefix}{GATEWAY_BASE}") } else { base };
    let call = Call {
        request,
        user: crate::scenario::catalog::by_id(&users, caller.user).ok_or_else(unauthorized)?,
        can_write: caller.can_write,
        base: &base,
        path: below,
        query: form_urlencoded::parse(query.as_bytes()).into_owned().collect(),
    };
    routes::follow(world, &call, route)
}

/// The pages that need no login.
fn root_document(controller: &Controller, path: &str, prefix: &str, mount: &str) -> Option<Value> {
    let is_gateway = controller.mode == Mode::Gateway;
    let version = product(controller.mode).1;
    let base = || format!("{prefix}{mount}");
    Some(match (path, path.strip_prefix(mount)) {
        ("/api/", _) if is_gateway => json!({
            "description": "AAP gateway REST API",
            "apis": {
                "gateway": format!("{prefix}/api/gateway/"),
                "controller": format!("{prefix}/api/controller/"),
            },
        }),
        ("/api/gateway/", _) if is_gateway => {
            let base = format!("{prefix}{GATEWAY_BASE}");
            json!({"current_version": base, "available_versions": {"v1": base}})
        }
        _ if mount.strip_suffix("v2/") == Some(path) => json!({
            "description": "AWX REST API",
            "current_version": base(),
            "available_versions": {"v2": base()},
            "oauth2": format!("{prefix}/api/o/"),
            "custom_logo": "",
            "custom_login_info": "",
            "login_redirect_override": "",
        }),
        (_, Some("")) => {
            let has_tokens = controller.token_endpoint && !is_gateway;
            let names =
                ["ping", "me", "bulk"].into_iter().chain(rows::Model::all().map(|it| it.path()));
            let served = names.filter(|name| match *name {
                "tokens" => has_tokens,
                "workflow_approval_votes" => controller.mode == Mode::Ascender,
                _ => true,
            });
            let roles =
                assignments::LISTS.into_iter().filter(|_| assignments::are_served(controller.mode));
            served.chain(roles).map(|name| (name, format!("{}{name}/", base()))).collect()
        }
        (_, Some("ping/")) => json!({
            "ha": false,
            "version": version,
            "active_node": render::NODE,
            "install_uuid": crate::text::uuid(0, 0),
            "instances": [{"node": render::NODE, "node_type": "hybrid", "version": version}],
            "instance_groups": [{"name": "default", "instances": [render::NODE]}],
        }),
        _ => return None,
    })
}

fn unauthorized() -> Response {
    let message = "Authentication credentials were not provided. To establish a login session, visit /api/login/.";
    Response::detail(401, message)
        .with("WWW-Authenticate", "Bearer realm=api authorization_url=/api/o/authorize/")
}

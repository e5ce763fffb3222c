//! Launches, updates, ad hoc commands and relaunches.

use serde_json::{Value, json};

use super::body::{self, Body};
use super::json::Json;
use super::render::Form;
use super::rows::Model;
use super::{Answer, Call, View, bad_request, forbidden, no_such_page, not_allowed, ok};
use crate::model::World;
use crate::model::prompts::Sorted;
use crate::model::run::{Launch, Run};
use crate::scenario::catalog::{Catalog, Family, Role, Template, by_id};
use crate::scenario::format::LaunchType;
use crate::scenario::values::{Prompt, Values};
use crate::types::{Id, Kind};
use crate::wire::Response;

const AD_HOC_MODULES: [&str; 19] = [
    "command",
    "shell",
    "yum",
    "apt",
    "apt_key",
    "apt_repository",
    "apt_rpm",
    "service",
    "group",
    "user",
    "mount",
    "ping",
    "selinux",
    "setup",
    "win_ping",
    "win_service",
    "win_updates",
    "win_group",
    "win_user",
];

/// The new run, after whatever `lead` writes.
pub fn created(world: &World, call: &Call, id: Id, lead: impl FnOnce(&mut Json, &Run)) -> Answer {
    let (view, run) = (call.view(world), world.run(id).ok_or_else(no_such_page)?);
    let body = Json::object(|json| {
        lead(json, run);
        view.write(json, Model::Run(None), id, Form::Created);
    });
    Ok(Response::of_json(201, body).with("Location", &view.run_url(run)))
}

/// Most launches repeat the new id under the name of its type.
fn own_id(json: &mut Json, run: &Run) {
    json.put(run.kind.names().run_type, run.id);
}

pub fn template(world: &mut World, call: &Call, template: &Template) -> Answer {
    if !world.may_start(call.user, template) {
        return Err(forbidden());
    }
    let mut body = Body::parse(call.request)?;
    let prompts = if template.kind == Kind::SystemJob {
        &[Prompt::Variables]
    } else {
        Prompt::of(template.kind)
    };
    let given = body.values(&call.view(world), prompts);
    body.check()?;
    let sorted = template.sort(&given);
    match template.kind {
        Kind::Job => check_job(&world.catalog, template, &given, &sorted, &mut body),
        _ => check_workflow(&sorted, &mut body),
    }
    if let Some(problem) = world.project_problem(template) {
        body.complain("playbook", problem);
    }
    for problem in &sorted.survey_errors {
        body.complain("variables_needed_to_start", problem.as_str());
    }
    body.check()?;
    let mut foreign = sorted.accepted.clone();
    let (own, labels) = (template.values.ids(Prompt::Labels), foreign.ids(Prompt::Labels));
    foreign
        .set(Prompt::Labels, labels.into_iter().filter(|id| !own.contains(id)).collect::<Value>());
    if !world.may_use(call.user, &foreign) {
        return Err(forbidden());
    }
    let id = world.launch(Launch::new(
        template.kind,
        Some(template.object.id),
        call.user.id,
        sorted.accepted,
    ));
    created(world, call, id, |json, run| {
        own_id(json, run);
        if template.kind != Kind::SystemJob {
            json.put("ignored_fields", Value::from(sorted.unprompted.to_json()));
        }
    })
}

/// A workflow refuses the values that a job template would only ignore.
fn check_workflow(sorted: &Sorted, body: &mut Body) {
    for prompt in sorted.unprompted.fields.keys() {
        body.complain(prompt.field(), "Field is not configured to prompt on launch.");
    }
    if !sorted.unprompted.vars.is_empty() {
        let names: Vec<_> = sorted.unprompted.vars.keys().map(String::as_str).collect();
        let message = format!(
            "Variables {} are not allowed on launch. Check the Prompt on Launch setting on the \
             Workflow Job Template to include Extra Variables.",
            names.join(", ")
        );
        body.complain("extra_vars", message);
    }
}

fn check_job(
    catalog: &Catalog,
    template: &Template,
    given: &Values,
    sorted: &Sorted,
    body: &mut Body,
) {
    let merged = template.merged(&sorted.accepted, catalog);
    if merged.id(Prompt::Inventory).is_none() {
        body.complain(
            "resources_needed_to_start",
            "Job Template inventory is missing or undefined.",
        );
    }
    if sorted.accepted.id(Prompt::SliceCount) > Some(1) && catalog.slices(&merged) <= 1 {
        body.complain("job_slice_count", "Job inventory does not have enough hosts for slicing");
    }
    let credentials = |values: &Values| -> Vec<_> {
        let ids = values.ids(Prompt::Credentials).into_iter();
        ids.filter_map(|id| by_id(&catalog.credentials, id)).collect()
    };
    let mut slots = Vec::new();
    for added in credentials(&sorted.accepted) {
        if slots.contains(&added.slot()) {
            body.complain(
                "credentials",
                format!("Cannot assign multiple {} credentials.", added.slot()),
            );
        }
        if added.kind == "scm" {
            body.complain("credentials", "Cannot assign a Credential of kind `scm`");
        }
        slots.push(added.slot());
    }
    if given.fields.contains_key(&Prompt::Credentials) {
        let (listed, mut dropped) = (credentials(given), credentials(&template.values));
        dropped.retain(|own| !listed.iter().any(|it| it.object.id == own.object.id));
        let names: Vec<_> =
            dropped.iter().map(|it| format!("{}-{}", it.object.name, it.object.id)).collect();
        for own in dropped.iter().filter(|own| !listed.iter().any(|it| it.slot() == own.slot())) {
            let message = format!(
                "Removing {} credential at launch time without replacement is not supported. \
                 Provided list lacked credential(s): {}.",
                own.slot(),
                names.join(", ")
            );
            body.complain("credentials", message);
        }
    }
    for name in missing_passwords(catalog, &merged, body) {
        body.complain("passwords_needed_to_start", name);
    }
}

/// Passwords come under `credential_passwords`, or else at the top of the body.
fn missing_passwords<'a>(catalog: &'a Catalog, values: &Values, body: &Body) -> Vec<&'a str> {
    let given = body.fields.get("credential_passwords").and_then(Value::as_object);
    let mut needed = catalog.passwords_needed(values);
    needed.retain(|name| !given.unwrap_or(&body.fields).contains_key(*name));
    needed
}

pub fn update(world: &mut World, call: &Call, template: &Template) -> Answer {
    if !world.may_start(call.user, template) {
        return Err(forbidden());
    }
    if template.scm.manual {
        return Err(not_allowed(call.request));
    }
    let id = world.launch(Launch::new(
        template.kind,
        Some(template.object.id),
        call.user.id,
        Values::default(),
    ));
    Ok(Response { status: 202, ..created(world, call, id, own_id)? })
}

pub fn update_sources(world: &mut World, call: &Call, inventory: Id) -> Answer {
    if !call.user.has(Role::Update, Family::Inventory, Some(inventory)) {
        return Err(forbidden());
    }
    let mut updates = Vec::new();
    for source in
        call.view(world).related(Model::Named(Family::Inventory), inventory, "inventory_sources")
    {
        let id = world.launch(Launch::new(
            Kind::InventoryUpdate,
            Some(source),
            call.user.id,
            Values::default(),
        ));
        let mut update = created(world, call, id, own_id)?.json();
        if let Some(fields) = update.as_object_mut() {
            fields.insert("status".into(), "started".into());
        }
        updates.push(update);
    }
    match updates.is_empty() {
        true => Err(Response::detail(400, "No inventory sources to update.")),
        false => Ok(ok(Value::from(updates))),
    }
}

pub fn ad_hoc(world: &mut World, call: &Call) -> Answer {
    use Prompt::*;
    let (mut body, view) = (Body::parse(call.request)?, call.view(world));
    body.fields.retain(|_, value| !value.is_null());
    let prompts =
        [Inventory, Limit, JobType, Forks, Verbosity, DiffMode, ExecutionEnvironment, Variables];
    let mut values = body.values(&view, &prompts);
    let credential = body.take("credential", |it| body::key(&view, Family::Credential, it));
    let module = body.take("module_name", |it| body::choice(it, &AD_HOC_MODULES));
    let module = module.unwrap_or_else(|| "command".into());
    let module_args = body.take("module_args", body::text).unwrap_or_default();
    let become_enabled = body.take("become_enabled", body::flag).unwrap_or_default();
    body.check()?;
    for field in ["inventory", "credential"] {
        if !body.fields.contains_key(field) {
            body.complain(field, "This field cannot be blank.");
        }
    }
    if credential
        .and_then(|id| by_id(&world.catalog.credentials, id))
        .is_some_and(|it| it.kind != "ssh")
    {
        body.complain("credential", "You must provide a machine / SSH credential.");
    }
    if module_args.is_empty() && matches!(&*module, "command" | "shell") {
        body.complain("module_args", format!("No argument passed to {module} module."));
    }
    body.check()?;
    values.set(Credentials, Vec::from_iter(credential));
    if !world.may_use(call.user, &values) {
        return Err(forbidden());
    }
    for name in missing_passwords(&world.catalog, &values, &body) {
        body.complain("passwords_needed_to_start", name);
    }
    body.check()?;
    let launch = Launch::new(Kind::AdHoc, None, call.user.id, values);
    let id = world.launch(Launch { name: module, module_args, become_enabled, ..launch });
    created(world, call, id, |_, _| {})
}

pub fn relaunch_form(world: &World, run: &Run) -> Response {
    let needed = world.catalog.passwords_needed(&run.values);
    let hosts = run.host_stats(world.now).unwrap_or_default();
    let counts = match run.is_active() {
        true => json!("Relaunch by host status not available until job finishes running."),
        false => {
            json!({"all": hosts.len(), "failed": hosts.iter().filter(|it| it.failed()).count()})
        }
    };
    ok(match run.kind {
        Kind::Job => json!({"passwords_needed_to_start": needed, "retry_counts": counts}),
        Kind::AdHoc => json!({ "passwords_needed_to_start": needed }),
        _ => json!({}),
    })
}

pub fn relaunch(world: &mut World, call: &Call, id: Id) -> Answer {
    let run = world.run(id).ok_or_else(no_such_page)?;
    let may_start = match world.template(run.launch.template) {
        Some(template) => world.may_start(call.user, template),
        None => run.kind == Kind::AdHoc || call.user.superuser,
    };
    if !may_start || !world.may_use(call.user, &run.launch.prompts) {
        return Err(forbidden());
    }
    let has_secrets =
        run.launch.secrets.iter().any(|name| run.launch.prompts.vars.contains_key(name));
    if has_secrets && run.launch.user != call.user.id && !call.user.superuser {
        return Err(Response::detail(
            403,
            "Job was launched with secret prompts provided by another user.",
        ));
    }
    check_relaunch(world, call, run)?;
    let mut body = Body::parse(call.request)?;
    let launch_type =
        if run.kind == Kind::AdHoc { LaunchType::Manual } else { LaunchType::Relaunch };
    let (user, is_relaunch) = (call.user.id, true);
    let mut launch =
        Launch { user, launch_type, is_relaunch, node: None, extra_time: 0, ..run.launch.clone() };
    let missing = missing_passwords(&world.catalog, &run.values, &body);
    if run.kind != Kind::Workflow && !missing.is_empty() {
        body.complain(
            "credential_passwords",
            format!("Missing passwords needed to start: {}", missing.join(", ")),
        );
    }
    if run.kind == Kind::Job
        && body.take("hosts", |it| body::choice(it, &["all", "failed"])).as_deref()
            == Some("failed")
    {
        launch.prompts.set(
            Prompt::Limit,
            failed_hosts(world, run).map_err(|it| bad_request(json!({ "hosts": it })))?,
        );
    }
    body.check()?;
    let from_failed = world.is_ascender()
        && run.kind == Kind::Workflow
        && body.fields.get("nodes").is_some_and(|it| it == "failed");
    if from_failed {
        check_failed_nodes(world, run).map_err(|problem| Response::detail(400, problem))?;
    }
    let nodes = world.nodes_of(run).map(|node| node.spec.clone()).collect();
    let new = world.launch_with_nodes(launch, nodes);
    if from_failed {
        world.carry_over(id, new);
    }
    created(world, call, new, |json, run| {
        if run.kind != Kind::Workflow {
            own_id(json, run);
        }
    })
}

/// What has changed about the template since the run, and bars its relaunch.
fn check_relaunch(world: &World, call: &Call, run: &Run) -> Result<(), Response> {
    let Some(template) = world.template(run.launch.template) else { return Ok(()) };
    let unprompted = template.sort(&run.launch.prompts).unprompted;
    let inventory = run.values.id(Prompt::Inventory);
    let slices = template.values.id(Prompt::SliceCount).unwrap_or(1) as usize;
    let has_other_slices = run.is_sliced()
        && world.catalog.members(inventory).is_none()
        && slices.min(world.catalog.hosts(inventory).len()) != run.nodes.clone().count();
    if !call.user.superuser && !unprompted.to_json().is_empty() {
        Err(Response::detail(
            403,
            match run.kind {
                Kind::Job => "Job was launched with prompted fields you do not have access to.",
                _ => "Job was launched with prompts no longer accepted.",
            },
        ))
    } else if run.kind == Kind::Job && inventory.is_none() {
        Err(bad_request(json!({"errors": ["Job Template Inventory is missing or undefined."]})))
    } else if has_other_slices {
        Err(Response::detail(
            400,
            "Cannot relaunch sliced workflow job after slice count has changed.",
        ))
    } else {
        Ok(())
    }
}

/// What `create_schedule` shows: the values that a job's launch was given, with objects as summaries.
pub fn saved_prompts(view: &View, run: &Run) -> Response {
    let given = &run.launch.prompts;
    let mut prompts = given.to_json();
    let summary = |family, id| view.object(family, id).map(|it| json!({"id": id, "name": it.name}));
    for (prompt, family) in [
        (Prompt::Inventory, Family::Inventory),
        (Prompt::ExecutionEnvironment, Family::ExecutionEnvironment),
        (Prompt::Credentials, Family::Credential),
        (Prompt::InstanceGroups, Family::InstanceGroup),
        (Prompt::Labels, Family::Label),
    ] {
        let all =
            Vec::from_iter(given.ids(prompt).into_iter().filter_map(|id| summary(family, id)));
        match given.id(prompt) {
            Some(id) => prompts.insert(prompt.field().into(), summary(family, id).into()),
            None if all.is_empty() => prompts.shift_remove(prompt.field()),
            None if family == Family::Label => {
                prompts.insert(prompt.field().into(), json!({"count": all.len(), "results": all}))
            }
            None => prompts.insert(prompt.field().into(), all.into()),
        };
    }
    if let Some(Value::Object(vars)) = prompts.get_mut("extra_vars") {
        vars.extend(run.shown_vars().into_iter().filter(|(name, _)| given.vars.contains_key(name)));
    }
    ok(json!({"can_schedule": run.launch.template.is_some(), "prompts": prompts}))
}

fn check_failed_nodes(world: &World, run: &Run) -> Result<(), &'static str> {
    let mut jobs = world.nodes_of(run).filter_map(|node| world.run(node.job?));
    if run.is_sliced() {
        Err("Cannot relaunch a sliced workflow job from failed nodes.")
    } else if jobs.any(|job| job.status.is_failure()) {
        Ok(())
    } else if world.nodes_of(run).any(|node| !node.do_not_run && node.spec.template.is_none()) {
        Err("Cannot relaunch from failed nodes: this workflow failed because a node has no job \
             template, which relaunching cannot recover.")
    } else {
        Err("This workflow job has no failed nodes to relaunch from.")
    }
}

fn failed_hosts(world: &World, run: &Run) -> Result<String, &'static str> {
    if run.is_active() {
        return Err("Wait until job finishes before retrying on failed hosts.");
    }
    let hosts = run
        .host_stats(world.now)
        .ok_or("Cannot retry on failed hosts, playbook stats not available.")?;
    // It finds them through the inventory, which has no host from `add_host`.
    let known = world.catalog.hosts(run.values.id(Prompt::Inventory));
    let failed = hosts.iter().filter(|it| it.failed() && known.contains(&it.name));
    let failed: Vec<_> = failed.map(|it| it.name.as_str()).collect();
    match failed.is_empty() {
        true => Err("Cannot relaunch because previous job had 0 failed hosts."),
        false => Ok(failed.join(",")),
    }
}

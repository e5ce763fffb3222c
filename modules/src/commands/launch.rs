use bide_controller::api::TemplateKind;
use bide_protocol::{Literal, Message, Opt, Params, Spec, message, opt};
use bide_task::{Launchable, LaunchableName, Task, TaskError, Verdict, ask_for_missing, confirm};
use serde::Deserialize;

use super::command::Command;
use crate::module::{Module, Work};
use crate::options::{launch, wait};
use crate::{inventory_source_update, job_launch, project_update, workflow_launch};

pub static COMMAND: Command =
    Command { name: SPEC.name, module: Module { spec: &SPEC, work: Work::OnController(run) } };

static SPEC: Spec = Spec {
    name: "launch",
    summary: "Launch a job template or a workflow, or sync a project or an inventory, and wait",
    description: &[
        "Finds out what the name is, and goes on as M(bide.awx.job_launch), M(bide.awx.workflow_launch), \
         M(bide.awx.project_update) or M(bide.awx.inventory_source_update). A flag that this kind lacks is refused.",
        "At a terminal it asks for the required survey answers and the passwords that were not given, unless E(CI) is \
         set. O(timeout) does not count that time.",
        launch::PROMPTS,
    ],
    options: &OPTIONS,
    rules: &[],
    positional: &[&["name"]],
    ..*job_launch::MODULE.spec
};

const OWN: &[Opt] = &[
    opt!(LaunchableName.name, "A job template, workflow, project or inventory, by its name, its id or C(NAME++ORGANIZATION).")
        .links(&["job_templates", "workflow_job_templates", "projects"])
        .required(),
    opt!(LaunchableName.r#type, "What it is, where several things have its name. An inventory's id needs this too."),
    opt!(Args.confirm, "Show the plan, and ask before anything is launched. It needs a terminal.").default(Literal::Bool(false)),
    wait::wait(true),
];

#[derive(Deserialize)]
struct Args {
    confirm: bool,
}

/// Those of `job_launch` that are replaced or left out. A job template takes all that the other kinds do.
const NOT_INHERITED: &[&str] = &["name", "like", "wait"];

static OPTIONS: [Opt; OWN.len() + job_launch::MODULE.spec.options.len() - NOT_INHERITED.len()] =
    Opt::extend(OWN, job_launch::MODULE.spec.options, NOT_INHERITED);

fn run(task: &mut Task<'_>, params: &Params) -> Verdict {
    let must_confirm = params.get::<Args>()?.confirm && !task.options.check_mode;
    if must_confirm && task.terminal.is_none() {
        return Err(TaskError::invalid(message!(
            "<confirm> needs a terminal, with CI not set. Leave it out, or see the plan with --check."
        )));
    }
    let name: LaunchableName = params.get()?;
    let (kind, object) = name.find_to_launch(task.cx)?;
    let (module, takes_values) = match kind {
        Launchable::JobTemplate => (&job_launch::MODULE, Some(TemplateKind::Job)),
        Launchable::Workflow => (&workflow_launch::MODULE, Some(TemplateKind::Workflow)),
        Launchable::Project => (&project_update::MODULE, None),
        Launchable::Inventory => (&inventory_source_update::MODULE, None),
    };
    let unfit = unfit_options(kind, module, params);
    if !unfit.is_empty() {
        let resource = kind.resource();
        return Err(TaskError::invalid(message!(
            "The {} '{}' takes no {}.",
            resource,
            object.name,
            unfit
        )));
    }
    let mut params = params.clone();
    if kind == Launchable::Inventory {
        params.set("inventory", name.name.into());
        params.set("name", ().into());
    }
    if let Some(kind) = takes_values {
        ask_for_missing(task, kind, &object, &mut params)?;
    }
    if let Some(terminal) = task.terminal.filter(|_| must_confirm) {
        confirm(task, terminal, |task| module.work_in(task, &params))?;
    }
    module.work_in(task, &params)
}

/// The options that were given, and that `module` lacks.
fn unfit_options(kind: Launchable, module: &Module, params: &Params) -> Message {
    // To a sync, `inventory` is what is synced.
    let is_taken = |name: &str| {
        OWN.iter().chain(module.spec.all_options()).any(|option| option.name == name)
            && (kind, name) != (Launchable::Inventory, "inventory")
    };
    let given = SPEC.all_options().map(|option| option.name).filter(|name| params.given(name));
    Message::join(
        given.filter(|name| !is_taken(name)).map(|name| Message::option(name, name)),
        " or ",
    )
}

use bide_protocol::{Params, Spec, opt};
use bide_task::{AdHocCommand, Openings, Task, Verdict, launch_and_follow};

use crate::module::{Module, Work};
use crate::options::{CONNECTION, REPORT, TOLERANCE, VERDICT, launch, wait};

pub static MODULE: Module = Module { spec: &SPEC, work: Work::OnController(run) };

static SPEC: Spec = Spec {
    name: "ad_hoc_command",
    summary: "Run one module on an inventory",
    description: &[
        "Starts an ad hoc command, and with O(wait) passes only if it succeeds. Objects are given by name, by id or as \
         C(NAME++ORGANIZATION).",
        launch::NOT_IDEMPOTENT,
    ],
    options: &[
        opt!(AdHocCommand.inventory, "The inventory to run on.").links(&["inventories"]).required(),
        opt!(AdHocCommand.credential, "The machine credential to log in with.").required(),
        opt!(AdHocCommand.module_name, "The module, which must be one that the controller allows.")
            .required(),
        opt!(AdHocCommand.module_args, "Its arguments."),
        opt!(
            AdHocCommand.extra_vars,
            "Variables. The controller refuses those that begin with C(ansible_)."
        ),
        opt!(AdHocCommand.become_enabled, "Whether to escalate privileges."),
        opt!(AdHocCommand.job_type, launch::JOB_TYPE),
        opt!(AdHocCommand.limit, launch::LIMIT).limit(),
        opt!(AdHocCommand.forks, launch::FORKS),
        opt!(AdHocCommand.verbosity, launch::VERBOSITY).choices(launch::VERBOSITIES),
        opt!(AdHocCommand.diff_mode, launch::DIFF_MODE),
        opt!(AdHocCommand.execution_environment, launch::EXECUTION_ENVIRONMENT),
        wait::wait(false),
        wait::TIMEOUT,
        wait::interval(2.0),
    ],
    groups: &[&wait::GOAL, &wait::WAIT, &VERDICT, &TOLERANCE, &REPORT, &CONNECTION],
    rules: &[],
    check_mode: launch::CHECK_MODE,
    examples: r#"
- name: Read the uptime of the web servers
  bide.awx.ad_hoc_command:
    inventory: Production
    credential: Deploy key
    module_name: command
    module_args: uptime
    limit: web
    wait: true
    include: [stdout]
"#,
    returns: launch::RETURNS,
    positional: &[],
    drawing: &[],
    tower_alias: true,
};

fn run(task: &mut Task<'_>, params: &Params) -> Verdict {
    let request: AdHocCommand = params.get()?;
    launch_and_follow(task, request.resolve(task.cx), |_| {
        Openings::new("Ad Hoc Command", &request.module_name)
    })
}

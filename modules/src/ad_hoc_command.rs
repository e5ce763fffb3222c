use bide_controller::Client;
use bide_controller::launch::AdHocCommand;
use bide_protocol::{Kind, Opt, Spec};

use crate::options::connection::CONNECTION;
use crate::options::report::REPORT;
use crate::options::{launch, returns, wait};
use crate::runtime::waiting::Openings;
use crate::runtime::{Ending, Module, Task, Work, launching};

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
        Opt::new("inventory", Kind::Str, "The inventory to run on.").required(),
        Opt::new("credential", Kind::Str, "The machine credential to log in with.").required(),
        Opt::new(
            "module_name",
            Kind::Str,
            "The module, which must be one that the controller allows.",
        )
        .required(),
        Opt::new("module_args", Kind::Str, "Its arguments."),
        Opt::new(
            "extra_vars",
            Kind::Dict,
            "Variables. The controller refuses those that begin with C(ansible_).",
        ),
        Opt::new("become_enabled", Kind::Bool, "Whether to escalate privileges."),
        launch::JOB_TYPE,
        launch::LIMIT,
        launch::FORKS,
        launch::VERBOSITY,
        launch::DIFF_MODE,
        launch::EXECUTION_ENVIRONMENT,
        wait::wait(false),
        wait::TIMEOUT,
        wait::interval(2.0),
    ],
    groups: &[&wait::GOAL, &wait::WAIT, &REPORT, &CONNECTION],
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
    returns: &[
        returns::OUTCOME,
        returns::RUN,
        launch::LAUNCHED,
        returns::DETAILS,
        returns::JOB_DATA,
    ],
    tower_alias: true,
};

fn run(task: &mut Task<'_>, client: &Client<'_>) -> Ending {
    let request: AdHocCommand = task.params.get()?;
    let wording = Openings::new("Ad Hoc Command", &request.module_name);
    launching::launch_and_follow(task, client, request.resolve(client), |_| wording)
}

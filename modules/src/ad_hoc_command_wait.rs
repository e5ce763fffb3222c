use bide_controller::api::RunKind;
use bide_protocol::{Params, RunId, Spec, opt};
use bide_task::{Openings, Ownership, Task, Verdict, find_run, wait_for_run};
use serde::Deserialize;

use crate::module::{Module, Work};
use crate::options::{CONNECTION, REPORT, TOLERANCE, VERDICT, returns, wait};

pub static MODULE: Module = Module { spec: &SPEC, work: Work::OnController(run) };

static SPEC: Spec = Spec {
    name: "ad_hoc_command_wait",
    summary: "Wait for an ad hoc command",
    description: &["Waits until the command is over, and passes only if it succeeded."],
    options: &[
        opt!(Args.command_id, "The command to wait for.").links(&["ad_hoc_commands"]).required(),
        wait::TIMEOUT,
        wait::interval(2.0),
    ],
    groups: &[&wait::GOAL, &wait::WAIT, &VERDICT, &TOLERANCE, &REPORT, &CONNECTION],
    rules: &[],
    check_mode: "Waits as usual and cancels nothing. Skipped if the launch before it was in check mode too.",
    examples: r#"
- name: Wait for the command and fetch its output
  bide.awx.ad_hoc_command_wait:
    command_id: "{{ command.id }}"
    timeout: 120
    include: [failures, stdout]
"#,
    returns: &[returns::OUTCOME, returns::RUN, returns::DETAILS, returns::JOB_DATA],
    positional: &[&["command_id"]],
    drawing: &[],
    tower_alias: true,
};

#[derive(Deserialize)]
struct Args {
    command_id: RunId,
}

fn run(task: &mut Task<'_>, params: &Params) -> Verdict {
    let Args { command_id: RunId(id @ 1..) } = params.get()? else {
        return task.without_run("command_id");
    };
    let missing = format!("Unable to wait on ad hoc command {id}; that ID does not exist.");
    let mut run = find_run(task, id, RunKind::AdHocCommand, missing)?;
    wait_for_run(task, &mut run, &Openings::new("ad hoc command", id), Ownership::Certain)
}

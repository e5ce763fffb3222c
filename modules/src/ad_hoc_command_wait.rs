use bide_controller::Client;
use bide_controller::api::RunKind;
use bide_protocol::{Kind, Opt, Spec};
use serde::Deserialize;

use crate::options::connection::CONNECTION;
use crate::options::report::REPORT;
use crate::options::{returns, wait};
use crate::runtime::canceling::Ownership;
use crate::runtime::waiting::{self, Openings};
use crate::runtime::{Ending, Module, Task, Work};

pub static MODULE: Module = Module { spec: &SPEC, work: Work::OnController(run) };

static SPEC: Spec = Spec {
    name: "ad_hoc_command_wait",
    summary: "Wait for an ad hoc command",
    description: &["Waits until the command is over, and passes only if it succeeded."],
    options: &[
        Opt::new("command_id", Kind::RunId, "The command to wait for.").required().not_negative(),
        wait::TIMEOUT,
        wait::interval(2.0),
    ],
    groups: &[&wait::GOAL, &wait::WAIT, &REPORT, &CONNECTION],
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
    tower_alias: true,
};

#[derive(Deserialize)]
struct Given {
    command_id: u64,
}

fn run(task: &mut Task<'_>, client: &Client<'_>) -> Ending {
    let Given { command_id: id @ 1.. } = task.params.get()? else {
        return task.without_run("command_id");
    };
    let missing = format!("Unable to wait on ad hoc command {id}; that ID does not exist.");
    let mut run = waiting::find(task, client, id, RunKind::AdHocCommand, missing)?;
    waiting::wait_for(
        task,
        client,
        &mut run,
        &Openings::new("ad hoc command", id),
        Ownership::Certain,
    )
}

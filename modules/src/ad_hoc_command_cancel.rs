use bide_controller::Client;
use bide_controller::api::RunKind;
use bide_protocol::{Kind, Literal, Opt, Spec};
use serde::Deserialize;

use crate::options::connection::CONNECTION;
use crate::options::{returns, wait};
use crate::runtime::canceling::{CancelOpenings, cancel_run};
use crate::runtime::{Ending, Module, Task, Work};

pub static MODULE: Module = Module { spec: &SPEC, work: Work::OnController(run) };

static SPEC: Spec = Spec {
    name: "ad_hoc_command_cancel",
    summary: "Cancel an ad hoc command",
    description: &[
        "Cancels the command and waits until it has stopped. RV(outcome) is the command's, and the task passes whatever it is.",
    ],
    options: &[
        Opt::new("command_id", Kind::RunId, "The command to cancel.").required().not_negative(),
        Opt::new("fail_if_not_running", Kind::Bool, "Fail if the command is already over.")
            .default(Literal::Bool(false)),
        wait::TIMEOUT.default(Literal::Int(0)),
        wait::interval(1.0),
    ],
    groups: &[&CONNECTION],
    rules: &[],
    check_mode: "Reports a change if the command is not over, and cancels nothing.",
    examples: r#"
- name: Stop the command
  bide.awx.ad_hoc_command_cancel:
    command_id: "{{ command.id }}"
    timeout: 60
"#,
    returns: &[returns::OUTCOME, returns::RUN],
    tower_alias: true,
};

#[derive(Deserialize)]
struct Given {
    command_id: u64,
    fail_if_not_running: bool,
}

fn run(task: &mut Task<'_>, client: &Client<'_>) -> Ending {
    let Given { command_id: id @ 1.., fail_if_not_running } = task.params.get()? else {
        return task.without_run("command_id");
    };
    let wording = CancelOpenings {
        likely: RunKind::AdHocCommand,
        missing: format!("Unable to find command with id {id}"),
        not_running: "Ad Hoc Command is not running",
        timed_out: "Monitoring of ad hoc command aborted due to timeout".to_owned(),
    };
    cancel_run(task, client, id, fail_if_not_running, wording)
}

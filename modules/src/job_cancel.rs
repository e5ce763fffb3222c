use bide_controller::Client;
use bide_controller::api::RunKind;
use bide_protocol::{Kind, Literal, Opt, Spec};
use serde::Deserialize;

use crate::options::connection::CONNECTION;
use crate::options::{returns, wait};
use crate::runtime::canceling::{CancelOpenings, cancel_run};
use crate::runtime::waiting::Openings;
use crate::runtime::{Ending, Module, Task, Work};

pub static MODULE: Module = Module { spec: &SPEC, work: Work::OnController(run) };

static SPEC: Spec = Spec {
    name: "job_cancel",
    summary: "Cancel a run",
    description: &[
        "Cancels a run of any kind. The controller loses some cancels, so the task repeats it until the run is seen to be \
         stopping, for 25 seconds at most. An approval is canceled by canceling its workflow.",
        "RV(outcome) is the run's, and the task passes whatever it is. A run takes a while to stop, so without O(wait) it \
         may be V(unfinished).",
    ],
    options: &[
        Opt::new("job_id", Kind::RunId, "The run to cancel.").required().not_negative(),
        Opt::new("fail_if_not_running", Kind::Bool, "Fail if the run is already over.")
            .default(Literal::Bool(false)),
        Opt::new("wait", Kind::Bool, "Whether to wait until the run has stopped.")
            .default(Literal::Bool(false)),
        wait::TIMEOUT,
    ],
    groups: &[&CONNECTION],
    rules: &[],
    check_mode: "Reports a change if the run is not over, and cancels nothing.",
    examples: r#"
- name: Stop the run before cleaning up after it
  bide.awx.job_cancel:
    job_id: "{{ run.id }}"
    wait: true
    timeout: 120
"#,
    returns: &[returns::OUTCOME, returns::RUN],
    tower_alias: true,
};

#[derive(Deserialize)]
struct Given {
    job_id: u64,
    fail_if_not_running: bool,
}

fn run(task: &mut Task<'_>, client: &Client<'_>) -> Ending {
    let Given { job_id: id @ 1.., fail_if_not_running } = task.params.get()? else {
        return task.without_run("job_id");
    };
    let wording = CancelOpenings {
        likely: RunKind::Job,
        missing: format!("Unable to find job with id {id}"),
        not_running: "Job is not running",
        timed_out: Openings::of_id(id).timed_out,
    };
    cancel_run(task, client, id, fail_if_not_running, wording)
}

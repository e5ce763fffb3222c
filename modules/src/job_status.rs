use bide_controller::Client;
use bide_controller::api::RunKind;
use bide_protocol::{Kind, Opt, Spec};
use serde::Deserialize;

use crate::options::connection::CONNECTION;
use crate::options::{report, returns};
use crate::runtime::describe::{self, Effort};
use crate::runtime::{Ending, Module, Task, Work, waiting};

pub static MODULE: Module = Module { spec: &SPEC, work: Work::OnController(run) };

static SPEC: Spec = Spec {
    name: "job_status",
    summary: "Take one look at a run",
    description: &[
        "Reads a run of any kind and returns at once. The task passes whatever became of the run; RV(outcome) is the \
         run's, and V(unfinished) while it goes on. If a workflow is held at an approval, RV(approval) names it.",
    ],
    options: &[
        Opt::new("job_id", Kind::RunId, "The run to look at.").required().not_negative(),
        report::INCLUDE,
    ],
    groups: &[&CONNECTION],
    rules: &[],
    check_mode: "Reads as usual. Skipped if the launch before it was in check mode too.",
    examples: r#"
- name: See how the run stands
  bide.awx.job_status:
    job_id: "{{ run.id }}"
  register: look

- name: Name the hosts that failed
  ansible.builtin.debug:
    msg: "{{ look.failures | map(attribute='host') | list }}"
  when: look.outcome == 'failed'
"#,
    returns: &[returns::OUTCOME, returns::RUN, returns::APPROVAL, returns::DETAILS],
    tower_alias: false,
};

#[derive(Deserialize)]
struct Given {
    job_id: u64,
}

fn run(task: &mut Task<'_>, client: &Client<'_>) -> Ending {
    let Given { job_id: id @ 1.. } = task.params.get()? else { return task.without_run("job_id") };
    let run =
        waiting::find(task, client, id, RunKind::Job, format!("Unable to find job with id {id}"))?;
    let cause = describe::run(task, client, &run, None, Effort::OneLook)?;
    if !run.outcome().passes() {
        task.report.msg = Some(cause);
    }
    Ok(run.outcome())
}

use bide_controller::api::RunKind;
use bide_protocol::{Drawing, Params, RunId, Spec, opt};
use bide_task::{Task, Verdict, find_run, look_at_run};
use serde::Deserialize;

use crate::module::{Module, Work};
use crate::options::{CONNECTION, TOLERANCE, VERDICT, report, returns};

pub static MODULE: Module = Module { spec: &SPEC, work: Work::OnController(run) };

static SPEC: Spec = Spec {
    name: "job_status",
    summary: "Read the current state of a run",
    description: &[
        "Reads a run of any kind, and does not wait for it to end. The task passes whatever became of the run; RV(outcome) is the one \
         that a wait would give, and V(unfinished) while it goes on. If a workflow is held at an approval, RV(approval) names it.",
    ],
    options: &[
        opt!(Args.job_id, "The run to read.").required(),
        report::INCLUDE,
        report::SUMMARY_FILE,
        report::JUNIT_FILE,
        report::OUTPUTS_FILE,
    ],
    groups: &[&VERDICT, &TOLERANCE, &CONNECTION],
    rules: &[],
    check_mode: "Reads as usual. Skipped if the launch before it was in check mode too.",
    examples: r#"
- name: Read the run
  bide.awx.job_status:
    job_id: "{{ run.id }}"
  register: current

- name: Name the hosts that failed
  ansible.builtin.debug:
    msg: "{{ current.failures | map(attribute='host') | list }}"
  when: current.outcome == 'failed'
"#,
    returns: &[returns::OUTCOME, returns::RUN, returns::APPROVAL, returns::DETAILS],
    positional: &[&["job_id"]],
    drawing: &[Drawing::Mermaid],
    tower_alias: false,
};

#[derive(Deserialize)]
struct Args {
    job_id: RunId,
}

fn run(task: &mut Task<'_>, params: &Params) -> Verdict {
    let Args { job_id: RunId(id @ 1..) } = params.get()? else { return task.without_run("job_id") };
    let run = find_run(task, id, RunKind::Job, format!("Unable to find job with id {id}"))?;
    look_at_run(task, &run)
}

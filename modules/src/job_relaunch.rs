use bide_protocol::{Params, RunId, Spec, opt};
use bide_task::{Openings, Relaunch, Task, Verdict, launch_and_follow};

use crate::module::{Module, Work};
use crate::options::{CONNECTION, REPORT, launch, returns, wait};

pub static MODULE: Module = Module { spec: &SPEC, work: Work::OnController(run) };

static SPEC: Spec = Spec {
    name: "job_relaunch",
    summary: "Run an earlier run again",
    description: &[
        "Relaunches a job, a workflow or an ad hoc command with the values that it had, or starts another update or \
         system job like it. The result describes the new run.",
        launch::NOT_IDEMPOTENT,
    ],
    options: &[
        opt!(Relaunch.job_id, "The run to repeat, of any kind but an approval.").required(),
        opt!(
            Relaunch.hosts,
            "V(failed) confines a job to the hosts that failed or were unreachable."
        ),
        opt!(Relaunch.credential_passwords, launch::CREDENTIAL_PASSWORDS),
        wait::wait(false),
        wait::TIMEOUT,
        wait::interval(2.0),
    ],
    groups: &[&wait::GOAL, &wait::WAIT, &REPORT, &CONNECTION],
    rules: &[],
    check_mode: launch::CHECK_MODE,
    examples: r#"
- name: Try the hosts that failed once more
  bide.awx.job_relaunch:
    job_id: "{{ deploy.id }}"
    hosts: failed
    wait: true
  when: deploy.outcome == "failed"
"#,
    returns: &[
        returns::OUTCOME,
        returns::RUN,
        launch::LAUNCHED,
        returns::APPROVAL,
        returns::DETAILS,
        returns::JOB_DATA,
    ],
    positional: &[&["job_id"]],
    tower_alias: false,
};

fn run(task: &mut Task<'_>, params: &Params) -> Verdict {
    let request: Relaunch = params.get()?;
    if request.job_id == RunId(0) {
        return task.without_run("job_id");
    }
    launch_and_follow(task, request.resolve(task.cx), |run| Openings::new("Job", &run.name))
}

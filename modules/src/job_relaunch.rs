use bide_controller::Client;
use bide_controller::launch::{Passwords, Relaunch};
use bide_protocol::{Kind, Literal, Opt, Spec};
use serde::Deserialize;

use crate::options::connection::CONNECTION;
use crate::options::report::REPORT;
use crate::options::{launch, returns, wait};
use crate::runtime::waiting::Openings;
use crate::runtime::{Ending, Module, Task, Work, launching};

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
        Opt::new("job_id", Kind::RunId, "The run to repeat, of any kind but an approval.")
            .required()
            .not_negative(),
        Opt::new(
            "hosts",
            Kind::Str,
            "V(failed) confines a job to the hosts that failed or were unreachable.",
        )
        .choices(&[Literal::Str("all"), Literal::Str("failed")])
        .default(Literal::Str("all")),
        launch::CREDENTIAL_PASSWORDS,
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
    tower_alias: false,
};

#[derive(Deserialize)]
struct Given {
    job_id: u64,
    hosts: String,
    #[serde(default)]
    credential_passwords: Passwords,
}

fn run(task: &mut Task<'_>, client: &Client<'_>) -> Ending {
    let Given { job_id, hosts, credential_passwords } = task.params.get()?;
    if job_id == 0 {
        return task.without_run("job_id");
    }
    let request =
        Relaunch { id: job_id, only_failed: hosts == "failed", passwords: credential_passwords };
    launching::launch_and_follow(task, client, request.resolve(client), |run| {
        Openings::new("Job", &run.name)
    })
}

use bide_controller::Client;
use bide_controller::api::RunKind;
use bide_protocol::{Kind, Literal, Opt, Returned, Spec};
use serde::Deserialize;

use crate::options::connection::CONNECTION;
use crate::options::report::REPORT;
use crate::options::{returns, wait};
use crate::runtime::canceling::Ownership;
use crate::runtime::waiting::{self, Openings};
use crate::runtime::{Ending, Failure, Module, Task, Work, batch};

pub static MODULE: Module = Module { spec: &SPEC, work: Work::OnController(run) };

const EXPLAINED: &str = "for the first 20 runs that failed";

static SPEC: Spec = Spec {
    name: "job_wait",
    summary: "Wait for one run, or for many",
    description: &[
        "Waits until the run is over, and passes only if it succeeded. The id may be that of any kind of run: a job, \
         a workflow, an update, an ad hoc command, a system job or an approval.",
        "With O(job_ids) it waits for up to 10,000 runs under one timeout. O(settle_timeout) is then 0 unless set, and \
         causes are read for the first 20 runs that failed.",
    ],
    options: &[
        Opt::new("job_id", Kind::RunId, "The run to wait for. Give this or O(job_ids).").not_negative(),
        Opt::new("job_ids", Kind::List(&Kind::RunId), "The runs to wait for, of any kinds.").not_negative(),
        Opt::new("fail_fast", Kind::Bool, "With O(job_ids), end at the first run that fails. The others go on.")
            .default(Literal::Bool(false)),
        Opt::new("job_type", Kind::Str, "The kind of run to try first. A run of another kind is found all the same.")
            .choices(&[
                Literal::Str("project_updates"),
                Literal::Str("jobs"),
                Literal::Str("inventory_updates"),
                Literal::Str("workflow_jobs"),
            ])
            .default(Literal::Str("jobs")),
        wait::TIMEOUT,
        wait::interval(2.0),
    ],
    groups: &[&wait::GOAL, &wait::WAIT, &REPORT, &CONNECTION],
    rules: &[],
    check_mode: "Waits as usual and cancels nothing. Skipped if the launch before it was in check mode too.",
    examples: r#"
- name: Wait for a run, and cancel it after half an hour
  bide.awx.job_wait:
    job_id: "{{ run.id }}"
    timeout: 1800
    on_timeout: cancel

- name: Wait for every run that a loop launched
  bide.awx.job_wait:
    job_ids: "{{ launches.results | map(attribute='id') | list }}"
    fail_fast: true
"#,
    returns: &[
        returns::OUTCOME,
        returns::RUN,
        returns::APPROVAL,
        returns::DETAILS,
        &[Returned::new(
            "jobs",
            Kind::List(&Kind::Dict),
            "with O(job_ids)",
            "One entry for each id, in the order given, with the keys of a run as far as they are known. The first that \
             fails gives the task its outcome, and its keys stand at the top of the result too.",
        )
        .contains(&[
            Returned::new("id", Kind::Int, "always", "The run's id."),
            Returned::new("status", Kind::Str, "always", "Its status, or null if it was never read."),
            Returned::new("outcome", Kind::Str, "always", "As a task's."),
            Returned::new("artifacts", Kind::Dict, "for a job that has any", "What it gave to C(set_stats)."),
            Returned::new("msg", Kind::Str, EXPLAINED, "Why it failed, on one line."),
            Returned::new("failures", Kind::List(&Kind::Dict), EXPLAINED, "As RV(failures), but 5 at most."),
            Returned::new("failures_omitted", Kind::Int, EXPLAINED, "How many more there are."),
            Returned::new("incomplete", Kind::List(&Kind::Dict), EXPLAINED, "As RV(incomplete)."),
        ])],
    ],
    tower_alias: true,
};

#[derive(Deserialize)]
struct Given {
    #[serde(default)]
    job_id: u64,
    job_ids: Option<Vec<u64>>,
    fail_fast: bool,
    job_type: String,
}

fn run(task: &mut Task<'_>, client: &Client<'_>) -> Ending {
    // A null job_id is unset beside job_ids and an empty id without it, which no table rule can say.
    let Given { job_id, job_ids, fail_fast, job_type } = task.params.get()?;
    match (job_id, job_ids) {
        (0, None) if !task.params.given("job_id") => {
            Err(Failure::invalid("one of the following is required: job_id, job_ids"))
        }
        (0, None) => task.without_run("job_id"),
        (0, Some(ids)) if ids.is_empty() => task.without_run("job_ids"),
        (0, Some(ids)) if ids.contains(&0) => task.without_run("An entry of job_ids"),
        (0, Some(ids)) => batch::wait_for_all(task, client, &ids, fail_fast),
        (_, Some(_)) => Err(Failure::invalid("parameters are mutually exclusive: job_id|job_ids")),
        (id, None) => wait_for_one(task, client, id, &job_type),
    }
}

fn wait_for_one(task: &mut Task<'_>, client: &Client<'_>, id: u64, job_type: &str) -> Ending {
    let likely =
        RunKind::ALL.into_iter().find(|kind| kind.collection() == job_type).unwrap_or(RunKind::Job);
    let missing = format!(
        "Unable to wait on {} {id}; that ID does not exist.",
        job_type.trim_end_matches('s')
    );
    let mut run = waiting::find(task, client, id, likely, missing)?;
    waiting::wait_for(task, client, &mut run, &Openings::of_id(id), Ownership::Certain)
}

use bide_controller::api::RunKind;
use bide_protocol::{Kind, Literal, Params, Returned, RunId, Spec, message, opt};
use bide_task::{
    Openings, Ownership, Task, TaskError, Verdict, find_run, wait_for_all, wait_for_run,
};
use serde::Deserialize;

use crate::module::{Module, Work};
use crate::options::{CONNECTION, REPORT, TOLERANCE, VERDICT, returns, wait};

pub static MODULE: Module = Module { spec: &SPEC, work: Work::OnController(run) };

const WITH_HOSTS: &str = "when included, for 200 runs";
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
        opt!(Args.job_id, "The run to wait for. Give this or O(job_ids)."),
        opt!(Args.job_ids, "The runs to wait for, of any kinds."),
        opt!(Args.fail_fast, "With O(job_ids), end at the first run that fails. The others go on.")
            .default(Literal::Bool(false)),
        opt!(Args.job_type: Kind::Str, "The kind of run to try first. A run of another kind is found all the same.")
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
    groups: &[&wait::GOAL, &wait::WAIT, &VERDICT, &TOLERANCE, &REPORT, &CONNECTION],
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
             fails gives the task its outcome, and its keys stand at the top of the result too, but for those about hosts, which cover all runs.",
        )
        .contains(&[
            Returned::new("id", Kind::Int, "always", "The run's id."),
            Returned::new("status", Kind::Str, "always", "Its status, or null if it was never read."),
            Returned::new("outcome", Kind::Str, "always", "As a task's."),
            Returned::new("artifacts", Kind::Dict, "for a job that has any", "What it gave to C(set_stats)."),
            Returned::new("msg", Kind::Str, EXPLAINED, "Why it failed, on one line."),
            Returned::new("failures", Kind::List(&Kind::Dict), EXPLAINED, "As RV(failures), but 5 at most."),
            Returned::new("failures_omitted", Kind::Int, EXPLAINED, "How many more there are."),
            Returned::new("hosts", Kind::Dict, WITH_HOSTS, "Its own part of RV(hosts)."),
            Returned::new("host_lists", Kind::Dict, WITH_HOSTS, "Its own part of RV(host_lists)."),
            Returned::new("diffs", Kind::List(&Kind::Dict), WITH_HOSTS, "Its own part of RV(diffs)."),
            Returned::new("incomplete", Kind::List(&Kind::Dict), EXPLAINED, "As RV(incomplete)."),
        ])],
    ],
    positional: &[&["job_id"], &["job_ids"]],
    drawing: &[],
    tower_alias: true,
};

#[derive(Deserialize)]
struct Args {
    job_id: Option<RunId>,
    job_ids: Option<Vec<RunId>>,
    fail_fast: bool,
    job_type: String,
}

fn run(task: &mut Task<'_>, params: &Params) -> Verdict {
    let Args { job_id, job_ids, fail_fast, job_type } = params.get()?;
    let ids = job_ids.map(|ids| ids.into_iter().map(|RunId(id)| id).collect::<Vec<_>>());
    // A null job_id is unset beside job_ids and an empty id without it, which no table rule can say.
    match (job_id, ids) {
        (None, None) => Err(TaskError::invalid(message!(
            "one of the following is required: <job_id>, <job_ids>"
        ))),
        (Some(RunId(0)), None) => task.without_run("job_id"),
        (Some(RunId(id)), None) => wait_for_one(task, id, &job_type),
        (Some(RunId(1..)), Some(_)) => Err(TaskError::invalid(message!(
            "parameters are mutually exclusive: <job_id>|<job_ids>"
        ))),
        (_, Some(ids)) if ids.is_empty() => task.without_run("job_ids"),
        (_, Some(ids)) if ids.contains(&0) => task.without_run("An entry of job_ids"),
        (_, Some(ids)) => wait_for_all(task, &ids, fail_fast),
    }
}

pub(crate) fn wait_for_one(task: &mut Task<'_>, id: u64, job_type: &str) -> Verdict {
    let likely =
        RunKind::ALL.into_iter().find(|kind| kind.collection() == job_type).unwrap_or(RunKind::Job);
    let missing = format!(
        "Unable to wait on {} {id}; that ID does not exist.",
        job_type.trim_end_matches('s')
    );
    let mut run = find_run(task, id, likely, missing)?;
    wait_for_run(task, &mut run, &Openings::of_id(id), Ownership::Certain)
}

use bide_controller::Error;
use bide_controller::api::{Run, RunKind};
use bide_protocol::{Literal, Params, RunId, Spec, opt};
use bide_task::{
    CancelError, HasOutcome, Openings, Options, Outcome, Task, TaskError, Verdict, cancel,
    find_run, wait_until_over,
};
use serde::Deserialize;

use crate::module::{Module, Work};
use crate::options::connection::CONNECTION;
use crate::options::{returns, wait};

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
        opt!(Args.job_id, "The run to cancel.").required(),
        opt!(Args.fail_if_not_running, "Fail if the run is already over.")
            .default(Literal::Bool(false)),
        opt!(Options.wait, "Whether to wait until the run has stopped.")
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
struct Args {
    job_id: RunId,
    fail_if_not_running: bool,
}

fn run(task: &mut Task<'_>, params: &Params) -> Verdict {
    let Args { job_id: RunId(id @ 1..), fail_if_not_running } = params.get()? else {
        return task.without_run("job_id");
    };
    let run = find_run(task, id, RunKind::Job, format!("Unable to find job with id {id}"))?;
    cancel_and_wait(
        task,
        run,
        &Openings::of_id(id).timed_out,
        fail_if_not_running.then_some("Job is not running"),
    )
}

/// `timed_out` opens the message of a timeout. With `if_not_running`, a run that was already over fails the task.
pub(crate) fn cancel_and_wait(
    task: &mut Task<'_>,
    mut run: Run,
    timed_out: &str,
    if_not_running: Option<&str>,
) -> Verdict {
    let fail = |error: Error, run: &Run| match error {
        Error::OutOfTime => TaskError::new(
            Outcome::WaitTimeout,
            format!("{timed_out}. The {} was last seen {}.", run.reference(), run.status),
        ),
        error => error.into(),
    };
    if !run.status.is_final() {
        cancel(task, &mut run).map_err(|error| match error {
            CancelError::Controller(error) => fail(error, &run),
            CancelError::Refused(msg) => TaskError::new(Outcome::Refused, msg),
        })?;
        if task.options.check_mode {
            return Ok(Outcome::CheckMode);
        }
        if task.options.waits() {
            wait_until_over(task, &mut run).map_err(|error| fail(error, &run))?;
        }
    }
    match if_not_running.filter(|_| !task.report.changed) {
        Some(msg) => Err(TaskError::new(run.outcome(), msg)),
        None => Ok(run.outcome()),
    }
}

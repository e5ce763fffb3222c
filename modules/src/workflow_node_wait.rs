use bide_controller::Client;
use bide_controller::watch::{NodeGoal, NodeVerdict};
use bide_protocol::{Kind, Literal, Returned, Spec};

use crate::options::connection::CONNECTION;
use crate::options::report::REPORT;
use crate::options::{returns, wait};
use crate::runtime::canceling::Ownership;
use crate::runtime::describe::{self, Effort};
use crate::runtime::nodes::{self, Target};
use crate::runtime::{Ending, Failure, Module, Task, Work, waiting};

pub static MODULE: Module = Module { spec: &SPEC, work: Work::OnController(run) };

static SPEC: Spec = Spec {
    name: "workflow_node_wait",
    summary: "Wait for a node of a workflow, such as an approval",
    description: &[
        "Waits until the node's job is over, and passes only if it succeeded. An approval is over when it is approved, \
         denied, expired or canceled, and only the first of these passes.",
        "The task fails at once if the node can no longer run, or if there is no such node. Nested workflows are searched \
         unless a node of the outer workflow matches.",
        "On Ascender, a node that is retried is waited for through all its attempts, and one that was carried over from \
         an earlier run passes at once.",
        "If several nodes match, the task warns, and passes only if at least one ran and all that ran succeeded.",
        "O(on_timeout) and O(on_interrupt) cancel the whole workflow job.",
    ],
    options: &[
        nodes::WORKFLOW_JOB_ID,
        nodes::NAME,
        nodes::IDENTIFIER,
        wait::TIMEOUT.default(Literal::Int(10)),
        wait::interval(1.0),
    ],
    groups: &[&wait::WAIT, &REPORT, &CONNECTION],
    rules: nodes::RULES,
    check_mode: "Waits as usual and cancels nothing. Skipped if the launch before it was in check mode too.",
    examples: r#"
- name: Start the workflow
  bide.awx.workflow_launch:
    workflow_template: Cleanup
    wait: false
  register: run

- name: Go on only once the gate is approved
  bide.awx.workflow_node_wait:
    workflow_job_id: "{{ run.id }}"
    name: Cruft Cleanup Approval
    timeout: 600

- name: Wait for a node of a nested workflow, and stop everything if that takes over an hour
  bide.awx.workflow_node_wait:
    workflow_job_id: "{{ run.id }}"
    identifier: inner/deploy
    timeout: 3600
    on_timeout: cancel
"#,
    returns: &[
        returns::OUTCOME,
        returns::WORKFLOW_JOB_ID,
        returns::RUN,
        returns::APPROVAL,
        returns::DETAILS,
        &[Returned::new(
            "job_data",
            Kind::Dict,
            "when the node's job is over",
            "The job as the API gave it.",
        )],
    ],
    tower_alias: true,
};

fn run(task: &mut Task<'_>, client: &Client<'_>) -> Ending {
    let Some(target) = Target::of(task, NodeGoal::Finished)? else {
        return task.without_run("workflow_job_id");
    };
    let mut watched = target.watch(task, client)?;
    client.conclude();
    if watched.matches.len() > 1 {
        let paths = nodes::listed(watched.matches.clone());
        task.warn(format!(
            "Several nodes match '{}', and all of them count: {paths}. Use identifier for one.",
            target.selector
        ));
    }
    let (effort, cut_short) = match &watched.end {
        Ok(_) => (Effort::Full, None),
        Err(error) => {
            let failure = waiting::cut_short(
                task,
                client,
                &mut watched.workflow,
                error,
                &target.wording,
                Ownership::Certain,
            );
            (Effort::after(error), Some(failure))
        }
    };
    if let Some((_, job)) = watched.focus.as_mut().filter(|_| effort == Effort::Full) {
        // After a cancel the job has moved on, and the newer status is the one to report.
        match task.report.changed.then(|| client.best_effort(|| client.run(job.reference()))) {
            Some(Ok(page)) => *job = page,
            _ => nodes::complete(client, job),
        }
    }
    let cause = describe::node(
        task,
        client,
        &watched.workflow,
        &mut watched.tree,
        watched.focus.as_ref(),
        effort,
    )?;
    if let Some(mut failure) = cut_short {
        failure.msg += &format!(
            "{}{}{} {}",
            target.unmatched(&watched),
            watched.focus.as_ref().map(|(_, job)| waiting::why_queued(job)).unwrap_or_default(),
            waiting::still_open(task, &watched.workflow),
            client.links().page(target.workflow)
        );
        return Err(failure);
    }
    match (watched.end.clone()?, &watched.focus) {
        (NodeVerdict::Reached, Some((_, job))) => {
            task.report.set("job_data", &job.raw);
            match job.outcome() {
                outcome if outcome.is_success() => Ok(outcome),
                outcome => Err(Failure::new(outcome, target.wording.run_failed(task, job, &cause))),
            }
        }
        (NodeVerdict::CarriedOver, _) => Ok(nodes::carried_over(task, &watched)),
        (verdict, _) => Err(target.miss(verdict, &watched, client)),
    }
}

use bide_controller::decide::{Decision, decide, predicted_refusal};
use bide_controller::watch::{NodeGoal, NodeVerdict};
use bide_controller::{Client, Error, Outcome};
use bide_protocol::{Kind, Literal, Opt, Spec};
use serde::Deserialize;

use crate::options::connection::CONNECTION;
use crate::options::{returns, wait};
use crate::runtime::describe::Effort;
use crate::runtime::nodes::{self, Target};
use crate::runtime::{Ending, Failure, Module, Task, Work, describe};

pub static MODULE: Module = Module { spec: &SPEC, work: Work::OnController(run) };

static SPEC: Spec = Spec {
    name: "workflow_approval",
    summary: "Approve or deny an approval of a workflow",
    description: &[
        "Waits until the approval is pending, and decides it. An approval that was already decided the same way leaves \
         the task unchanged. One that ended any other way fails it, so O(action=deny) passes on V(denied) alone.",
        "On Ascender an approval can need several votes. A vote that leaves it pending passes as V(awaiting_approval), \
         with a warning: the gate is still shut.",
        "Nested workflows are searched unless an approval of the outer workflow matches. If several approvals match and \
         more than one can run, the task refuses and lists their paths.",
    ],
    options: &[
        nodes::WORKFLOW_JOB_ID,
        nodes::NAME,
        nodes::IDENTIFIER,
        Opt::new("action", Kind::Str, "The decision.")
            .choices(&[Literal::Str("approve"), Literal::Str("deny")])
            .default(Literal::Str("approve")),
        wait::TIMEOUT.default(Literal::Int(10)),
        wait::interval(1.0),
    ],
    groups: &[&CONNECTION],
    rules: nodes::RULES,
    check_mode: "Finds the approval, checks that this user may decide it, and decides nothing. Skipped if the launch before it was in check mode too.",
    examples: r#"
- name: Approve the gate once the workflow gets there
  bide.awx.workflow_approval:
    workflow_job_id: "{{ run.id }}"
    name: Cruft Cleanup Approval
    timeout: 300

- name: Deny a gate in a nested workflow
  bide.awx.workflow_approval:
    workflow_job_id: "{{ run.id }}"
    identifier: inner/gate
    action: deny
"#,
    returns: &[returns::OUTCOME, returns::WORKFLOW_JOB_ID, returns::RUN, returns::APPROVAL],
    tower_alias: true,
};

#[derive(Deserialize)]
struct Given {
    action: Decision,
}

fn run(task: &mut Task<'_>, client: &Client<'_>) -> Ending {
    let Given { action } = task.params.get()?;
    let Some(target) = Target::of(task, NodeGoal::Decidable)? else {
        return task.without_run("workflow_job_id");
    };
    let watched = target.watch(task, client)?;
    let undecided = |error| match error {
        Error::OutOfTime => {
            let (opening, link) = (&target.wording.timed_out, client.links().page(target.workflow));
            Failure::new(
                Outcome::WaitTimeout,
                format!(
                    "{opening}.{} Nothing was decided, and the workflow goes on. {link}",
                    target.unmatched(&watched)
                ),
            )
        }
        error => Failure::from(error),
    };
    let (path, mut approval) =
        match (watched.end.clone().map_err(undecided)?, watched.focus.clone()) {
            (NodeVerdict::Reached, Some(focus)) => focus,
            (NodeVerdict::CarriedOver, _) => {
                let outcome = nodes::carried_over(task, &watched);
                return match action {
                    Decision::Approve => Ok(outcome),
                    Decision::Deny => Err(Failure::new(
                        outcome,
                        format!(
                            "The approval can no longer be denied: {}",
                            task.report.msg.take().unwrap_or_default()
                        ),
                    )),
                };
            }
            (verdict, _) => return Err(target.miss(verdict, &watched, client)),
        };

    let decided = if approval.status.is_final() || task.params.check_mode {
        nodes::complete(client, &mut approval);
        Ok(!approval.status.is_final() && approval.user_has_voted != Some(true))
    } else {
        decide(client, &mut approval, action)
    };
    let effort = decided.as_ref().err().map_or(Effort::Full, Effort::after);
    describe::node_job(task, client, &path, &approval, effort);
    let changed = decided.map_err(undecided)?;
    let (name, link) = (&approval.name, client.links().page(approval.reference()));
    let summary = task.report.approval.as_ref().map(|view| view.summary()).unwrap_or_default();
    let ending = match approval.outcome() {
        outcome if outcome == action.outcome() => Ok(outcome),
        Outcome::AwaitingApproval if task.params.check_mode => {
            match predicted_refusal(&approval, action) {
                Some(why) => {
                    let msg = format!(
                        "The controller would refuse to decide the approval '{name}'. {why} {link}"
                    );
                    return Err(Failure::new(Outcome::Refused, msg));
                }
                None => Ok(Outcome::CheckMode),
            }
        }
        Outcome::AwaitingApproval => {
            task.warn(format!(
                "This user's vote is counted, but the approval '{name}' is still {summary}. {link}"
            ));
            Ok(Outcome::AwaitingApproval)
        }
        outcome => {
            let msg = format!(
                "The approval '{name}' can no longer be {}: {summary}. {link}",
                action.outcome()
            );
            Err(Failure::new(outcome, msg))
        }
    };
    task.report.changed = changed;
    ending
}

use bide_protocol::{Literal, Params, Spec, opt};
use bide_task::{Decision, NodeOptions, Task, Verdict, approve};
use serde::Deserialize;

use crate::module::{Module, Work};
use crate::options::{CONNECTION, node, returns, wait};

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
        node::WORKFLOW_JOB_ID,
        node::NAME,
        node::IDENTIFIER,
        opt!(Args.action, "The decision."),
        wait::TIMEOUT.default(Literal::Int(10)),
        wait::interval(1.0),
    ],
    groups: &[&CONNECTION],
    rules: node::RULES,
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
    positional: &[&["workflow_job_id", "name"], &["workflow_job_id", "identifier"]],
    tower_alias: true,
};

#[derive(Deserialize)]
struct Args {
    #[serde(flatten)]
    node: NodeOptions,
    action: Decision,
}

fn run(task: &mut Task<'_>, params: &Params) -> Verdict {
    let Args { node, action } = params.get()?;
    approve(task, &node, action)
}

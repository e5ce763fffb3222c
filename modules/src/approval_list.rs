use bide_protocol::{Drawing, Kind, Literal, Params, Returned, Spec, opt};
use bide_task::{ApprovalQuery, Options, Task, Verdict, list_approvals};

use crate::module::{Module, Work};
use crate::options::{CONNECTION, returns};

pub static MODULE: Module = Module { spec: &SPEC, work: Work::OnController(run) };

static SPEC: Spec = Spec {
    name: "approval_list",
    summary: "List the approvals that wait for a decision",
    description: &[
        "Lists the pending approvals that this user may decide, oldest first, with what each would start. The Approve \
         role on a workflow is enough. A nested workflow needs a role of its own.",
        "Decide one by giving its id to M(bide.awx.workflow_approval).",
    ],
    options: &[
        opt!(ApprovalQuery.all, "Add those that this user may see and not decide, or has already voted on.")
            .default(Literal::Bool(false)),
        opt!(ApprovalQuery.templates, "Only the approvals of these workflows and of those nested in them, by name or id.").links(&["workflow_job_templates"]),
        opt!(Options.include, "V(plan) adds C(plan) and C(artifacts) to the oldest 25 approvals.").choices(&[Literal::Str("plan")]),
    ],
    groups: &[&CONNECTION],
    rules: &[],
    check_mode: "Lists as usual.",
    examples: r#"
- name: Find what waits for me
  bide.awx.approval_list:
    templates: [Release]
  register: inbox

- name: Approve the releases of this version
  bide.awx.workflow_approval:
    approval_id: "{{ item.id }}"
  loop: "{{ inbox.approvals }}"
  when: item.extra_vars.version == version
"#,
    returns: &[
        returns::OUTCOME,
        &[Returned::new(
            "approvals",
            Kind::List(&Kind::Dict),
            "success",
            "The approvals. Each has the keys of C(approval) in M(bide.awx.workflow_approval), and these.",
        )
        .contains(&[
            Returned::new("id", Kind::Int, "always", "The approval's id."),
            Returned::new("elapsed", Kind::Float, "always", "The seconds that it has waited."),
            Returned::new("can_decide", Kind::Bool, "always", "Whether this user may decide it. Null if unknown."),
            Returned::new("inventory", Kind::Str, "always", "The inventory of its workflow job, or null if each node has its own."),
            Returned::new("limit", Kind::Str, "always", "The limit of its workflow job, or null if each node has its own."),
            Returned::new("plan", Kind::Dict, "when included", "What follows it, as M(bide.awx.plan) returns it."),
            Returned::new("artifacts", Kind::Dict, "with C(plan), if they can all be read", "Those of the outermost workflow so far."),
            Returned::new("extra_vars", Kind::Dict, "always", "The variables of its workflow job, with V($encrypted$) for each password of its survey or of a node's. Null if unknown."),
            Returned::new("next_nodes", Kind::List(&Kind::Dict), "always", "The nodes that follow its approval. If it ends a nested workflow, those that follow \
                 that workflow. Null if this user may not read them.")
            .contains(&[
                Returned::new("identifier", Kind::Str, "always", "The node's identifier."),
                Returned::new("name", Kind::Str, "always", "The name of its template, or null if that was deleted."),
                Returned::new("type", Kind::Str, "always", "The kind of run that it starts."),
            ]),
        ])],
    ],
    positional: &[&["templates"]],
    drawing: &[Drawing::ApprovalDetails],
    tower_alias: false,
};

fn run(task: &mut Task<'_>, params: &Params) -> Verdict {
    list_approvals(task, &params.get::<ApprovalQuery>()?)
}

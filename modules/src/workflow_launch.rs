use bide_controller::api::TemplateKind;
use bide_protocol::{Kind, Params, Returned, Spec, opt};
use bide_task::{Like, Openings, Task, TemplateLaunch, Verdict, follow_launch, launch};
use serde_json::json;

use crate::module::{Module, Work};
use crate::options::{CONNECTION, REPORT, VERDICT, launch, returns, wait};

pub static MODULE: Module = Module { spec: &SPEC, work: Work::OnController(run) };

static SPEC: Spec = Spec {
    name: "workflow_launch",
    summary: "Launch a workflow",
    description: &[
        "Launches a workflow job template, and passes only if the workflow succeeds, unless O(wait) is off. A value \
         reaches only the nodes whose own template prompts for it; the launch is refused if a node would run on hosts that O(limit) or O(inventory) rules out. M(bide.awx.plan) shows what each gets.",
        launch::PROMPTS,
        launch::ONCE_PER_KEY,
    ],
    options: &[
        opt!(TemplateLaunch.name, "The workflow job template. Give this or O(like).")
            .links(&["workflow_job_templates"])
            .aliases(&["workflow_template"]),
        opt!(Like.like, launch::LIKE).links(&["workflow_jobs"]),
        opt!(
            TemplateLaunch.organization,
            "The template's organization. It also breaks ties between inventories and labels."
        ),
        opt!(TemplateLaunch.inventory, "The inventory to run on.").links(&["inventories"]),
        opt!(TemplateLaunch.extra_vars, launch::EXTRA_VARS),
        opt!(TemplateLaunch.limit, launch::LIMIT).limit(),
        opt!(TemplateLaunch.tags, launch::TAGS),
        opt!(TemplateLaunch.skip_tags, launch::SKIP_TAGS),
        opt!(TemplateLaunch.scm_branch, launch::SCM_BRANCH),
        opt!(TemplateLaunch.labels, launch::LABELS),
        opt!(TemplateLaunch.on_ignored, launch::ON_IGNORED),
        wait::wait(true),
        wait::TIMEOUT,
        wait::interval(2.0),
    ],
    groups: &[&launch::LAUNCH, &wait::GOAL, &wait::WAIT, &VERDICT, &REPORT, &CONNECTION],
    rules: &[],
    check_mode: launch::CHECK_MODE,
    examples: r#"
- name: Run the release, once per pipeline
  bide.awx.workflow_launch:
    name: Release
    extra_vars:
      version: "{{ version }}"
    idempotency_key: "release-{{ pipeline_id }}"
    timeout: 3600

- name: Start the cleanup, and return when it needs an approval
  bide.awx.workflow_launch:
    name: Cleanup
    wait_for: approval
  register: run
"#,
    returns: &[
        returns::OUTCOME,
        returns::RUN,
        launch::LAUNCHED,
        returns::APPROVAL,
        returns::DETAILS,
        returns::JOB_DATA,
        &[Returned::new(
            "job_info",
            Kind::Dict,
            "once the run is known",
            "Holds its C(id), as in awx.awx.",
        )],
    ],
    positional: &[&["name"]],
    drawing: &[],
    tower_alias: true,
};

fn run(task: &mut Task<'_>, params: &Params) -> Verdict {
    let mut request: TemplateLaunch = params.get()?;
    if !params.get::<Like>()?.apply(task, &mut request, TemplateKind::Workflow)? {
        return task.without_run("like");
    }
    let name = request.name.clone();
    let mut launched = launch(task, request.resolve(task.cx, TemplateKind::Workflow))?;
    if let Some(launched) = &launched {
        task.report.launch.job_info = Some(json!({"id": launched.run.id}));
    }
    follow_launch(task, launched.as_mut(), |_| Openings::new("Workflow Job", &name))
}

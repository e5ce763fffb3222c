use bide_protocol::{Message, Params, Rule, Spec, message, opt};
use bide_task::{PlanRequest, Task, TaskError, TemplateLaunch, Verdict, plan};

use crate::module::{Module, Work};
use crate::options::{self, CONNECTION, VERDICT, launch, report, returns};

pub static MODULE: Module = Module { spec: &SPEC, work: Work::OnController(run) };

static SPEC: Spec = Spec {
    name: "plan",
    summary: "Say what a launch would do, or what remains of a run",
    description: &[
        "Gives each node's condition, inventory, limit, hosts, commit and variables, and what has changed since the last run \
         that passed. It fails where the launch would be refused.",
        "It changes nothing on the controller, so a token that may only read is enough. What cannot be known yet, or by this \
         user, is listed as unknown.",
    ],
    options: &[
        opt!(TemplateLaunch.name, "The job template or the workflow.")
            .links(&["job_templates", "workflow_job_templates"]),
        opt!(
            PlanRequest.job_id,
            "A workflow job, for what it has yet to start, or an approval, for what follows it."
        ),
        opt!(
            TemplateLaunch.organization,
            "The template's organization. It also breaks ties between other objects."
        ),
        opt!(TemplateLaunch.inventory, "The inventory to run on.").links(&["inventories"]),
        opt!(TemplateLaunch.credentials, "All of a job's credentials."),
        opt!(TemplateLaunch.add_credentials, "Credentials to use beside a job template's own."),
        opt!(TemplateLaunch.credential_passwords, launch::CREDENTIAL_PASSWORDS),
        opt!(TemplateLaunch.extra_vars, launch::EXTRA_VARS),
        opt!(TemplateLaunch.job_type, launch::JOB_TYPE),
        opt!(TemplateLaunch.limit, launch::LIMIT).limit(),
        opt!(TemplateLaunch.tags, launch::TAGS),
        opt!(TemplateLaunch.skip_tags, launch::SKIP_TAGS),
        opt!(TemplateLaunch.scm_branch, launch::SCM_BRANCH),
        opt!(TemplateLaunch.verbosity, launch::VERBOSITY).choices(launch::VERBOSITIES),
        opt!(TemplateLaunch.diff_mode, launch::DIFF_MODE),
        opt!(TemplateLaunch.forks, launch::FORKS),
        opt!(TemplateLaunch.job_slice_count, launch::JOB_SLICE_COUNT),
        opt!(TemplateLaunch.labels, launch::LABELS),
        opt!(TemplateLaunch.execution_environment, launch::EXECUTION_ENVIRONMENT),
        opt!(TemplateLaunch.instance_groups, "Where a job may run, in order of preference."),
        opt!(TemplateLaunch.job_timeout, "Seconds after which the controller stops a job."),
        opt!(TemplateLaunch.on_ignored, launch::ON_IGNORED),
        report::SUMMARY_FILE,
        report::OUTPUTS_FILE,
        options::plan::COMMIT_STATUS,
    ],
    groups: &[&VERDICT, &CONNECTION],
    rules: &[Rule::ExactlyOne(&["name", "job_id"])],
    check_mode: "Plans as usual, and posts no commit status.",
    examples: r#"
- name: Show on the pull request what the release would do
  bide.awx.plan:
    name: Release
    limit: web
    extra_vars:
      version: "{{ version }}"
    summary_file: plan.md
  register: planned

- name: Stop unless it stays within ten hosts
  ansible.builtin.assert:
    that: planned.plan.host_count is number and planned.plan.host_count <= 10
"#,
    returns: &[returns::OUTCOME, options::plan::PLAN],
    positional: &[&["job_id"], &["name"]],
    drawing: &[],
    tower_alias: false,
};

fn run(task: &mut Task<'_>, params: &Params) -> Verdict {
    let request: PlanRequest = params.get()?;
    let of_launch = SPEC
        .options
        .iter()
        .map(|it| it.name)
        .skip(2)
        .take_while(|name| *name != report::SUMMARY_FILE.name);
    if let Some(name) =
        of_launch.filter(|_| request.job_id.is_some()).find(|name| params.given(name))
    {
        return Err(TaskError::invalid(message!(
            "{} is for a launch, and a run already has its values. Give <name> in place of <job_id>, or leave it out.",
            Message::option(name, name)
        )));
    }
    plan(task, &request, params.get()?)
}

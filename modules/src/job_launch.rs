use bide_controller::api::TemplateKind;
use bide_protocol::{Params, Spec, opt};
use bide_task::{Like, Openings, Task, TemplateLaunch, Verdict, launch_and_follow};

use crate::module::{Module, Work};
use crate::options::{CONNECTION, REPORT, TOLERANCE, VERDICT, launch, wait};

pub static MODULE: Module = Module { spec: &SPEC, work: Work::OnController(run) };

static SPEC: Spec = Spec {
    name: "job_launch",
    summary: "Launch a job template",
    description: &[
        "Launches a job template, and with O(wait) passes only if the job succeeds. The run of a sliced template is a \
         workflow job.",
        launch::PROMPTS,
        launch::ONCE_PER_KEY,
    ],
    options: &[
        opt!(TemplateLaunch.name, "The job template. Give this or O(like).").links(&["job_templates"]).aliases(&["job_template"]),
        opt!(Like.like, launch::LIKE).links(&["jobs", "workflow_jobs"]),
        opt!(TemplateLaunch.organization, "The template's organization. It also breaks ties between inventories, credentials and labels."),
        opt!(TemplateLaunch.inventory, "The inventory to run on.").links(&["inventories"]),
        opt!(TemplateLaunch.credentials, "All of the job's credentials. They must include one of each type that the template has.")
        .aliases(&["credential"]),
        opt!(TemplateLaunch.add_credentials, "Credentials to use beside the template's own."),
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
        opt!(TemplateLaunch.instance_groups, "Where the job may run, in order of preference."),
        opt!(TemplateLaunch.job_timeout, "Seconds after which the controller stops the job."),
        opt!(TemplateLaunch.on_ignored, launch::ON_IGNORED),
        wait::wait(false),
        wait::TIMEOUT,
        wait::interval(2.0),
    ],
    groups: &[&launch::LAUNCH, &wait::GOAL, &wait::WAIT, &VERDICT, &TOLERANCE, &REPORT, &CONNECTION],
    rules: &[],
    check_mode: launch::CHECK_MODE,
    examples: r#"
- name: Deploy to the web servers, once per pipeline
  bide.awx.job_launch:
    name: Deploy
    limit: web
    extra_vars:
      version: "{{ version }}"
    idempotency_key: "deploy-{{ pipeline_id }}"
    wait: true
    timeout: 1800
    on_timeout: cancel

- name: Start a job with one more credential, and go on
  bide.awx.job_launch:
    name: Backup
    organization: Operations
    add_credentials: [Offsite storage]
  register: backup
"#,
    returns: launch::RETURNS,
    positional: &[&["name"]],
    drawing: &[],
    tower_alias: true,
};

fn run(task: &mut Task<'_>, params: &Params) -> Verdict {
    let mut request: TemplateLaunch = params.get()?;
    if !params.get::<Like>()?.apply(task, &mut request, TemplateKind::Job)? {
        return task.without_run("like");
    }
    let name = request.name.clone();
    launch_and_follow(task, request.resolve(task.cx, TemplateKind::Job), |_| {
        Openings::new("Job", &name)
    })
}

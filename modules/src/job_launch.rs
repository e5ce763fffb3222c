use bide_controller::Client;
use bide_controller::launch::{
    Names, OnFailedKey, OnIgnored, Passwords, TemplateKind, TemplateLaunch, Values,
};
use bide_protocol::{Kind, Opt, Spec};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::options::connection::CONNECTION;
use crate::options::report::REPORT;
use crate::options::{launch, returns, wait};
use crate::runtime::waiting::Openings;
use crate::runtime::{Ending, Module, Task, Work, launching};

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
        Opt::new("name", Kind::Str, "The job template.").aliases(&["job_template"]).required(),
        Opt::new(
            "organization",
            Kind::Str,
            "The template's organization. It also breaks ties between inventories, credentials and labels.",
        ),
        Opt::new("inventory", Kind::Str, "The inventory to run on."),
        Opt::new(
            "credentials",
            launch::NAMES,
            "All of the job's credentials. They must include one of each type that the template has.",
        )
        .aliases(&["credential"]),
        Opt::new("add_credentials", launch::NAMES, "Credentials to use beside the template's own."),
        launch::CREDENTIAL_PASSWORDS,
        launch::EXTRA_VARS,
        launch::JOB_TYPE,
        launch::LIMIT,
        launch::TAGS,
        launch::SKIP_TAGS,
        launch::SCM_BRANCH,
        launch::VERBOSITY,
        launch::DIFF_MODE,
        launch::FORKS,
        launch::JOB_SLICE_COUNT,
        launch::LABELS,
        launch::EXECUTION_ENVIRONMENT,
        Opt::new("instance_groups", launch::NAMES, "Where the job may run, in order of preference."),
        Opt::new("job_timeout", Kind::Int, "Seconds after which the controller stops the job."),
        launch::ON_IGNORED,
        wait::wait(false),
        wait::TIMEOUT,
        wait::interval(2.0),
    ],
    groups: &[&launch::LAUNCH, &wait::GOAL, &wait::WAIT, &REPORT, &CONNECTION],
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
    returns: &[
        returns::OUTCOME,
        returns::RUN,
        launch::LAUNCHED,
        returns::DETAILS,
        returns::JOB_DATA,
    ],
    tower_alias: true,
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Given {
    name: String,
    organization: Option<String>,
    credential_passwords: Passwords,
    idempotency_key: Option<String>,
    on_failed_key: OnFailedKey,
    on_ignored: OnIgnored,
    extra_vars: Map<String, Value>,
    job_type: Option<String>,
    limit: Option<String>,
    tags: Vec<String>,
    skip_tags: Vec<String>,
    scm_branch: Option<String>,
    verbosity: Option<i64>,
    diff_mode: Option<bool>,
    forks: Option<i64>,
    job_slice_count: Option<i64>,
    job_timeout: Option<i64>,
}

fn run(task: &mut Task<'_>, client: &Client<'_>) -> Ending {
    let given: Given = task.params.get()?;
    let request = TemplateLaunch {
        kind: TemplateKind::Job,
        name: given.name,
        organization: given.organization,
        names: task.params.get::<Names>()?,
        passwords: given.credential_passwords,
        idempotency_key: given.idempotency_key,
        on_failed_key: given.on_failed_key,
        on_ignored: given.on_ignored,
        values: Values {
            extra_vars: given.extra_vars,
            job_type: given.job_type,
            limit: given.limit,
            job_tags: launching::join_tags(&given.tags),
            skip_tags: launching::join_tags(&given.skip_tags),
            scm_branch: given.scm_branch,
            verbosity: given.verbosity,
            diff_mode: given.diff_mode,
            forks: given.forks,
            job_slice_count: given.job_slice_count,
            timeout: given.job_timeout,
            ..Values::default()
        },
    };
    let wording = Openings::new("Job", &request.name);
    launching::launch_and_follow(task, client, request.resolve(client), |_| wording)
}

use bide_controller::Client;
use bide_controller::launch::{
    Names, OnFailedKey, OnIgnored, Passwords, TemplateKind, TemplateLaunch, Values,
};
use bide_protocol::{Kind, Opt, Returned, Spec};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::options::connection::CONNECTION;
use crate::options::report::REPORT;
use crate::options::{launch, returns, wait};
use crate::runtime::waiting::Openings;
use crate::runtime::{Ending, Module, Task, Work, launching};

pub static MODULE: Module = Module { spec: &SPEC, work: Work::OnController(run) };

static SPEC: Spec = Spec {
    name: "workflow_launch",
    summary: "Launch a workflow",
    description: &[
        "Launches a workflow job template, and passes only if the workflow succeeds, unless O(wait) is off. A value \
         reaches only the nodes whose own template prompts for it; a warning names each node that O(limit) misses.",
        launch::PROMPTS,
        launch::ONCE_PER_KEY,
    ],
    options: &[
        Opt::new("name", Kind::Str, "The workflow job template.")
            .aliases(&["workflow_template"])
            .required(),
        Opt::new(
            "organization",
            Kind::Str,
            "The template's organization. It also breaks ties between inventories and labels.",
        ),
        Opt::new("inventory", Kind::Str, "The inventory to run on."),
        launch::EXTRA_VARS,
        launch::LIMIT,
        launch::TAGS,
        launch::SKIP_TAGS,
        launch::SCM_BRANCH,
        launch::LABELS,
        launch::ON_IGNORED,
        wait::wait(true),
        wait::TIMEOUT,
        wait::interval(2.0),
    ],
    groups: &[&launch::LAUNCH, &wait::GOAL, &wait::WAIT, &REPORT, &CONNECTION],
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
    tower_alias: true,
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Given {
    name: String,
    organization: Option<String>,
    idempotency_key: Option<String>,
    on_failed_key: OnFailedKey,
    on_ignored: OnIgnored,
    extra_vars: Map<String, Value>,
    limit: Option<String>,
    tags: Vec<String>,
    skip_tags: Vec<String>,
    scm_branch: Option<String>,
}

fn run(task: &mut Task<'_>, client: &Client<'_>) -> Ending {
    let given: Given = task.params.get()?;
    let request = TemplateLaunch {
        kind: TemplateKind::Workflow,
        name: given.name,
        organization: given.organization,
        names: task.params.get::<Names>()?,
        passwords: Passwords::default(),
        idempotency_key: given.idempotency_key,
        on_failed_key: given.on_failed_key,
        on_ignored: given.on_ignored,
        values: Values {
            extra_vars: given.extra_vars,
            limit: given.limit,
            job_tags: launching::join_tags(&given.tags),
            skip_tags: launching::join_tags(&given.skip_tags),
            scm_branch: given.scm_branch,
            ..Values::default()
        },
    };
    let mut launched = launching::launch(task, client, request.resolve(client))?;
    if let Some(launched) = &launched {
        task.report.set("job_info", json!({"id": launched.run.id}));
    }
    let wording = Openings::new("Workflow Job", &request.name);
    launching::follow(task, client, launched.as_mut(), |_| wording)
}

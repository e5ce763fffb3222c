use bide_controller::launch::ProjectUpdate;
use bide_controller::{Client, Outcome};
use bide_protocol::{Kind, Opt, Spec};
use serde_json::Value;

use crate::options::connection::CONNECTION;
use crate::options::report::REPORT;
use crate::options::{launch, returns, wait};
use crate::runtime::waiting::Wording;
use crate::runtime::{Ending, Module, Task, Work, launching};

pub static MODULE: Module = Module { spec: &SPEC, work: Work::OnController(run) };

static SPEC: Spec = Spec {
    name: "project_update",
    summary: "Update a project from its source",
    description: &[
        "Fetches a project from source control. A task that waits to the end is unchanged if the revision stayed the same.",
        launch::NOT_IDEMPOTENT,
    ],
    options: &[
        Opt::new("name", Kind::Str, "The project, by name or id.").aliases(&["project"]).required(),
        Opt::new("organization", Kind::Str, "The project's organization."),
        wait::wait(true),
        wait::TIMEOUT,
        wait::interval(2.0),
    ],
    groups: &[&wait::GOAL, &wait::WAIT, &REPORT, &CONNECTION],
    rules: &[],
    check_mode: launch::CHECK_MODE,
    examples: r#"
- name: Fetch the newest playbooks
  bide.awx.project_update:
    name: Playbooks
    timeout: 300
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

fn run(task: &mut Task<'_>, client: &Client<'_>) -> Ending {
    let resolved = task.params.get::<ProjectUpdate>()?.resolve(client);
    let before = resolved.as_ref().ok().and_then(|(_, revision)| revision.clone());
    let mut launched = launching::launch(task, client, resolved.map(|(resolved, _)| resolved))?;
    let outcome = launching::follow(task, client, launched.as_mut(), |run| {
        Wording::new("Project Update", &run.name)
    })?;
    if let (Outcome::Successful, Some(launched)) = (outcome, launched) {
        let after = launched.run.raw.get("scm_revision").and_then(Value::as_str);
        let is_known = before.is_some() && after.is_some();
        task.report.changed = !is_known || after != before.as_deref();
        if !is_known {
            task.warn("The controller does not show the project's revision, so the task counts as changed.");
        }
    }
    Ok(outcome)
}

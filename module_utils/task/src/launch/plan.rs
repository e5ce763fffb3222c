//! The work of `plan`: all of a launch but its writes, or what remains of a run.

use bide_controller::api::{Resource, Role, RunKind, TemplateKind};
use bide_controller::lookup::{LookupError, Scope};
use bide_plan::Facts;
use bide_protocol::{RunId, message};
use serde::Deserialize;

use super::error::LaunchError;
use super::prepared::PreparedLaunch;
use super::requirements::{Requirement, needs_role};
use super::start::launch;
use super::template::TemplateLaunch;
use crate::find::find_run;
use crate::find::look_up;
use crate::plan::Remaining;
use crate::result::{Event, Launchable, Target};
use crate::session::{Context, Options, Task, filled};
use crate::verdict::{Outcome, Verdict};

#[derive(Deserialize)]
pub struct PlanRequest {
    pub job_id: Option<RunId>,
    /// The action's inputs say what kind of template the name is.
    #[serde(rename = "_bide_template_type")]
    pub kind: Option<Launchable>,
}

pub fn plan(task: &mut Task<'_>, request: &PlanRequest, values: TemplateLaunch) -> Verdict {
    let cx = task.cx;
    cx.emit(Event::Target(Target::Plan(request.job_id.is_none().then(|| values.name.clone()))));
    match request.job_id {
        Some(RunId(0)) => return task.without_run("job_id"),
        Some(RunId(id)) => {
            let run = find_run(
                task,
                id,
                RunKind::WorkflowJob,
                format!("Unable to find job with id {id}"),
            )?;
            let mut remaining = Remaining::read(cx, &run, Facts::default())?;
            remaining.findings(cx)?.into_iter().for_each(|finding| cx.raise(finding));
            task.report.plan = Some(remaining.plan);
        }
        None => {
            let options = &Options { check_mode: true, ..task.options.clone() };
            launch(
                &mut Task { options, report: task.report, ..*task },
                prepare(cx, request.kind, values),
            )?;
            let report = &mut *task.report;
            (report.changed, report.id, report.launch.attached, report.msg) =
                (false, None, None, None);
        }
    }
    Ok(Outcome::Successful)
}

fn prepare(
    cx: Context<'_>,
    kind: Option<Launchable>,
    values: TemplateLaunch,
) -> Result<PreparedLaunch, LaunchError> {
    values.check_options(cx)?;
    let mut candidates = match look_up(
        cx,
        kind.map_or(Resource::AnyTemplate, Launchable::resource),
        &values.name,
        Scope::Within(filled(&values.organization)),
    ) {
        Ok(template) => vec![template],
        Err(LookupError::NoUniqueMatch(several))
            if several.matches.iter().filter_map(TemplateKind::of).count() == 1 =>
        {
            several.matches
        }
        Err(error) => {
            return Err(LaunchError::missing("Unable to find a job template or a workflow")(error));
        }
    };
    candidates.sort_by_key(|it| TemplateKind::of(it).is_some());
    let Some((kind, template)) = candidates.pop().and_then(|it| Some((TemplateKind::of(&it)?, it)))
    else {
        return Err(LaunchError::NotFound(message!(
            "'{}' is no job template and no workflow, so it has no plan.",
            values.name
        )));
    };
    let mut prepared = values.prepare(cx, kind, &template)?;
    // A token that may only read is enough for a plan, so the user's role is asked for instead.
    if let Some(at) = prepared.preflight_errors.iter().position(|it| *it == needs_role("Execute")) {
        prepared.preflight_errors.remove(at);
        prepared.requirements.push(Requirement::Role(
            Role::Execute,
            kind.resource(),
            vec![template.id],
        ));
    }
    Ok(prepared)
}

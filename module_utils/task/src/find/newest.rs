//! Finding the newest run of a template.

use bide_controller::api::{Object, Resource, Run, RunKind, RunRef};
use bide_controller::lookup::{LookupError, NoUniqueMatch, Scope};
use bide_controller::selection::newest_row;
use bide_controller::{Error, Visible};
use bide_protocol::message;

use super::look_up::{look_up, suggestion};
use crate::result::{Event, Target};
use crate::session::{Context, Task};
use crate::verdict::{Outcome, TaskError, listed};

/// Reads the newest run of the job template, workflow, project, inventory source or system job that `template` names.
pub fn newest_run(
    task: &mut Task<'_>,
    template: &str,
    organization: Option<&str>,
) -> Result<Run, TaskError> {
    let cx = task.cx;
    cx.emit(Event::Target(Target::Run { template: Some(template.to_owned()) }));
    let found = look_up(cx, Resource::AnyTemplate, template, Scope::Within(organization));
    let template = found.map_err(|error| match error {
        LookupError::Controller(error) => error.into(),
        LookupError::NoUniqueMatch(no_match) => unresolved(&no_match),
    })?;
    let Some(row) = newest_row(&cx.client, template.id)? else {
        let msg = format!("The {} has no run that this user may see.", describe(&template));
        return Err(TaskError::new(Outcome::NotFound, msg));
    };
    let run = whole_run(cx, cx.client.run(row.reference())?)?;
    task.set_run(&run);
    Ok(run)
}

/// A slice is newer than the workflow job that holds all the slices, and has the same template.
fn whole_run(cx: Context<'_>, run: Run) -> Result<Run, Error> {
    let Some(parent) =
        &run.summary_fields.source_workflow_job.as_ref().filter(|_| run.kind == RunKind::Job)
    else {
        return Ok(run);
    };
    let parent = cx.client.run(RunRef::workflow(parent.id)).if_visible()?;
    Ok(parent.filter(|parent| parent.is_sliced_job == Some(true)).unwrap_or(run))
}

fn unresolved(no_match: &NoUniqueMatch) -> TaskError {
    let NoUniqueMatch { text, matches, elsewhere, .. } = no_match;
    let list = |objects: &[Object]| listed(objects.iter().map(describe), 10);
    if no_match.is_ambiguous() {
        let msg = message!(
            "'{}' could be any of: {}. Give its link, or its id as `template`.",
            text,
            list(matches)
        );
        return TaskError::new(Outcome::Refused, msg);
    }
    let hint = match elsewhere.as_slice() {
        [] => suggestion(no_match),
        others => message!("Other organizations have: {}.", list(others)),
    };
    TaskError::new(
        Outcome::NotFound,
        message!("No template that this user may see is named '{}'. {}", text, hint),
    )
}

fn describe(template: &Object) -> String {
    format!("{} {}", template.kind_of_template(), template.describe())
}

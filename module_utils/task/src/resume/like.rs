//! A new launch with the values that an old run was given.

use bide_controller::api::{Members, Object, Prompt, Run, RunKind, SavedPrompts, TemplateKind};
use bide_controller::{Error, Visible};
use bide_protocol::{RunId, message};
use serde::Deserialize;
use serde_json::Value;

use super::changes::{changed, has_lost_inventory, unknown};
use super::history::History;
use super::record::Record;
use super::whole;
use crate::launch::error::LaunchError;
use crate::launch::labels::names::ALL as OWN_LABELS;
use crate::launch::start::fail;
use crate::launch::{KEY_VARIABLE, TemplateLaunch, Values};
use crate::session::{Context, Task};
use crate::verdict::{MAX_NAMED, TaskError, listed};

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct Like {
    pub like: Option<RunId>,
}

impl Like {
    /// Fills what `request` leaves out. False if there is no run to be like, as after a launch in check mode.
    pub fn apply(
        self,
        task: &mut Task<'_>,
        request: &mut TemplateLaunch,
        kind: TemplateKind,
    ) -> Result<bool, TaskError> {
        match self.like {
            None if request.name.is_empty() => Err(TaskError::invalid(message!(
                "missing required arguments: name. Or give <like>."
            ))),
            None => Ok(true),
            Some(RunId(0)) => Ok(false),
            Some(RunId(id)) => {
                fill(task.cx, id, request, kind).map(|()| true).map_err(|error| fail(task, error))
            }
        }
    }
}

pub(super) fn fill(
    cx: Context<'_>,
    id: u64,
    request: &mut TemplateLaunch,
    kind: TemplateKind,
) -> Result<(), LaunchError> {
    let likely = if kind == TemplateKind::Job { RunKind::Job } else { RunKind::WorkflowJob };
    let run = cx.client.find_run(id, likely).map_err(|error| match error {
        Error::NotFound { .. } => {
            LaunchError::NotFound(message!("<like> is {}, and no run has that id.", id))
        }
        other => other.into(),
    })?;
    let run = whole::first_run(cx, run)?;
    let template = template_of(cx, &run, request, kind)?;
    let config = cx.client.launch_config(kind, &template)?;
    let prompts = match kind {
        TemplateKind::Job => whole::one_job(cx, &run)?
            .0
            .map(|job| cx.client.saved_prompts(job.reference()))
            .transpose()?
            .flatten(),
        TemplateKind::Workflow => SavedPrompts::of_workflow(&run.launch, &config),
    };
    let refusal = |why| LaunchError::Findings(vec![why]);
    let mut prompts = prompts.ok_or_else(|| {
        refusal(message!("The controller does not show what {} was launched with", run.reference()))
    })?;
    prompts
        .variables
        .retain(|name, _| name != KEY_VARIABLE && !request.extra_vars.contains_key(name));
    if request.inventory.is_none() {
        check_inventory(cx, &run, config.asks(Prompt::INVENTORY))?;
    }
    if prompts.secrets().next().is_some() {
        let names = listed(prompts.secrets(), MAX_NAMED);
        return Err(refusal(message!(
            "The controller hides the value of {}: give that again in <extra_vars>",
            names
        )));
    }
    let mut labels = cx.client.member_rows(&Members::of_run(run.reference(), Prompt::LABELS))?;
    labels.retain(|it| {
        !config.is_own(Prompt::LABELS, &[it.id].into())
            && !OWN_LABELS.iter().any(|own| it.name.starts_with(own))
    });
    let fields = prompts.values.iter().map(|(prompt, value)| (prompt.field, value.clone()));
    let mut old: Values = serde_json::from_value(Value::from_iter(fields))
        .map_err(|_| refusal(message!("The values of {} cannot be read", run.reference())))?;
    old.labels = labels.iter().map(|it| it.id).collect();
    if !old.credentials.is_empty() {
        // Each takes the place of the template's own of its type, which a launch must say.
        let job = whole::one_job(cx, &run)?.0.and_then(|job| job.launch.credentials.clone());
        old.credentials = job.map_or(old.credentials, |all| all.iter().map(|it| it.id).collect());
    }
    old.extra_vars = prompts.variables;
    (request.name, request.template) = (template.name.clone(), Some(template));
    put_under(request, old);
    Ok(())
}

fn template_of(
    cx: Context<'_>,
    run: &Run,
    request: &TemplateLaunch,
    kind: TemplateKind,
) -> Result<Object, LaunchError> {
    let (reference, resource) = (run.reference(), kind.resource());
    let id = match kind {
        TemplateKind::Job => run.launch.job_template,
        TemplateKind::Workflow => {
            run.launch.workflow_template().filter(|_| run.kind == RunKind::WorkflowJob)
        }
    };
    let template = id.map(|id| cx.client.object(resource, id).if_visible()).transpose()?.flatten();
    let template = template.ok_or_else(|| {
        LaunchError::Invalid(message!(
            "<like> is {}, which is no run of a {}, or whose template was deleted.",
            reference,
            resource
        ))
    })?;
    if !request.name.is_empty() && request.find_template(cx, kind)?.id != template.id {
        return Err(LaunchError::Invalid(message!(
            "<like> is {}, a run of '{}', and <name> is another template. Leave out <name>.",
            reference,
            template.name
        )));
    }
    Ok(template)
}

/// A run whose inventory was deleted shows none, and a launch without one would take the template's.
fn check_inventory(cx: Context<'_>, run: &Run, is_prompted: bool) -> Result<(), Error> {
    if !is_prompted || !run.launch.value(Prompt::INVENTORY).is_some_and(Value::is_null) {
        return Ok(());
    }
    let is_lost = run.launch.job_template.is_some() || {
        let record = Record::read(cx, &History::read_any(cx, run.clone())?)?;
        record.levels.get(&run.id).is_some_and(|level| has_lost_inventory(&record, level))
    };
    cx.raise(match is_lost {
        true => changed(None, "the inventory", message!("The inventory of {} was deleted: give <inventory>.", run.reference())),
        false => unknown(format!("The {} shows no inventory, so none is given. One that was deleted would leave no trace.", run.reference())),
    });
    Ok(())
}

/// The task's own values win, and its variables do so one by one.
fn put_under(request: &mut TemplateLaunch, old: Values) {
    fn or<T>(own: &mut Option<T>, old: Option<T>) {
        *own = own.take().or(old);
    }
    let or_all = |own: &mut Vec<String>, old: Vec<String>| {
        if own.is_empty() {
            *own = old;
        }
    };
    let names = |ids: Vec<u64>| Vec::from_iter(ids.iter().map(u64::to_string));
    or(&mut request.inventory, old.inventory.map(|id| id.to_string()));
    or(&mut request.execution_environment, old.execution_environment.map(|id| id.to_string()));
    or(&mut request.job_type, old.job_type);
    or(&mut request.limit, old.limit);
    or(&mut request.scm_branch, old.scm_branch.filter(|it| !it.is_empty()));
    or(&mut request.verbosity, old.verbosity);
    or(&mut request.diff_mode, old.diff_mode);
    or(&mut request.forks, old.forks);
    or(&mut request.job_slice_count, old.job_slice_count);
    or(&mut request.job_timeout, old.timeout);
    or_all(&mut request.tags, Vec::from_iter(old.job_tags));
    or_all(&mut request.skip_tags, Vec::from_iter(old.skip_tags));
    or_all(&mut request.credentials, names(old.credentials));
    or_all(&mut request.labels, names(old.labels));
    or_all(&mut request.instance_groups, names(old.instance_groups));
    request.extra_vars =
        old.extra_vars.into_iter().chain(std::mem::take(&mut request.extra_vars)).collect();
}

//! Holding the controller's relaunch of a whole run against what has changed since that run.

use std::collections::BTreeMap;

use bide_controller::api::{
    Node, Prompt, Resource, Role, Run, RunKind, SavedPrompts, StoredValues, Template,
};
use bide_controller::graph::TemplateGraph;
use bide_controller::{Error, Visible};
use bide_protocol::{Message, message};

use super::changes::{self, Source, changed, in_words, is_alike, unknown};
use super::history::{self, History};
use super::record::Record;
use crate::launch::error::LaunchError;
use crate::launch::prepared::PreparedLaunch;
use crate::launch::relaunch::{Relaunch, RelaunchHosts};
use crate::session::Context;
use crate::verdict::{MAX_NAMED, listed};

pub(super) fn prepare(
    cx: Context<'_>,
    request: &Relaunch,
    run: Run,
) -> Result<PreparedLaunch, LaunchError> {
    let run = first_run(cx, run)?;
    let mut prepared = request.prepare(cx, &run)?;
    if run.kind == RunKind::WorkflowJob && run.launch.workflow_template().is_some() {
        let history = History::read_any(cx, run)?;
        let findings = changes::compare(
            &history,
            &Record::read(cx, &history)?,
            &BTreeMap::new(),
            Source::Templates,
        );
        findings.into_iter().for_each(|finding| cx.raise(finding));
    } else {
        prepared.preflight_errors.extend(check_job(cx, request, &run)?);
    }
    Ok(prepared)
}

/// A companion has no nodes any more, so its relaunch would succeed without running anything.
pub(super) fn first_run(cx: Context<'_>, run: Run) -> Result<Run, LaunchError> {
    if run.companion().is_none() {
        return Ok(run);
    }
    let (given, first) = (run.reference(), history::first_run(cx, run)?);
    if first.companion().is_some() {
        return Err(LaunchError::Invalid(message!(
            "Cannot relaunch {}, which is a companion's run. Launch the original workflow.",
            given
        )));
    }
    cx.warn(format!(
        "The {given} holds only what remained of {}, so that run is relaunched.",
        first.reference()
    ));
    Ok(first)
}

/// The job itself, or one of its slices, which were all given the same values.
pub(super) fn one_job(cx: Context<'_>, run: &Run) -> Result<(Option<Run>, usize), Error> {
    if run.kind == RunKind::Job {
        return Ok((Some(run.clone()), 1));
    }
    let nodes: Vec<Node> = cx.client.nodes(run.id)?;
    let slice =
        nodes.iter().find_map(Node::job).map(|job| cx.client.run(job.reference()).if_visible());
    Ok((slice.transpose()?.flatten(), nodes.len()))
}

/// Raises what has changed for a job or a sliced one, and says why the controller will refuse.
pub(super) fn check_job(
    cx: Context<'_>,
    request: &Relaunch,
    run: &Run,
) -> Result<Vec<Message>, Error> {
    let Some(id) = run.launch.job_template else { return Ok(Vec::new()) };
    let mut graph = TemplateGraph::default();
    graph.read(cx.client, [(id, RunKind::Job)])?;
    let (job, slices) = one_job(cx, run)?;
    let prompts =
        job.as_ref().map(|job| cx.client.saved_prompts(job.reference())).transpose()?.flatten();
    let (Some(template), Some(job), Some(prompts)) =
        (graph.template(id).known().cloned(), job, prompts)
    else {
        cx.raise(unknown(format!("Cannot tell whether {} will get the same inventory and limit: the controller does not show what it was given.", run.reference())));
        return Ok(Vec::new());
    };
    let keeps_limit = request.hosts == RelaunchHosts::All;
    for prompt in changes::compared().filter(|it| keeps_limit || *it != Prompt::LIMIT) {
        let old = if prompt == Prompt::INVENTORY { run } else { &job };
        // The controller refuses a run whose inventory was deleted.
        let before = old.launch.value(prompt).filter(|it| !it.is_null());
        if let Some((before, now)) = before
            .zip(prompts.value(prompt).or(template.value(prompt)))
            .filter(|(a, b)| !is_alike(a, b))
        {
            let named = |stored: StoredValues| {
                stored.related.inventory.map(|it| it.name).filter(|_| prompt == Prompt::INVENTORY)
            };
            let level = changes::level_of_own(prompt, before);
            let (before, now) = (
                in_words(prompt, before, named(old.stored_values()).as_deref()),
                in_words(prompt, now, named(template.stored.clone()).as_deref()),
            );
            let text = format!(
                "'{}' would run with {now}, where {} had {before}.",
                template.object.name,
                run.reference()
            );
            cx.raise(changed(None, &format!("the {}", prompt.field), text).at_most(level));
        }
    }
    let mut obstacles = Vec::<String>::from_iter(other_slices(run, &template, slices));
    let is_contested = prompts.secrets().next().is_some()
        || template.is_changed_since(run.created.as_deref())
        || run.workflow().is_some();
    if is_contested {
        graph.read_surveys(cx.client, &[id], 1)?;
        obstacles.extend(refused_prompts(cx, run, &graph, &prompts)?);
    }
    let advice =
        (!obstacles.is_empty()).then(|| message!("Launch it anew with <like> set to {}", run.id));
    Ok(obstacles.into_iter().map(Message::from).chain(advice).collect())
}

/// The controller holds a sliced job against the template's own count, whatever its launch was given.
fn other_slices(run: &Run, template: &Template, slices: usize) -> Option<String> {
    let own = template.stored.plain.job_slice_count.filter(|_| run.is_sliced_job == Some(true))?;
    let inventory = run.stored_values().related.inventory.filter(|it| !it.is_federated())?;
    let now = inventory.total_hosts?.min(own.into());
    // Pinned hosts are in every slice, and so may leave room for fewer.
    let is_other = now < slices as u64 || now > slices as u64 && template.object.pins_no_hosts();
    is_other.then(|| {
        format!("It has {slices} slices, and the template's own job_slice_count gives {now}")
    })
}

fn refused_prompts(
    cx: Context<'_>,
    run: &Run,
    graph: &TemplateGraph,
    prompts: &SavedPrompts,
) -> Result<Vec<String>, Error> {
    let config = run.launch.job_template.and_then(|id| graph.launch_config(id));
    let (Some(config), Some(user)) =
        (config, cx.client.me()?.filter(|it| it.is_superuser == Some(false)))
    else {
        return Ok(Vec::new());
    };
    let mut refused = Vec::new();
    let launcher = run.summary_fields.created_by.as_ref().filter(|it| it.id != user.id);
    if let Some(launcher) = launcher.filter(|_| prompts.secrets().next().is_some()) {
        refused.push(format!(
            "Only {} may use its secret {} again",
            launcher.username,
            listed(prompts.secrets(), MAX_NAMED)
        ));
    }
    let fields = prompts
        .values
        .iter()
        .filter(|(prompt, _)| config.ignores(*prompt))
        .map(|(prompt, _)| prompt.field);
    let variables = prompts
        .variables
        .keys()
        .filter(|name| config.shows_variable_prompts() && !config.takes_variable(name));
    let unprompted = Vec::from_iter(fields.chain(variables.map(String::as_str)));
    if !unprompted.is_empty() {
        // That role may run any job of the organization again, though not a sliced one.
        let organization =
            Vec::from_iter(run.launch.organization.filter(|_| run.kind == RunKind::Job));
        let held = cx
            .client
            .with_role(Role::Execute, Resource::Organization, &organization)
            .unless_refused()?;
        if held.is_none_or(|it| it.is_empty()) {
            refused.push(format!(
                "It was given {}, for which its template does not prompt now: turn that on again",
                listed(unprompted, MAX_NAMED)
            ));
        }
    }
    Ok(refused)
}

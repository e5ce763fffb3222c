//! `hosts: unfinished`. The controller relaunches only on failed hosts, so this is a new launch like the old job.

use bide_controller::Visible;
use bide_controller::api::{Node, Prompt, Run, RunKind, Status, TemplateKind};
use bide_plan::is_localhost;
use bide_protocol::{Message, message};

use super::{like, whole};
use crate::hosts::Inventories;
use crate::launch::TemplateLaunch;
use crate::launch::error::LaunchError;
use crate::launch::prepared::PreparedLaunch;
use crate::launch::relaunch::Relaunch;
use crate::launch::relaunch_hosts::Unfinished;
use crate::result::Names;
use crate::session::Context;
use crate::verdict::{MAX_NAMED, listed};

/// `run` is a job or a sliced one.
pub(super) fn prepare(
    cx: Context<'_>,
    request: &Relaunch,
    run: &Run,
) -> Result<PreparedLaunch, LaunchError> {
    let refusal = |why| LaunchError::Findings(vec![why]);
    if run.launch.job_template.is_none() {
        return Err(refusal(message!("The template of {} was deleted", run.reference())));
    } else if !run.status.is_final() {
        return Err(refusal(
            "The job has not finished, so its unfinished hosts are not known".into(),
        ));
    }
    let (jobs, mut problems) = (jobs_of(cx, run)?, Vec::new());
    let hosts = hosts_of(cx, &jobs, &mut problems)?;
    if hosts.is_empty() && problems.is_empty() {
        problems
            .push(message!("No host of the inventory is unfinished in that job: use `hosts: all`"));
    }
    let mut launch = TemplateLaunch {
        limit: Some(Vec::from_iter(hosts).join(",")),
        extra_vars: request.extra_vars.0.clone().into(),
        credential_passwords: request.credential_passwords.clone(),
        ..TemplateLaunch::default()
    };
    match like::fill(cx, run.id, &mut launch, TemplateKind::Job) {
        Err(LaunchError::Findings(errors)) => problems.extend(errors),
        filled => filled?,
    }
    if let Some(template) = &launch.template {
        let config = cx.client.launch_config(TemplateKind::Job, template)?;
        if config.ignores(Prompt::LIMIT) {
            problems.push(message!(
                "'{}' does not prompt for a limit: turn that on, or use `hosts: all`",
                template.name
            ));
        }
        // A slice that the limit leaves empty would fail.
        if config.asks(Prompt::SLICES) {
            launch.job_slice_count = Some(1);
        } else if config.own(Prompt::SLICES).as_u64().is_some_and(|slices| slices > 1) {
            problems.push(message!(
                "'{}' is sliced, and must prompt for its number of slices to run these hosts as one job: turn that on, or use `nodes: failed`",
                template.name
            ));
        }
        let untaken =
            Vec::from_iter(launch.extra_vars.keys().filter(|it| !config.takes_variable(it)));
        if !untaken.is_empty() {
            problems.push(message!(
                "The job was given {}, for which '{}' does not prompt: turn that on, or resume its workflow if it has one",
                listed(untaken, MAX_NAMED),
                template.name
            ));
        }
        let is_secret = |name: &&String| config.question(name).is_some_and(|it| it.is_secret());
        if let Some(name) = request.extra_vars.0.keys().find(|name| !is_secret(name)) {
            return Err(LaunchError::Invalid(message!(
                "<extra_vars> is only for the job's secrets, and '{}' is none. To change a value, launch with <like>.",
                name
            )));
        }
    }
    // Its reasons are those against the controller's own relaunch, so only its findings count.
    whole::check_job(cx, request, run)?;
    if !problems.is_empty() {
        return Err(LaunchError::Findings(problems));
    }
    launch.resolve(cx, TemplateKind::Job)
}

/// The job, or its slices that did not succeed. None is one that never started, or cannot be read.
fn jobs_of(cx: Context<'_>, run: &Run) -> Result<Vec<Option<Run>>, LaunchError> {
    if run.kind == RunKind::Job {
        return Ok(Vec::from_iter(run.status.is_unsuccessful().then(|| Some(run.clone()))));
    }
    let mut jobs = Vec::new();
    for node in cx.client.nodes::<Node>(run.id)? {
        match node.job() {
            Some(job) if job.status == Status::Successful => {}
            Some(job) => jobs.push(cx.client.run(job.reference()).if_visible()?),
            None => jobs.push(None),
        }
    }
    Ok(jobs)
}

fn hosts_of(
    cx: Context<'_>,
    jobs: &[Option<Run>],
    problems: &mut Vec<Message>,
) -> Result<Names, LaunchError> {
    let (mut hosts, mut inventories) = (Names::new(), Inventories::default());
    for job in jobs {
        let Some(job) = job else {
            problems.push(message!(
                "A slice never started or was deleted, so its hosts are not known: use `hosts: all`"
            ));
            break;
        };
        let mut unfinished = Unfinished::read(cx, &mut inventories, job)?;
        // A limit can name it without an inventory.
        hosts.extend(unfinished.outside.iter().filter(|host| is_localhost(host)).cloned());
        unfinished.outside.retain(|host| !is_localhost(host));
        unfinished.beyond_any_limit(job).into_iter().for_each(|finding| cx.raise(finding));
        hosts.extend(unfinished.failed);
        match unfinished.not_reached {
            Ok(more) => hosts.extend(more),
            Err(why) => problems.push(message!(
                "The hosts that {} did not reach are not known: {}",
                job.reference(),
                why
            )),
        }
    }
    Ok(hosts)
}

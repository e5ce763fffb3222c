//! The work of `job_relaunch`: choosing how to run an earlier run again, and reporting it.

use std::collections::BTreeMap;

use bide_controller::Error;
use bide_controller::api::{Run, RunKind};
use bide_protocol::{Message, message};

use super::changes::{self, Source};
use super::graph::Fate;
use super::history::History;
use super::record::Record;
use super::slices::{self, Slices};
use super::{companion, leftovers, native, preview, unfinished, whole};
use crate::cancel::cancel_after_wait;
use crate::details::{Effort, describe_slices};
use crate::launch::error::LaunchError;
use crate::launch::prepared::{Launched, Origin, PreparedLaunch, ownership};
use crate::launch::relaunch::{Relaunch, RelaunchHosts, RelaunchNodes};
use crate::launch::start::{
    fail, follow_launch, for_launch, launch_and_follow, report_error, report_launch,
};
use crate::result::{Event, RunView};
use crate::session::{Goal, Task};
use crate::verdict::{MAX_NAMED, Openings, Outcome, TaskError, Verdict, listed, sentences};
use crate::wait::wait_for_launched;

pub fn relaunch(task: &mut Task<'_>, request: &Relaunch) -> Verdict {
    let cx = task.cx;
    let from_node = request.from_node.as_deref().map(str::trim);
    if request.nodes == RelaunchNodes::Failed {
        cx.emit(Event::Preparing(format!("reading run {} and its templates", request.job_id.0)));
    }
    let run = request.find(cx).map_err(|error| fail(task, error))?;
    let is_workflow = run.kind == RunKind::WorkflowJob;
    let is_sliced =
        is_workflow && (run.is_sliced_job == Some(true) || run.launch.job_template.is_some());
    let (failed_nodes, failed_hosts) =
        (request.nodes == RelaunchNodes::Failed, request.hosts == RelaunchHosts::Failed);
    if failed_nodes && !is_workflow {
        let msg = message!(
            "`nodes: failed` works on a workflow or a sliced job, not on {}.",
            run.reference()
        );
        return Err(TaskError::invalid(msg));
    }
    let is_unfinished = request.hosts == RelaunchHosts::Unfinished;
    if is_unfinished && run.kind != RunKind::Job && !is_sliced {
        let msg = message!(
            "`hosts: unfinished` works on a single job or a sliced one, not on {}.",
            run.reference()
        );
        return Err(TaskError::invalid(msg));
    }
    if !request.extra_vars.0.is_empty() && (!failed_nodes || is_sliced) && !is_unfinished {
        return Err(TaskError::invalid(message!(
            "<extra_vars> is only for the secrets of a workflow that is resumed with `nodes: failed`, \
             or of a job with `hosts: unfinished`. A relaunch keeps the variables that the run had."
        )));
    }
    if from_node.is_some() && (!failed_nodes || is_sliced) {
        return Err(TaskError::invalid(message!(
            "<from_node> is only for a workflow that is resumed with `nodes: failed`."
        )));
    }
    if is_workflow && !is_sliced && !task.options.check_mode {
        // What cannot be cleared now is no reason against this attempt, whose own checks will tell.
        let _ = leftovers::clear(cx, &run);
    }
    let resume = match is_sliced {
        _ if is_unfinished => {
            return launch_and_follow(task, unfinished::prepare(cx, request, &run), openings);
        }
        true if failed_nodes || failed_hosts => rerun_slices,
        false if failed_nodes && !failed_hosts => resume_workflow,
        _ => {
            let prepared = whole::prepare(cx, request, run);
            return launch_and_follow(task, prepared, openings);
        }
    };
    let mut history = History::read(cx, run).map_err(|error| fail(task, error))?;
    from_node
        .into_iter()
        .try_for_each(|path| history.start_from(path))
        .map_err(|error| fail(task, error))?;
    resume(task, &history, request)
}

fn openings(run: &Run) -> Openings {
    Openings::new("Job", &run.name)
}

/// How a workflow is resumed.
enum Way {
    Native(Box<PreparedLaunch>),
    Companion(Box<companion::Resume>),
}

fn resume_workflow(task: &mut Task<'_>, history: &History, request: &Relaunch) -> Verdict {
    let cx = task.cx;
    let (way, fates) = choose(task, history, request).map_err(|error| fail(task, error))?;
    let repeated = preview::repeated(history, &fates);
    if !repeated.is_empty() {
        let (run, paths) = (history.run.reference(), listed(repeated, MAX_NAMED));
        cx.warn(format!(
            "These passed in {run}, and run once more if the resume reaches them: {paths}."
        ));
    }
    match way {
        Way::Native(launch) if task.options.check_mode => {
            launch.dry_run(cx).map_err(|error| fail(task, error))?;
            Ok(show_plan(task, history, fates))
        }
        Way::Companion(_) if task.options.check_mode => Ok(show_plan(task, history, fates)),
        Way::Native(launch) => {
            let launched = native::launch(for_launch(task), history, request, *launch);
            follow(task, history, launched)
        }
        Way::Companion(mut resume) => {
            let launched =
                resume.launch(for_launch(task), || native::check_not_resumed(cx, history, request));
            launched.iter().for_each(|it| resume.clear_before_wait(cx, task.options, &it.run));
            let verdict = follow(task, history, launched);
            task.report.changed |= resume.has_written;
            verdict
        }
    }
}

/// The controller's own resume needs fewer roles, so it is taken wherever it does what the old run would have done.
fn choose(
    task: &mut Task<'_>,
    history: &History,
    request: &Relaunch,
) -> Result<(Way, BTreeMap<String, Fate>), LaunchError> {
    let cx = task.cx;
    history.check_not_a_double(cx)?;
    native::check_not_resumed(cx, history, request)?;
    cx.emit(Event::Preparing(format!("comparing {} with its templates", history.run.reference())));
    let record = Record::read(cx, history)?;
    let shortfalls = native::is_possible(history).then(|| native::shortfalls(history, &record));
    let has_native = shortfalls.is_some();
    let mut compare = |fates: &_, source| {
        changes::compare(history, &record, fates, source).into_iter().for_each(|it| cx.raise(it));
        if task.options.check_mode {
            task.report.plan = preview::plan(cx, history, &record, fates, source)?;
        }
        Ok::<_, Error>(())
    };
    let refusal = |mut errors: Vec<Message>| {
        let like = message!(
            "To launch the whole workflow anew with the same values, set <like> to {} in <workflow_launch|bide workflow-launch>. \
             That needs only the Execute role on it, and Use on what it was given",
            history.run.id
        );
        // A finding names its own way on.
        errors.extend((!errors.is_empty()).then_some(like));
        history.refusal(errors)
    };
    let mut obstacles = Vec::new();
    if shortfalls.as_ref().is_none_or(|it| !it.is_empty()) {
        match companion::Resume::prepare(cx, history, &request.extra_vars.0) {
            Ok(resume) if has_native && !resume.problems.is_empty() => obstacles = resume.problems,
            Ok(resume) => {
                let fates = preview::fates_of(&resume.workflow);
                compare(&fates, Source::Companion)?;
                if !resume.problems.is_empty() || !cx.events.failing().is_empty() {
                    return Err(refusal(resume.problems));
                }
                resume.warn(cx)?;
                return Ok((Way::Companion(Box::new(resume)), fates));
            }
            Err(LaunchError::NotResumable { errors, .. }) if has_native => obstacles = errors,
            Err(error) => return Err(error),
        }
    }
    let (launch, fates) = (native::prepare(cx, history, &record, request)?, native::fates(history));
    shortfalls.into_iter().flatten().for_each(|finding| cx.raise(finding));
    compare(&fates, Source::Templates)?;
    if cx.events.failing().is_empty() {
        if !request.extra_vars.0.is_empty() {
            cx.warn(message!("This controller resumes with the old run's secrets, so those in <extra_vars> are not used."));
        }
        return Ok((Way::Native(Box::new(launch)), fates));
    }
    let opening = message!(
        "The controller's own resume would differ from the old run, and no companion can be made"
    );
    Err(refusal((!obstacles.is_empty()).then_some(opening).into_iter().chain(obstacles).collect()))
}

fn follow(
    task: &mut Task<'_>,
    history: &History,
    launched: Result<Launched, LaunchError>,
) -> Verdict {
    let mut launched = launched.map_err(|error| fail(task, error))?;
    launched.resumed_from = Some(history.run.id);
    report_launch(task, &launched);
    follow_launch(task, Some(&mut launched), openings)
}

fn show_plan(task: &mut Task<'_>, history: &History, fates: BTreeMap<String, Fate>) -> Outcome {
    let nodes = preview::nodes(history, &task.cx.client.links(), fates.clone());
    let with = |fate| {
        let paths = nodes.iter().map(|node| &node.path);
        listed(paths.filter(|path| fates.get(*path) == Some(&fate)), MAX_NAMED)
    };
    let report = &mut *task.report;
    report.msg = Some(message!(
        "Would resume {} ('{}'). Carried over: {}. Remaining: {}.",
        history.run.reference(),
        history.run.name,
        with(Fate::Carried),
        with(Fate::Remaining)
    ));
    report.changed = true;
    report.resumed_from = Some(history.run.id);
    report.id = Some(None);
    report.launch.attached = Some(false);
    report.nodes = Some(nodes);
    Outcome::CheckMode
}

fn rerun_slices(task: &mut Task<'_>, history: &History, request: &Relaunch) -> Verdict {
    let cx = task.cx;
    if task.options.waits() && task.options.wait_for == Goal::Approval {
        return Err(TaskError::invalid(message!(
            "A sliced job has no approval for `wait_for: approval`."
        )));
    }
    let slices = Slices::prepare(cx, history, request).map_err(|error| fail(task, error))?;
    if task.options.check_mode {
        return Ok(show_plan(task, history, slices.fates()));
    }
    let mut launched = Vec::new();
    let result = slices.launch(for_launch(task), &mut launched);
    let runs = || launched.iter().map(|(_, launched)| &launched.run);
    if !launched.is_empty() {
        let links = cx.client.links();
        let is_adopted = launched.iter().any(|(_, launched)| launched.origin != Origin::Started);
        task.report.jobs = Some(runs().map(|run| RunView::new(run, &links).into()).collect());
        task.report.launch.adopted = Some(is_adopted);
        task.report.launch.attached = Some(false);
        task.report.resumed_from = Some(history.run.id);
    }
    let verdict = match result {
        Err(error) if launched.is_empty() => return Err(fail(task, error)),
        Err(LaunchError::Controller(
            error @ (Error::OutOfTime | Error::Interrupted | Error::Unreachable(_)),
        )) => {
            let mut started = Vec::from_iter(runs().cloned());
            let fate = cancel_after_wait(
                task,
                &mut started,
                &error,
                ownership(launched.iter().map(|(_, it)| it)),
            );
            let links = cx.client.links();
            task.report.jobs =
                Some(started.iter().map(|run| RunView::new(run, &links).into()).collect());
            let TaskError { outcome, msg } = error.into();
            let started = format!(
                "Some slices were started: {}.",
                listed(runs().map(Run::reference), MAX_NAMED)
            );
            Err(TaskError::new(outcome, sentences![msg, started, fate]))
        }
        Err(error) => {
            let TaskError { outcome, msg } = report_error(task, error);
            let started = listed(runs().map(Run::reference), MAX_NAMED);
            Err(TaskError::new(
                outcome,
                message!("{} Some slices were started, and go on: {}.", msg, started),
            ))
        }
        Ok(()) if task.options.waits() => wait_for_slices(task, history, &launched),
        Ok(()) => Ok(Outcome::Unfinished),
    };
    task.report.changed = true;
    verdict
}

fn wait_for_slices(
    task: &mut Task<'_>,
    history: &History,
    launched: &[(u64, Launched)],
) -> Verdict {
    let ids: Vec<u64> = launched.iter().map(|(_, launched)| launched.run.id).collect();
    let verdict = wait_for_launched(task, &ids, ownership(launched.iter().map(|(_, it)| it)));
    let closing = task.cx.close();
    let is_cut_short = verdict
        .as_ref()
        .is_err_and(|it| matches!(it.outcome, Outcome::Interrupted | Outcome::Unreachable));
    let rows = (!is_cut_short).then(|| closing.for_details().client.rows(RunKind::Job, &ids));
    let rows = rows.and_then(Result::ok).unwrap_or_default();
    let latest = |(node, Launched { run, .. }): &(u64, Launched)| {
        (*node, rows.iter().find(|row| row.id == run.id).unwrap_or(run).clone())
    };
    let tree = slices::whole_tree(history, &launched.iter().map(latest).collect());
    let effort = if is_cut_short { Effort::NoRequests } else { Effort::NoWaiting };
    describe_slices(task, closing, &history.run, tree, effort);
    verdict
}

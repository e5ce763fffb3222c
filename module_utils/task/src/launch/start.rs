//! Launching on a task's behalf, and going on to wait if it says so.

use bide_controller::Error;
use bide_controller::api::{Run, Status};
use bide_controller::lookup::NoUniqueMatch;
use bide_protocol::{Message, message};
use serde_json::{Value, json};

use super::error::LaunchError;
use super::limit::check_limits;
use super::prepared::{Launched, Origin, PreparedLaunch};
use crate::cancel::cancel_now;
use crate::result::RunView;
use crate::session::{Context, OnIgnored, OnStop, Task};
use crate::verdict::{Openings, Outcome, TaskError, Verdict, sentences};
use crate::wait::{stopped_early, wait_for_run};

/// How many of an ambiguous name's objects are returned whole. As in awx.awx, a note always follows them.
const SAMPLE_SIZE: usize = 2;

/// Launches, and reports the run. None in check mode, which launches nothing.
pub fn launch(
    task: &mut Task<'_>,
    prepared: Result<PreparedLaunch, LaunchError>,
) -> Result<Option<Launched>, TaskError> {
    let launched =
        prepared.and_then(check_limits).and_then(|prepared| check_and_launch(task, prepared));
    let launched = launched.map_err(|error| fail(task, error))?;
    launched.iter().for_each(|launched| report_launch(task, launched));
    Ok(launched)
}

fn check_and_launch(
    task: &mut Task<'_>,
    mut prepared: PreparedLaunch,
) -> Result<Option<Launched>, LaunchError> {
    let (cx, options) = (task.cx, task.options);
    let mut findings = Vec::new();
    if let Some(draft) = &mut prepared.draft {
        task.report.plan = options.check_mode.then(|| draft.plan(cx)).transpose()?;
        findings = draft.check(cx, options.waits() && !options.check_mode)?;
    }
    // The run that has the key may be what has changed the inventory since, so a rerun still attaches to it.
    let is_valid = prepared.refusal.is_none() && cx.events.failing().is_empty();
    let may_attach = is_valid && findings.iter().any(|it| cx.events.policy.fails(it));
    match may_attach.then(|| prepared.earlier_run(cx)).transpose()?.flatten() {
        Some(earlier) if !options.check_mode => return Ok(Some(prepared.announce(cx, earlier))),
        Some(_) => {}
        None => findings.into_iter().for_each(|finding| cx.raise(finding)),
    }
    match prepared.refusal.take() {
        Some(refusal) => Err(refusal),
        None if !cx.events.failing().is_empty() => {
            Err(LaunchError::Findings(prepared.preflight_errors))
        }
        None if options.check_mode => dry_run(task, prepared).map(|()| None),
        None => prepared.launch(for_launch(task)).map(Some),
    }
}

pub(crate) fn for_launch<'a>(task: &Task<'a>) -> Context<'a> {
    // A run that starts after the deadline would be canceled at once.
    if task.options.on_timeout == OnStop::Cancel { task.cx.strict() } else { task.cx }
}

pub(crate) fn report_launch(task: &mut Task<'_>, launched: &Launched) {
    let Launched { run, origin, ignored_fields, resumed_from, .. } = launched;
    let (cx, report) = (task.cx, &mut *task.report);
    report.run = Some(RunView::new(run, &cx.client.links()));
    report.changed = *origin != Origin::Attached;
    report.resumed_from = *resumed_from;
    report.launch.adopted = Some(matches!(origin, Origin::Adopted { .. }));
    report.launch.attached = Some(*origin == Origin::Attached);
    report.launch.limit = Some(run.limit.clone());
    if *origin == Origin::Attached {
        report.msg = Some(message!("{}. {}", attachment(run), cx.ui_url(run.reference())));
    }
    if !ignored_fields.is_empty() {
        report.launch.ignored_fields = Some(ignored_fields.clone());
    }
}

/// Waits if the task says so, and leaves the run as it was last seen.
pub fn follow_launch(
    task: &mut Task<'_>,
    launched: Option<&mut Launched>,
    openings: impl FnOnce(&Run) -> Openings,
) -> Verdict {
    let Some(Launched { run, origin, dropped, .. }) = launched else {
        return Ok(Outcome::CheckMode);
    };
    let (cx, is_attached, ownership) = (task.cx, *origin == Origin::Attached, origin.ownership());
    if !dropped.is_empty() {
        refuse_dropped(task, run, dropped)?;
    }
    // A run that was found may have ended long ago, or never have been started.
    let is_in_doubt = is_attached && run.status.is_final()
        || *origin != Origin::Started && run.status == Status::New;
    if !task.options.waits() && !is_in_doubt {
        return Ok(Outcome::Unfinished);
    }
    let mut openings = openings(run);
    if is_attached {
        for opening in [&mut openings.failed, &mut openings.timed_out] {
            opening.push(message!(". {}", attachment(run)));
        }
    }
    if *origin != Origin::Started {
        // It came from a list, whose rows do not say whether the events are saved.
        match cx.client.run(run.reference()) {
            Ok(whole) => *run = whole,
            Err(_) if run.status.is_final() => {}
            Err(error) => {
                return Err(stopped_early(task, run, &error, &openings, ownership));
            }
        }
    }
    wait_for_run(task, run, &openings, ownership)
}

/// The template stopped prompting for these values between the check and the launch.
fn refuse_dropped(task: &mut Task<'_>, run: &mut Run, dropped: &[String]) -> Result<(), TaskError> {
    let what = message!(
        "The controller started {} without {}: the template no longer prompts for that.",
        run.reference(),
        dropped.join(", ")
    );
    if task.options.on_ignored == OnIgnored::Warn {
        task.cx.warn(what);
        return Ok(());
    }
    let canceled = cancel_now(task, std::slice::from_mut(run));
    task.set_run(run);
    let advice = message!("To run without such a value, set `on_ignored: warn`.");
    Err(TaskError::new(
        Outcome::Failed,
        sentences![what, canceled, task.cx.ui_url(run.reference()), advice],
    ))
}

fn attachment(run: &Run) -> Message {
    message!(
        "This <task|command> attached to {} by its idempotency key, and launched nothing",
        run.reference()
    )
}

/// The whole work of a launch module that adds nothing to the result.
pub fn launch_and_follow(
    task: &mut Task<'_>,
    prepared: Result<PreparedLaunch, LaunchError>,
    openings: impl FnOnce(&Run) -> Openings,
) -> Verdict {
    let mut launched = launch(task, prepared)?;
    follow_launch(task, launched.as_mut(), openings)
}

fn dry_run(task: &mut Task<'_>, prepared: PreparedLaunch) -> Result<(), LaunchError> {
    let subject = prepared.subject.clone();
    let earlier = prepared.dry_run(task.cx)?;
    task.report.changed = earlier.is_none();
    task.report.id = Some(None);
    task.report.launch.attached = Some(earlier.is_some());
    task.report.msg = Some(match earlier {
        Some(run) => {
            message!("Would attach to {}, which has this idempotency key.", run.reference())
        }
        None => message!("Would start {}.", subject),
    });
    Ok(())
}

/// Ends a task that has launched nothing so far.
pub(crate) fn fail(task: &mut Task<'_>, error: LaunchError) -> TaskError {
    let was_cut_short = matches!(
        error,
        LaunchError::Controller(Error::OutOfTime | Error::Interrupted | Error::Unreachable(_))
    );
    let mut failure = report_error(task, error);
    failure.msg.push(if was_cut_short { " Nothing was launched." } else { "" });
    failure
}

pub(crate) fn report_error(task: &mut Task<'_>, error: LaunchError) -> TaskError {
    let failure = TaskError::new(error.outcome(), error.message());
    let report = &mut *task.report;
    match error {
        LaunchError::Controller(_)
        | LaunchError::Claimed(_)
        | LaunchError::Invalid(_)
        | LaunchError::NotFound(_) => {}
        LaunchError::Unresolved(no_match) => {
            let query = no_match.query.iter().map(|(key, value)| ((*key).to_owned(), json!(value)));
            report.launch.query = Some(query.collect());
            report.launch.response = Some(sample(&no_match));
            report.launch.total_results = Some(no_match.matches.len());
        }
        LaunchError::Findings(errors)
        | LaunchError::NotAccepted { errors, .. }
        | LaunchError::NotResumable { errors, .. }
        | LaunchError::Preflight { errors, .. } => {
            report.launch.errors = Some(errors);
        }
        LaunchError::Refused { refusal, .. } => {
            report.launch.response =
                Some(json!({"status_code": refusal.status, "json": refusal.body}));
        }
        LaunchError::KeyTaken { run, .. } | LaunchError::AlreadyResumed { run, .. } => {
            report.launch.candidates = Some(vec![*run]);
        }
        LaunchError::Unknown { candidates, was_sent, .. } => {
            report.changed = was_sent;
            report.launch.candidates = Some(candidates);
        }
    }
    failure
}

fn sample(no_match: &NoUniqueMatch) -> Value {
    let count = no_match.matches.len();
    let rows = no_match.matches.iter().take(SAMPLE_SIZE).map(|object| object.raw.clone());
    let rows: Vec<_> =
        rows.chain((count > 1).then(|| json!("...more results snipped..."))).collect();
    json!({"status_code": 200, "json": {"count": count, "next": null, "previous": null, "results": rows}})
}

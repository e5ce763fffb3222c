//! Canceling runs. The controller loses some cancels that it accepts, so each is confirmed and repeated.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

use crate::api::{Endpoint, Page, Run, RunKind, RunRef, Status, User};
use crate::{Client, Error, Event};

pub const CANCEL_TIME: Duration = Duration::from_secs(25);
const POLL: Duration = Duration::from_millis(400);
const REPEAT_AFTER: Duration = Duration::from_secs(2);
/// The scheduler may start a run that was canceled in the queue, undoing the cancel, for about this long.
const SCHEDULER_RACE: Duration = Duration::from_millis(1500);

/// One run, and how far canceling it has come.
#[derive(Debug)]
pub struct Cancellation {
    /// As last read.
    pub run: Run,
    /// Whether a cancel that the controller may have acted on was sent.
    pub was_sent: bool,
    /// Ok once the run is over or is certain to be stopping.
    pub result: Result<(), Error>,
    /// When the last cancel was sent, and whether the run was queued then.
    last_sent: Option<(Duration, bool)>,
    is_open: bool,
}

#[derive(Debug, PartialEq, Eq)]
enum Step {
    Send,
    Wait,
    Confirmed,
}

fn next_step(run: &Run, last_sent: Option<(Duration, bool)>, now: Duration) -> Step {
    let Some((sent_at, was_queued)) = last_sent else {
        return if run.status.is_final() { Step::Confirmed } else { Step::Send };
    };
    let since = now.saturating_sub(sent_at);
    match (&run.status, was_queued) {
        (Status::Canceled, true) if since < SCHEDULER_RACE => Step::Wait,
        (status, _) if status.is_final() => Step::Confirmed,
        (Status::Running, true) => Step::Send,
        (_, false) if run.canceled_on.is_some() => Step::Confirmed,
        _ if since >= REPEAT_AFTER => Step::Send,
        _ => Step::Wait,
    }
}

/// What stops `run`. An approval has no cancel of its own: it ends with its workflow.
pub fn target_of(client: &Client<'_>, run: Run) -> Result<Run, Error> {
    if run.kind == RunKind::Unknown {
        let run = run.reference();
        return Err(Error::Misconfigured(format!(
            "Cannot cancel {run}: bide.awx does not know its kind."
        )));
    }
    match &run.summary_fields.source_workflow_job {
        Some(workflow) if run.kind == RunKind::WorkflowApproval && !run.status.is_final() => {
            client.warn(format!(
                "An approval is canceled through its workflow, so workflow job {} is canceled.",
                workflow.id
            ));
            client.run(RunRef::workflow(workflow.id))
        }
        _ => Ok(run),
    }
}

/// Whether the controller is known to refuse this user's cancel. It takes one from whoever
/// launched the run, and from admins of what it was launched from.
pub fn is_forbidden(client: &Client<'_>, run: &Run) -> Result<bool, Error> {
    let me: Page<User> = client.get(&Endpoint::new("me"))?;
    let (Some(me), Some(launcher)) = (me.results.first(), &run.summary_fields.created_by) else {
        return Ok(false);
    };
    let source = match run.kind {
        RunKind::AdHocCommand => ("inventories", "inventory"),
        _ => ("unified_job_templates", "unified_job_template"),
    };
    let Some(id) = run.raw.get(source.1).and_then(Value::as_u64).filter(|_| me.id != launcher.id)
    else {
        return Ok(false);
    };
    let rows: Vec<Value> = client.list_by_id(&Endpoint::new(source.0), &[id])?;
    let denies = |object: &Value, action| {
        object.pointer(&format!("/summary_fields/user_capabilities/{action}"))
            == Some(&json!(false))
    };
    Ok(rows.iter().any(|source| denies(source, "edit")) && denies(&run.raw, "delete"))
}

/// Cancels all of `runs` that are not over, until the client's deadline.
pub fn cancel(client: &Client<'_>, runs: Vec<Run>) -> Vec<Cancellation> {
    let begin =
        |run| Cancellation { run, was_sent: false, result: Ok(()), last_sent: None, is_open: true };
    let mut all: Vec<Cancellation> = runs.into_iter().map(begin).collect();
    let error = loop {
        let mut has_sent = false;
        for one in all.iter_mut().filter(|one| one.is_open) {
            has_sent |= advance(client, one);
        }
        if all.iter().all(|one| !one.is_open) {
            return all;
        }
        if client.deadline().has_passed(client.clock().now()) {
            break Error::OutOfTime;
        }
        if !has_sent {
            client.pause(POLL);
        }
        if let Err(error) = read_back(client, &mut all) {
            break error;
        }
    };
    all.iter_mut().filter(|one| one.is_open).for_each(|one| one.result = Err(error.clone()));
    all
}

/// Says whether a cancel was sent.
fn advance(client: &Client<'_>, one: &mut Cancellation) -> bool {
    match next_step(&one.run, one.last_sent, client.clock().now()) {
        Step::Wait => return false,
        Step::Confirmed => {
            one.is_open = false;
            return false;
        }
        Step::Send if one.last_sent.is_none() => {
            client.observer().event(Event::Canceling { job_id: one.run.id })
        }
        Step::Send => {}
    }
    match client.post(&one.run.reference().below("cancel"), json!({})) {
        Ok(_) => one.was_sent = true,
        // It has just ended, as the next read will show.
        Err(error) if error.is_refused_with(405) => {}
        // Only a superuser is told so; anyone else is forbidden to cancel a run that has ended.
        Err(error) if error.is_refused_with(403) && has_ended(client, &mut one.run) => {}
        Err(error) => (one.result, one.is_open) = (Err(error), false),
    }
    one.last_sent = Some((client.clock().now(), one.run.status.is_queued()));
    true
}

fn has_ended(client: &Client<'_>, run: &mut Run) -> bool {
    if let Ok(page) = client.run(run.reference()) {
        *run = page;
    }
    run.status.is_final()
}

fn read_back(client: &Client<'_>, all: &mut [Cancellation]) -> Result<(), Error> {
    if let [only] = all {
        only.run = client.run(only.run.reference())?;
        return Ok(());
    }
    let mut by_kind: BTreeMap<RunKind, Vec<u64>> = BTreeMap::new();
    for one in all.iter().filter(|one| one.is_open) {
        by_kind.entry(one.run.kind).or_default().push(one.run.id);
    }
    let mut rows = BTreeMap::new();
    for (kind, ids) in by_kind {
        for ids in ids.chunks(Endpoint::MAX_PAGE_SIZE) {
            let read: Vec<Run> = client.list_by_id(&Endpoint::new(kind.collection()), ids)?;
            rows.extend(read.into_iter().map(|run| (run.id, run.slim())));
        }
    }
    for one in all.iter_mut().filter(|one| one.is_open) {
        // Lists leave out some runs that their launcher may read.
        match rows.remove(&one.run.id).map_or_else(|| client.run(one.run.reference()), Ok) {
            Err(error) if error.is_missing_or_forbidden() => {
                (one.result, one.is_open) = (Err(error), false)
            }
            run => one.run = run?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(status: &str, canceled_on: Option<&str>, was_queued: bool, millis_since: u64) -> Step {
        let run = serde_json::from_value(
            json!({"id": 1, "type": "job", "status": status, "canceled_on": canceled_on}),
        );
        next_step(
            &run.unwrap(),
            Some((Duration::ZERO, was_queued)),
            Duration::from_millis(millis_since),
        )
    }

    #[test]
    fn a_cancel_sent_to_a_queued_run_counts_only_once_it_has_outlasted_the_scheduler() {
        assert_eq!(step("canceled", Some("t"), true, 100), Step::Wait);
        assert_eq!(step("running", Some("t"), true, 500), Step::Send);
        assert_eq!(step("canceled", Some("t"), true, 1500), Step::Confirmed);
    }

    #[test]
    fn a_cancel_that_left_no_mark_is_repeated() {
        assert_eq!(step("running", None, false, 100), Step::Wait);
        assert_eq!(step("running", None, false, 2000), Step::Send);
        assert_eq!(step("running", Some("t"), false, 100), Step::Confirmed);
    }
}

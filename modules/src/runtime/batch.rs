//! Waiting on many runs on a task's behalf.

use std::collections::BTreeMap;
use std::time::Duration;

use bide_controller::api::{Run, Status};
use bide_controller::details::Details;
use bide_controller::watch::{self, BatchWatched, Goal, MAX_RUNS, RunState};
use bide_controller::{Client, Error, Outcome, RunView};
use serde::Serialize;
use serde_json::{Map, Value};

use super::canceling::{self, Ownership};
use super::describe::{self, Effort};
use super::waiting::{self, Openings};
use super::{Ending, Failure, Task};

#[derive(Serialize)]
#[serde(untagged)]
enum Entry {
    Read(RunView),
    Unread { id: u64, status: Option<Status>, outcome: Outcome },
}

impl Entry {
    fn id_and_outcome(&self) -> (u64, Outcome) {
        let (Self::Read(RunView { id, outcome, .. }) | Self::Unread { id, outcome, .. }) = self;
        (*id, *outcome)
    }
}

/// An entry with what is known beyond its run's row.
#[derive(Serialize)]
struct Explained<'a> {
    #[serde(flatten)]
    entry: &'a Entry,
    #[serde(skip_serializing_if = "Option::is_none")]
    artifacts: Option<&'a Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    msg: Option<String>,
    #[serde(flatten)]
    failures: Option<Map<String, Value>>,
}

impl<'a> Explained<'a> {
    fn new(entry: &'a Entry, run: Option<&'a Run>, found: &'a describe::Batch) -> Self {
        let details = run.and_then(|run| found.failed.get(&run.id));
        let artifacts =
            run.and_then(|run| found.artifacts.get(&run.id).unwrap_or(&run.artifacts).known());
        Self {
            entry,
            artifacts: artifacts.filter(|artifacts| found.wants_artifacts && !artifacts.is_empty()),
            msg: details.and_then(|details| Some(details.cause.as_ref()?.line())),
            failures: details.map(Details::to_json),
        }
    }
}

pub fn wait_for_all(
    task: &mut Task<'_>,
    client: &Client<'_>,
    ids: &[u64],
    fail_fast: bool,
) -> Ending {
    let (goal, options) = waiting::plan(task.params, Duration::ZERO)?;
    if goal == Goal::Approval {
        return Err(Failure::invalid(
            "`wait_for: approval` takes one run. Use job_id, in a loop if need be.",
        ));
    }
    if ids.len() > MAX_RUNS {
        return Err(Failure::invalid(format!(
            "job_ids has {} ids, and the limit is {MAX_RUNS}. Split the list.",
            ids.len()
        )));
    }
    let BatchWatched { end, mut states } =
        watch::watch_batch(client, ids, goal, fail_fast, &options);
    let aftermath = end.as_ref().err().map(|error| after_wait(task, client, &mut states, error));
    let open_outcome = end.as_ref().err().map_or(Outcome::Unfinished, Error::outcome);
    let entries = entries(client, ids, &states, open_outcome);
    let outcomes = || entries.iter().map(Entry::id_and_outcome);
    let first_failing = outcomes().find(|(_, outcome)| !outcome.passes());
    let done = |id: &u64| match states.get(id) {
        Some(RunState::Done(run)) => Some(&**run),
        _ => None,
    };
    let runs: Vec<&Run> = ids.iter().filter_map(done).collect();
    let effort = end.as_ref().err().map_or(Effort::Full, Effort::after);
    let found =
        describe::batch(task, client, &runs, first_failing.and_then(|(id, _)| done(&id)), effort)?;
    let explained = entries.iter().map(|entry| {
        let (id, _) = entry.id_and_outcome();
        Explained::new(entry, done(&id), &found)
    });
    task.report.set("jobs", explained.collect::<Vec<_>>());

    let failing = outcomes().filter(|(_, outcome)| !outcome.passes()).count();
    let Some((id, outcome)) = first_failing else {
        let are_all_over = outcomes().all(|(_, outcome)| outcome.is_success());
        return Ok(if are_all_over { Outcome::Successful } else { Outcome::Unfinished });
    };
    task.report.set("id", id);
    let wording = Openings::of_id(id);
    let tally = format!("{failing} of {} runs did not succeed.", ids.len());
    let aftermath = aftermath.map(|text| format!(" {text}")).unwrap_or_default();
    let msg = match (states.get(&id), &end) {
        (Some(RunState::Done(run)), _) => {
            let cause = found.cause.unwrap_or_default();
            wording.run_failed(task, run, &format!("{tally}{aftermath} {cause}"))
        }
        (Some(RunState::Open(run)), Err(error)) => {
            task.report.run = run.as_ref().map(|run| RunView::new(run, &client.links()));
            let queued = run.as_deref().map(waiting::why_queued).unwrap_or_default();
            format!("{}{queued} {tally}{aftermath}", wording.before_any_run(error.clone()).msg)
        }
        (Some(RunState::Lost), _) => format!(
            "Job {id} can no longer be read. Either it was deleted, or this user lost a role and it may go on. {tally}{aftermath}"
        ),
        _ => format!(
            "Unable to wait on job {id}; that ID does not exist. It may be hidden from this user. {tally}{aftermath}"
        ),
    };
    Err(Failure::new(outcome, msg))
}

/// Applies the task's cancel options to the runs that are still open.
fn after_wait(
    task: &mut Task<'_>,
    client: &Client<'_>,
    states: &mut BTreeMap<u64, RunState>,
    error: &Error,
) -> String {
    let open =
        || {
            states
                .values()
                .filter_map(|state| if let RunState::Open(run) = state { Some(run) } else { None })
        };
    let unread = open().filter(|run| run.is_none()).count();
    let mut runs: Vec<Run> = open().flatten().map(|run| Run::clone(run)).collect();
    let mut aftermath = Vec::new();
    if !runs.is_empty() {
        let fate = canceling::after_wait(task, client, &mut runs, error, Ownership::Certain);
        aftermath.push(format!("Unfinished: {}. {fate}", runs.len()));
    }
    if unread > 0 {
        aftermath.push(format!("{unread} could not be read, were not canceled, and may go on."));
    }
    states.extend(runs.into_iter().map(|run| (run.id, RunState::Open(Some(Box::new(run))))));
    aftermath.join(" ")
}

fn entries(
    client: &Client<'_>,
    ids: &[u64],
    states: &BTreeMap<u64, RunState>,
    open_outcome: Outcome,
) -> Vec<Entry> {
    let links = client.links();
    let entry = |&id: &u64| match states.get(&id) {
        Some(RunState::Done(run)) => Entry::Read(RunView::new(run, &links)),
        Some(RunState::Open(Some(run))) => {
            Entry::Read(RunView { outcome: open_outcome, ..RunView::new(run, &links) })
        }
        Some(RunState::Open(None)) => Entry::Unread { id, status: None, outcome: open_outcome },
        Some(RunState::Missing | RunState::Lost) | None => {
            Entry::Unread { id, status: None, outcome: Outcome::NotFound }
        }
    };
    ids.iter().map(entry).collect()
}

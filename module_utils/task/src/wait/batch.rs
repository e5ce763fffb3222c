//! Waiting on many runs under one deadline.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bide_controller::Error;
use bide_controller::api::{Run, RunKind, RunRef, Status};
use bide_controller::selection::{RunSet, RunState};
use bide_polling::{Deadline, Pace};
use bide_protocol::{Message, Seconds, message};

use super::activity::ActiveJob;
use super::errors::{START_TIME, never_started, not_checked, run_failed, under_way, why_queued};
use super::next_read::{BatchStep, batch_step};
use super::output::OutputTailer;
use super::schedule::{Cue, PollSchedule};
use super::settle::settle;
use super::socket::Hint;
use super::watcher::{Watched, Watcher};
use crate::cancel::{Ownership, cancel_after_wait};
use crate::companions::upkeep;
use crate::details::{BatchEntry, Effort, describe_batch};
use crate::findings::{Grace, Tolerated, check_many, may_be_tolerated, tolerate};
use crate::result::{Event, Target};
use crate::session::{Context, Goal, Options, Task};
use crate::verdict::{
    HasOutcome, MAX_NAMED_RUNS, Openings, Outcome, TaskError, Verdict, listed, sentences,
};

const MAX_RUNS: usize = 10_000;
const READ_OPEN_TIME: Duration = Duration::from_secs(10);

/// The minimum pause for each request that a full poll makes.
const PAUSE_PER_REQUEST: Duration = Duration::from_millis(250);

struct BatchPoller<'c> {
    cx: Context<'c>,
    options: &'c Options,
    began: Duration,
    /// The runs that succeeded or may be tolerated, and whose findings are still to be read.
    unchecked: Vec<u64>,
    tolerated: BTreeSet<u64>,
    run_set: RunSet,
    fail_fast: bool,
    has_failure: bool,
    /// When all open ids were last asked about, and last audited.
    swept_at: Option<Duration>,
    audited_at: Option<Duration>,
}

impl BatchPoller<'_> {
    /// Raises the findings of the runs that have succeeded since the last call.
    fn check(&mut self, cx: Context<'_>, grace: Grace) -> Result<(), Error> {
        let Self { options, run_set, unchecked, tolerated, .. } = self;
        let done = |id: &u64| match run_set.states.get(id) {
            Some(RunState::Done(run)) => Some(&**run),
            _ => None,
        };
        let (mut runs, mut pending) = (Vec::new(), Vec::new());
        for run in unchecked.iter().filter_map(done) {
            let is_open = run.status == Status::Failed && !tolerated.contains(&run.id);
            match is_open.then(|| tolerate(cx, run, grace)).transpose()? {
                None => runs.push(run),
                Some(Tolerated::Yes) => {
                    tolerated.insert(run.id);
                    runs.push(run);
                }
                Some(Tolerated::Pending) => pending.push(run.id),
                Some(Tolerated::No(why)) => {
                    cx.warn(message!("The {} is not tolerated. {}", run.reference(), why));
                    self.has_failure = true;
                }
            }
        }
        *unchecked = [check_many(cx, options, &runs, grace)?, pending].concat();
        self.has_failure |= !runs.is_empty() && !cx.events.failing().is_empty();

        Ok(())
    }

    fn read(&mut self, schedule: &PollSchedule, cue: &Cue) -> Result<(), Error> {
        let (cx, now) = (self.cx, self.cx.now());
        if now >= self.began + START_TIME {
            self.run_set.also_want(Status::New);
        }
        let since = |then: Duration| now.saturating_sub(then);
        let period = |then| {
            if cue.trusts_socket { schedule.safety_pace(then) } else { self.pace(schedule) }
                .delay(0.0)
        };
        let is_sweep_due = self.swept_at.is_none_or(|then| since(then) >= period(then));
        match batch_step(cue, is_sweep_due, self.audited_at.map(since), cx.is_out_of_time()) {
            BatchStep::Announced => self.run_set.collect(&cx.client, &cue.ids),
            BatchStep::Sweep => {
                self.swept_at = Some(now);
                self.run_set.collect(&cx.client, &self.run_set.open().clone())
            }
            BatchStep::Audit => {
                (self.swept_at, self.audited_at) = (Some(now), Some(now));
                self.run_set.audit(&cx.client)
            }
        }
    }

    fn poll(&mut self, watcher: &mut Watcher<'_>, cue: &Cue) -> Result<Option<()>, Error> {
        let Watcher { schedule, changes, tailer, .. } = watcher;
        self.read(schedule, cue)?;
        let (now, links) = (self.cx.now(), self.cx.client.links());
        let mut events = Vec::new();
        for id in self.run_set.take_closed() {
            let Some(RunState::Done(run)) = self.run_set.states.get(&id) else {
                self.has_failure = true;
                continue;
            };
            let may_pass = may_pass(self.cx, run);
            self.has_failure |= !run.outcome().passes() && !may_pass || run.status == Status::New;
            self.unchecked.extend(may_pass.then_some(id));
            schedule.record_change(id, &run.status, now);
            upkeep::note(self.cx, self.options, run);
            // Runs are read only once they are over, so each one's output comes then.
            tailer.track(self.cx, None, run.reference(), &run.status);
            events.extend(changes.run_events(run, &links));
        }
        schedule.polled(now);
        // Otherwise they are read together at the end, which takes fewer requests.
        if self.fail_fast {
            self.check(self.cx, Grace::Postponed)?;
        }
        let is_over = self.run_set.open().is_empty() || (self.fail_fast && self.has_failure);
        if !is_over || changes.has_emitted() {
            changes.emit(self.cx, events);
        }
        Ok(is_over.then_some(()))
    }
}

impl Watched for BatchPoller<'_> {
    fn state(&self) -> String {
        format!(
            "{} of {} runs are unfinished",
            self.run_set.open().len(),
            self.run_set.states.len()
        )
    }

    /// Open runs are not read, so each is taken for a job until the controller says otherwise.
    fn active_jobs(&self) -> Vec<ActiveJob> {
        let job = |&id: &u64| (Some(format!("job {id}")), RunRef { kind: RunKind::Job, id });
        self.run_set.open().iter().map(job).collect()
    }

    fn pace(&self, schedule: &PollSchedule) -> Pace {
        let requests = self.run_set.extra_requests();
        match schedule.pace(true) {
            pace @ Pace::Adaptive { .. } if pace.delay(0.0) < PAUSE_PER_REQUEST * requests => {
                Pace::Every(PAUSE_PER_REQUEST * requests)
            }
            pace => pace,
        }
    }

    fn receive(&self, mut hints: Vec<Hint>, schedule: &mut PollSchedule, now: Duration) -> bool {
        let is_wanted = |status: &Status| {
            status.is_final()
                || (self.options.wait_for == Goal::Started && *status == Status::Running)
        };
        hints.retain(|hint| !matches!(hint, Hint::Changed(change) if !is_wanted(&change.status)));
        schedule.receive(hints, now, |id, _| self.run_set.open().contains(&id))
    }
}

struct BatchEnd {
    end: Result<(), Error>,
    states: BTreeMap<u64, RunState>,
    /// The runs that succeeded, and whose findings could not be read.
    unchecked: BTreeSet<u64>,
    tolerated: BTreeSet<u64>,
    tailer: OutputTailer,
}

/// Whether the verdict on a run that has ended takes further reads.
fn may_pass(cx: Context<'_>, run: &Run) -> bool {
    run.outcome() == Outcome::Successful || may_be_tolerated(cx, run)
}

/// Polls until each of `ids` has met the task's goal or gone missing, or `fail_fast` ends the wait.
fn watch(task: &Task<'_>, ids: &[u64], fail_fast: bool) -> BatchEnd {
    let (cx, goal) = (task.cx, task.options.wait_for);
    let wanted =
        Status::FINAL.into_iter().chain((goal == Goal::Started).then_some(Status::Running));
    let mut poller = BatchPoller {
        cx,
        options: task.options,
        began: cx.now(),
        unchecked: Vec::new(),
        tolerated: BTreeSet::new(),
        run_set: RunSet::new(ids, wanted.collect()),
        fail_fast,
        has_failure: false,
        swept_at: None,
        audited_at: None,
    };
    let mut watcher = Watcher::new(cx, task.options);
    let mut end = watcher.wait(&mut poller, BatchPoller::poll);
    if end.is_ok() {
        settle_all(cx, &mut poller.run_set.states, task.options.settle_in_batch());
    }
    let has_failed_fast = fail_fast && poller.has_failure;
    if matches!(end, Ok(()) | Err(Error::OutOfTime)) && !has_failed_fast {
        let grace = Deadline::at(cx.now()).plus(task.options.settle_for_verdict());
        end = end.and(poller.check(cx, Grace::Until(grace)));
        if !poller.unchecked.is_empty() {
            end = end.and(Err(Error::OutOfTime));
        }
    }
    let mut unchecked = BTreeSet::from_iter(std::mem::take(&mut poller.unchecked));
    // An outage that outlasts the deadline may be over now, and only runs that were read can be canceled.
    if !matches!(end, Err(Error::Unreachable(_))) || cx.is_out_of_time() {
        // A run whose row cannot be read now is reported without a status.
        let _ = poller.run_set.read_open(&cx.close().for_cleanup(READ_OPEN_TIME).client);
    }
    poller.unchecked = poller.run_set.take_closed();
    poller.unchecked.retain(|id| matches!(poller.run_set.states.get(id), Some(RunState::Done(run)) if may_pass(cx, run)));
    end = end.and(poller.check(cx.close().for_cleanup(READ_OPEN_TIME), Grace::Postponed));
    unchecked.extend(poller.unchecked);
    BatchEnd {
        end,
        states: poller.run_set.states,
        unchecked,
        tolerated: poller.tolerated,
        tailer: watcher.tailer,
    }
}

/// All runs share one grace.
fn settle_all(cx: Context<'_>, states: &mut BTreeMap<u64, RunState>, grace: Duration) {
    let (cx, mut unsettled) = (cx.within(grace), 0);
    for state in states.values_mut().filter(|_| !grace.is_zero()) {
        if let RunState::Done(run) = state {
            unsettled += usize::from(cx.is_out_of_time() || !settle(cx, run, grace));
            drop(run.take());
        }
    }
    if unsettled > 0 {
        cx.warn(message!(
            "`settle_timeout` ran out before the events of {} runs were known to be saved.",
            unsettled
        ));
    }
}

/// Waits on many runs, and fills the report. The first that does not pass gives the task its outcome.
pub fn wait_for_all(task: &mut Task<'_>, ids: &[u64], fail_fast: bool) -> Verdict {
    wait_for_batch(task, ids, fail_fast, Ownership::Certain)
}

/// The same for runs that the task has launched. As in a wait on one run, their events get time to be saved.
pub fn wait_for_launched(task: &mut Task<'_>, ids: &[u64], ownership: Ownership) -> Verdict {
    let options =
        &Options { settle_timeout: Some(Seconds(task.options.settle())), ..task.options.clone() };
    wait_for_batch(&mut Task { options, report: task.report, ..*task }, ids, false, ownership)
}

fn wait_for_batch(
    task: &mut Task<'_>,
    ids: &[u64],
    fail_fast: bool,
    ownership: Ownership,
) -> Verdict {
    if task.options.wait_for == Goal::Approval {
        return Err(TaskError::invalid(message!(
            "`wait_for: approval` takes one run. Use <job_id>, in a loop if need be."
        )));
    }
    if ids.len() > MAX_RUNS {
        let msg = message!(
            "<job_ids> has {} ids, and the limit is {}. Split the list.",
            ids.len(),
            MAX_RUNS
        );
        return Err(TaskError::invalid(msg));
    }
    task.cx.emit(Event::Target(Target::Batch(ids.len())));
    let BatchEnd { end, mut states, unchecked, tolerated, mut tailer } =
        watch(task, ids, fail_fast);
    let closing = task.cx.close();
    let error = end.err();
    let has_launched = std::mem::take(&mut task.report.changed);
    let canceled = error
        .as_ref()
        .map(|error| cancel_open(task, &mut states, error, ownership))
        .unwrap_or_default();
    let has_canceled = task.report.changed;
    task.report.changed |= has_launched;
    // Reversed, so that each run keeps its first.
    let findings = task.cx.events.failing().into_iter().rev();
    let findings: BTreeMap<u64, Message> =
        findings.filter_map(|it| Some((it.job_id?, it.text))).collect();
    let cut_short = error.as_ref().map_or(Outcome::Unfinished, HasOutcome::outcome);
    let entry = |&id: &u64| {
        let (run, outcome, why) = match (states.get(&id), findings.get(&id)) {
            (Some(RunState::Done(run)), Some(text)) => {
                (Some(&**run), Outcome::Failed, Some(text.clone()))
            }
            (Some(RunState::Done(run)), _) if run.status == Status::New => {
                (Some(&**run), Outcome::Error, Some(never_started(run)))
            }
            (Some(RunState::Done(run)), _) if unchecked.contains(&id) => {
                (Some(&**run), cut_short, None)
            }
            (Some(RunState::Done(run)), _) if tolerated.contains(&id) => {
                (Some(&**run), Outcome::Successful, None)
            }
            (Some(RunState::Done(run)), _) => (Some(&**run), run.outcome(), None),
            (Some(RunState::Open(run)), _) => (run.as_deref(), cut_short, None),
            _ => (None, Outcome::NotFound, None),
        };
        BatchEntry {
            id,
            run,
            outcome,
            why,
            is_done: matches!(states.get(&id), Some(RunState::Done(_))),
        }
    };
    let entries: Vec<BatchEntry<'_>> = ids.iter().map(entry).collect();
    let cause =
        describe_batch(task, closing, &entries, error.as_ref().map_or(Effort::Full, Effort::after));
    if error.is_none() {
        tailer.finish(closing, Duration::ZERO);
    }

    let failing: Vec<_> = entries.iter().filter(|entry| !entry.outcome.passes()).collect();
    let Some(&&BatchEntry { id, outcome, .. }) = failing.first() else {
        let are_all_over = entries.iter().all(|entry| entry.outcome.is_success());
        return Ok(if are_all_over { Outcome::Successful } else { Outcome::Unfinished });
    };
    task.report.id = Some(Some(id));
    let openings = Openings::of_id(id);
    let states_seen =
        || format!("{}.", listed(failing.iter().map(|entry| state_of(entry)), MAX_NAMED_RUNS));
    let count = format!("{} of {} runs did not succeed", failing.len(), ids.len());
    let tally = if has_canceled {
        sentences![format!("{count}."), canceled]
    } else if error.is_some() {
        sentences![format!("{count}:"), states_seen(), canceled]
    } else {
        message!("{}.", count)
    };
    let opening = match (states.get(&id), &error) {
        // The verdict adds what was found.
        _ if findings.contains_key(&id) => {
            task.report.run.iter_mut().for_each(|run| run.outcome = outcome);
            Message::default()
        }
        (Some(RunState::Done(run)), _) if run.status == Status::New => never_started(run),
        (Some(RunState::Done(run)), Some(error)) if unchecked.contains(&id) => {
            not_checked(format!("{} as {}", run.reference(), run.status), error).msg
        }
        (Some(RunState::Done(run)), _) => {
            return Err(run_failed(task, run, &openings, sentences![tally, cause]));
        }
        (Some(RunState::Open(run)), Some(error)) => {
            run.iter().for_each(|run| task.set_run(run));
            sentences![
                openings.stopped(error),
                run.as_deref().map(why_queued).unwrap_or_default(),
                under_way(task)
            ]
        }
        (Some(RunState::Lost), _) => {
            message!(
                "Job {} can no longer be read. Either it was deleted, or this user lost a role and it may go on.",
                id
            )
        }
        _ => message!(
            "Unable to wait on job {}; that ID does not exist. It may be hidden from this user.",
            id
        ),
    };
    Err(TaskError::new(outcome, sentences![opening, tally]))
}

/// As in "job 7 ended as failed" and "job 8 is still running".
fn state_of(entry: &BatchEntry<'_>) -> String {
    match entry.run {
        Some(run) if run.status.is_final() => {
            let outcome = if entry.why.is_some() { entry.outcome } else { run.outcome() };
            format!("{} ended as {outcome}", run.reference())
        }
        Some(run) => format!("{} is still {}", run.reference(), run.status),
        None if entry.outcome == Outcome::NotFound => format!("job {} was not found", entry.id),
        None => format!("job {} could not be read", entry.id),
    }
}

/// Applies `on_timeout` or `on_interrupt` to the runs that are still open, and says what happened.
fn cancel_open(
    task: &mut Task<'_>,
    states: &mut BTreeMap<u64, RunState>,
    error: &Error,
    ownership: Ownership,
) -> Message {
    let open = || {
        states
            .values()
            .filter_map(|state| if let RunState::Open(run) = state { Some(run) } else { None })
    };
    let unread = open().filter(|run| run.is_none()).count();
    let mut runs: Vec<Run> = open().flatten().map(|run| Run::clone(run)).collect();
    let mut parts = Vec::new();
    if !runs.is_empty() {
        parts.push(cancel_after_wait(task, &mut runs, error, ownership));
    }
    if unread > 0 {
        parts.push(message!(
            "{} could not be read, so they were not canceled and may go on.",
            unread
        ));
    }
    states.extend(runs.into_iter().map(|run| (run.id, RunState::Open(Some(Box::new(run))))));
    Message::join(parts, " ")
}

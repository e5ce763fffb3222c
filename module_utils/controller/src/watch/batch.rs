//! Waiting on many runs under one deadline.

use std::collections::BTreeMap;
use std::time::Duration;

use bide_polling::{Pace, Watch, wait};

use super::changes::ChangeTracker;
use super::output::OutputTailer;
use super::run_set::{IDS_PER_REQUEST, RunSet, RunState};
use super::schedule::PollSchedule;
use super::settle::settle;
use super::socket::{Hint, StatusSocket};
use super::{Goal, Options, into_result};
use crate::api::Status;
use crate::{Client, Error};

pub const MAX_RUNS: usize = 10_000;
/// A run can be deleted only once it is over, so one seldom goes missing between two looks.
const AUDIT_PERIOD: Duration = Duration::from_secs(30);
/// The least pause that each request of a full look earns the controller.
const PAUSE_PER_REQUEST: Duration = Duration::from_millis(250);

#[derive(Debug)]
pub struct BatchWatched {
    /// Ok when every run met the goal or went missing, or `fail_fast` ended the wait.
    pub end: Result<(), Error>,
    pub states: BTreeMap<u64, RunState>,
}

struct BatchWatch<'c> {
    client: &'c Client<'c>,
    run_set: RunSet,
    goal: Goal,
    fail_fast: bool,
    has_failure: bool,
    /// When all open ids were last asked about, and last audited.
    swept_at: Option<Duration>,
    audited_at: Option<Duration>,
    schedule: PollSchedule,
    socket: StatusSocket,
    changes: ChangeTracker,
    /// Runs are read only once they are over, so each one's output comes then.
    tailer: OutputTailer,
}

impl BatchWatch<'_> {
    fn read(&mut self) -> Result<(), Error> {
        let (client, pending) = (self.client, self.schedule.take_pending());
        let now = client.clock().now();
        // Cues that keep coming must not put off the reads that guard against a lost one.
        let is_sweep_due = self.swept_at.is_none_or(|then| {
            let pace = if self.schedule.trusts_socket() {
                self.schedule.safety_pace(then)
            } else {
                self.pace()
            };
            now.saturating_sub(then) >= pace.delay(0.0)
        });
        if !(is_sweep_due
            || pending.everything
            || pending.ids.is_empty()
            || client.deadline().has_passed(now))
        {
            return self.run_set.collect(client, &pending.ids);
        }
        self.swept_at = Some(now);
        if self.audited_at.is_none_or(|then| now >= then + AUDIT_PERIOD)
            || client.deadline().has_passed(now)
        {
            self.audited_at = Some(now);
            return self.run_set.audit(client);
        }
        self.run_set.collect(client, &self.run_set.open().clone())
    }
}

impl Watch for BatchWatch<'_> {
    type Verdict = ();
    type Error = Error;

    fn look(&mut self) -> Result<Option<()>, Error> {
        self.read()?;
        let (now, links) = (self.client.clock().now(), self.client.links());
        let mut events = Vec::new();
        for id in self.run_set.take_closed() {
            let Some(RunState::Done(run)) = self.run_set.states.get(&id) else {
                self.has_failure = true;
                continue;
            };
            self.has_failure |= !run.outcome().passes();
            self.schedule.record_change(id, &run.status, now);
            self.tailer.track(self.client, None, run.reference(), &run.status);
            events.extend(self.changes.run_events(run, &links));
        }
        self.schedule.polled(now);
        let is_over = self.run_set.open().is_empty() || (self.fail_fast && self.has_failure);
        if !is_over || self.changes.has_emitted() {
            self.changes.emit(self.client, events);
        }
        Ok(is_over.then_some(()))
    }

    fn pace(&self) -> Pace {
        let requests =
            u32::try_from(self.run_set.open().len() / IDS_PER_REQUEST).unwrap_or(u32::MAX);
        match self.schedule.pace() {
            pace @ Pace::Adaptive { .. } if pace.delay(0.0) < PAUSE_PER_REQUEST * requests => {
                Pace::Every(PAUSE_PER_REQUEST * requests)
            }
            pace => pace,
        }
    }

    fn cued(&mut self) -> bool {
        self.tailer.take_turn(self.client);
        let (open, all) = (self.run_set.open(), self.run_set.states.len());
        self.changes.emit_heartbeat(self.client, || {
            format!("{} of {all} runs are still to come", open.len())
        });
        let mut hints = self.socket.hints(self.client);
        let is_wanted = |status: &Status| {
            status.is_final() || (self.goal == Goal::Started && *status == Status::Running)
        };
        hints.retain(|hint| !matches!(hint, Hint::Changed { status, .. } if !is_wanted(status)));
        self.schedule.receive(hints, self.client.clock().now(), |id, _| open.contains(&id))
    }
}

/// Waits until each of `ids` has finished, or with [`Goal::Started`] has started.
pub fn watch_batch(
    client: &Client<'_>,
    ids: &[u64],
    goal: Goal,
    fail_fast: bool,
    options: &Options,
) -> BatchWatched {
    let wanted = Status::FINAL
        .into_iter()
        .chain((goal == Goal::Started).then_some(Status::Running))
        .collect();
    let mut watch = BatchWatch {
        client,
        run_set: RunSet::new(ids, wanted),
        goal,
        fail_fast,
        has_failure: false,
        swept_at: None,
        audited_at: None,
        schedule: PollSchedule::new(options.interval, client.clock().now()),
        socket: StatusSocket::new(options.websocket),
        changes: ChangeTracker::default(),
        tailer: OutputTailer::default(),
    };
    let end = into_result(wait(&mut watch, client.clock(), client.deadline()));
    let mut run_set = watch.run_set;
    if end.is_ok() && !options.settle.is_zero() {
        settle_all(client, &mut run_set.states, options.settle);
    }
    if end.is_ok() {
        watch.tailer.finish(client, Duration::ZERO);
    }
    client.conclude();
    // An outage that outlasts the deadline may be over now, and only runs that were read can be canceled.
    if !matches!(end, Err(Error::Unreachable(_))) || client.is_out_of_time() {
        // A run whose row cannot be read now is reported without a status.
        let _ = client.regardless(Duration::from_secs(10), || run_set.read_open(client));
    }
    BatchWatched { end, states: run_set.states }
}

/// All runs share one grace.
fn settle_all(client: &Client<'_>, states: &mut BTreeMap<u64, RunState>, grace: Duration) {
    let unsettled = client.within(grace, || {
        let mut unsettled = 0;
        for state in states.values_mut() {
            if let RunState::Done(run) = state {
                let is_in_time = !client.deadline().has_passed(client.clock().now());
                unsettled += usize::from(!(is_in_time && settle(client, run, grace)));
                run.raw = serde_json::Value::Null;
            }
        }
        unsettled
    });
    if unsettled > 0 {
        client.warn(format!(
            "`settle_timeout` ran out before the events of {unsettled} runs were known to be saved."
        ));
    }
}

//! Waiting on many runs under one deadline.

use std::collections::BTreeMap;
use std::time::Duration;

use bide_polling::{Pace, Watch, wait};

use super::narrator::Narrator;
use super::output::Follower;
use super::roster::{IDS_PER_REQUEST, Roster, Standing};
use super::settle::settle;
use super::tempo::Tempo;
use super::wakeups::{Hint, Wakeups};
use super::{Goal, Options, into_result};
use crate::api::Status;
use crate::{Client, Error};

pub const MOST_RUNS: usize = 10_000;
/// A run can be deleted only once it is over, so one seldom goes missing between two looks.
const AUDIT_PERIOD: Duration = Duration::from_secs(30);
/// The least pause that each request of a full look earns the controller.
const REST_PER_REQUEST: Duration = Duration::from_millis(250);

#[derive(Debug)]
pub struct BatchWatched {
    /// Ok when every run met the goal or went missing, or `fail_fast` ended the wait.
    pub end: Result<(), Error>,
    pub standings: BTreeMap<u64, Standing>,
}

struct BatchWatch<'c> {
    client: &'c Client<'c>,
    roster: Roster,
    goal: Goal,
    fail_fast: bool,
    has_failure: bool,
    /// When all open ids were last asked about, and last audited.
    swept_at: Option<Duration>,
    audited_at: Option<Duration>,
    tempo: Tempo,
    wakeups: Wakeups,
    narrator: Narrator,
    /// Runs are read only once they are over, so each one's output comes then.
    follower: Follower,
}

impl BatchWatch<'_> {
    fn read(&mut self) -> Result<(), Error> {
        let (client, cues) = (self.client, self.tempo.take_cues());
        let now = client.clock().now();
        // Cues that keep coming must not put off the reads that guard against a lost one.
        let is_sweep_due = self.swept_at.is_none_or(|then| {
            let pace =
                if self.tempo.trusts_socket() { self.tempo.safety_pace(then) } else { self.pace() };
            now.saturating_sub(then) >= pace.delay(0.0)
        });
        if !(is_sweep_due
            || cues.everything
            || cues.ids.is_empty()
            || client.deadline().has_passed(now))
        {
            return self.roster.collect(client, &cues.ids);
        }
        self.swept_at = Some(now);
        if self.audited_at.is_none_or(|then| now >= then + AUDIT_PERIOD)
            || client.deadline().has_passed(now)
        {
            self.audited_at = Some(now);
            return self.roster.audit(client);
        }
        self.roster.collect(client, &self.roster.open().clone())
    }
}

impl Watch for BatchWatch<'_> {
    type Verdict = ();
    type Error = Error;

    fn look(&mut self) -> Result<Option<()>, Error> {
        self.read()?;
        let (now, links) = (self.client.clock().now(), self.client.links());
        let mut news = Vec::new();
        for id in self.roster.take_closed() {
            let Some(Standing::Done(run)) = self.roster.standings.get(&id) else {
                self.has_failure = true;
                continue;
            };
            self.has_failure |= !run.outcome().passes();
            self.tempo.saw_change(id, &run.status, now);
            self.follower.track(self.client, None, run.reference(), &run.status);
            news.extend(self.narrator.news_of_run(run, &links));
        }
        self.tempo.looked(now);
        let is_over = self.roster.open().is_empty() || (self.fail_fast && self.has_failure);
        if !is_over || self.narrator.has_spoken() {
            self.narrator.tell(self.client, news);
        }
        Ok(is_over.then_some(()))
    }

    fn pace(&self) -> Pace {
        let requests =
            u32::try_from(self.roster.open().len() / IDS_PER_REQUEST).unwrap_or(u32::MAX);
        match self.tempo.pace() {
            pace @ Pace::Adaptive { .. } if pace.delay(0.0) < REST_PER_REQUEST * requests => {
                Pace::Every(REST_PER_REQUEST * requests)
            }
            pace => pace,
        }
    }

    fn cued(&mut self) -> bool {
        self.follower.take_turn(self.client);
        let (open, all) = (self.roster.open(), self.roster.standings.len());
        self.narrator.break_long_silence(self.client, || {
            format!("{} of {all} runs are still to come", open.len())
        });
        let mut hints = self.wakeups.hints(self.client);
        let is_wanted = |status: &Status| {
            status.is_final() || (self.goal == Goal::Started && *status == Status::Running)
        };
        hints.retain(|hint| !matches!(hint, Hint::Changed { status, .. } if !is_wanted(status)));
        self.tempo.hear(hints, self.client.clock().now(), |id, _| open.contains(&id))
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
        roster: Roster::new(ids, wanted),
        goal,
        fail_fast,
        has_failure: false,
        swept_at: None,
        audited_at: None,
        tempo: Tempo::new(options.interval, client.clock().now()),
        wakeups: Wakeups::new(options.websocket),
        narrator: Narrator::default(),
        follower: Follower::default(),
    };
    let end = into_result(wait(&mut watch, client.clock(), client.deadline()));
    let mut roster = watch.roster;
    if end.is_ok() && !options.settle.is_zero() {
        settle_all(client, &mut roster.standings, options.settle);
    }
    if end.is_ok() {
        watch.follower.finish(client, Duration::ZERO);
    }
    client.conclude();
    // An outage that outlasts the deadline may be over now, and only runs that were read can be canceled.
    if !matches!(end, Err(Error::Unreachable(_))) || client.is_out_of_time() {
        // A run whose row cannot be read now is reported without a status.
        let _ = client.regardless(Duration::from_secs(10), || roster.read_open(client));
    }
    BatchWatched { end, standings: roster.standings }
}

/// All runs share one grace.
fn settle_all(client: &Client<'_>, standings: &mut BTreeMap<u64, Standing>, grace: Duration) {
    let unsettled = client.within(grace, || {
        let mut unsettled = 0;
        for standing in standings.values_mut() {
            if let Standing::Done(run) = standing {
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

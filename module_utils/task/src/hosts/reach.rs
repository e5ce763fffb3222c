//! The hosts that a job never got to, and whether Ansible ended its playbook early. The recap says neither.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use bide_controller::Error;
use bide_controller::api::{Hosts, Run, RunKind, Step, StepEvent};

use super::inventories::Inventories;
use crate::result::Names;
use crate::session::Context;

/// How many starts of a task are read to learn which hosts had a part in a play.
const MAX_STARTS: usize = 10_000;

/// Whether hosts that did not fail were left with work to do. A play that never started leaves no trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    None,
    /// Nothing started after a failure. The task was the last, or `any_errors_fatal` ended the playbook unannounced.
    AtFailure,
    /// A whole batch failed, which ends the playbook. Any later play is lost.
    BatchFailed,
    /// The same while the limit has hosts outside that play, or the playbook was aborted, or its last task ran only on hosts that failed.
    Early,
}

pub struct Reach {
    /// The hosts that match the limit and a play that started, and had no part in it. Or why that is not known.
    pub not_reached: Result<Names, String>,
    pub stop: Stop,
}

impl Reach {
    pub fn read(
        cx: Context<'_>,
        inventories: &mut Inventories,
        job: &Run,
        recap: &Hosts,
    ) -> Result<Self, Error> {
        let plays =
            (job.kind == RunKind::Job).then(|| cx.client.plays(job.reference())).transpose()?;
        let events = plays.as_ref().map_or(&[][..], |it| &it.rows);
        let starts = Vec::from_iter(events.iter().filter(|event| event.step == Step::PlayStart));
        let is_aborted = events.iter().any(|event| event.step == Step::Abort);
        let patterns = match &plays {
            None => Some(BTreeSet::from(["all"])),
            Some(it) if it.is_complete && (recap.is_empty() || !starts.is_empty()) => {
                starts.iter().map(|it| it.place.play_pattern.as_deref()).collect()
            }
            Some(_) => None,
        };
        let mut reach = Self {
            not_reached: Err("not all of its plays could be read".into()),
            stop: if is_aborted { Stop::Early } else { Stop::None },
        };
        let Some(patterns) = patterns else { return Ok(reach) };
        reach.not_reached = inventories.targets(cx, job, &patterns)?.map(|it| {
            it.in_plays
                .into_iter()
                .filter(|host| !recap.contains_key(*host))
                .map(str::to_owned)
                .collect()
        });
        if recap.values().any(|counts| counts.failures() > 0) {
            reach.add_last_play(Job { cx, run: job, recap }, inventories, &starts)?;
        }
        Ok(reach)
    }

    fn add_last_play(
        &mut self,
        job: Job<'_, '_>,
        inventories: &mut Inventories,
        starts: &[&StepEvent],
    ) -> Result<(), Error> {
        let Some(last) = starts.last() else { return Ok(()) };
        let pattern = BTreeSet::from_iter(last.place.play_pattern.as_deref());
        let targets = inventories.targets(job.cx, job.run, &pattern)?.ok();
        let has_survivors = job.recap.keys().any(|host| !job.has_failed(host));
        let has_others = targets.as_ref().is_some_and(|it| {
            it.in_limit.difference(&it.in_plays).any(|host| !job.has_failed(host))
        });
        if self.stop == Stop::None {
            let Some(task) = job.cx.client.last_task_if_failed(job.run.reference())? else {
                return Ok(());
            };
            self.stop = match job.have_all_failed(last)? {
                true if has_others => Stop::Early,
                _ if !has_survivors => Stop::None,
                true => Stop::BatchFailed,
                // A `run_once` task fails every host, though only the one that ran it shows that.
                false if job.have_all_failed(&task)? => Stop::Early,
                false => Stop::AtFailure,
            };
        }
        // A host that an earlier play has put in the recap may still have been waiting for its batch.
        let first_batch = starts.iter().position(|it| it.place.play_id() == last.place.play_id());
        let first_batch = first_batch.filter(|at| *at > 0).and_then(|at| starts.get(at));
        if let (Some(first_batch), Some(targets), Ok(not_reached)) =
            (first_batch, targets, &mut self.not_reached)
        {
            let waiting = targets.in_plays.into_iter().filter(|host| !job.has_failed(host));
            match job.never_started(first_batch, waiting.map(str::to_owned).collect())? {
                Some(hosts) => not_reached.extend(hosts),
                None => self.not_reached = Err("its last play has too many events".into()),
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Job<'a, 'r> {
    cx: Context<'a>,
    run: &'r Run,
    recap: &'r Hosts,
}

impl Job<'_, '_> {
    fn has_failed(self, host: &str) -> bool {
        self.recap.get(host).is_some_and(|it| it.failures() > 0)
    }

    /// Whether every host that started a task after `since` has failed.
    fn have_all_failed(self, since: &StepEvent) -> Result<bool, Error> {
        let mut have_all_failed = false;
        self.visit_starts(since, |host| {
            have_all_failed = self.has_failed(host);
            have_all_failed
        })?;
        Ok(have_all_failed)
    }

    /// Those of `hosts` that started no task after `play`. None if there are too many starts to tell.
    fn never_started(self, play: &StepEvent, mut hosts: Names) -> Result<Option<Names>, Error> {
        let is_done = self.visit_starts(play, |host| {
            hosts.remove(host);
            !hosts.is_empty()
        })?;
        Ok(is_done.then_some(hosts))
    }

    /// Visits the host of each start after `play`, until `goes_on` says no. False if [`MAX_STARTS`] came first.
    fn visit_starts(
        self,
        play: &StepEvent,
        mut goes_on: impl FnMut(&str) -> bool,
    ) -> Result<bool, Error> {
        let (mut count, mut is_cut) = (0, false);
        self.cx.client.host_starts(self.run.reference(), play.counter, |page| {
            count += page.len();
            let wants_more = page.iter().all(|start| goes_on(&start.place.host));
            is_cut = wants_more && count >= MAX_STARTS;
            if wants_more && !is_cut { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        Ok(!is_cut)
    }
}

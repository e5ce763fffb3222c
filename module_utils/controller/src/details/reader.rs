//! The requests behind details. One that fails leaves a gap, never an error.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bide_polling::Deadline;

use super::concern::{Concern, ConcernKind};
use super::incomplete::{self, Detail, Incomplete, IncompleteList};
use super::recap::{Hosts, RecapEvent};
use super::text::Masked;
use crate::api::{Endpoint, NodeJob, Page, Run, RunRef, Status};
use crate::{Client, Error};

/// One broken address should not cost the rest, but a controller that is gone must not be asked on.
const MAX_OUTAGES: u32 = 2;
/// The controller has no list of output or hosts across jobs, so each job of a workflow costs requests.
const MAX_JOBS_READ: usize = 50;
const PAUSE_FOR_EVENTS: Duration = Duration::from_millis(500);

pub struct Reader<'c> {
    pub client: &'c Client<'c>,
    pub incomplete: IncompleteList,
    /// How long children may still take to have their events saved.
    grace: Deadline,
    outages: u32,
    last_outage: Option<Error>,
    concerns: Vec<Concern>,
}

impl<'c> Reader<'c> {
    pub fn new(client: &'c Client<'c>, grace: Duration) -> Self {
        let grace = Deadline::at(client.clock().now()).plus(grace).min(client.deadline());
        Self {
            client,
            incomplete: IncompleteList::default(),
            grace,
            outages: 0,
            last_outage: None,
            concerns: Vec::new(),
        }
    }

    /// Sends no more requests. Whatever would need one has this reason.
    pub fn give_up(&mut self, reason: Error) {
        (self.outages, self.last_outage) = (MAX_OUTAGES, Some(reason));
    }

    pub fn mask(&self) -> impl Fn(&str) -> String + use<'c> {
        let observer = self.client.observer();
        move |text| observer.mask(text)
    }

    pub fn masked(&self, text: &str) -> Masked {
        Masked::new(text, &self.mask())
    }

    /// Runs `read`, unless the controller has been given up on.
    pub fn try_to<T>(
        &mut self,
        read: impl FnOnce(&Client<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if let Some(outage) = self.last_outage.as_ref().filter(|_| self.outages >= MAX_OUTAGES) {
            return Err(outage.clone());
        }
        read(self.client).inspect_err(|error| {
            if matches!(error, Error::Unreachable(_) | Error::Unauthorized { .. }) {
                self.outages += 1;
                self.last_outage = Some(error.clone());
            }
        })
    }

    /// Reads something about run `id` for `key`.
    pub fn ask<T>(
        &mut self,
        key: Detail,
        id: u64,
        read: impl FnOnce(&Client<'_>) -> Result<T, Error>,
    ) -> Option<T> {
        self.try_to(read)
            .inspect_err(|error| self.incomplete.note(key, id, &incomplete::reason(error)))
            .ok()
    }

    /// A run's own page. If it cannot be read, each of `keys` gets a gap.
    pub fn page(&mut self, keys: &[Detail], run: RunRef) -> Option<Run> {
        let page = self.settled_detail(run).map_err(|error| incomplete::reason(&error));
        let note = |reason: &String| {
            keys.iter().for_each(|key| self.incomplete.note(*key, run.id, reason))
        };
        page.inspect_err(note).ok()
    }

    /// A workflow ends without waiting for its children's events, so this does.
    pub fn settled_detail(&mut self, run: RunRef) -> Result<Run, Error> {
        loop {
            let page = self.try_to(|client| client.run(run))?;
            let left = self.grace.remaining(self.client.clock().now());
            // After an error the flag may stay false for ever.
            let will_settle = page.status.is_final() && page.status != Status::Error;
            if !(page.is_saving_events() && will_settle) || left.is_zero() {
                return Ok(page);
            }
            self.client.pause(left.min(PAUSE_FOR_EVENTS));
        }
    }

    /// As many of a workflow's jobs as are read for `key`, in the same order.
    pub fn choose<'j>(
        &mut self,
        key: Detail,
        jobs: Vec<(&'j str, &'j NodeJob)>,
    ) -> Vec<(&'j str, &'j NodeJob)> {
        let mut jobs: Vec<_> = jobs.into_iter().enumerate().collect();
        jobs.sort_by_key(|(_, (_, job))| job.status == Status::Successful);
        let reason = format!(
            "Only {MAX_JOBS_READ} of a workflow's jobs are read, failed ones by preference."
        );
        for (_, (_, job)) in jobs.split_off(jobs.len().min(MAX_JOBS_READ)) {
            self.incomplete.note(key, job.id, &reason);
        }
        jobs.sort_by_key(|(position, _)| *position);
        jobs.into_iter().map(|(_, job)| job).collect()
    }

    /// Warns of a concern that was found.
    pub fn raise(&mut self, kind: ConcernKind, text: String) {
        self.client.warn(&text);
        self.concerns.push(Concern { kind, text });
    }

    /// Notes a concern that could not be ruled out. It matters only to `fail_on`.
    pub fn cannot_rule_out(&mut self, kind: ConcernKind, reason: &str) {
        self.concerns.push(Concern { kind, text: format!("It could not be ruled out. {reason}") });
    }

    /// What is missing so far, with a warning for each reason, and the concerns.
    pub fn finish(&mut self) -> (Vec<Incomplete>, Vec<Concern>) {
        let incomplete = std::mem::take(&mut self.incomplete.0);
        let mut by_reason: BTreeMap<&str, BTreeSet<Detail>> = BTreeMap::new();
        for gap in incomplete.iter().filter(|gap| gap.reason != incomplete::STILL_RUNNING) {
            by_reason.entry(&gap.reason).or_default().insert(gap.key);
        }
        for (reason, keys) in by_reason {
            let keys = keys.into_iter().map(Detail::as_str).collect::<Vec<_>>().join(", ");
            let text = format!(
                "These details could not all be read: {keys}. {reason} To do without a detail, leave it out of `include`."
            );
            self.raise(ConcernKind::Incomplete, text);
        }
        (incomplete, std::mem::take(&mut self.concerns))
    }

    /// Notes that what was read for `key` may be short. True if so.
    pub fn note_if_partial(&mut self, key: Detail, run: &Run) -> bool {
        let reason = match run.status.is_final() {
            false => incomplete::STILL_RUNNING,
            true if run.is_saving_events() => incomplete::STILL_SAVING,
            true => return false,
        };
        self.incomplete.note(key, run.id, reason);
        true
    }

    /// The inner None says that there is no recap: the playbook did not end, or it is not saved yet.
    pub fn recap(&mut self, key: Detail, run: RunRef) -> Option<Option<Hosts>> {
        let list = events_of(run)?.with("event", "playbook_on_stats");
        let page: Page<RecapEvent> = self.ask(key, run.id, |client| client.get(&list))?;
        Some(page.results.last().map(RecapEvent::hosts))
    }
}

pub fn events_of(run: RunRef) -> Option<Endpoint> {
    Some(run.below(run.kind.events()?))
}

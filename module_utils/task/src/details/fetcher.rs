//! The requests behind details. One that fails leaves a gap, never an error.

use std::collections::BTreeMap;
use std::time::Duration;

use bide_controller::Error;
use bide_controller::api::{Hosts, NodeJob, Run, RunRef, Status};
use bide_polling::Deadline;
use bide_protocol::Secrets;

use super::incomplete;
use super::incomplete::IncompleteList;
use crate::hosts::{Activity, Inventories};
use crate::result::{Detail, Details};
use crate::session::{Closing, Context};
use crate::wait::settle;

/// Go on after one endpoint fails, but stop if the controller is down.
const MAX_OUTAGES: u32 = 2;
/// The controller has no list of output or hosts across jobs, so each job of a workflow costs requests.
const MAX_JOBS_READ: usize = 50;
const MAX_GRACE: Duration = Duration::from_secs(5);

pub struct DetailsFetcher<'c> {
    pub cx: Context<'c>,
    pub incomplete: IncompleteList,
    /// How long children may still take to have their events saved.
    grace: Deadline,
    outages: u32,
    last_outage: Option<Error>,
    pub(super) inventories: Inventories,
    /// By job, since a timeout's cause tells it too.
    pub(super) activities: BTreeMap<u64, Option<Activity>>,
    pub(super) activity_fault: Option<Error>,
    /// The size of the diffs so far, of all runs.
    pub(super) diff_bytes: usize,
}

/// How much is read after a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    Full,
    /// Read all that is there, but do not wait for events to be saved.
    NoWaiting,
    /// Report what has been read, and read no more.
    NoRequests,
}

impl Effort {
    /// What may still be read after a step that ended so.
    pub fn after_all<T>(end: &Result<T, Error>) -> Self {
        end.as_ref().err().map_or(Self::Full, Self::after)
    }

    /// What may still be read after a wait that `error` ended.
    pub fn after(error: &Error) -> Self {
        if matches!(error, Error::OutOfTime) { Self::Full } else { Self::NoRequests }
    }
}

impl<'c> DetailsFetcher<'c> {
    /// `grace` bounds the wait for the events of runs that the verdict did not wait for.
    pub fn new(closing: Closing<'c>, effort: Effort, grace: Duration) -> Self {
        let cx = closing.for_details();
        let grace = if effort == Effort::Full { grace.min(MAX_GRACE) } else { Duration::ZERO };
        let grace = Deadline::at(cx.now()).plus(grace).min(cx.deadline());
        let (outages, last_outage) = match effort {
            Effort::NoRequests => {
                (MAX_OUTAGES, Some(Error::Unreachable(incomplete::ENDED_EARLY.into())))
            }
            Effort::Full | Effort::NoWaiting => (0, None),
        };
        Self { grace, outages, last_outage, ..Self::within(cx) }
    }

    /// Reads in the budget of `cx`, and does not wait for events.
    pub fn within(cx: Context<'c>) -> Self {
        let (incomplete, grace) = (IncompleteList::default(), Deadline::at(cx.now()));
        let (inventories, activities) = Default::default();
        Self {
            cx,
            incomplete,
            grace,
            outages: 0,
            last_outage: None,
            inventories,
            activities,
            activity_fault: None,
            diff_bytes: 0,
        }
    }

    pub fn last_outage(&self) -> Option<&Error> {
        self.last_outage.as_ref()
    }

    pub fn has_given_up(&self) -> bool {
        self.outages >= MAX_OUTAGES
    }

    pub fn secrets(&self) -> &'c Secrets {
        self.cx.events.secrets
    }

    /// Runs `read`, unless the controller has been given up on.
    pub fn try_to<T>(
        &mut self,
        read: impl FnOnce(Context<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if let Some(outage) = self.last_outage.as_ref().filter(|_| self.has_given_up()) {
            return Err(outage.clone());
        }
        read(self.cx).inspect_err(|error| {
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
        read: impl FnOnce(Context<'_>) -> Result<T, Error>,
    ) -> Option<T> {
        self.try_to(read)
            .inspect_err(|error| self.incomplete.note(key, id, &incomplete::reason(error)))
            .ok()
    }

    /// A run's detail. If it cannot be read, each of `keys` is marked incomplete.
    pub fn detail(&mut self, keys: &[Detail], run: RunRef) -> Option<Run> {
        let detail = self.settled_detail(run).map_err(|error| incomplete::reason(&error));
        detail.inspect_err(|reason| self.note_all(keys, run.id, reason)).ok()
    }

    /// A workflow ends without waiting for its children's events, so this does.
    fn settled_detail(&mut self, run: RunRef) -> Result<Run, Error> {
        let mut detail = self.try_to(|cx| cx.client.run(run))?;
        // After an error the flag may stay false for ever.
        if detail.is_saving_events() && detail.status != Status::Error {
            settle(self.cx, &mut detail, self.grace.remaining(self.cx.now()));
        }
        Ok(detail)
    }

    /// As many of a workflow's jobs as are read for `keys`, in the same order.
    pub fn choose<'j>(
        &mut self,
        keys: &[Detail],
        jobs: Vec<(&'j str, &'j NodeJob)>,
    ) -> Vec<(&'j str, &'j NodeJob)> {
        let mut jobs: Vec<_> = jobs.into_iter().enumerate().collect();
        jobs.sort_by_key(|(_, (_, job))| job.status == Status::Successful);
        let reason =
            format!("Only {MAX_JOBS_READ} of a workflow's jobs are read, failed ones first.");
        for (_, (_, job)) in jobs.split_off(jobs.len().min(MAX_JOBS_READ)) {
            self.note_all(keys, job.id, &reason);
        }
        jobs.sort_by_key(|(position, _)| *position);
        jobs.into_iter().map(|(_, job)| job).collect()
    }

    pub fn note_all(&mut self, keys: &[Detail], id: u64, reason: &str) {
        keys.iter().for_each(|key| self.incomplete.note(*key, id, reason));
    }

    /// Adds what is missing so far.
    pub fn finish(&mut self, details: Details) -> Details {
        Details { incomplete: std::mem::take(&mut self.incomplete.0), ..details }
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
        self.ask(key, run.id, |cx| cx.client.recap(run))
    }
}

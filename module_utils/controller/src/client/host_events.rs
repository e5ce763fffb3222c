//! Reading where a playbook is, which plays it started, and its diffs.

use std::ops::ControlFlow;

use chrono::DateTime;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::events::events;
use super::paging::Listing;
use super::session::Client;
use crate::api::{DiffEvent, Endpoint, Page, RecentSteps, RunKind, RunRef, Step, StepEvent};
use crate::error::Error;

/// Each batch of a `serial` play starts it again.
const MAX_PLAYS: usize = 2000;
const FAILURES: &str = "runner_on_failed,runner_on_unreachable";

/// The answer to a read with `limit`, which has no links to other pages.
#[derive(Deserialize)]
struct Uncounted {
    results: Vec<StepEvent>,
}

impl Client<'_> {
    /// The newest `size` steps whose numbers are above `after`, and below `before`.
    pub fn recent_steps(
        &self,
        run: RunRef,
        after: u64,
        before: Option<u64>,
        size: usize,
    ) -> Result<RecentSteps, Error> {
        use Step::{HostEnd, HostStart, PlayStart, Recap, TaskStart};
        let list = steps(run, &[PlayStart, TaskStart, HostStart, HostEnd, Recap])
            .with("counter__gt", after);
        let list = before.into_iter().fold(list, |list, before| list.with("counter__lt", before));
        // With `limit`, the controller does not count the events.
        let list = list.with("order_by", "-counter").with("page_size", size).with("limit", size);
        let (page, date): (Uncounted, _) = self.get_dated(&list)?;
        let now = date.and_then(|date| DateTime::parse_from_rfc2822(&date).ok());
        Ok(RecentSteps { events: page.results, now: now.map(|now| now.to_rfc3339()) })
    }

    /// How many hosts have finished a task. An ad hoc command has only the one.
    pub fn hosts_done(&self, run: RunRef, task_uuid: &str) -> Result<Option<u64>, Error> {
        let ends = steps(run, &[Step::HostEnd]);
        let ends =
            if run.kind == RunKind::Job { ends.with("parent_uuid", task_uuid) } else { ends };
        Ok(self.first_page::<IgnoredAny>(&ends, 1)?.count)
    }

    /// The starts of a job's plays, and any abort, in order.
    pub fn plays(&self, job: RunRef) -> Result<Listing<StepEvent>, Error> {
        self.list_start(
            steps(job, &[Step::PlayStart, Step::Abort]).with("order_by", "counter"),
            MAX_PLAYS,
        )
    }

    /// The start of a job's last task, if a host failed or was unreachable after it and no play followed.
    pub fn last_task_if_failed(&self, job: RunRef) -> Result<Option<StepEvent>, Error> {
        let newest =
            |list: Endpoint| self.first_row::<StepEvent>(&list.with("order_by", "-counter"));
        let names = [Step::PlayStart.names(), Step::TaskStart.names(), FAILURES];
        match newest(events(job).with_any("event__in", names))? {
            Some(last) if last.step == Step::HostEnd => newest(steps(job, &[Step::TaskStart])),
            _ => Ok(None),
        }
    }

    /// Hands `visit` the events in which a host starts a task, from the one after `counter` on.
    pub fn host_starts(
        &self,
        job: RunRef,
        counter: u64,
        mut visit: impl FnMut(Vec<StepEvent>) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let list =
            steps(job, &[Step::HostStart]).with("counter__gt", counter).with("order_by", "counter");
        self.pages(&list, Endpoint::MAX_PAGE_SIZE, |page| visit(page.results))
    }

    /// Hands `visit` the diffs that a run printed, page by page and in order.
    pub fn diffs(
        &self,
        run: RunRef,
        visit: impl FnMut(Page<DiffEvent>) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let list = events(run).with("event", "runner_on_file_diff").with("not__stdout", "");
        self.pages(
            &list.with("order_by", "counter").with("no_truncate", 1),
            Endpoint::MAX_PAGE_SIZE,
            visit,
        )
    }
}

fn steps(run: RunRef, steps: &[Step]) -> Endpoint {
    events(run).with_any("event__in", steps.iter().map(|step| step.names()))
}

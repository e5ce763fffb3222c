//! Reading a run's events: its output, its recap and its failed tasks.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use super::session::Client;
use crate::api::{Endpoint, Hosts, OutputEvent, Page, RecapEvent, RunKind, RunRef, TaskEvent};
use crate::error::Error;

const TASKS_PER_PAGE: usize = 50;
/// Keeps a filter on host names well inside the length of a URL.
const MAX_HOST_FILTER: usize = 1500;

impl Client<'_> {
    /// Up to `size` of the events that follow the one numbered `counter`.
    pub fn output_after(
        &self,
        run: RunRef,
        counter: u64,
        size: usize,
    ) -> Result<Page<OutputEvent>, Error> {
        self.get(&output(run).with("counter__gt", counter).with("page_size", size))
    }

    /// Those of these events that are saved.
    pub fn output_at(
        &self,
        run: RunRef,
        counters: &BTreeSet<u64>,
    ) -> Result<Vec<OutputEvent>, Error> {
        let list = output(run).with_any("counter__in", counters);
        Ok(self.list_start(list, Endpoint::MAX_PAGE_SIZE)?.rows)
    }

    /// A full page of events, the latest first. The controller cuts their texts.
    pub fn last_output(&self, run: RunRef) -> Result<Vec<OutputEvent>, Error> {
        let list =
            events(run).with("order_by", "-counter").with("page_size", Endpoint::MAX_PAGE_SIZE);
        Ok(self.get::<Page<_>>(&list)?.results)
    }

    /// The last `bytes` of the output, and whether that is all of it. A system job has no download.
    pub fn download_output(&self, run: RunRef, bytes: usize) -> Result<(String, bool), Error> {
        // Of the formats without colours, the only one that has no size limit.
        let answer = self.get_text(&run.below("stdout").with("format", "txt_download"), bytes)?;
        Ok((String::from_utf8_lossy(&answer.body).into_owned(), answer.skipped == 0))
    }

    /// None if the playbook did not end, or its recap is not saved yet.
    pub fn recap(&self, run: RunRef) -> Result<Option<Hosts>, Error> {
        let page: Page<RecapEvent> = self.get(&events(run).with("event", "playbook_on_stats"))?;
        Ok(page.results.last().map(RecapEvent::hosts))
    }

    /// Hands `visit` the tasks that failed on `hosts`, page by page and in order. Those of other hosts may be among them.
    pub fn failed_tasks(
        &self,
        run: RunRef,
        hosts: &[String],
        mut visit: impl FnMut(Vec<TaskEvent>) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let list = only_on(failures(run), run.kind, hosts).with("order_by", "counter");
        self.pages(&list, TASKS_PER_PAGE, |page| visit(page.results))
    }

    /// A page of failed tasks, the latest first.
    pub fn last_failed_tasks(&self, run: RunRef) -> Result<Vec<TaskEvent>, Error> {
        Ok(self.get::<Page<_>>(&failures(run).with("order_by", "-counter"))?.results)
    }

    /// The last item that failed in the loop of `task`.
    pub fn failed_item(&self, run: RunRef, task: &TaskEvent) -> Result<Option<TaskEvent>, Error> {
        let list = events(run)
            .with("event", "runner_item_on_failed")
            .with("counter__lt", task.counter)
            .with("no_truncate", 1)
            .with("order_by", "-counter")
            .with("page_size", 1);
        let list = only_on(list, run.kind, std::slice::from_ref(&task.event_data.host));
        let page: Page<TaskEvent> = self.get(&list)?;
        Ok(page
            .results
            .into_iter()
            .find(|item| item.event_data.task_uuid == task.event_data.task_uuid))
    }
}

pub(super) fn events(run: RunRef) -> Endpoint {
    run.below(run.kind.events().unwrap_or("events"))
}

fn output(run: RunRef) -> Endpoint {
    events(run).with("order_by", "counter").with("no_truncate", 1)
}

fn failures(run: RunRef) -> Endpoint {
    let list = events(run).with_any("event__in", [TaskEvent::FAILED, TaskEvent::UNREACHABLE]);
    list.with("failed", true).with("no_truncate", 1)
}

/// Leaves out the rescued errors of hosts that passed, which may be thousands.
fn only_on(list: Endpoint, kind: RunKind, hosts: &[String]) -> Endpoint {
    let is_plain =
        |host: &String| host.bytes().all(|b| b.is_ascii_alphanumeric() || b"._-".contains(&b));
    let fits = hosts.iter().map(|host| host.len() + 1).sum::<usize>() <= MAX_HOST_FILTER;
    if kind == RunKind::Job && fits && hosts.iter().all(is_plain) {
        return list.with_any("host_name__in", hosts);
    }
    list
}

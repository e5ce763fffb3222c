//! The details of many runs at once, at a cost that follows pages rather than runs.

use std::collections::BTreeMap;

use bide_controller::api::{Artifacts, Endpoint, Run, RunKind, Status};
use bide_controller::tree::Tree;
use bide_protocol::Message;

use super::describe::report_run;
use super::fetcher::{DetailsFetcher, Effort};
use super::hosts::{HOST_KEYS, HostDetails};
use super::incomplete::{self, IncompleteList};
use super::running::{self, is_cut_short};
use super::wanted::Wanted;
use crate::result::{ApprovalView, Detail, Details, JobEntry, RunView, Running};
use crate::session::{Closing, Task};
use crate::verdict::Outcome;

/// How many of the runs that failed get their causes, and how many each gets.
const MAX_RUNS_EXPLAINED: usize = 20;
const MAX_FAILURES_PER_ENTRY: usize = 5;
/// The controller has no list of hosts across runs, so each costs requests.
const MAX_RUNS_WITH_HOSTS: usize = 200;

/// One id of `job_ids`, as the wait left it.
pub struct BatchEntry<'r> {
    pub id: u64,
    /// Its list row, if that was read.
    pub run: Option<&'r Run>,
    pub outcome: Outcome,
    /// Whether it met the wait's goal.
    pub is_done: bool,
    /// Why it does not pass, if its status does not say so.
    pub why: Option<Message>,
}

/// Fills `jobs`, and describes the first entry that does not pass. Gives the sentence on why it failed.
pub fn describe_batch(
    task: &mut Task<'_>,
    closing: Closing<'_>,
    entries: &[BatchEntry<'_>],
    effort: Effort,
) -> String {
    let (options, links) = (task.options, task.cx.client.links());
    let (mut fetcher, wanted) =
        (DetailsFetcher::new(closing, effort, options.settle_in_batch()), Wanted::by(options));
    let (host_keys, mut other_keys) = (wanted.among(&HOST_KEYS), wanted.keys.to_vec());
    other_keys.retain(|key| !HOST_KEYS.contains(key));
    let (of_hosts, wanted) =
        (Wanted { keys: &host_keys, ..wanted }, Wanted { keys: &other_keys, ..wanted });
    let runs: Vec<&Run> =
        entries.iter().filter(|entry| entry.is_done).filter_map(|entry| entry.run).collect();
    let first = entries.iter().find(|entry| !entry.outcome.passes()).filter(|entry| entry.is_done);
    let first = first.and_then(|entry| entry.run).map(|run| {
        let mut tree = Tree::new(run.id);
        (run, fetcher.run(run, &mut tree, wanted), tree)
    });

    let keys: &[Detail] = if wanted.has(Detail::Failures) { &[Detail::Failures] } else { &[] };
    let brief = Wanted { keys, max_failures: MAX_FAILURES_PER_ENTRY };
    let mut own_details = BTreeMap::new();
    let failing = entries.iter().filter(|entry| entry.is_done && !entry.outcome.passes());
    for run in failing.filter_map(|entry| entry.run) {
        if own_details.len() < MAX_RUNS_EXPLAINED {
            own_details.entry(run.id).or_insert_with(|| match &first {
                Some((first, details, _)) if first.id == run.id => details.failures_alone(brief),
                _ => fetcher.run(run, &mut Tree::new(run.id), brief),
            });
        }
    }
    let artifacts = if wanted.has(Detail::Artifacts) {
        fetcher.missing_artifacts(&runs)
    } else {
        BTreeMap::new()
    };
    let running = fetcher.running_in_batch(entries);
    task.report.add_details(fetcher.finish(Details::default()));
    let all = fetcher.hosts_of_batch(entries, of_hosts, &mut own_details);
    let approvals = runs.iter().filter(|run| run.kind == RunKind::WorkflowApproval);
    approvals
        .filter_map(|run| ApprovalView::new(run, None, &links).timeout_warning())
        .for_each(|text| task.cx.warn(text));

    let job = |BatchEntry { id, run, outcome, is_done, why }: &BatchEntry<'_>| {
        let mut job = JobEntry::new(*id, run.map(|run| RunView::new(run, &links)), *outcome);
        let own =
            run.filter(|_| *is_done && wanted.has(Detail::Artifacts)).map(|run| &run.artifacts);
        let known = artifacts.get(id).or(own).and_then(Artifacts::known);
        job.artifacts = known.filter(|known| !known.is_empty()).cloned();
        job.details = own_details.get(id).cloned();
        let cause = job.details.as_ref().and_then(|details| details.cause.as_ref());
        job.msg = why.clone().or_else(|| cause.map(|cause| cause.line().into()));
        job
    };
    task.report.jobs = Some(entries.iter().map(job).collect());
    let cause =
        first.map(|(run, details, tree)| report_run(task, closing, run, &tree, details, effort));
    let details = task.report.details.get_or_insert_default();
    (details.hosts, details.host_lists, details.diffs) = (all.hosts, all.host_lists, all.diffs);
    details.running = running;
    details.incomplete.extend(all.incomplete);
    cause.unwrap_or_default()
}

impl DetailsFetcher<'_> {
    /// Adds each run's hosts to its `own` details, and gives those of all runs together.
    fn hosts_of_batch(
        &mut self,
        entries: &[BatchEntry<'_>],
        wanted: Wanted<'_>,
        own: &mut BTreeMap<u64, Details>,
    ) -> Details {
        let mut whole = Details::default();
        let Some(first) = entries.first().filter(|_| !wanted.keys.is_empty()) else { return whole };
        let (mut sum, mut gaps) = (HostDetails::default(), IncompleteList::default());
        let too_many = format!(
            "Hosts are read for {MAX_RUNS_WITH_HOSTS} runs only, those that did not succeed first."
        );
        let mut entries = Vec::from_iter(entries);
        entries.sort_by_key(|entry| {
            (entry.run.is_some_and(|run| run.status == Status::Successful), entry.id)
        });
        entries.dedup_by_key(|entry| entry.id);
        for (position, &&BatchEntry { id, run, .. }) in entries.iter().enumerate() {
            let Some(run) = run.filter(|_| position < MAX_RUNS_WITH_HOSTS) else {
                let reason = if run.is_some() { &too_many } else { "The run could not be read." };
                wanted.keys.iter().for_each(|key| gaps.note(*key, id, reason));
                sum.add(HostDetails::unknown(
                    run.is_some_and(|run| run.status == Status::Successful),
                ));
                continue;
            };
            let (found, details) = (self.hosts_alone(run, wanted), own.entry(id).or_default());
            sum.add(found.clone());
            self.set_hosts(details, id, found, wanted);
            for gap in std::mem::take(&mut self.incomplete.0) {
                gap.job_ids.iter().for_each(|job| gaps.note(gap.key, *job, &gap.reason));
                details.incomplete.push(gap);
            }
        }
        self.incomplete = gaps;
        self.set_hosts(&mut whole, first.id, sum, wanted);
        self.finish(whole)
    }

    fn running_in_batch(&mut self, entries: &[BatchEntry<'_>]) -> Option<Vec<Running>> {
        let runs = entries.iter().filter_map(|entry| entry.run).filter(|_| !self.has_given_up());
        let mut runs =
            Vec::from_iter(runs.filter(|run| is_cut_short(run) && !run.status.is_queued()));
        let unread = runs.split_off(runs.len().min(running::MAX_JOBS));
        unread.iter().for_each(|run| self.note_too_many_running(run.id));
        runs.into_iter()
            .filter_map(|run| self.running_alone(run))
            .reduce(|all, more| [all, more].concat())
    }

    /// Reads the artifacts that list rows lack.
    fn missing_artifacts(&mut self, runs: &[&Run]) -> BTreeMap<u64, Artifacts> {
        let ids: Vec<u64> =
            runs.iter().filter(|run| run.lacks_artifacts()).map(|run| run.id).collect();
        let mut fuller = BTreeMap::new();
        for ids in ids.chunks(Endpoint::MAX_PAGE_SIZE) {
            // A job that this leaves out is read by itself below, which notes any failure.
            let rows = self.try_to(|cx| cx.client.rows(RunKind::Job, ids)).unwrap_or_default();
            fuller.extend(
                rows.into_iter()
                    .filter(|row| !row.lacks_artifacts())
                    .map(|row| (row.id, row.slim())),
            );
        }
        let mut found = BTreeMap::new();
        for run in runs {
            let read = fuller.remove(&run.id).or_else(|| {
                let read =
                    || self.ask(Detail::Artifacts, run.id, |cx| cx.client.run(run.reference()));
                run.lacks_artifacts().then(read).flatten()
            });
            if let Some(reason) = read
                .as_ref()
                .or(Some(*run).filter(|run| !run.lacks_artifacts()))
                .and_then(incomplete::of_artifacts)
            {
                self.incomplete.note(Detail::Artifacts, run.id, reason);
            }
            found.extend(read.map(|read| (read.id, read.artifacts)));
        }
        found
    }
}

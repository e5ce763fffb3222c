//! The details of many runs at once, at a cost that follows pages rather than runs.

use std::collections::BTreeMap;

use bide_controller::api::{Artifacts, Endpoint, Run, RunKind, Status};
use bide_controller::tree::Tree;
use serde_json::{Map, Value, json};

use super::cause::Failures;
use super::describe::report_run;
use super::fetcher::{DetailsFetcher, Effort};
use super::hosts::HostCheck;
use super::incomplete;
use super::result::{Details, Wanted};
use super::subtree::Subtree;
use crate::{ApprovalView, ConcernKind, Detail, HasOutcome, Outcome, RunView, Task};

/// How many workflows get the cause of their handled failure. The others name its node.
const MAX_WORKFLOWS_EXPLAINED: usize = 20;

/// How many of the runs that failed get their causes, and how many each gets.
const MAX_RUNS_EXPLAINED: usize = 20;
const MAX_FAILURES_PER_ENTRY: usize = 5;

/// One id of `job_ids`, as the wait left it.
pub struct BatchEntry<'r> {
    pub id: u64,
    /// Its list row, if that was read.
    pub run: Option<&'r Run>,
    pub outcome: Outcome,
    /// Whether it met the wait's goal.
    pub is_done: bool,
}

/// Fills `jobs`, and describes the first entry that does not pass. Gives the sentence on why it failed.
pub fn describe_batch(task: &mut Task<'_>, entries: &[BatchEntry<'_>], effort: Effort) -> String {
    let (options, links) = (task.options, task.cx.client.links());
    // A job's hosts are counted only once its events are saved.
    let grace = if options.fail_on.contains(&ConcernKind::NoHosts) {
        options.settle()
    } else {
        options.settle_in_batch()
    };
    let (mut fetcher, wanted) = (DetailsFetcher::new(task.cx, effort, grace), Wanted::by(options));
    let runs: Vec<&Run> =
        entries.iter().filter(|entry| entry.is_done).filter_map(|entry| entry.run).collect();
    let first = entries.iter().find(|entry| !entry.outcome.passes()).filter(|entry| entry.is_done);
    let first = first.and_then(|entry| entry.run).map(|run| {
        let mut tree = Tree::new(run.id);
        (run, fetcher.run(run, &mut tree, wanted), tree)
    });

    let keys: &[Detail] = if wanted.has(Detail::Failures) { &[Detail::Failures] } else { &[] };
    let brief = Wanted { keys, max_failures: MAX_FAILURES_PER_ENTRY, ..wanted };
    let mut failed = BTreeMap::new();
    for run in runs.iter().filter(|run| !run.outcome().passes()) {
        if failed.len() < MAX_RUNS_EXPLAINED {
            failed.entry(run.id).or_insert_with(|| match &first {
                Some((first, details, _)) if first.id == run.id => details.failures_alone(brief),
                _ => fetcher.run(run, &mut Tree::new(run.id), brief),
            });
        }
    }
    let (artifacts, common) = fetcher.check_all(&runs, wanted);
    task.report.add_details(common);
    let approvals = runs.iter().filter(|run| run.kind == RunKind::WorkflowApproval);
    approvals
        .filter_map(|run| ApprovalView::new(run, None, &links).timeout_warning())
        .for_each(|text| task.cx.warn(text));

    let job = |&BatchEntry { id, run, outcome, is_done }: &BatchEntry<'_>| {
        let mut job = match run {
            Some(run) => json!(RunView { outcome, ..RunView::new(run, &links) }),
            None => json!({"id": id, "status": null, "outcome": outcome}),
        };
        let mut more = Map::new();
        let own =
            run.filter(|_| is_done && wanted.has(Detail::Artifacts)).map(|run| &run.artifacts);
        let known =
            artifacts.get(&id).or(own).and_then(Artifacts::known).filter(|known| !known.is_empty());
        more.extend(known.map(|known| ("artifacts".to_owned(), json!(known))));
        if let Some(details) = failed.get(&id) {
            more.extend(
                details.cause.as_ref().map(|cause| ("msg".to_owned(), cause.line().into())),
            );
            more.extend(details.to_json());
        }
        if let Value::Object(fields) = &mut job {
            fields.extend(more);
        }
        job
    };
    task.report.set("jobs", entries.iter().map(job).collect::<Vec<_>>());
    first
        .map(|(run, details, tree)| report_run(task, run, &tree, details, effort))
        .unwrap_or_default()
}

impl DetailsFetcher<'_> {
    /// Looks for concerns in finished runs, given as list rows, and reads the artifacts that the rows lack.
    fn check_all(
        &mut self,
        runs: &[&Run],
        wanted: Wanted<'_>,
    ) -> (BTreeMap<u64, Artifacts>, Details) {
        let mut hosts = HostCheck::of_runs(runs.iter().copied());
        self.check_workflows(runs, &mut hosts);
        self.check_hosts_of_many(hosts, wanted);
        let artifacts = if wanted.has(Detail::Artifacts) {
            self.missing_artifacts(runs)
        } else {
            BTreeMap::new()
        };
        (artifacts, self.finish(Details::default()))
    }

    fn check_workflows(&mut self, runs: &[&Run], hosts: &mut HostCheck) {
        let passed =
            |run: &&Run| run.kind == RunKind::WorkflowJob && run.status == Status::Successful;
        let workflows: Vec<&Run> = runs.iter().copied().filter(passed).collect();
        let mut explained = 0;
        for workflows in workflows.chunks(Endpoint::MAX_PAGE_SIZE) {
            let ids: Vec<u64> = workflows.iter().map(|run| run.id).collect();
            let trees = match self.try_to(|cx| Tree::read_ended(&cx.client, cx.now(), &ids)) {
                Ok(trees) => trees,
                Err(error) => {
                    ids.iter().for_each(|id| self.note_unread(*id, &incomplete::reason(&error)));
                    continue;
                }
            };
            for (run, mut tree) in workflows.iter().zip(trees) {
                if !tree.is_read() || !tree.hidden_paths().is_empty() {
                    self.note_unread(run.id, incomplete::FORBIDDEN);
                }
                let has_handled = !Subtree::new(&tree, run.id).failed_nodes(&run.status).is_empty();
                explained += usize::from(has_handled);
                let explains = has_handled
                    && explained <= MAX_WORKFLOWS_EXPLAINED
                    && self.try_to(|cx| tree.read_runs(&cx.client, cx.now())).is_ok();
                let subtree = Subtree::new(&tree, run.id);
                let failures = match explains {
                    true => self.failures_of_workflow(run, None, &subtree, 1),
                    false => Failures::default(),
                };
                self.raise_handled(run, &subtree, &failures);
                let links = self.cx.client.links();
                let approvals = subtree
                    .entries
                    .iter()
                    .filter_map(|entry| ApprovalView::of_node(&tree, entry, &links));
                for approval in approvals.filter(ApprovalView::is_approved_by_timeout) {
                    self.cx.warn(approval.timeout_warning().unwrap_or_default());
                }
                hosts.add_workflow(run, &subtree);
            }
        }
    }

    fn note_unread(&mut self, workflow: u64, reason: &str) {
        self.incomplete.note(Detail::Failures, workflow, reason);
        self.cannot_rule_out(ConcernKind::HandledFailure, reason);
        self.cannot_rule_out(ConcernKind::NoHosts, reason);
    }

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

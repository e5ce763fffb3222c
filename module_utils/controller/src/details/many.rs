//! The details of many runs at once, at a cost that follows pages rather than runs.

use std::collections::BTreeMap;

use super::failures::Failures;
use super::hosts::HostCheck;
use super::incomplete::{self, Detail};
use super::subtree::Subtree;
use super::{ConcernKind, Details, Inquiry, Wanted};
use crate::ApprovalView;
use crate::api::{Artifacts, Endpoint, Run, RunKind, Status};
use crate::tree::Tree;

/// How many workflows get the cause of their handled failure. The others name its node.
const MAX_WORKFLOWS_EXPLAINED: usize = 20;

impl Inquiry<'_> {
    /// Looks for concerns in finished runs, given as list rows, and reads the artifacts that the rows lack.
    pub fn many(
        &mut self,
        runs: &[&Run],
        wanted: Wanted<'_>,
    ) -> (BTreeMap<u64, Artifacts>, Details) {
        let mut hosts = HostCheck::of_runs(runs.iter().copied());
        self.check_workflows(runs, &mut hosts);
        self.reader.check_hosts_of_many(hosts, wanted);
        let artifacts = if wanted.has(Detail::Artifacts) {
            self.missing_artifacts(runs)
        } else {
            BTreeMap::new()
        };
        (artifacts, self.close(Details::default()))
    }

    fn check_workflows(&mut self, runs: &[&Run], hosts: &mut HostCheck) {
        let passed =
            |run: &&Run| run.kind == RunKind::WorkflowJob && run.status == Status::Successful;
        let workflows: Vec<&Run> = runs.iter().copied().filter(passed).collect();
        let mut explained = 0;
        for workflows in workflows.chunks(Endpoint::MAX_PAGE_SIZE) {
            let ids: Vec<u64> = workflows.iter().map(|run| run.id).collect();
            let trees = match self.reader.try_to(|client| Tree::read_ended(client, &ids)) {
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
                    && self.reader.try_to(|client| tree.read_runs(client)).is_ok();
                let subtree = Subtree::new(&tree, run.id);
                let failures = match explains {
                    true => self.reader.failures_of_workflow(run, None, &subtree, 1),
                    false => Failures::default(),
                };
                self.raise_handled(run, &subtree, &failures);
                let links = self.reader.client.links();
                let approvals =
                    subtree.places.iter().filter_map(|place| tree.approval(place, &links));
                for approval in approvals.filter(ApprovalView::is_approved_by_timeout) {
                    self.reader.client.warn(approval.timeout_warning().unwrap_or_default());
                }
                hosts.add_workflow(run, &subtree);
            }
        }
    }

    fn note_unread(&mut self, workflow: u64, reason: &str) {
        self.reader.incomplete.note(Detail::Failures, workflow, reason);
        self.reader.cannot_rule_out(ConcernKind::HandledFailure, reason);
        self.reader.cannot_rule_out(ConcernKind::NoHosts, reason);
    }

    fn missing_artifacts(&mut self, runs: &[&Run]) -> BTreeMap<u64, Artifacts> {
        let ids: Vec<u64> =
            runs.iter().filter(|run| run.lacks_artifacts()).map(|run| run.id).collect();
        let mut fuller = BTreeMap::new();
        for ids in ids.chunks(Endpoint::MAX_PAGE_SIZE) {
            // A job that this leaves out is read by itself below, which notes any failure.
            let rows =
                self.reader.try_to(|client| client.rows(RunKind::Job, ids)).unwrap_or_default();
            fuller.extend(
                rows.into_iter()
                    .filter(|row| !row.lacks_artifacts())
                    .map(|row| (row.id, row.slim())),
            );
        }
        let mut found = BTreeMap::new();
        for run in runs {
            let read = fuller.remove(&run.id).or_else(|| {
                let read = || {
                    self.reader.ask(Detail::Artifacts, run.id, |client| client.run(run.reference()))
                };
                run.lacks_artifacts().then(read).flatten()
            });
            if let Some(reason) = read
                .as_ref()
                .or(Some(*run).filter(|run| !run.lacks_artifacts()))
                .and_then(incomplete::of_artifacts)
            {
                self.reader.incomplete.note(Detail::Artifacts, run.id, reason);
            }
            found.extend(read.map(|read| (read.id, read.artifacts)));
        }
        found
    }
}

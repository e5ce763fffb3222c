//! Each host's counts, and the warning for a run that had no hosts.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::branch::Branch;
use super::gaps::{self, Key};
use super::reader::Reader;
use super::recap::{Hosts, runs_tasks, touched_no_host};
use crate::api::{Endpoint, Run, RunKind, RunRef, Status};

pub const MOST_HOSTS: usize = 10_000;
const MOST_JOBS_NAMED: usize = 10;
const ADVICE: &str = "Check the inventory, the limit and the playbook's `hosts`.";

#[derive(Deserialize)]
struct Row {
    id: u64,
}

impl Reader<'_> {
    pub(super) fn hosts_of_run(&mut self, run: &Run) -> Option<Hosts> {
        if !runs_tasks(run.kind) {
            return Some(Hosts::new());
        }
        let hosts = self.hosts_of(run.reference(), &run.status)?;
        Some(self.bound(run.id, hosts))
    }

    /// Summed over the workflow's playbooks. The `localhost` of its project updates is left out.
    pub(super) fn hosts_of_workflow(&mut self, id: u64, branch: &Branch<'_>) -> Hosts {
        let jobs = branch.jobs().filter(|(_, job)| job.kind == RunKind::Job).collect();
        let mut sum = Hosts::new();
        for (_, job) in self.choose(Key::Hosts, jobs) {
            for (host, counts) in self.hosts_of(job.reference(), &job.status).unwrap_or_default() {
                sum.entry(host).or_default().add(&counts);
            }
        }
        self.bound(id, sum)
    }

    fn hosts_of(&mut self, run: RunRef, status: &Status) -> Option<Hosts> {
        if !status.is_final() {
            self.gaps.note(Key::Hosts, run.id, gaps::STILL_RUNNING);
            return Some(Hosts::new());
        }
        if let Some(hosts) = self.recap(Key::Hosts, run)? {
            return Some(hosts);
        }
        let page = self.page(&[Key::Hosts], run)?;
        let hosts = self.recap(Key::Hosts, run)?;
        if hosts.is_none() && !self.note_if_partial(Key::Hosts, &page) {
            self.gaps.note(Key::Hosts, run.id, "The run ended before Ansible counted its hosts.");
        }
        Some(hosts.unwrap_or_default())
    }

    fn bound(&mut self, id: u64, hosts: Hosts) -> Hosts {
        if hosts.len() <= MOST_HOSTS {
            return hosts;
        }
        let reason = format!(
            "Only {MOST_HOSTS} of {} hosts are listed, failed ones by preference.",
            hosts.len()
        );
        self.gaps.note(Key::Hosts, id, &reason);
        let (failed, others): (Vec<_>, Vec<_>) =
            hosts.into_iter().partition(|(_, counts)| counts.failures() > 0);
        failed.into_iter().chain(others).take(MOST_HOSTS).collect()
    }

    pub(super) fn warn_if_run_had_no_hosts(&self, run: &Run) {
        if touched_no_host(run) {
            let run = run.reference();
            self.client.warn(format!("The {run} succeeded without touching any host. {ADVICE}"));
        }
    }

    /// Names those of `jobs` that had no hosts. List rows lack the counts, but can be filtered on them.
    pub(super) fn warn_if_jobs_had_no_hosts(&mut self, jobs: &[(u64, String)]) {
        let ids: Vec<u64> = jobs.iter().map(|(id, _)| *id).collect();
        let list = Endpoint::new(RunKind::Job.collection()).with("host_status_counts", "{}");
        let rows: Vec<Row> = self.hint(|client| client.list_by_id(&list, &ids)).unwrap_or_default();
        let idle: BTreeSet<u64> = rows.into_iter().map(|row| row.id).collect();
        let mut names: Vec<String> =
            jobs.iter().filter(|(id, _)| idle.contains(id)).map(|(_, name)| name.clone()).collect();
        if names.len() > MOST_JOBS_NAMED {
            let others = names.split_off(MOST_JOBS_NAMED).len();
            names.push(format!("and {others} more"));
        }
        if !names.is_empty() {
            let names = names.join(", ");
            self.client
                .warn(format!("These succeeded without touching any host: {names}. {ADVICE}"));
        }
    }
}

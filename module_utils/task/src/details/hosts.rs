//! Each host's counts, and the warning for a run that had no hosts.

use std::collections::{BTreeMap, BTreeSet};

use bide_controller::api::{Endpoint, Run, RunKind, RunRef, Status};
use serde::Deserialize;

use super::fetcher::DetailsFetcher;
use super::incomplete;
use super::recap::{Hosts, runs_tasks, targets_hosts, touched_no_host};
use super::result::Wanted;
use super::subtree::Subtree;
use crate::{ConcernKind, Detail, listed};

pub const MAX_HOSTS: usize = 10_000;
const MAX_JOBS_NAMED: usize = 10;
const NO_HOSTS: ConcernKind = ConcernKind::NoHosts;
const ADVICE: &str = "Check the inventory, the limit and the playbook's `hosts`.";

#[derive(Deserialize)]
struct Row {
    id: u64,
}

impl DetailsFetcher<'_> {
    pub(super) fn hosts_of_run(&mut self, run: &Run) -> Option<Hosts> {
        if !runs_tasks(run.kind) {
            return Some(Hosts::new());
        }
        let hosts = self.hosts_of(run.reference(), &run.status)?;
        Some(self.bound(run.id, hosts))
    }

    /// Summed over the workflow's playbooks. The `localhost` of its project updates is left out.
    pub(super) fn hosts_of_workflow(&mut self, id: u64, subtree: &Subtree<'_>) -> Hosts {
        let jobs = subtree.jobs().filter(|(_, job)| job.kind == RunKind::Job).collect();
        let mut sum = Hosts::new();
        for (_, job) in self.choose(Detail::Hosts, jobs) {
            for (host, counts) in self.hosts_of(job.reference(), &job.status).unwrap_or_default() {
                sum.entry(host).or_default().add(&counts);
            }
        }
        self.bound(id, sum)
    }

    fn hosts_of(&mut self, run: RunRef, status: &Status) -> Option<Hosts> {
        if !status.is_final() {
            self.incomplete.note(Detail::Hosts, run.id, incomplete::STILL_RUNNING);
            return Some(Hosts::new());
        }
        if let Some(hosts) = self.recap(Detail::Hosts, run)? {
            return Some(hosts);
        }
        let detail = self.detail(&[Detail::Hosts], run)?;
        let hosts = self.recap(Detail::Hosts, run)?;
        if hosts.is_none() && !self.note_if_partial(Detail::Hosts, &detail) {
            self.incomplete.note(
                Detail::Hosts,
                run.id,
                "The run ended before Ansible counted its hosts.",
            );
        }
        Some(hosts.unwrap_or_default())
    }

    fn bound(&mut self, id: u64, hosts: Hosts) -> Hosts {
        if hosts.len() <= MAX_HOSTS {
            return hosts;
        }
        let reason =
            format!("Only {MAX_HOSTS} of {} hosts are listed, failed ones first.", hosts.len());
        self.incomplete.note(Detail::Hosts, id, &reason);
        let (failed, others): (Vec<_>, Vec<_>) =
            hosts.into_iter().partition(|(_, counts)| counts.failures() > 0);
        failed.into_iter().chain(others).take(MAX_HOSTS).collect()
    }

    /// `run` is its detail, if that could be read.
    pub(super) fn check_hosts_of_run(&mut self, run: &Run, wanted: Wanted<'_>) {
        let name = run.reference();
        match touched_no_host(run) {
            Some(true) => {
                self.raise(
                    NO_HOSTS,
                    format!("The {name} succeeded without touching any host. {ADVICE}"),
                );
            }
            None if wanted.fail_on.contains(&NO_HOSTS) => {
                self.check_hosts_of_many(HostCheck::of_runs([run]), wanted);
            }
            _ => {}
        }
    }

    pub(super) fn check_hosts_of_many(&mut self, check: HostCheck, wanted: Wanted<'_>) {
        let HostCheck { runs, mut idle } = check;
        let is_job = |run: &&RunRef| run.kind == RunKind::Job;
        let jobs: Vec<u64> = runs.keys().filter(is_job).map(|run| run.id).collect();
        // List rows lack the counts, but can be filtered on them.
        let mut matching = |key, value| -> Option<BTreeSet<u64>> {
            let list = Endpoint::new(RunKind::Job.collection()).with(key, value);
            let rows: Vec<Row> = self.try_to(|cx| cx.client.list_by_id(&list, &jobs)).ok()?;
            Some(rows.into_iter().map(|row| row.id).collect())
        };
        let empty = matching("host_status_counts", "{}");
        // The counts come after a job's last event, so they are waited for only if `fail_on` needs them.
        let counted = wanted.fail_on.contains(&NO_HOSTS).then(|| {
            empty
                .as_ref()
                .and_then(|_| matching("host_status_counts__isnull", "false"))
                .unwrap_or_default()
        });
        for (run, name) in runs {
            if empty.as_ref().is_some_and(|empty| empty.contains(&run.id)) {
                idle.push(name);
            } else if counted.as_ref().is_some_and(|counted| !counted.contains(&run.id)) {
                match self.settled_detail(run).map(|detail| touched_no_host(&detail)) {
                    Ok(Some(is_idle)) => idle.extend(is_idle.then_some(name)),
                    Ok(None) => self.cannot_rule_out(
                        NO_HOSTS,
                        &format!("The controller has not counted the hosts of {name}."),
                    ),
                    Err(error) => self.cannot_rule_out(NO_HOSTS, &incomplete::reason(&error)),
                }
            }
        }
        if !idle.is_empty() {
            let names = listed(idle, MAX_JOBS_NAMED);
            self.raise(
                NO_HOSTS,
                format!("These succeeded without touching any host: {names}. {ADVICE}"),
            );
        }
    }
}

/// Runs that succeeded, each with its name in a warning.
#[derive(Default)]
pub(super) struct HostCheck {
    runs: BTreeMap<RunRef, String>,
    /// Those already known to have had no hosts.
    idle: Vec<String>,
}

impl HostCheck {
    pub fn of_runs<'r>(runs: impl IntoIterator<Item = &'r Run>) -> Self {
        let passed = runs
            .into_iter()
            .filter(|run| targets_hosts(run.kind) && run.status == Status::Successful);
        let runs = passed.map(|run| (run.reference(), run.reference().to_string())).collect();
        Self { runs, idle: Vec::new() }
    }

    /// A job template with a federated inventory runs as a workflow, which has no nodes if the limit
    /// leaves no hosts.
    pub fn add_workflow(&mut self, workflow: &Run, subtree: &Subtree<'_>) {
        if workflow.is_sliced_job != Some(false) && subtree.tree.is_empty(workflow.id) {
            self.idle.push(workflow.reference().to_string());
        }
        for entry in &subtree.entries {
            let Some(job) = entry.node.job().filter(|job| job.status == Status::Successful) else {
                continue;
            };
            let name = format!("{} ({})", entry.path, job.reference());
            let is_job_template = entry.node.template().is_some_and(|it| it.kind == RunKind::Job);
            if job.kind == RunKind::Job {
                self.runs.insert(job.reference(), name);
            } else if is_job_template && subtree.tree.is_empty(job.id) {
                self.idle.push(name);
            }
        }
    }
}

//! The details about hosts: each one's counts, the lists and the diffs. Those of several jobs add up.

use bide_controller::api::{Hosts, Run, RunKind, Status};

use super::diffs::Diffs;
use super::fetcher::DetailsFetcher;
use super::incomplete;
use super::subtree::Subtree;
use super::wanted::Wanted;
use crate::hosts::{Reach, Stop};
use crate::result::{Detail, Details, HostLists};

pub const MAX_HOSTS: usize = 10_000;
pub(super) const HOST_KEYS: [Detail; 3] = [Detail::Hosts, Detail::HostLists, Detail::Diffs];
const FROM_RECAP: [Detail; 2] = [Detail::Hosts, Detail::HostLists];

#[derive(Clone, Default)]
pub(super) struct HostDetails {
    hosts: Hosts,
    lists: HostLists,
    diffs: Diffs,
    /// The keys of which something was read, and those of which something could not be.
    read: Vec<Detail>,
    unread: Vec<Detail>,
    /// Whether any of the jobs ran in diff mode. None if that is known of none.
    has_diff_mode: Option<bool>,
}

impl HostDetails {
    /// Those of a run that was not read.
    pub(super) fn unknown(has_succeeded: bool) -> Self {
        Self {
            lists: HostLists::unknown(has_succeeded),
            unread: HOST_KEYS.into(),
            ..Self::default()
        }
    }

    pub(super) fn add(&mut self, other: Self) {
        other
            .hosts
            .into_iter()
            .for_each(|(host, counts)| self.hosts.entry(host).or_default().add(&counts));
        self.lists.add(other.lists);
        self.diffs.add(other.diffs);
        self.read.extend(other.read);
        self.unread.extend(other.unread);
        self.has_diff_mode = self.has_diff_mode.max(other.has_diff_mode);
    }
}

impl DetailsFetcher<'_> {
    /// `run` is its detail, a list row or a node's summary.
    pub(super) fn hosts_of_run(
        &mut self,
        path: Option<&str>,
        run: &Run,
        wanted: Wanted<'_>,
    ) -> HostDetails {
        // A project update's `localhost` is in its own recap, and is no host to go on with.
        let keys: &[Detail] = match run.kind {
            kind if kind.targets_hosts() => &HOST_KEYS,
            RunKind::ProjectUpdate => &[Detail::Hosts],
            _ => return HostDetails::default(),
        };
        let keys = wanted.among(keys);
        let wanted = Wanted { keys: &keys, ..wanted };
        let mut found = HostDetails {
            unread: keys.clone(),
            ..HostDetails::unknown(run.status == Status::Successful)
        };
        // Only a detail says whether all diffs are saved.
        let needs_detail = wanted.has(Detail::Diffs) && run.event_processing_finished != Some(true)
            || wanted.has(Detail::HostLists) && run.is_summary();
        let detail = match needs_detail.then(|| self.detail(&keys, run.reference())) {
            Some(None) => return found,
            detail => detail.flatten(),
        };
        let run = detail.as_ref().unwrap_or(run);
        if let Some(recap) = self.recap_of(run, &wanted.among(&FROM_RECAP)) {
            found.read.push(Detail::Hosts);
            if let Some(recap) = recap.as_ref().filter(|_| wanted.has(Detail::HostLists)) {
                found.lists = self.lists_of(run, recap);
                found.read.push(Detail::HostLists);
            }
            found.hosts = recap.filter(|_| wanted.has(Detail::Hosts)).unwrap_or_default();
        }
        if let Some(diffs) = wanted.has(Detail::Diffs).then(|| self.diffs_of(path, run)).flatten() {
            (found.diffs, found.has_diff_mode) = (diffs, run.settings.diff_mode);
            found.read.push(Detail::Diffs);
        }
        found
    }

    /// Summed over the workflow's playbooks. `path` is its own.
    pub(super) fn hosts_of_workflow(
        &mut self,
        path: Option<&str>,
        subtree: &Subtree<'_>,
        wanted: Wanted<'_>,
    ) -> HostDetails {
        let (keys, mut sum) = (wanted.among(&HOST_KEYS), HostDetails::default());
        if keys.is_empty() {
            return sum;
        }
        let jobs = Vec::from_iter(subtree.jobs().filter(|(_, job)| job.kind == RunKind::Job));
        let chosen = self.choose(&keys, jobs.clone());
        for entry in &subtree.entries {
            let Some(job) = entry.node.job() else { continue };
            if chosen.iter().any(|(_, it)| it.id == job.id) {
                // The slices of a job share their diffs.
                let is_slice = entry.node.identifier.is_empty();
                let path = if is_slice {
                    entry.parent.as_deref().or(path)
                } else {
                    Some(entry.path.as_str())
                };
                sum.add(self.hosts_of_run(path, &subtree.tree.run_or_summary(job), wanted));
            } else if job.kind == RunKind::Job {
                sum.add(HostDetails::unknown(job.status == Status::Successful));
            } else if subtree.tree.is_hidden(job.id) {
                sum.add(HostDetails::unknown(false));
            }
        }
        sum.read.push(Detail::Hosts);
        sum
    }

    /// Puts what is wanted of `found` into the details of run `id`.
    pub(super) fn set_hosts(
        &mut self,
        details: &mut Details,
        id: u64,
        found: HostDetails,
        wanted: Wanted<'_>,
    ) {
        let HostDetails { hosts, lists, diffs, read, unread, has_diff_mode } = found;
        let has = |key| wanted.has(key) && (read.contains(&key) || !unread.contains(&key));
        if has(Detail::Diffs) && diffs.is_empty() && has_diff_mode == Some(false) {
            self.incomplete.note(
                Detail::Diffs,
                id,
                "No job ran in diff mode. Turn on diff_mode at the launch, or in the template.",
            );
        }
        details.hosts = has(Detail::Hosts).then(|| self.bound(id, hosts));
        details.host_lists = has(Detail::HostLists).then_some(lists);
        details.diffs = has(Detail::Diffs).then(|| diffs.into_list());
    }

    /// The inner None says that there is no recap, and the outer that it could not be read.
    fn recap_of(&mut self, run: &Run, keys: &[Detail]) -> Option<Option<Hosts>> {
        let (id, reference) = (run.id, run.reference());
        if keys.is_empty() {
            return None;
        } else if !run.status.is_final() {
            self.note_all(keys, id, incomplete::STILL_RUNNING);
            return Some(None);
        }
        let read = |fetcher: &mut Self| {
            let recap = fetcher.try_to(|cx| cx.client.recap(reference));
            recap.inspect_err(|error| fetcher.note_all(keys, id, &incomplete::reason(error))).ok()
        };
        if let Some(recap) = read(self)? {
            return Some(Some(recap));
        }
        let is_saving = self.detail(keys, reference)?.is_saving_events();
        let recap = read(self)?;
        if recap.is_none() {
            let ended = "The run ended before Ansible counted its hosts.";
            self.note_all(keys, id, if is_saving { incomplete::STILL_SAVING } else { ended });
        }
        Some(recap)
    }

    fn lists_of(&mut self, job: &Run, recap: &Hosts) -> HostLists {
        let (key, mut inventories) = (Detail::HostLists, std::mem::take(&mut self.inventories));
        let reach = self.ask(key, job.id, |cx| Reach::read(cx, &mut inventories, job, recap));
        self.inventories = inventories;
        let Some(Reach { not_reached, stop }) = reach else { return HostLists::of(recap, None) };
        if stop == Stop::Early {
            let reason = "Ansible ended the playbook early. Hosts that passed may not have run all of it, and those of \
                          later plays are in no list.";
            self.incomplete.note(key, job.id, reason);
        }
        if let Err(why) = &not_reached {
            self.incomplete.note(
                key,
                job.id,
                &format!("Cannot tell which hosts a job did not reach: {why}."),
            );
        }
        HostLists::of(recap, not_reached.ok())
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
}

//! Decides how a running job will go: on which hosts, for how long, and with what result.

use serde_json::Value;

use super::run::{Play, Run, Status};
use super::{Step, World};
use crate::scenario::behavior::Ending;
use crate::scenario::values::Prompt;
use crate::text::fits;
use crate::time::{SECOND, Seconds};
use crate::types::{Id, Kind};

impl World {
    pub(super) fn begin_play(&mut self, id: Id) -> Option<()> {
        let run = self.run(id)?;
        let behavior = &run.behavior;
        let variable = behavior.duration_variable.as_ref().and_then(|it| run.values.vars.get(it));
        let length =
            variable.and_then(seconds).unwrap_or(behavior.duration).0 + run.launch.extra_time;
        let timeout = run.values.id(Prompt::Timeout).map(|seconds| seconds as i64 * SECOND);

        let targets = self.hosts_of(run);
        let own = behavior.hosts.as_ref().map(|hosts| self.within_limit(run, hosts.iter()));
        let has_limit = !run.values.text(Prompt::Limit).is_empty();
        let limit_matches_nothing =
            has_limit && targets.is_empty() && own.as_ref().is_none_or(Vec::is_empty);
        let hosts = own.unwrap_or(targets);
        let hangs = behavior.hangs(&hosts);
        let timeout = timeout.filter(|timeout| *timeout > 0 && (hangs || *timeout < length));
        let stops =
            |host: &String| behavior.tasks.iter().any(|it| it.result_on(host).stops_the_host());
        let ending = match behavior.status {
            _ if timeout.is_some() || limit_matches_nothing => Status::Failed,
            Some(Ending::Successful) => Status::Successful,
            Some(Ending::Failed) => Status::Failed,
            Some(Ending::Error) => Status::Error,
            Some(Ending::Canceled) => Status::Canceled,
            None if !behavior.result_traceback.is_empty() => Status::Error,
            None if !behavior.no_hosts_matched && hosts.iter().any(stops) => Status::Failed,
            None => Status::Successful,
        };
        let times_out = timeout.is_some();
        let unmatched = self.unmatched_terms(run, &hosts);
        let play = Play {
            begins: self.now,
            length,
            hosts,
            unmatched,
            limit_matches_nothing,
            ending,
            times_out,
        };
        // A job is given its project's revision just before its playbook starts.
        let template = self.template(run.launch.template).filter(|_| run.kind == Kind::Job);
        let revision = template.and_then(|it| self.revision(self.template(it.project)?));
        let run = self.active_mut(id)?;
        (run.play, run.revision) = (Some(play), revision);
        if run.streaming {
            self.after(0, id, Step::AnnounceEvent(0));
        }
        let Some(ends_in) = timeout.or((!hangs).then_some(length)) else { return Some(()) };
        if let Some(early) = self.early_frames {
            self.after((ends_in - early).max(0), id, Step::AnnounceEarly);
        }
        self.after(ends_in, id, Step::End);
        Some(())
    }

    fn hosts_of(&self, run: &Run) -> Vec<String> {
        if !matches!(run.kind, Kind::Job | Kind::AdHoc) {
            return vec!["localhost".into()];
        }
        let (number, slices) = run.launch.slice.unwrap_or((1, 1));
        let hosts = self.catalog.hosts(run.values.id(Prompt::Inventory)).iter();
        self.within_limit(run, hosts.skip(number - 1).step_by(slices))
    }

    fn within_limit<'a>(&self, run: &Run, hosts: impl Iterator<Item = &'a String>) -> Vec<String> {
        let (limit, inventory) = (run.values.text(Prompt::Limit), run.values.id(Prompt::Inventory));
        let is_within = |host: &&String| {
            within(limit, |pattern| {
                fits(pattern, host)
                    || pattern == "ungrouped"
                        && self.catalog.groups_of(inventory, host).next().is_none()
                    || self.catalog.groups_of(inventory, host).any(|group| fits(pattern, group))
            })
        };
        hosts.filter(is_within).cloned().collect()
    }

    /// The terms of the limit that fit none of `hosts`, and no host or group that the job is given.
    fn unmatched_terms(&self, run: &Run, hosts: &[String]) -> Vec<String> {
        let (number, slices) = run.launch.slice.unwrap_or((1, 1));
        let inventory = self.catalog.inventory(run.values.id(Prompt::Inventory));
        let names = || {
            let own = inventory.into_iter().flat_map(|it| {
                it.hosts.iter().skip(number - 1).step_by(slices).chain(it.groups.keys())
            });
            own.chain(hosts).map(String::as_str).chain([
                "all",
                "ungrouped",
                "localhost",
                "127.0.0.1",
            ])
        };
        let terms =
            terms(run.values.text(Prompt::Limit)).map(|it| it.trim_start_matches(['!', '&']));
        terms.filter(|term| !names().any(|name| fits(term, name))).map(str::to_owned).collect()
    }

    pub(super) fn end_play(&mut self, id: Id) -> Option<()> {
        let run = self.active_mut(id)?;
        let Play { ending, times_out, .. } = *run.play.as_ref()?;
        run.completed = !times_out && ending != Status::Canceled;
        if run.completed {
            run.traceback.clone_from(&run.behavior.result_traceback);
        }
        run.explanation = match times_out {
            true => "Job terminated due to timeout".into(),
            false => run.behavior.job_explanation.clone(),
        };
        if let (Kind::ProjectUpdate, Status::Successful) = (run.kind, ending) {
            let project = run.launch.template?;
            let moves = self.template(Some(project))?.scm.new_revisions;
            let history = self.history.entry(project).or_default();
            history.revision += u64::from(moves);
            self.active_mut(id)?.revision = Some(self.history.get(&project)?.revision);
        }
        self.finish(id, ending)
    }
}

fn seconds(value: &Value) -> Option<Seconds> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())?.try_into().ok()
}

fn terms(limit: &str) -> impl Iterator<Item = &str> {
    limit.split([',', ':']).map(str::trim).filter(|it| !it.is_empty())
}

/// Ansible's host patterns. `names_host` says whether one pattern fits the host or a group of it.
fn within(limit: &str, names_host: impl Fn(&str) -> bool) -> bool {
    let matches = |pattern: &str| pattern == "all" || names_host(pattern);
    let (mut chosen, mut allowed) = (None, true);
    for pattern in terms(limit) {
        if let Some(excluded) = pattern.strip_prefix('!') {
            allowed &= !matches(excluded);
        } else if let Some(required) = pattern.strip_prefix('&') {
            allowed &= matches(required);
        } else {
            chosen = Some(chosen == Some(true) || matches(pattern));
        }
    }
    allowed && chosen != Some(false)
}

//! What was under way in a run that has not ended, or was stopped.

use bide_controller::Error;
use bide_controller::api::{Resource, Run, Status};

use super::cause::MAX_TEXT;
use super::fetcher::DetailsFetcher;
use super::incomplete;
use super::subtree::Subtree;
use super::text::Masked;
use crate::hosts::Activity;
use crate::result::{Cause, Detail, Running};
use crate::verdict::duration;

const KEY: Detail = Detail::Running;
pub(super) const MAX_JOBS: usize = 20;

/// Whether a run has not got to its own end.
pub(super) fn is_cut_short(run: &Run) -> bool {
    !run.status.is_final() || run.status == Status::Canceled || run.has_timed_out()
}

impl DetailsFetcher<'_> {
    /// None for a run that got to its end, and if nothing could be read.
    pub(super) fn running_in_run(&mut self, path: Option<&str>, run: &Run) -> Option<Vec<Running>> {
        if !run.kind.runs_tasks() || !is_cut_short(run) || self.has_given_up() {
            return None;
        } else if run.status.is_queued() {
            return Some(Vec::new());
        }
        if !self.activities.contains_key(&run.id) {
            let activity = self.read_activity(run);
            self.activities.insert(run.id, activity);
        }
        let activity = self.activities.get(&run.id)?.as_ref()?;
        let running = activity.running(path, run.id, run.finished.as_deref());
        if !activity.is_whole {
            let reason = "Only a job's newest events are read, so hosts that started the task earlier are missing.";
            self.incomplete.note(KEY, run.id, reason);
        } else if run.status.is_final() && run.is_saving_events() {
            self.incomplete.note(KEY, run.id, incomplete::STILL_SAVING);
        }
        Some(running)
    }

    pub(super) fn running_in_workflow(
        &mut self,
        workflow: &Run,
        subtree: &Subtree<'_>,
    ) -> Option<Vec<Running>> {
        let jobs =
            subtree.jobs().filter(|(_, job)| job.kind.runs_tasks() && !job.status.is_queued());
        let jobs = jobs.map(|(path, job)| (path, subtree.tree.run_or_summary(job)));
        let mut jobs = Vec::from_iter(jobs.filter(|(_, job)| is_cut_short(job)));
        if jobs.is_empty() {
            return is_cut_short(workflow).then(Vec::new);
        }
        let unread = jobs.split_off(jobs.len().min(MAX_JOBS));
        unread.iter().for_each(|(_, job)| self.note_too_many_running(job.id));
        let read = jobs.iter().filter_map(|(path, job)| self.running_in_run(Some(path), job));
        read.reduce(|all, more| [all, more].concat())
    }

    /// One short try, and none after a request has failed: a task that has timed out must not be held up by this.
    fn read_activity(&mut self, job: &Run) -> Option<Activity> {
        let read = match self.activity_fault.clone() {
            Some(fault) => Err(fault),
            None if self.cx.client.session.is_failing() => Err(Error::OutOfTime),
            None => Activity::read(self.cx, job.reference()),
        };
        read.inspect_err(|error| {
            self.incomplete.note(KEY, job.id, &incomplete::reason(error));
            self.activity_fault = (!error.is_final_answer()).then(|| error.clone());
        })
        .ok()
    }

    pub(super) fn note_too_many_running(&mut self, id: u64) {
        self.incomplete.note(
            KEY,
            id,
            &format!("What is under way is read for {MAX_JOBS} jobs only."),
        );
    }

    /// Adds whose limit stopped `job`, and where it was.
    pub(super) fn explain_timeout(&mut self, job: &Run, stated: Cause) -> Cause {
        let doing = self.running_in_run(None, job).as_deref().and_then(Running::phrases);
        let parts = [Some(stated.headline), self.time_limit(job), doing];
        let text = Vec::from_iter(parts.into_iter().flatten()).join(", ");
        Cause {
            headline: Masked::new(&text, self.secrets()).on_one_line().start(MAX_TEXT),
            ..stated
        }
    }

    fn time_limit(&mut self, job: &Run) -> Option<String> {
        let seconds = job.settings.timeout?;
        if seconds <= 0 {
            return Some("at the controller's default limit".to_owned());
        }
        // Without the template, the words only lack whose limit it was.
        let template = job
            .launch
            .job_template
            .or(job.unified_job_template)
            .filter(|_| job.kind.targets_hosts());
        let template = template
            .and_then(|id| self.try_to(|cx| cx.client.object(Resource::JobTemplate, id)).ok());
        let time = duration(seconds as f64);
        Some(match template.and_then(|template| template.gives_timeout(seconds)) {
            Some(true) => format!("at its template's limit of {time}"),
            Some(false) => format!("at the limit of {time} that it was launched with"),
            None => format!("at its limit of {time}"),
        })
    }
}

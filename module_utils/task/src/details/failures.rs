//! Looking for the causes of a failure, wherever the controller keeps them.

use std::ops::ControlFlow;

use bide_controller::api::{Run, RunRef, Status, TaskEvent};

use super::branches::FailedNode;
use super::cause::MAX_NAME;
use super::failed_hosts::{FailedHosts, cause_of, last_error};
use super::fetcher::DetailsFetcher;
use super::stdout::read_tail;
use super::subtree::Subtree;
use super::text::Masked;
use crate::result::{Cause, Detail, Failure, Failures};

/// How many of a workflow's failed jobs are looked into. The others have their status for a cause.
const MAX_JOBS_EXPLAINED: usize = 20;
const MAX_EVENT_PAGES: usize = 10;
const OUTPUT_SEARCHED: usize = 32 << 10;
/// A job waits for an inventory update, which waits for a project update.
const MAX_CHAIN: usize = 2;
const KEY: Detail = Detail::Failures;

/// Why one run did not succeed.
struct Explanation {
    causes: Vec<Cause>,
    omitted: u64,
    /// The run to link to.
    source: RunRef,
}

impl Explanation {
    fn of(run: &Run, cause: Cause) -> Self {
        Self { causes: vec![cause], omitted: 0, source: run.reference() }
    }
}

impl DetailsFetcher<'_> {
    /// `run` is its detail, if that could be read.
    pub(super) fn failures_of_run(
        &mut self,
        run: &Run,
        path: Option<&str>,
        room: usize,
    ) -> Failures {
        let mut failures = Failures::default();
        if run.status.is_unsuccessful() {
            let explanation = self.explain_run(run, room, 0);
            self.list(&mut failures, explanation, path, Some(run.reference()), None);
        }
        failures
    }

    /// What a run's list row shows, without a request.
    pub(super) fn failures_from_row(&self, run: &Run, path: Option<&str>) -> Failures {
        let mut failures = Failures::default();
        if run.status.is_unsuccessful() {
            self.list(&mut failures, self.explain_from_row(run), path, Some(run.reference()), None);
        }
        failures
    }

    pub(super) fn failures_of_workflow(
        &mut self,
        workflow: &Run,
        path: Option<&str>,
        subtree: &Subtree<'_>,
        room: usize,
    ) -> Failures {
        let failed_nodes = subtree.failed_nodes(&workflow.status);
        let mut failures = Failures::default();
        if failed_nodes.iter().all(|failed| failed.handled) {
            failures = self.failures_from_row(workflow, path);
        }
        let mut reads_left = MAX_JOBS_EXPLAINED;
        for (done, failed) in failed_nodes.iter().enumerate() {
            let Some(left) = room.checked_sub(failures.listed.len()).filter(|left| *left > 0)
            else {
                failures.omitted += 1;
                continue;
            };
            // One job with many failed hosts must not crowd out the other jobs.
            let share = (left / (failed_nodes.len() - done)).max(1);
            let explanation = self.explain_node(failed, subtree, share, &mut reads_left);
            let entry = failed.entry;
            let job = entry.node.job().map(|job| job.reference());
            self.list(&mut failures, explanation, Some(&entry.path), job, Some(failed));
        }
        failures
    }

    fn explain_node(
        &mut self,
        failed: &FailedNode<'_>,
        subtree: &Subtree<'_>,
        room: usize,
        reads_left: &mut usize,
    ) -> Explanation {
        let Some(job) = failed.entry.node.job().filter(|_| failed.has_failed_job) else {
            let causes = vec![Cause::plain("its template was deleted")];
            return Explanation {
                causes,
                omitted: 0,
                source: RunRef::workflow(failed.entry.workflow),
            };
        };
        let row = subtree.tree.run_or_summary(job);
        if job.kind.events().is_none() || job.status == Status::Canceled {
            return self.explain_from_row(&row);
        }
        let Some(left) = reads_left.checked_sub(1) else {
            let reason =
                format!("Causes are read for the first {MAX_JOBS_EXPLAINED} failed jobs only.");
            self.incomplete.note(KEY, job.id, &reason);
            return self.explain_from_row(&row);
        };
        *reads_left = left;
        match self.detail(&[KEY], job.reference()) {
            Some(detail) => self.explain_run(&detail, room, 0),
            None => self.explain_from_row(&row),
        }
    }

    fn list(
        &self,
        failures: &mut Failures,
        explanation: Explanation,
        path: Option<&str>,
        run: Option<RunRef>,
        node: Option<&FailedNode<'_>>,
    ) {
        let ui_url = self.cx.ui_url(explanation.source);
        failures.omitted = failures.omitted.saturating_add(explanation.omitted);
        failures.listed.extend(explanation.causes.into_iter().map(|cause| Failure {
            path: path.map(str::to_owned),
            job_id: run.map(|run| run.id),
            kind: run.map(|run| run.kind),
            cause,
            handled: node.is_some_and(|node| node.handled),
            recovered: node.is_some_and(FailedNode::is_recovered),
            ui_url: ui_url.clone(),
        }));
    }

    fn explain_from_row(&self, run: &Run) -> Explanation {
        let stated = Cause::from_explanation(run, self.secrets());
        Explanation::of(run, stated.unwrap_or_else(|| bare_status(run)))
    }

    fn explain_run(&mut self, run: &Run, room: usize, depth: usize) -> Explanation {
        if let Some(update) = run.failed_prerequisite().filter(|_| depth < MAX_CHAIN) {
            return self.explain_update(update, room, depth);
        }
        if run.kind.events().is_none() || run.status == Status::Canceled {
            return self.explain_from_row(run);
        }
        let stated = Cause::from_explanation(run, self.secrets());
        // Only a playbook that ran to its end has a recap, and a run that ended in an error has none.
        let may_have_recap =
            run.kind.runs_tasks() && (run.status == Status::Failed || stated.is_none());
        let recap = match may_have_recap.then(|| self.recap(KEY, run.reference())) {
            Some(None) => return self.explain_from_row(run),
            recap => recap.flatten().flatten(),
        };
        let lacks_recap = may_have_recap && recap.is_none();
        if let Some(failed_hosts) =
            recap.map(FailedHosts::new).filter(|failed_hosts| failed_hosts.total > 0)
        {
            return self.failed_task_causes(run, failed_hosts, room);
        }
        if let Some(stated) = stated {
            let stated =
                if run.has_timed_out() { self.explain_timeout(run, stated) } else { stated };
            return Explanation::of(run, stated);
        }
        let is_partial = self.note_if_partial(KEY, run);
        let tail = self.ask(KEY, run.id, |cx| read_tail(cx, run.reference(), OUTPUT_SEARCHED));
        let output = tail.map(|tail| tail.text).unwrap_or_default();
        let guess = (lacks_recap && is_partial).then(|| self.guess_task(run)).flatten();
        let cause = guess
            .or_else(|| Cause::last_error_in(&output))
            .or_else(|| Cause::ending(&output).filter(|_| !is_partial));
        Explanation::of(run, explain_empty_slice(run, cause.unwrap_or_else(|| bare_status(run))))
    }

    fn explain_update(&mut self, update: RunRef, room: usize, depth: usize) -> Explanation {
        let Some(detail) = self.detail(&[KEY], update) else {
            let causes = vec![Cause::plain(format!("{update} failed"))];
            return Explanation { causes, omitted: 0, source: update };
        };
        let name = Masked::new(&detail.name, self.secrets()).on_one_line().start(MAX_NAME);
        let heading = format!("{update} ({name}) failed");
        let explanation = self.explain_run(&detail, room, depth + 1);
        // The update's `localhost` is none of the job's hosts.
        let retell = |cause: Cause| Cause { host: None, task: None, ..cause.under(&heading) };
        Explanation { causes: explanation.causes.into_iter().map(retell).collect(), ..explanation }
    }

    fn failed_task_causes(
        &mut self,
        run: &Run,
        mut failed_hosts: FailedHosts,
        room: usize,
    ) -> Explanation {
        let secrets = self.secrets();
        let mut events = Vec::new();
        let mut pages = 0;
        let hosts = Vec::from_iter(failed_hosts.hosts().cloned());
        let read = self.ask(KEY, run.id, |cx| {
            cx.client.failed_tasks(run.reference(), &hosts, |page: Vec<TaskEvent>| {
                for event in page {
                    if events.len() < room && failed_hosts.accepts(&event) {
                        events.push((cause_of(&event, secrets), event.is_empty().then_some(event)));
                    }
                }
                pages += 1;
                let is_done = events.len() >= room || failed_hosts.hosts().next().is_none();
                match is_done || pages >= MAX_EVENT_PAGES {
                    true => ControlFlow::Break(()),
                    false => ControlFlow::Continue(()),
                }
            })
        });
        // A loop whose results were too large to keep has its message on the item's event alone.
        if let Some((cause, Some(silent))) = events.first_mut()
            && let Some(Some(item)) =
                self.ask(KEY, run.id, |cx| cx.client.failed_item(run.reference(), silent))
        {
            *cause = cause_of(&item, secrets);
        }
        let mut causes: Vec<Cause> = events.into_iter().map(|(cause, _)| cause).collect();
        let explained = causes.len();
        causes.extend(failed_hosts.unexplained(secrets).take(room.saturating_sub(explained)));
        if causes.len() > explained && read.is_some() && !self.note_if_partial(KEY, run) {
            self.incomplete.note(
                KEY,
                run.id,
                "The task that failed a host was not found among the run's events.",
            );
        }
        causes.iter_mut().for_each(|cause| cause.other_hosts = hosts.len().saturating_sub(1));
        let omitted = failed_hosts.total.saturating_sub(causes.len() as u64);
        Explanation { causes, omitted, source: run.reference() }
    }

    fn guess_task(&mut self, run: &Run) -> Option<Cause> {
        let events = self.ask(KEY, run.id, |cx| cx.client.last_failed_tasks(run.reference()))?;
        let cause = cause_of(last_error(&events)?, self.secrets());
        let reason = "Without the run's recap, only its last saved error is given. A rescue may have handled it.";
        self.incomplete.note(KEY, run.id, reason);
        Some(cause)
    }
}

/// The controller slices the inventory before it applies the limit, and Ansible fails a slice that is left empty.
fn explain_empty_slice(run: &Run, mut cause: Cause) -> Cause {
    let slices = run.job_slice_count.filter(|slices| *slices > 1);
    if let Some(slices) = slices.filter(|_| cause.headline.contains("no hosts to target")) {
        let note = format!(
            " This is one of {slices} slices, and the limit left it empty: lower job_slice_count, or widen the limit."
        );
        cause.headline += &note;
        cause.msg += &note;
    }
    cause
}

fn bare_status(run: &Run) -> Cause {
    Cause::plain(if run.status == Status::Error { "ended in an error" } else { "failed" })
}

//! Polling one run, with its nodes if it is a workflow.

use std::time::Duration;

use bide_controller::Error;
use bide_controller::api::{Run, RunKind, Status};
use bide_controller::tree::{NodeRef, Tree};
use bide_polling::Pace;

use super::activity::ActiveJob;
use super::next_read::{Known, NodeRead, RunRead, Step, max_age, next_step, node_read, run_read};
use super::queue::explain_queue;
use super::schedule::{Cue, PollSchedule};
use super::socket::Hint;
use super::usual::usual_times;
use super::watcher::{Watched, Watcher};
use crate::result::Event;
use crate::session::{Context, PROGRESS_TIME};
use crate::verdict::{HasOutcome, Outcome};

const STALE_AFTER: Duration = Duration::from_millis(250);
/// How long nodes that only feed progress are left alone after a read that failed or was slow.
const PROGRESS_PAUSE: Duration = Duration::from_secs(15);
const MAX_PROGRESS_TIME: Duration = Duration::from_secs(30);

pub struct RunPoller<'c> {
    cx: Context<'c>,
    pub run: Run,
    pub tree: Option<Tree>,
    /// Whether the verdict depends on the nodes.
    needs_nodes: bool,
    /// None until the first poll, which uses the run that it was given.
    run_read_at: Option<Duration>,
    /// Whether a list holds the run, once that was tried. None holds an ordinary user's bulk launch.
    is_listed: Option<bool>,
    progress_resumes_at: Duration,
    /// How long a read of those nodes may take.
    progress_time: Duration,
    /// Why the workflow is queued, once that was looked into.
    queue_reason: Option<String>,
    has_read_usual_times: bool,
}

/// What one poll has read.
#[derive(Default)]
pub struct Poll {
    done: Vec<Step>,
    max_age: Duration,
}

impl<'c> RunPoller<'c> {
    /// `run` must be fresh.
    pub fn new(cx: Context<'c>, run: Run, needs_nodes: bool) -> Self {
        Self {
            cx,
            tree: (run.kind == RunKind::WorkflowJob).then(|| Tree::new(run.id)),
            run,
            needs_nodes,
            run_read_at: None,
            is_listed: None,
            progress_resumes_at: Duration::ZERO,
            progress_time: PROGRESS_TIME,
            queue_reason: None,
            has_read_usual_times: false,
        }
    }

    /// Reads what the verdict needs, and nothing else.
    pub fn poll(&mut self, schedule: &mut PollSchedule, cue: &Cue) -> Result<Poll, Error> {
        let (began, max_age) = (self.cx.now(), max_age(cue, self.cx.is_out_of_time()));
        let (mut done, mut has_fresh_nodes) = (Vec::new(), false);
        let age = self.run_read_at.map(|then| began.saturating_sub(then));
        self.run_read_at.get_or_insert(began);
        loop {
            let known = Known {
                id: self.run.id,
                status: &self.run.status,
                age,
                needs_nodes: self.needs_nodes,
                is_busy: self.is_busy(),
                has_fresh_nodes,
                is_out_of_time: self.cx.is_out_of_time(),
            };
            let Some(step) = next_step(cue, known, &done) else {
                return Ok(Poll { done, max_age });
            };
            match step {
                Step::ReadRun => self.read_run(max_age)?,
                Step::TryToReadRun => _ = self.read_run(max_age),
                Step::ReadNodes => has_fresh_nodes = self.read_nodes(max_age)?,
                Step::AwaitFrame => schedule.await_frame(),
            }
            done.push(step);
        }
    }

    /// Reads the run's detail after a verdict that came from its nodes, if no recent poll did.
    pub fn refresh_run(&mut self) {
        let cx = self.cx;
        let is_recent = |then| cx.now().saturating_sub(then) < STALE_AFTER;
        if !self.run.status.is_final()
            && !self.run_read_at.is_some_and(is_recent)
            && let Ok(detail) = cx.for_progress().client.run(self.run.reference())
        {
            self.run = detail;
        }
    }

    fn is_busy(&self) -> bool {
        self.tree.as_ref().is_some_and(Tree::is_busy)
    }

    /// Whether the next change can only be an end: of the run, or of a job in it.
    fn is_steady(&self) -> bool {
        self.run.status == self.run.kind.last_active_status()
            && self.tree.as_ref().is_none_or(|tree| !tree.is_read() || tree.is_steady())
    }

    fn read_run(&mut self, max_age: Duration) -> Result<(), Error> {
        let (client, run, status) = (&self.cx.client, self.run.reference(), &self.run.status);
        let age = self.run_read_at.map(|then| self.cx.now().saturating_sub(then));
        let is_unchanged = match run_read(age, max_age, self.is_steady(), self.is_listed) {
            RunRead::Detail => false,
            RunRead::ChangedRow => client.listed_status(run, Some(status))?.is_none(),
            RunRead::Row => {
                let listed = client.listed_status(run, None)?;
                self.is_listed = Some(listed.is_some());
                listed.as_ref() == Some(status)
            }
        };
        if !is_unchanged {
            self.run = client.run(run)?;
            self.run_read_at = Some(self.cx.now());
        }
        Ok(())
    }

    /// Says whether the nodes are now up to date.
    fn read_nodes(&mut self, max_age: Duration) -> Result<bool, Error> {
        let cx = self.cx;
        let Some(tree) = &mut self.tree else { return Ok(false) };
        let is_shown = cx.events.wants_progress() || cx.events.wants_output();
        let wants_progress = is_shown && cx.now() >= self.progress_resumes_at;
        match node_read(&self.run.status, self.needs_nodes, tree.is_read(), wants_progress) {
            NodeRead::All => tree.refresh(&cx.client, cx.now(), true)?,
            NodeRead::Changes => tree.poll(&cx.client, cx.now(), max_age)?,
            NodeRead::ChangesForProgress => return Ok(self.read_nodes_for_progress(max_age)),
            NodeRead::Unchanged => {}
            NodeRead::Skipped => return Ok(false),
        }
        Ok(true)
    }

    fn read_nodes_for_progress(&mut self, max_age: Duration) -> bool {
        let (cx, Some(tree)) = (self.cx, &mut self.tree) else { return false };
        // A pending approval must be announced however slow the controller is. So it gets more time, and fewer reads.
        let began = cx.now();
        let limit =
            self.progress_time.max(cx.client.session.answer_time() * 2).min(MAX_PROGRESS_TIME);
        let is_read = tree.poll(&cx.for_progress_within(limit).client, began, max_age).is_ok();
        let is_slow = cx.now() > began + PROGRESS_TIME;
        if is_slow && !is_read {
            self.progress_time = limit * 2;
        }
        if is_slow || !is_read {
            self.progress_resumes_at = cx.now() + PROGRESS_PAUSE;
        }
        is_read
    }

    fn note_statuses(&self, Watcher { schedule, changes, .. }: &mut Watcher<'_>) {
        let now = self.cx.now();
        schedule.record(self.run.id, &self.run.status, now);
        let entries = self.tree.iter().flat_map(Tree::entries);
        for job in entries.filter_map(|entry| entry.node.job()) {
            let has_ended = schedule.record(job.id, &job.status, now) && job.status.is_final();
            // On the first poll, only an end that is the last thing to have happened can be that recent.
            if has_ended && self.needs_nodes && (changes.has_emitted() || !self.is_busy()) {
                schedule.expect_ruled_out_nodes(now);
            }
        }
        schedule.polled(now);
    }

    /// Emits what a poll that gave no verdict found. Follows the output of all jobs, or only of the nodes at these paths.
    pub fn report_progress(
        &mut self,
        watcher: &mut Watcher<'_>,
        poll: &Poll,
        only: Option<&[String]>,
    ) {
        if !poll.done.contains(&Step::ReadNodes) {
            // Here they only feed progress, so a failure is no error.
            let _ = self.read_nodes(poll.max_age);
        }
        self.note_statuses(watcher);
        let Watcher { changes, tailer, .. } = watcher;
        let cx = self.cx;
        let links = cx.client.links();
        if self.tree.is_some() && self.run.queued_reason().is_some() && cx.events.wants_progress() {
            let explain = || {
                explain_queue(cx.for_progress(), &mut self.run);
                self.run.job_explanation.clone()
            };
            self.run.job_explanation = self.queue_reason.get_or_insert_with(explain).clone();
        }
        let mut events = changes.run_events(&self.run, &links);
        if let Some(tree) = self.tree.as_mut().filter(|_| cx.events.wants_progress()) {
            let now = cx.now();
            if now >= self.progress_resumes_at
                && !cx.is_too_slow_for_progress()
                && tree.read_runs(&cx.for_progress().client, now).is_err()
            {
                self.progress_resumes_at = now + PROGRESS_PAUSE;
            }
            events.extend(changes.tree_events(tree, &links));
        }
        changes.emit(cx, events);
        if cx.events.wants_live_view() && !std::mem::replace(&mut self.has_read_usual_times, true) {
            usual_times(cx.for_progress(), &self.run)
                .into_iter()
                .for_each(|it| cx.emit(Event::Usual(it)));
        }
        match &self.tree {
            Some(tree) => tailer.track_tree(cx, tree, only),
            None => tailer.track(cx, None, self.run.reference(), &self.run.status),
        }
    }

    pub fn into_parts(self) -> (Run, Tree) {
        let tree = self.tree.unwrap_or_else(|| Tree::new(self.run.id));
        (self.run, tree)
    }
}

impl Watched for RunPoller<'_> {
    /// As in "workflow job 7 is running, held at inner/gate".
    fn state(&self) -> String {
        let mut entries = self.tree.iter().flat_map(Tree::entries);
        let held = entries.find(|entry| entry.outcome() == Outcome::AwaitingApproval);
        let held = held.map(|entry| format!(", held at {}", entry.path)).unwrap_or_default();
        format!("{} is {}{held}", self.run.reference(), self.run.status)
    }

    fn active_jobs(&self) -> Vec<ActiveJob> {
        let Some(tree) = &self.tree else {
            return Vec::from_iter(
                (self.run.status == Status::Running).then(|| (None, self.run.reference())),
            );
        };
        let active = |entry: NodeRef<'_>| {
            let job = entry.node.job().filter(|job| job.status == Status::Running)?;
            Some((Some(entry.path), job.reference()))
        };
        tree.entries().into_iter().filter_map(active).collect()
    }

    fn only_job(&self) -> Option<&Run> {
        self.tree.is_none().then_some(&self.run)
    }

    fn pace(&self, schedule: &PollSchedule) -> Pace {
        schedule.pace(self.is_steady())
    }

    fn receive(&self, hints: Vec<Hint>, schedule: &mut PollSchedule, now: Duration) -> bool {
        let followed =
            self.tree.as_ref().filter(|tree| tree.is_read() || self.cx.events.wants_progress());
        schedule.receive(hints, now, |id, workflow| {
            id == self.run.id
                || followed.zip(workflow).is_some_and(|(tree, it)| tree.has_workflow(it))
        })
    }
}

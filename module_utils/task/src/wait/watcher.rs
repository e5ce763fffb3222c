//! What every wait has, whether on a run, on many or until none is active: the socket, the schedule, progress and output.

use std::time::Duration;

use bide_controller::Error;
use bide_controller::api::{Run, RunKind};
use bide_controller::tree::Tree;
use bide_polling::{Pace, Watch};
use bide_protocol::message;

use super::activity::{ActiveJob, ActivityReader};
use super::changes::ChangeTracker;
use super::output::OutputTailer;
use super::schedule::{Cue, PollSchedule};
use super::socket::{Hint, StatusSocket};
use crate::companions::upkeep;
use crate::session::{Closing, Context, Options};
use crate::verdict::explain;

/// What a [`Watcher`] asks, between polls, of the runs that it waits on.
pub trait Watched {
    /// How they stand, for a heartbeat.
    fn state(&self) -> String;

    /// The jobs that are running, as far as that is known without a request.
    fn active_jobs(&self) -> Vec<ActiveJob> {
        Vec::new()
    }

    /// The run, if it is one and no workflow.
    fn only_job(&self) -> Option<&Run> {
        None
    }

    fn pace(&self, schedule: &PollSchedule) -> Pace;

    /// Gives `schedule` the hints that matter, and says whether a poll is due.
    fn receive(&self, hints: Vec<Hint>, schedule: &mut PollSchedule, now: Duration) -> bool;
}

pub struct Watcher<'c> {
    cx: Context<'c>,
    socket: StatusSocket,
    activity: ActivityReader,
    pub(super) schedule: PollSchedule,
    pub(super) changes: ChangeTracker,
    pub(super) tailer: OutputTailer,
}

impl<'c> Watcher<'c> {
    pub fn new(cx: Context<'c>, options: &Options) -> Self {
        Self {
            cx,
            socket: StatusSocket::new(options),
            activity: ActivityReader::default(),
            schedule: PollSchedule::new(options, cx.now()),
            changes: ChangeTracker::default(),
            tailer: OutputTailer::default(),
        }
    }

    /// Calls `poll` until it has a verdict, or the budget ends.
    pub fn wait<W: Watched, V>(
        &mut self,
        watched: &mut W,
        poll: impl FnMut(&mut W, &mut Self, &Cue) -> Result<Option<V>, Error>,
    ) -> Result<V, Error> {
        let cx = self.cx;
        let end = cx.wait(&mut Waiting { watcher: self, watched, poll });
        self.socket.close();
        end
    }

    /// Emits the rest of a run's output, of all nodes or of those at `only`, and then its last changes.
    /// `grace` is for the events of a workflow's jobs, which nothing has waited for yet.
    pub fn finish(
        mut self,
        closing: Closing<'_>,
        run: &Run,
        tree: &mut Tree,
        only: Option<&[String]>,
        grace: Duration,
    ) {
        let cx = closing.for_last_progress();
        let (is_workflow, now) = (run.kind == RunKind::WorkflowJob, cx.now());
        let wants_nodes = cx.events.wants_progress() && self.changes.has_emitted();
        if is_workflow && run.status.is_final() && (wants_nodes || cx.events.wants_output()) {
            let refreshed = tree.refresh_if_stale(&cx.client, now, true);
            if let Some(error) = refreshed.err().filter(|_| cx.events.wants_output()) {
                cx.warn(message!("Not all of the output was shown. {}", explain(&error)));
            }
        }
        match is_workflow {
            true => self.tailer.track_tree(cx, tree, only),
            false => self.tailer.track(cx, None, run.reference(), &run.status),
        }
        self.tailer.finish(closing, if is_workflow { grace } else { Duration::ZERO });
        if !self.changes.has_emitted() {
            return;
        }
        let links = cx.client.links();
        let mut events =
            if wants_nodes { self.changes.tree_events(tree, &links) } else { Vec::new() };
        events.extend(self.changes.run_events(run, &links));
        self.changes.emit(cx, events);
    }
}

struct Waiting<'a, 'c, W, P> {
    watcher: &'a mut Watcher<'c>,
    watched: &'a mut W,
    poll: P,
}

impl<'c, W: Watched, V, P> Watch for Waiting<'_, 'c, W, P>
where
    P: FnMut(&mut W, &mut Watcher<'c>, &Cue) -> Result<Option<V>, Error>,
{
    type Verdict = V;
    type Error = Error;

    fn look(&mut self) -> Result<Option<V>, Error> {
        let cue = self.watcher.schedule.begin_poll();
        (self.poll)(self.watched, self.watcher, &cue)
    }

    fn pace(&self) -> Pace {
        self.watched.pace(&self.watcher.schedule)
    }

    fn cued(&mut self) -> bool {
        let Watcher { cx, socket, activity, schedule, changes, tailer } = self.watcher;
        tailer.read_due(*cx);
        upkeep::clear_due(*cx);
        if activity.is_live_read_due(*cx) {
            activity.update_live_view(*cx, self.watched.active_jobs(), self.watched.only_job());
        }
        changes.emit_heartbeat(*cx, || {
            self.watched.state() + &activity.for_heartbeat(*cx, self.watched.active_jobs())
        });
        self.watched.receive(socket.hints(*cx), schedule, cx.now())
    }
}

//! Tailing the output of the runs that are waited for. It has its own schedule, between the polls that
//! decide the verdict, so neither sets the other's pace.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bide_controller::api::{RunRef, Status};
use bide_controller::tree::Tree;
use bide_controller::{Error, LAST_READ_TIME};
use bide_polling::{Deadline, Pace};
use bide_protocol::message;

use super::output_reader::{EventsSaved, OutputReader};
use crate::session::{Closing, Context};
use crate::verdict::explain;

const PERIOD: Duration = Duration::from_secs(1);
const QUIET_PERIOD: Duration = Duration::from_secs(2);
/// With more jobs running side by side they take turns, so the load on the controller stays level.
const JOBS_PER_POLL: usize = 5;
const TIME_PER_POLL: Duration = Duration::from_secs(1);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(10);
/// How long a job that ended during the wait gets to have its events saved.
const SAVING_TIME: Duration = Duration::from_secs(30);
/// What the rest of the output may take of the time after the verdict.
const FINISHING_TIME: Duration = Duration::from_secs(25);
const MAX_GRACE: Duration = Duration::from_secs(10);

#[derive(Debug)]
struct Source {
    output_reader: OutputReader,
    /// When it was first seen to be over.
    ended_at: Option<Duration>,
    saved: EventsSaved,
    due_at: Duration,
}

#[derive(Debug, Default)]
pub struct OutputTailer {
    /// By id, which is the order in which they were spawned.
    sources: BTreeMap<u64, Source>,
    done: BTreeSet<u64>,
    resumes_at: Duration,
}

impl OutputTailer {
    pub fn track(&mut self, cx: Context<'_>, path: Option<&str>, run: RunRef, status: &Status) {
        let has_output = run.kind.events().is_some() && !status.is_queued();
        if !has_output || self.done.contains(&run.id) || !cx.events.wants_output() {
            return;
        }
        let source = self.sources.entry(run.id).or_insert_with(|| Source {
            output_reader: OutputReader::new(path.map(str::to_owned), run),
            ended_at: None,
            saved: EventsSaved::Open,
            due_at: Duration::ZERO,
        });
        if status.is_final() && source.ended_at.is_none() {
            (source.ended_at, source.due_at) = (Some(cx.now()), Duration::ZERO);
        }
    }

    /// Tracks the jobs of a workflow: all of them, or those at or inside the nodes at `only`.
    pub fn track_tree(&mut self, cx: Context<'_>, tree: &Tree, only: Option<&[String]>) {
        if !cx.events.wants_output() {
            return;
        }
        let mut inside = BTreeSet::new();
        for entry in tree.entries() {
            let is_wanted = inside.contains(&entry.workflow)
                || only.is_none_or(|only| only.contains(&entry.path));
            if let Some(job) = entry.node.job().filter(|_| is_wanted) {
                inside.insert(job.id);
                self.track(cx, Some(&entry.path), job.reference(), &job.status);
            }
        }
    }

    /// Emits what is due, within a short time limit. Jobs that are over go first, so that they come before their successors.
    pub fn read_due(&mut self, cx: Context<'_>) {
        let now = cx.now();
        let due =
            self.sources.iter().filter(|(_, source)| source.due_at.max(self.resumes_at) <= now);
        let mut due: Vec<_> = due
            .map(|(id, source)| (source.ended_at.is_none().then_some(source.due_at), *id))
            .collect();
        due.sort_unstable();
        let until = Deadline::at(now).plus(TIME_PER_POLL);
        for (_, id) in due.into_iter().take(JOBS_PER_POLL) {
            let give_up_at =
                self.sources.get(&id).and_then(|source| source.ended_at).map(|at| at + SAVING_TIME);
            let is_last_chance = give_up_at.is_some_and(|at| now >= at);
            if cx.deadline().remaining(cx.now()) < LAST_READ_TIME {
                return;
            }
            match self.follow(cx.for_progress(), id, until, is_last_chance) {
                Ok(true) => {}
                Ok(false) => return,
                Err(_) => return self.resumes_at = cx.now() + PAUSE_AFTER_FAILURE,
            }
        }
    }

    /// Emits the rest, once the verdict stands. `grace` is for events that are still being saved.
    pub fn finish(&mut self, closing: Closing<'_>, grace: Duration) {
        let cx = closing.for_last_progress().within(FINISHING_TIME);
        if self.sources.is_empty() {
            return;
        }
        let grace = Deadline::at(cx.now()).plus(grace.min(MAX_GRACE));

        let emitted = cx
            .poll(|_| Pace::Every(PERIOD.min(grace.remaining(cx.now()))), || self.drain(cx, grace));
        if let Err(error) = emitted {
            let why = match error {
                Error::OutOfTime => {
                    message!("There is more than can be read in the time allowed.")
                }
                error => explain(&error),
            };
            cx.warn(message!("Not all of the output was shown. {}", why));
        }
    }

    /// None while a job that has ended may still save events.
    fn drain(&mut self, cx: Context<'_>, grace: Deadline) -> Result<Option<()>, Error> {
        while let Some((&id, source)) = self.sources.first_key_value() {
            let is_running = source.ended_at.is_none();
            let left = grace.remaining(cx.now());
            if !self.follow(cx, id, cx.deadline(), left.is_zero() && !is_running)? {
                return Err(Error::OutOfTime);
            }
            if is_running {
                self.sources.remove(&id);
            } else if self.sources.contains_key(&id) {
                return Ok(None);
            }
        }
        Ok(Some(()))
    }

    /// Emits all that one run has ready. False if `until` came first.
    fn follow(
        &mut self,
        cx: Context<'_>,
        id: u64,
        until: Deadline,
        is_last_chance: bool,
    ) -> Result<bool, Error> {
        let Some(source) = self.sources.get_mut(&id) else { return Ok(true) };
        let run = source.output_reader.run;
        match source.catch_up(cx, until, is_last_chance) {
            Ok(Progress::Behind) => return Ok(false),
            Ok(Progress::CaughtUp) => return Ok(true),
            Ok(Progress::Done { is_whole: true }) => {}
            Ok(Progress::Done { is_whole: false }) => cx.warn(format!(
                "The output shown for {run} may lack lines: the controller has not saved all of its events."
            )),
            Err(error) if error.is_forbidden() => {
                cx.warn("The output of jobs that this user may not read is not shown.");
            }
            Err(error @ (Error::NotFound { .. } | Error::Refused(_) | Error::TooLarge(_))) => {
                cx.warn(message!("The output of {} cannot be followed. {}", run, explain(&error)));
            }
            Err(error) => return Err(error),
        }
        self.sources.remove(&id);
        self.done.insert(id);
        Ok(true)
    }
}

enum Progress {
    Behind,
    CaughtUp,
    Done { is_whole: bool },
}

impl Source {
    fn catch_up(
        &mut self,
        cx: Context<'_>,
        until: Deadline,
        is_last_chance: bool,
    ) -> Result<Progress, Error> {
        if until.has_passed(cx.now()) {
            return Ok(Progress::Behind);
        }
        // Asked before the events are, so that none can be saved in between.
        if self.ended_at.is_some() && self.saved == EventsSaved::Open {
            let detail = cx.client.run(self.output_reader.run)?;
            self.saved = match detail.is_saving_events() {
                false => EventsSaved::Whole,
                true if is_last_chance => EventsSaved::Short,
                true => EventsSaved::Open,
            };
        }
        let before = self.output_reader.position();
        while self.output_reader.advance(cx, self.saved)? {
            if until.has_passed(cx.now()) {
                return Ok(Progress::Behind);
            }
        }
        if self.saved == EventsSaved::Open {
            let period = if self.output_reader.position() > before { PERIOD } else { QUIET_PERIOD };
            self.due_at = cx.now() + period;
            return Ok(Progress::CaughtUp);
        }
        self.output_reader.emit_late_events(cx)?;
        Ok(Progress::Done { is_whole: self.saved == EventsSaved::Whole })
    }
}

//! Following the output of the runs under watch. It keeps its own time, between the looks that
//! decide the verdict, so neither sets the other's pace.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bide_polling::Deadline;

use super::output_reader::{EventsSaved, OutputReader};
use crate::api::{RunRef, Status};
use crate::tree::Tree;
use crate::{Client, Error};

const PERIOD: Duration = Duration::from_secs(1);
const QUIET_PERIOD: Duration = Duration::from_secs(2);
/// With more jobs running side by side they take turns, so the load on the controller stays level.
const JOBS_PER_TURN: usize = 5;
const TIME_PER_TURN: Duration = Duration::from_secs(1);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(10);
/// How long a job that ended during the wait gets to have its events saved.
const SAVING_TIME: Duration = Duration::from_secs(30);
/// What the rest of the output may take of the time after the verdict, which details need too.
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
    pub fn track(&mut self, client: &Client<'_>, path: Option<&str>, run: RunRef, status: &Status) {
        let has_output = run.kind.events().is_some() && !status.is_queued();
        if !has_output || self.done.contains(&run.id) || !client.observer().wants_output() {
            return;
        }
        let source = self.sources.entry(run.id).or_insert_with(|| Source {
            output_reader: OutputReader::new(path.map(str::to_owned), run),
            ended_at: None,
            saved: EventsSaved::Open,
            due_at: Duration::ZERO,
        });
        if status.is_final() && source.ended_at.is_none() {
            (source.ended_at, source.due_at) = (Some(client.clock().now()), Duration::ZERO);
        }
    }

    /// Tracks the jobs of a workflow: all of them, or those at or inside the nodes at `only`.
    pub fn track_tree(&mut self, client: &Client<'_>, tree: &Tree, only: Option<&[String]>) {
        if !client.observer().wants_output() {
            return;
        }
        let mut inside = BTreeSet::new();
        for place in tree.places() {
            let is_wanted = inside.contains(&place.workflow)
                || only.is_none_or(|only| only.contains(&place.path));
            if let Some(job) = place.node.job().filter(|_| is_wanted) {
                inside.insert(job.id);
                self.track(client, Some(&place.path), job.reference(), &job.status);
            }
        }
    }

    /// Tells what is due, within a moment. Jobs that are over go first, so that they come before their successors.
    pub fn take_turn(&mut self, client: &Client<'_>) {
        let now = client.clock().now();
        let due =
            self.sources.iter().filter(|(_, source)| source.due_at.max(self.resumes_at) <= now);
        let mut due: Vec<_> = due
            .map(|(id, source)| (source.ended_at.is_none().then_some(source.due_at), *id))
            .collect();
        due.sort_unstable();
        let until = Deadline::at(now).plus(TIME_PER_TURN);
        for (_, id) in due.into_iter().take(JOBS_PER_TURN) {
            let give_up_at =
                self.sources.get(&id).and_then(|source| source.ended_at).map(|at| at + SAVING_TIME);
            let is_last_chance = give_up_at.is_some_and(|at| now >= at);
            match client.aside(|| self.follow(client, id, until, is_last_chance)) {
                Some(Ok(true)) => {}
                Some(Ok(false)) | None => return,
                Some(Err(_)) => {
                    return self.resumes_at = client.clock().now() + PAUSE_AFTER_FAILURE;
                }
            }
        }
    }

    /// Tells the rest, once the verdict stands. `grace` is for events that are still being saved.
    pub fn finish(&mut self, client: &Client<'_>, grace: Duration) {
        if self.sources.is_empty() {
            return;
        }
        let grace = Deadline::at(client.clock().now()).plus(grace.min(MAX_GRACE));
        let emitted =
            client.best_effort(|| client.within(FINISHING_TIME, || self.drain(client, grace)));
        if let Err(error) = emitted {
            let why = match error {
                Error::OutOfTime => {
                    "There is more than can be read in the time allowed.".to_owned()
                }
                error => error.to_string(),
            };
            client.warn(format!("Not all of the output was shown. {why}"));
        }
    }

    fn drain(&mut self, client: &Client<'_>, grace: Deadline) -> Result<(), Error> {
        while let Some((&id, source)) = self.sources.first_key_value() {
            let is_running = source.ended_at.is_none();
            let left = grace.remaining(client.clock().now());
            if !self.follow(client, id, client.deadline(), left.is_zero() && !is_running)? {
                return Err(Error::OutOfTime);
            }
            if is_running {
                self.sources.remove(&id);
            } else if self.sources.contains_key(&id) {
                client.pause(left.min(PERIOD));
            }
        }
        Ok(())
    }

    /// Tells all that one run has ready. False if `until` came first.
    fn follow(
        &mut self,
        client: &Client<'_>,
        id: u64,
        until: Deadline,
        is_last_chance: bool,
    ) -> Result<bool, Error> {
        let Some(source) = self.sources.get_mut(&id) else { return Ok(true) };
        let run = source.output_reader.run;
        match source.catch_up(client, until, is_last_chance) {
            Ok(Progress::Behind) => return Ok(false),
            Ok(Progress::CaughtUp) => return Ok(true),
            Ok(Progress::Done { is_whole: true }) => {}
            Ok(Progress::Done { is_whole: false }) => client.warn(format!(
                "The output shown for {run} may lack lines: the controller has not saved all of its events."
            )),
            Err(error) if error.is_refused_with(403) => {
                client.warn("The output of jobs that this user may not read is not shown.");
            }
            Err(error @ (Error::NotFound { .. } | Error::Refused(_) | Error::TooLarge(_))) => {
                client.warn(format!("The output of {run} cannot be followed. {error}"));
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
        client: &Client<'_>,
        until: Deadline,
        is_last_chance: bool,
    ) -> Result<Progress, Error> {
        if until.has_passed(client.clock().now()) {
            return Ok(Progress::Behind);
        }
        // Asked before the events are, so that none can be saved in between.
        if self.ended_at.is_some() && self.saved == EventsSaved::Open {
            let page = client.run(self.output_reader.run)?;
            self.saved = match page.is_saving_events() {
                false => EventsSaved::Whole,
                true if is_last_chance => EventsSaved::Short,
                true => EventsSaved::Open,
            };
        }
        let before = self.output_reader.position();
        while self.output_reader.advance(client, self.saved)? {
            if until.has_passed(client.clock().now()) {
                return Ok(Progress::Behind);
            }
        }
        if self.saved == EventsSaved::Open {
            let period = if self.output_reader.position() > before { PERIOD } else { QUIET_PERIOD };
            self.due_at = client.clock().now() + period;
            return Ok(Progress::CaughtUp);
        }
        self.output_reader.emit_late_events(client)?;
        Ok(Progress::Done { is_whole: self.saved == EventsSaved::Whole })
    }
}

//! Waiting until no selected run is active.
//!
//! A poll asks only for active runs, and for few of them, so neither history nor a crowd slows it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bide_controller::Error;
use bide_controller::api::{Run, RunKind, Status, StatusChange};
use bide_controller::selection::{ActiveList, Selection, companions};
use bide_polling::Pace;
use bide_protocol::message;

use super::errors::{START_TIME, never_started, why_queued};
use super::own_runs::own_runs;
use super::schedule::PollSchedule;
use super::socket::Hint;
use super::watcher::{Watched, Watcher};
use crate::companions::upkeep;
use crate::find::InventoryUse;
use crate::findings::{unknown_workflows, unseen_runs};
use crate::result::{Event, RunView};
use crate::session::{Context, Task};
use crate::verdict::{
    HasOutcome, MAX_NAMED_RUNS, Outcome, TaskError, Verdict, explain, listed, sentences,
};

/// How many of the newest active runs a poll reads from each list.
const RUNS_PER_POLL: usize = 10;
const MAX_KEPT: usize = 10_000;
/// Their ids go into one URL.
const MAX_EXCEPTED: usize = 100;

enum IdleVerdict {
    Idle,
    /// The user may no longer read this run, so an empty list proves nothing.
    Hidden(Box<Run>),
}

struct IdlePoller<'c> {
    cx: Context<'c>,
    selection: Selection,
    ignored: Vec<u64>,
    in_use: Option<InventoryUse>,
    /// The newest active runs at the last poll, and whether there were no others.
    active: Vec<Run>,
    has_all_active: bool,
    /// Every run that was seen active, as last read.
    seen: BTreeMap<u64, Run>,
    /// Those of them that have not been seen to leave the selection.
    open: BTreeSet<u64>,
    /// For each list, the id up to which all of its active runs were read.
    read_up_to: BTreeMap<String, u64>,
    events: Vec<Event>,
    /// When each run was first seen as `new`.
    new_since: BTreeMap<u64, Duration>,
}

impl IdlePoller<'_> {
    fn read_active(&mut self, watcher: &mut Watcher<'_>) -> Result<(), Error> {
        let client = self.cx.client;
        self.in_use.iter_mut().try_for_each(|in_use| in_use.refresh(&client))?;
        let (mut active, mut has_all) = (Vec::new(), true);
        for list in self.selection.active_lists(&self.workflows(), &self.ignored) {
            let (newest, has_more) = list.newest(&client, RUNS_PER_POLL)?;
            if has_more {
                has_all = false;
                self.read_older(&list, &newest)?;
            }
            active.extend(newest.into_iter().map(Run::slim));
        }
        active.sort_by_key(|run| run.id);
        active.retain(|run| !self.ignore_if_never_started(run));
        for run in &active {
            self.keep(run.clone());
            self.report(watcher, run);
        }
        (self.active, self.has_all_active) = (active, has_all);
        Ok(())
    }

    /// Such a run would hold the wait for ever.
    fn ignore_if_never_started(&mut self, run: &Run) -> bool {
        let now = self.cx.now();
        let is_stuck = run.status == Status::New
            && now >= *self.new_since.entry(run.id).or_insert(now) + START_TIME;
        if is_stuck {
            self.cx.warn(message!("{} It is not waited for.", never_started(run)));
            self.ignored.push(run.id);
        }
        is_stuck
    }

    /// Reads, once each, the active runs that `newest` has no room for.
    fn read_older(&mut self, list: &ActiveList, newest: &[Run]) -> Result<(), Error> {
        let oldest = newest.iter().map(|run| run.id).min().unwrap_or_default();
        let mut last = self.read_up_to.get(list.name()).copied().unwrap_or_default();
        while last + 1 < oldest && self.seen.len() < MAX_KEPT && !self.cx.is_out_of_time() {
            let (runs, has_more) = list.between(&self.cx.client, last, oldest)?;
            last = runs.last().filter(|_| has_more).map_or(oldest, |run| run.id);
            runs.into_iter().for_each(|run| self.keep(run.slim()));
        }
        self.read_up_to.insert(list.name().to_owned(), last);
        Ok(())
    }

    /// The workflow jobs that are selected for their nodes.
    fn workflows(&self) -> Vec<u64> {
        self.in_use.as_ref().map(InventoryUse::through_nodes).unwrap_or_default()
    }

    fn keep(&mut self, run: Run) {
        if self.seen.len() < MAX_KEPT || self.seen.contains_key(&run.id) {
            self.open.insert(run.id);
            self.seen.insert(run.id, run);
        }
    }

    fn report(&mut self, watcher: &mut Watcher<'_>, run: &Run) {
        watcher.schedule.record(run.id, &run.status, self.cx.now());
        let events = watcher.changes.run_events(run, &self.cx.client.links()).into_iter();
        self.events.extend(events.filter(|event| !matches!(event, Event::Artifacts { .. })));
    }

    /// Reads what became of the runs that have left the lists. Gives one that the user may no longer read.
    fn read_departed(&mut self, watcher: &mut Watcher<'_>) -> Result<Option<Run>, Error> {
        let client = self.cx.client;
        let mut departed = self.open.clone();
        self.active.iter().for_each(|run| _ = departed.remove(&run.id));
        self.open.retain(|id| !departed.contains(id));
        for run in client.rows(RunKind::Unknown, &Vec::from_iter(departed.clone()))? {
            if departed.remove(&run.id) {
                self.report(watcher, &run);
                self.seen.insert(run.id, run.slim());
            }
        }
        for run in departed.iter().filter_map(|id| self.seen.get(id)) {
            match client.run(run.reference()) {
                Err(error) if error.is_forbidden() => return Ok(Some(run.clone())),
                // Only a run that is over can be deleted.
                Ok(_) | Err(Error::NotFound { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }

    fn poll(&mut self, watcher: &mut Watcher<'_>) -> Result<Option<IdleVerdict>, Error> {
        self.read_active(watcher)?;
        if self.has_all_active
            && let Some(hidden) = self.read_departed(watcher)?
        {
            return Ok(Some(IdleVerdict::Hidden(Box::new(hidden))));
        }
        if self.active.is_empty() && !self.seen.is_empty() {
            // The verdict rests on a last read that remembers nothing: a template may have been edited,
            // and a workflow's first resume makes its companion.
            let templates = &mut self.selection.templates;
            let found = companions(&self.cx.client, templates)?;
            templates.extend(found.iter().map(|it| it.id));
            templates.sort_unstable();
            templates.dedup();
            self.in_use = self.selection.inventory.map(InventoryUse::new);
            self.read_active(watcher)?;
        }
        Ok((self.active.is_empty() && self.has_all_active).then_some(IdleVerdict::Idle))
    }
}

impl Watched for IdlePoller<'_> {
    /// As in "job 7 'Deploy' (running), workflow job 9 'Release' (pending)".
    fn state(&self) -> String {
        let state = |run: &Run| format!("{} '{}' ({})", run.reference(), run.name, run.status);
        let states = self.active.iter().map(state);
        if self.has_all_active {
            return listed(states, MAX_NAMED_RUNS);
        }
        format!("{}, and others", listed(states.rev().take(MAX_NAMED_RUNS), MAX_NAMED_RUNS))
    }

    fn pace(&self, schedule: &PollSchedule) -> Pace {
        schedule.pace(false)
    }

    fn receive(&self, hints: Vec<Hint>, schedule: &mut PollSchedule, now: Duration) -> bool {
        // The end of a node's job can rule out the last node that uses the inventory.
        let mut has_node_ended = false;
        for hint in &hints {
            if let Hint::Changed(StatusChange { id, status, workflow: Some(workflow) }) = hint
                && status.is_final()
                && self.workflows().contains(workflow)
            {
                has_node_ended = true;
                if !self.seen.contains_key(id) {
                    schedule.record(*id, status, now);
                }
                schedule.expect_ruled_out_nodes(now);
            }
        }
        let is_active = |id, _| self.active.iter().any(|run| run.id == id);
        schedule.receive(hints, now, is_active) || has_node_ended
    }
}

/// The whole work of `idle_wait`.
pub fn wait_until_idle(task: &mut Task<'_>, selection: &Selection, except: &[u64]) -> Verdict {
    if except.len() > MAX_EXCEPTED {
        let count = except.len();
        return Err(TaskError::invalid(message!(
            "<except_ids> has {} ids, and the limit is {}. Narrow the selectors instead.",
            count,
            MAX_EXCEPTED
        )));
    }
    let cx = task.cx;
    unseen_runs(cx, selection)?.into_iter().for_each(|finding| cx.raise(finding));
    if !cx.events.failing().is_empty() {
        return Err(TaskError::new(Outcome::Refused, "Cannot tell when nothing is running."));
    }
    let own = own_runs(task)?;
    let mut poller = IdlePoller {
        new_since: BTreeMap::new(),
        cx,
        selection: selection.clone(),
        ignored: [except, &own].concat(),
        in_use: selection.inventory.map(InventoryUse::new),
        active: Vec::new(),
        has_all_active: true,
        seen: BTreeMap::new(),
        open: BTreeSet::new(),
        read_up_to: BTreeMap::new(),
        events: Vec::new(),
    };
    let end = Watcher::new(cx, task.options).wait(&mut poller, |poller, watcher, _| {
        let verdict = poller.poll(watcher);
        poller.active.iter().for_each(|run| upkeep::note(cx, task.options, run));
        watcher.schedule.polled(cx.now());
        watcher.changes.emit(cx, std::mem::take(&mut poller.events));
        verdict
    });
    let links = cx.client.links();
    task.report.jobs =
        Some(poller.seen.values().map(|run| RunView::new(run, &links).into()).collect());
    match end.map_err(|error| not_idle(&poller, &error))? {
        IdleVerdict::Idle => {
            let mut unknown = poller.in_use.as_ref().map(InventoryUse::unknown).unwrap_or_default();
            unknown.retain(|id| !poller.ignored.contains(id));
            let unknown = selection.active_workflows(&cx.client, &unknown)?;
            unknown_workflows(&unknown).into_iter().for_each(|finding| cx.raise(finding));
            task.report.msg = Some(match own.first() {
                Some(id) => message!(
                    "No run that matches is active, but for job {}, in which this <task|command> runs.",
                    id
                ),
                None => message!("No run that matches is active."),
            });
            Ok(Outcome::Successful)
        }
        IdleVerdict::Hidden(run) => Err(TaskError::new(
            Outcome::Refused,
            format!(
                "This user may no longer read {} '{}', which may go on. Give the Read role on its template again.",
                run.reference(),
                run.name
            ),
        )),
    }
}

fn not_idle(poller: &IdlePoller<'_>, error: &Error) -> TaskError {
    let mut msg = explain(error);
    if let Some(oldest) = poller.active.first() {
        let active = format!("Last seen active: {}.", poller.state());
        let queued = poller.active.iter().map(why_queued).find(|why| !why.is_empty());
        msg = sentences![
            msg,
            active,
            queued.unwrap_or_default(),
            poller.cx.ui_url(oldest.reference())
        ];
    }
    TaskError::new(error.outcome(), msg)
}

//! What a job is doing, from its newest events: a host whose last event starts a task is still in it.

use std::collections::BTreeSet;
use std::time::Duration;

use bide_controller::Error;
use bide_controller::api::{Endpoint, Place, RunRef, Step, StepEvent};

use crate::result::{Names, Running};
use crate::session::{Context, PROGRESS_TIME};

const FIRST_PAGE_SIZE: usize = 50;
const MAX_PAGES: usize = 10;
const MAX_PAGE_TIME: Duration = Duration::from_secs(10);
/// Events are saved out of order, but within this many seconds of each other.
const SAVING_SECONDS: f64 = 5.0;

#[derive(Debug, Default)]
pub struct Activity {
    /// The latest first.
    events: Vec<StepEvent>,
    /// The controller's time at the last read.
    now: Option<String>,
    /// False if hosts may have started before the oldest event that was read.
    pub is_whole: bool,
}

impl Activity {
    /// Reads back from the newest event, until the hosts at work are known. Each page gets one short try.
    pub fn read(cx: Context<'_>, job: RunRef) -> Result<Self, Error> {
        let (mut activity, mut size) = (Self::default(), FIRST_PAGE_SIZE);
        let limit = (cx.client.session.answer_time() * 4).clamp(PROGRESS_TIME, MAX_PAGE_TIME);
        for _ in 0..MAX_PAGES {
            let before = activity.events.last().map(|event| event.counter);
            let page = match cx.for_one_short_try(limit).client.recent_steps(job, 0, before, size) {
                Err(_) if before.is_some() => break,
                page => page?,
            };
            let is_last = page.events.len() < size;
            activity.now = activity.now.or(page.now);
            activity.events.extend(page.events);
            activity.is_whole = is_last || activity.is_enough();
            if activity.is_whole {
                break;
            }
            size = Endpoint::MAX_PAGE_SIZE;
        }
        Ok(activity)
    }

    /// Reads again, and says whether anything has happened. While nothing does, that takes one empty answer.
    pub fn refresh(&mut self, cx: Context<'_>, job: RunRef) -> Result<bool, Error> {
        let newest = self.events.first().map(|event| event.counter);
        if let Some(newest) = newest.filter(|_| self.is_settled()) {
            let newer = cx.client.recent_steps(job, newest, None, 1)?;
            if newer.events.is_empty() {
                self.now = newer.now;
                return Ok(false);
            }
        }
        let before = std::mem::replace(self, Self::read(cx, job)?);
        Ok(self.events.iter().map(|it| it.counter).ne(before.events.iter().map(|it| it.counter)))
    }

    fn is_settled(&self) -> bool {
        let age =
            self.events.first().zip(self.now.as_deref()).and_then(|(it, now)| it.saved_for(now));
        age.is_some_and(|age| age >= SAVING_SECONDS)
    }

    /// Under `linear`, a task's start comes before all of its hosts. Under `free` each host has one of its own, so a
    /// host that is far behind is found only once the others are done.
    fn is_enough(&self) -> bool {
        let has = |step| self.events.iter().any(|event| event.step == step);
        has(Step::PlayStart) || has(Step::Recap) || has(Step::TaskStart) && !self.open().is_empty()
    }

    /// Those of the current play, or of its current batch.
    fn current(&self) -> impl Iterator<Item = &StepEvent> {
        self.events.iter().take_while(|event| !matches!(event.step, Step::PlayStart | Step::Recap))
    }

    /// The starts that nothing has followed on their hosts, the oldest first.
    fn open(&self) -> Vec<&StepEvent> {
        let mut seen = BTreeSet::new();
        let last =
            self.current().filter(|it| it.step != Step::TaskStart && seen.insert(&it.place.host));
        let mut open = Vec::from_iter(last.filter(|event| event.step == Step::HostStart));
        open.reverse();
        open
    }

    /// The place of the first of [`Self::running`].
    pub fn place(&self) -> Option<&Place> {
        self.open().first().map(|event| &event.place)
    }

    /// The tasks that hosts are in, the longest first. `ended` is when the job was stopped, if it was.
    pub fn running(&self, path: Option<&str>, job_id: u64, ended: Option<&str>) -> Vec<Running> {
        let entry = |place: &Place, seconds: Option<f64>| Running {
            path: path.map(str::to_owned),
            job_id,
            play: place.play.clone(),
            task: place.task.clone(),
            hosts: Names::new(),
            seconds: seconds.map(|seconds| seconds.round() as u64),
        };
        let (now, mut tasks) = (ended.or(self.now.as_deref()), Vec::<Running>::new());
        for start in self.open() {
            if tasks.iter().all(|it| it.task != start.place.task) {
                tasks.push(entry(&start.place, now.and_then(|now| start.age_at(now))));
            }
            let task = tasks.iter_mut().find(|it| it.task == start.place.task);
            task.into_iter().for_each(|task| _ = task.hosts.insert(start.place.host.clone()));
        }
        if tasks.is_empty() && !self.is_whole {
            tasks.extend(self.current().next().map(|newest| entry(&newest.place, None)));
        }
        tasks
    }
}

#[cfg(test)]
mod tests {
    use super::Activity;

    /// Recorded on AWX 24.6.1: under `strategy: free`, web3 hangs while the others finish the play.
    const FREE: &str = include_str!("fixtures/free_strategy.json");

    fn after(count: usize) -> Vec<String> {
        let mut events: Vec<_> = serde_json::from_str(FREE).unwrap();
        events.truncate(count);
        events.reverse();
        let activity =
            Activity { events, now: Some("2026-12-29T21:21:20Z".into()), is_whole: true };
        activity.running(None, 7, None).iter().map(|task| task.phrase()).collect()
    }

    #[test]
    fn under_the_free_strategy_each_host_has_its_own_task() {
        assert_eq!(after(usize::MAX), ["in 'Migrate' on web3 for 4m00s"]);
        let tasks = after(45);
        let tasks: Vec<_> = tasks.iter().map(|it| it.split(" for ").next().unwrap()).collect();
        assert_eq!(tasks, ["in 'Inner' on web3, web4", "in 'Restart' on web1, web2"]);
    }
}

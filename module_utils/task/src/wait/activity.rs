//! Reading what the jobs of a wait are doing, when that is shown. It never changes a verdict.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bide_controller::api::{Run, RunRef};

use crate::hosts::{Activity, Inventories};
use crate::result::{Event, Running, Tally};
use crate::session::Context;
use crate::verdict::duration;

const MAX_JOBS: usize = 3;
/// A heartbeat's read must be paid for by so many other requests.
const REQUESTS_PER_READ: usize = 10;
/// A live view pauses this long for each request that it made, and longer the longer nothing happens.
const LIVE_PAUSE: Duration = Duration::from_secs(1);
const MIN_LIVE_PERIOD: Duration = Duration::from_secs(2);
const MAX_QUIET_PERIOD: Duration = Duration::from_secs(30);
/// A heartbeat says how old its news is from this age on.
const STALE_AFTER: Duration = Duration::from_secs(45);

/// A job that is running, with the path of its node.
pub type ActiveJob = (Option<String>, RunRef);

#[derive(Default)]
pub struct ActivityReader {
    /// By job, with the time of the read.
    activities: BTreeMap<u64, (Activity, Duration)>,
    /// The jobs whose events this user cannot have.
    refused: BTreeSet<u64>,
    requests: usize,
    changed_at: Duration,
    due_at: Duration,
    inventories: Inventories,
    tally: Option<Tally>,
}

impl ActivityReader {
    /// What follows the state in a heartbeat, as in ", in 'Migrate' on web3 for 4m00s".
    pub fn for_heartbeat(&mut self, cx: Context<'_>, jobs: Vec<ActiveJob>) -> String {
        let jobs = self.choose(jobs);
        let others = cx.events.requests().saturating_sub(self.requests);
        let is_paid_for =
            self.requests == 0 || (self.requests + jobs.len()) * REQUESTS_PER_READ <= others;
        if is_paid_for && cx.events.wants_progress() && !cx.events.wants_live_view() {
            self.read(cx, &jobs);
        }
        let Some(doing) = Running::phrases(&self.running(&jobs)) else { return String::new() };
        let read_at = self.activities.values().map(|(_, at)| *at).min().unwrap_or_default();
        match cx.now().saturating_sub(read_at) {
            age if age < STALE_AFTER => format!(", {doing}"),
            age => format!("; {} ago: {doing}", duration(age.as_secs_f64())),
        }
    }

    pub fn is_live_read_due(&self, cx: Context<'_>) -> bool {
        cx.now() >= self.due_at && cx.events.wants_live_view()
    }

    /// `only` is the wait's run, if that is a job by itself.
    pub fn update_live_view(&mut self, cx: Context<'_>, jobs: Vec<ActiveJob>, only: Option<&Run>) {
        let (jobs, before) = (self.choose(jobs), cx.events.requests());
        if self.read(cx, &jobs) || jobs.is_empty() {
            self.changed_at = cx.now();
            self.tally = only.and_then(|job| self.read_tally(cx.for_progress(), job));
        }
        let mut tasks = self.running(&jobs);
        for task in &mut tasks {
            let read_at = self.activities.get(&task.job_id).map_or(cx.now(), |(_, at)| *at);
            task.seconds = task.seconds.map(|it| it + cx.now().saturating_sub(read_at).as_secs());
        }
        cx.emit(Event::Running { tasks, tally: self.tally });
        let requests = u32::try_from(cx.events.requests() - before).unwrap_or(u32::MAX);
        let pause = LIVE_PAUSE.max(cx.client.session.answer_time() * 4).saturating_mul(requests);
        let quiet =
            (cx.now().saturating_sub(self.changed_at) / 2).clamp(MIN_LIVE_PERIOD, MAX_QUIET_PERIOD);
        self.due_at = cx.now() + pause.max(quiet);
    }

    /// Also forgets the jobs that have ended.
    fn choose(&mut self, mut jobs: Vec<ActiveJob>) -> Vec<ActiveJob> {
        jobs.retain(|(_, job)| job.kind.runs_tasks() && !self.refused.contains(&job.id));
        jobs.truncate(MAX_JOBS);
        self.activities.retain(|id, _| jobs.iter().any(|(_, job)| job.id == *id));
        jobs
    }

    /// Says whether anything has happened.
    fn read(&mut self, cx: Context<'_>, jobs: &[ActiveJob]) -> bool {
        let (before, mut has_news) = (cx.events.requests(), false);
        for (_, job) in jobs.iter().filter(|_| !cx.is_too_slow_for_progress()) {
            let (activity, read_at) =
                self.activities.entry(job.id).or_insert_with(|| (Activity::default(), cx.now()));
            match activity.refresh(cx.for_progress(), *job) {
                Ok(is_new) => (*read_at, has_news) = (cx.now(), has_news || is_new),
                Err(error) if error.is_final_answer() => _ = self.refused.insert(job.id),
                Err(_) => break,
            }
        }
        self.requests += cx.events.requests() - before;
        has_news
    }

    fn running(&self, jobs: &[ActiveJob]) -> Vec<Running> {
        let of_job = |(path, job): &ActiveJob| {
            Some(self.activities.get(&job.id)?.0.running(path.as_deref(), job.id, None))
        };
        jobs.iter().filter_map(of_job).flatten().collect()
    }

    /// Without the inventory, the total is that of the hosts which have started the task.
    fn read_tally(&mut self, cx: Context<'_>, job: &Run) -> Option<Tally> {
        let (activity, _) = self.activities.get(&job.id)?;
        let (place, busy) =
            (activity.place()?, activity.running(None, job.id, None).first()?.hosts.len());
        let done = cx.client.hosts_done(job.reference(), place.task_uuid.as_deref()?).ok()??;
        let patterns = BTreeSet::from([place.play_pattern.as_deref().unwrap_or("all")]);
        let targets = self.inventories.targets(cx, job, &patterns).ok().and_then(Result::ok);
        let in_play = targets.map_or(0, |targets| targets.in_plays.len());
        Some(Tally { done, total: done.saturating_add(busy as u64).max(in_play as u64) })
    }
}

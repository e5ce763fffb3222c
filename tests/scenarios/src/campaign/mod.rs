//! The fault campaign: seeded schedules of runs, tasks and faults, each checked against the truth.

pub mod changes;
mod judge;
mod lists;
pub mod releases;
mod resume;
mod schedule;
mod stage;

use std::sync::Mutex;

use serde_json::{Value, json};

pub use self::judge::Breach;
use self::schedule::{Schedule, Story};
pub use self::stage::{Medium, Stage};
use crate::Ran;

/// The seconds between a task and its rerun.
const RERUN_DELAY: f64 = 10.0;

/// One task of a story, with what the judge must know of it.
pub struct Step {
    pub module: &'static str,
    pub args: Value,
    pub interrupt_after: Option<f64>,
    pub ran: Ran,
}

#[derive(Default)]
pub struct Tally {
    /// With the seed of the schedule that showed each.
    pub breaches: Vec<(u64, Breach)>,
    /// How often each outcome came up, which shows what the campaign reached.
    pub outcomes: std::collections::BTreeMap<String, u64>,
}

/// The controller that a seed's schedule is played on.
pub fn controller_of(seed: u64) -> &'static str {
    Schedule::draw(seed, Medium::Simulated).controller
}

/// Plays the schedules of these seeds, `threads` at a time.
pub fn run(seeds: impl Iterator<Item = u64> + Send, medium: Medium, threads: usize) -> Tally {
    let (seeds, tally) = (Mutex::new(seeds), Mutex::new(Tally::default()));
    let next = || seeds.lock().unwrap().next();
    let work = || {
        while let Some(seed) = next() {
            let schedule = Schedule::draw(seed, medium);
            let stage = Stage::set(&schedule.scenario, medium, seed);
            let steps = play(&schedule, &stage);
            let breaches = judge::judge(&schedule, &steps, &stage);
            let (more, found) = lists::play(seed, medium);
            let (steps, breaches) = (steps.into_iter().chain(more), [breaches, found].concat());
            let (more, found) = releases::play(seed, medium, presentations(seed, medium));
            let (steps, breaches) = (steps.chain(more), [breaches, found].concat());
            let resumed = resume::play(seed, medium);
            let changed = changes::play_if_due(seed, medium);
            let mut tally = tally.lock().unwrap();
            changed.into_iter().for_each(|changed| changed.add_to(&mut tally, seed));
            resumed.into_iter().for_each(|resumed| resumed.add_to(&mut tally, seed));
            tally.breaches.extend(breaches.into_iter().map(|breach| (seed, breach)));
            for step in steps {
                let found =
                    ["adopted", "attached"].into_iter().find(|key| step.ran.result[key] == true);
                let found = found.map(|key| format!(" ({key})")).unwrap_or_default();
                *tally.outcomes.entry(format!("{}{found}", step.ran.outcome())).or_default() += 1;
            }
        }
    };
    std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
    tally.into_inner().unwrap()
}

/// One seed in seven has a release, which would take minutes in real time.
fn presentations(seed: u64, medium: Medium) -> usize {
    if seed.is_multiple_of(7) && medium == Medium::Simulated { 3 } else { 0 }
}

/// One schedule on the simulated clock, in full: for finding out why it fails.
pub fn explain(seed: u64) -> String {
    let schedule = Schedule::draw(seed, Medium::Simulated);
    let mut text = schedule.scenario.clone();
    let mut steps = play(&schedule, &Stage::set(&schedule.scenario, Medium::Simulated, seed));
    steps.extend(lists::play(seed, Medium::Simulated).0);
    steps.extend(releases::play(seed, Medium::Simulated, presentations(seed, Medium::Simulated)).0);
    for Step { module, args, interrupt_after, ran } in steps {
        text +=
            &format!("\n{:?} {module} {args}, interrupted after {interrupt_after:?}\n", ran.began);
        text += &requests_and_end(&ran);
    }
    text +=
        &changes::play_if_due(seed, Medium::Simulated).map(|it| it.explain()).unwrap_or_default();
    text + &resume::play(seed, Medium::Simulated).map(|it| it.explain()).unwrap_or_default()
}

fn requests_and_end(ran: &Ran) -> String {
    let mut text = String::new();
    for request in &ran.requests {
        let (time, status, fault) = (request.time.as_secs_f64(), request.status, request.fault);
        text += &format!(
            "  {time:8.2} {} {} {status:?} {fault:?} acted={}\n",
            request.method, request.path, request.acted
        );
    }
    text += &format!("{:?} {} {} {:?}\n", ran.ended, ran.outcome(), ran.msg(), ran.warnings());
    text
}

fn play(schedule: &Schedule, stage: &Stage) -> Vec<Step> {
    let step = |module, own: &[&Value], interrupt_after| {
        let mut args = schedule.connection.clone();
        for more in own {
            args.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        }
        Step {
            module,
            ran: stage.task(module, args.clone(), interrupt_after),
            args,
            interrupt_after,
        }
    };
    let Schedule { launch_module, launch, wait, interrupt_after, .. } = schedule;
    if matches!(schedule.story, Story::LaunchAndWait | Story::Race) {
        let launch_and_wait =
            |interrupt| step(launch_module, &[launch, wait, &json!({"wait": true})], interrupt);
        let mut steps = if schedule.story == Story::Race {
            let racer = |index| launch_and_wait(interrupt_after.filter(|_| index == 0));
            stage.side_by_side(&schedule.starts, racer)
        } else {
            vec![launch_and_wait(*interrupt_after)]
        };
        // What `retries` does. Without a key it would launch again, by design.
        if launch.get("idempotency_key").is_some() && (schedule.repeats || steps[0].ran.failed()) {
            stage.pass(RERUN_DELAY);
            steps.push(launch_and_wait(None));
        }
        return steps;
    }
    let launched = step(launch_module, &[launch, &json!({"wait": false})], None);
    let Some(id) = launched.ran.result["id"].as_u64() else { return vec![launched] };
    let gate = json!({"workflow_job_id": id, "name": "Gate", "timeout": wait["timeout"]});
    let next = match schedule.story {
        Story::LaunchAndWait | Story::Race | Story::Wait => {
            step("job_wait", &[wait, &json!({"job_id": id})], *interrupt_after)
        }
        Story::WaitAsBatch => {
            step("job_wait", &[wait, &json!({"job_ids": [id]})], *interrupt_after)
        }
        Story::WaitForGate => step("workflow_node_wait", &[wait, &gate], *interrupt_after),
        Story::WaitForBuild => {
            let build = json!({"workflow_job_id": id, "identifier": "build"});
            step("workflow_node_wait", &[wait, &build], *interrupt_after)
        }
        Story::Decide(action) => {
            step("workflow_approval", &[&gate, &json!({"action": action})], *interrupt_after)
        }
        Story::Cancel { wait: waits } => step(
            "job_cancel",
            &[&json!({"job_id": id, "wait": waits, "timeout": wait["timeout"]})],
            *interrupt_after,
        ),
    };
    let again = (schedule.repeats && matches!(schedule.story, Story::Decide(_))).then(|| {
        stage.pass(RERUN_DELAY);
        step(next.module, &[&next.args], None)
    });
    [launched, next].into_iter().chain(again).collect()
}

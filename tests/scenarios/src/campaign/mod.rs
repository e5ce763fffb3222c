//! The fault campaign: seeded schedules of runs, tasks and faults, each checked against the truth.

mod judge;
mod schedule;
mod stage;

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

pub use self::judge::Breach;
use self::schedule::{Schedule, Story};
pub use self::stage::{Medium, Stage};
use crate::Ran;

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

/// Plays the schedules of these seeds, `threads` at a time.
pub fn run(seeds: std::ops::Range<u64>, medium: Medium, threads: usize) -> Tally {
    let (next, tally) = (AtomicU64::new(seeds.start), Mutex::new(Tally::default()));
    let work = || {
        while let Some(seed) =
            Some(next.fetch_add(1, Ordering::Relaxed)).filter(|seed| *seed < seeds.end)
        {
            let schedule = Schedule::draw(seed, medium.time_scale());
            let stage = Stage::set(&schedule.scenario, medium, seed);
            let steps = play(&schedule, &stage);
            let breaches = judge::judge(&schedule, &steps, &stage);
            let mut tally = tally.lock().unwrap();
            tally.breaches.extend(breaches.into_iter().map(|breach| (seed, breach)));
            for step in steps {
                let adopted = if step.ran.result["adopted"] == true { " (adopted)" } else { "" };
                *tally.outcomes.entry(format!("{}{adopted}", step.ran.outcome())).or_default() += 1;
            }
        }
    };
    std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));
    tally.into_inner().unwrap()
}

/// One schedule on the simulated clock, in full: for finding out why it fails.
pub fn explain(seed: u64) -> String {
    let schedule = Schedule::draw(seed, 1.0);
    let mut text = schedule.scenario.clone();
    for Step { module, args, interrupt_after, ran } in
        play(&schedule, &Stage::set(&schedule.scenario, Medium::Simulated, seed))
    {
        text +=
            &format!("\n{:?} {module} {args}, interrupted after {interrupt_after:?}\n", ran.began);
        for request in &ran.requests {
            let (time, status, fault) = (request.time.as_secs_f64(), request.status, request.fault);
            text += &format!(
                "  {time:8.2} {} {} {status:?} {fault:?} acted={}\n",
                request.method, request.path, request.acted
            );
        }
        text += &format!("{:?} {} {} {:?}\n", ran.ended, ran.outcome(), ran.msg(), ran.warnings());
    }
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
    if schedule.story == Story::LaunchAndWait {
        let launch_and_wait =
            |interrupt| step(launch_module, &[launch, wait, &json!({"wait": true})], interrupt);
        let mut steps = vec![launch_and_wait(*interrupt_after)];
        // What `retries` does. Without a key it would launch again, by design.
        if launch.get("idempotency_key").is_some() && steps[0].ran.failed() {
            stage.pass(10.0);
            steps.push(launch_and_wait(None));
        }
        return steps;
    }
    let launched = step(launch_module, &[launch, &json!({"wait": false})], None);
    let Some(id) = launched.ran.result["id"].as_u64() else { return vec![launched] };
    let gate = json!({"workflow_job_id": id, "name": "Gate", "timeout": wait["timeout"]});
    let next = match schedule.story {
        Story::LaunchAndWait | Story::Wait => {
            step("job_wait", &[wait, &json!({"job_id": id})], *interrupt_after)
        }
        Story::WaitAsBatch => {
            step("job_wait", &[wait, &json!({"job_ids": [id]})], *interrupt_after)
        }
        Story::WaitForGate => step("workflow_node_wait", &[wait, &gate], *interrupt_after),
        Story::Decide(action) => {
            step("workflow_approval", &[&gate, &json!({"action": action})], *interrupt_after)
        }
        Story::Cancel { wait: waits } => step(
            "job_cancel",
            &[&json!({"job_id": id, "wait": waits, "timeout": wait["timeout"]})],
            *interrupt_after,
        ),
    };
    vec![launched, next]
}

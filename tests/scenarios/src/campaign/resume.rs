//! Resumes under faults. Every eighth seed also plays one: a release fails, tasks race to resume it while
//! requests fail, and one more tries once the network is calm.

use bide_sim::{Kind, RunInfo, Status};
use fastrand::Rng;
use serde_json::{Value, json};

use super::judge::MAX_REQUEST_TIMEOUT;
use super::{Breach, Medium, Tally, controller_of};
use crate::{CLOSING_TIME, Ran, World};

pub(super) struct Resumed {
    scenario: Value,
    faults: Vec<Value>,
    /// Each with the seconds after which it had to stop.
    tasks: Vec<(Ran, f64)>,
    breaches: Vec<Breach>,
}

fn scenario(seed: u64, random: &mut Rng) -> Value {
    let mode = Some(controller_of(seed)).filter(|mode| *mode != "newer_awx");
    let job =
        |random: &mut Rng, status| json!({"duration": 1 + random.u32(0..40), "status": status});
    let flaky = |name, random: &mut Rng| {
        let again = if random.u8(0..4) == 0 { "failed" } else { "successful" };
        json!({"name": name, "run": job(random, "failed"), "reruns": [job(random, again)]})
    };
    // A denial is repeated, so nothing behind that gate may ever start.
    let action = if random.u8(0..4) == 0 { "deny" } else { "approve" };
    let smoke = if random.bool() { "Smoke" } else { "Flaky smoke" };
    json!({
        "version": 1,
        "seed": seed,
        "controller": {"mode": mode.unwrap_or("awx"), "rows_without_artifacts": mode.is_none()},
        "users": [{"name": "colleague", "superuser": true}, {"name": "approver", "approve": ["Release"]}],
        "job_templates": [
            {"name": "Build", "run": {"artifacts": {"version": "1.2.3"}}},
            flaky("Deploy", random),
            {"name": "Smoke"},
            flaky("Flaky smoke", random),
        ],
        "workflows": [
            {"name": "Checks", "nodes": [{"identifier": "smoke", "job_template": smoke}]},
            {"name": "Release", "nodes": [
                {"identifier": "build", "job_template": "Build", "success": ["gate"]},
                {"identifier": "gate", "approval": "Gate", "success": ["deploy"],
                    "decide": {"after": 1, "action": action, "by": "colleague"}},
                {"identifier": "deploy", "job_template": "Deploy", "success": ["sign-off"]},
                {"identifier": "sign-off", "approval": "Sign off", "success": ["checks"],
                    "decide": {"after": 5, "by": "colleague"}},
                {"identifier": "checks", "workflow": "Checks"},
            ]},
        ],
    })
}

fn faults(random: &mut Rng, calm_from: f64) -> Vec<Value> {
    let writes =
        ["launch/$", "launch/$", "_nodes/$", "templates/", "approval_template/$", "labels/$"];
    let mut faults = Vec::new();
    for kind in ["random", "noop"] {
        if random.bool() {
            let (path, nth) = (random.choice(writes), random.u8(1..3));
            faults.push(json!({"kind": kind, "method": "POST", "path": path, "nth": nth, "until": calm_from}));
        }
    }
    let rate = random.choice([0.0, 0.02, 0.1, 0.2]);
    faults.push(json!({"kind": "random", "rate": rate, "until": calm_from}));
    faults
}

pub(super) fn play(seed: u64, medium: Medium) -> Option<Resumed> {
    if medium != Medium::Simulated || seed % 8 != 7 {
        return None;
    }
    let mut random = Rng::with_seed(seed);
    let scenario = scenario(seed, &mut random);
    let world = World::of(scenario.to_string().parse().unwrap());
    let old = world.task("workflow_launch", json!({"name": "Release"})).fails_as("failed").id();
    let calm_from = 1.0 + random.f64() * 200.0;
    let faults = faults(&mut random, calm_from);
    faults.iter().for_each(|fault| world.fault(&fault.to_string()));

    let spread = random.choice([0.0, 0.3, 3.0, 60.0]).unwrap();
    let starts: Vec<f64> = (0..random.u8(1..4)).map(|_| random.f64() * spread).collect();
    let timeout = random.choice([5.0, 60.0, 600.0, 600.0]).unwrap();
    let interrupt = (random.u8(0..3) == 0).then(|| random.f64() * 4.0);
    let resume = |timeout: f64, interrupt: Option<f64>| {
        let args =
            json!({"job_id": old, "nodes": "failed", "wait": true, "timeout": timeout as u64});
        let plan = world.plan("job_relaunch", args).seed(seed ^ world.now().as_micros() as u64);
        let plan = interrupt.into_iter().fold(plan, |plan, after| plan.interrupt_after(after));
        (plan.run(), interrupt.unwrap_or(timeout).min(timeout))
    };
    let mut tasks =
        world.side_by_side(&starts, |at| resume(timeout, interrupt.filter(|_| at == 0)));
    world.pass(calm_from + 10.0);
    tasks.push(resume(3600.0, None));
    world.pass(3600.0);
    let breaches = judge(&world, old, &tasks);
    Some(Resumed { scenario, faults, tasks, breaches })
}

fn judge(world: &World, old: u64, tasks: &[(Ran, f64)]) -> Vec<Breach> {
    let runs = world.sim(|sim| sim.runs());
    let jobs_of = |id: u64| runs.iter().filter(move |run| run.workflow_job == Some(id));
    // A launch that arrives after its companion was cleared starts no job.
    let is_resume = |run: &&RunInfo| {
        run.id > old && run.workflow_job.is_none() && jobs_of(run.id).next().is_some()
    };
    let resumes: Vec<&RunInfo> = runs.iter().filter(is_resume).collect();
    let at = |node: &'static str| runs.iter().filter(move |run| run.node.as_deref() == Some(node));
    let mut breaches = Vec::new();
    if resumes.len() != 1 || at("build").count() != 1 {
        let ids: Vec<_> = resumes.iter().map(|run| run.id).collect();
        breaches.push(Breach::SecondRun(format!("the resumes were {ids:?}")));
    }
    for (gate, behind) in [("gate", "deploy"), ("sign-off", "smoke")] {
        let given = at(gate).filter(|run| run.status == Status::Successful).map(|run| run.id).min();
        if at(behind).any(|run| given.is_none_or(|given| run.id < given)) {
            breaches.push(Breach::EarlyPass(format!("{behind} started without {gate}")));
        }
    }
    let lacks_version =
        |run: &RunInfo| run.values.get("extra_vars").is_none_or(|it| it["version"] != "1.2.3");
    if runs.iter().any(|run| run.kind == Kind::Job && run.name != "Build" && lacks_version(run)) {
        breaches.push(Breach::WrongVerdict("a job ran without the build's artifacts".to_owned()));
    }
    for (ran, stop) in tasks {
        let describe =
            |what: &str| format!("a resume ended {}: {what}. {}", ran.outcome(), ran.msg());
        let ours = resumes.iter().find(|run| ran.result["id"] == run.id);
        let truth = ours.filter(|run| run.finished.is_some_and(|end| end <= ran.ended));
        let is_verdict = ["successful", "failed", "error", "canceled"].contains(&ran.outcome());
        let has_all_run = at("smoke").any(|run| run.status == Status::Successful);
        if (is_verdict || !ran.failed())
            && truth.is_none_or(|run| run.status.name() != ran.outcome())
            || !ran.failed() && !has_all_run
            || ["not_found", "invalid"].contains(&ran.outcome())
        {
            let breach = if ran.failed() { Breach::WrongVerdict } else { Breach::EarlyPass };
            breaches.push(breach(describe("that is not what happened")));
        }
        let has_launched = ran
            .requests
            .iter()
            .any(|it| it.acted && it.method == "POST" && it.path.ends_with("launch/"));
        if has_launched && ours.is_none() && ran.outcome() != "launch_unknown" {
            breaches.push(Breach::LostId(describe("it does not name its run")));
        }
        if ran.seconds() > stop + MAX_REQUEST_TIMEOUT + CLOSING_TIME {
            breaches.push(Breach::Overrun(describe("it took too long")));
        }
    }
    breaches
}

impl Resumed {
    pub fn add_to(self, tally: &mut Tally, seed: u64) {
        tally.breaches.extend(self.breaches.into_iter().map(|breach| (seed, breach)));
        for (ran, _) in self.tasks {
            *tally.outcomes.entry(format!("{} (resume)", ran.outcome())).or_default() += 1;
        }
    }

    pub fn explain(&self) -> String {
        let mut text = format!("\n{}\nfaults: {}\n", self.scenario, json!(self.faults));
        for (ran, stop) in &self.tasks {
            text += &format!("\n{:?} job_relaunch, to stop after {stop} s\n", ran.began);
            text += &super::requests_and_end(ran);
        }
        text
    }
}

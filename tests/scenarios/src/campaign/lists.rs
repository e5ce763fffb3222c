//! The campaign's part for `idle_wait`, `job_list`, `approval_list` and a decision by `approval_id`.
//!
//! It keeps a schedule's controller, templates and faults, and has other people start the runs.

use std::collections::BTreeSet;
use std::time::Duration;

use bide_sim::{Kind, LoggedRequest, RunInfo};
use fastrand::Rng;
use serde_json::{Value, json};

use super::judge::{NOTICE_TIME, SLACK, true_outcome};
use super::schedule::Schedule;
use super::{Breach, Medium, Stage, Step};
use crate::{CLOSING_TIME, Ran};

/// An idle wait spans several runs, so it lasts long enough for its safety reads to be this far apart.
const MAX_SAFETY_GAP: f64 = 60.0;
/// One seed in this many has such a part.
const SHARE: u64 = 3;
/// The names of the runs that may use the inventory `prod`. `Build` is on `lab`.
const ON_PROD: [&str; 4] = ["Deploy", "Sliced", "Gated", "Nested"];

/// The tasks of this seed, and what they got wrong.
pub(super) fn play(seed: u64, medium: Medium) -> (Vec<Step>, Vec<Breach>) {
    if !seed.is_multiple_of(SHARE) || medium == Medium::Sockets {
        return (Vec::new(), Vec::new());
    }
    let (schedule, mut random) = (Schedule::draw(seed, medium), Rng::with_seed(!seed));
    let stage = Stage::set(&scenario(&schedule, &mut random), medium, seed);
    let step = |module, own: Value, interrupt_after| {
        let mut args = schedule.connection.clone();
        args.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
        let ran = stage.task(module, args.clone(), interrupt_after);
        Step { module, args, interrupt_after, ran }
    };
    stage.pass(random.f64() * 30.0);
    let mut steps = Vec::new();
    if random.bool() {
        let active = json!({"kinds": "all", "active": true, "all_pages": true});
        steps.push(step("job_list", active, None));
    }
    if random.bool() {
        let inbox = step("approval_list", json!({}), None);
        let first = inbox.ran.result["approvals"][0]["id"].as_u64();
        steps.push(inbox);
        let action = random.choice(["approve", "deny"]).unwrap();
        let decide = |id| json!({"approval_id": id, "action": action, "timeout": 60});
        steps.extend(first.map(|id| step("workflow_approval", decide(id), None)));
    }
    let mut wait = if random.u8(..4) == 0 {
        json!({"templates": "Deploy"})
    } else {
        json!({"inventory": "prod"})
    };
    for key in ["timeout", "websocket"] {
        wait[key] = schedule.wait[key].clone();
    }
    steps.push(step("idle_wait", wait, schedule.interrupt_after));

    stage.skip_ahead();
    let runs = stage.sim(|sim| sim.runs());
    let breaches =
        steps.iter().filter_map(|step| Case { step, runs: &runs, schedule: &schedule }.judge());
    let breaches = breaches.collect();
    (steps, breaches)
}

fn scenario(schedule: &Schedule, random: &mut Rng) -> String {
    let mut scenario: Value = schedule.scenario.parse().unwrap();
    scenario["inventories"] = json!([{"name": "prod", "host_count": 2}, {"name": "lab"}]);
    scenario["job_templates"][0]["inventory"] = "lab".into();
    let count = random.usize(1..4);
    let run = |number| {
        let all = ["Gated", "Nested", "Build", "Deploy", "Sliced"];
        // The first is a workflow that is under way, and often at its gate.
        let name = *random.choice(if number == 0 { &all[..2] } else { &all[..] }).unwrap();
        let family = if matches!(name, "Gated" | "Nested") { "workflow" } else { "job_template" };
        let when = if number == 0 || random.bool() { "age" } else { "at" };
        json!({family: name, "by": "colleague", when: f64::from(random.u32(1..600)) / 10.0})
    };
    scenario["runs"] = (0..count).map(run).collect();
    scenario.to_string()
}

fn ids_under(ran: &Ran, key: &str) -> BTreeSet<u64> {
    ran.result[key].as_array().into_iter().flatten().filter_map(|row| row["id"].as_u64()).collect()
}

struct Case<'a> {
    step: &'a Step,
    runs: &'a [RunInfo],
    schedule: &'a Schedule,
}

impl Case<'_> {
    fn judge(&self) -> Option<Breach> {
        let Step { module, ran, interrupt_after, .. } = self.step;
        let has_met_faults = ran.began.as_secs_f64() <= self.schedule.calm_from;
        let (breach, what): (fn(String) -> Breach, _) = match (*module, ran.outcome()) {
            ("job_list" | "approval_list" | "idle_wait", _) if !ran.posts().is_empty() => {
                (Breach::WrongVerdict, Some("it wrote".to_owned()))
            }
            (_, "unreachable") if has_met_faults => return None,
            (_, "interrupted") if interrupt_after.is_some() => return None,
            ("workflow_approval", "refused") if self.schedule.has_final_refusal => return None,
            ("workflow_approval", "wait_timeout") if has_met_faults => return None,
            ("workflow_approval", _) => (Breach::WrongVerdict, self.decision()),
            ("job_list", "successful") => (Breach::WrongVerdict, self.listing("results", |_| true)),
            ("approval_list", "successful") => {
                (Breach::WrongVerdict, self.listing("approvals", |run| run.kind == Kind::Approval))
            }
            ("idle_wait", "successful") if self.missed_run().is_some() => {
                (Breach::EarlyPass, self.missed_run())
            }
            ("idle_wait", "successful" | "wait_timeout") => (Breach::Overrun, self.timing()),
            _ => (Breach::WrongVerdict, Some(String::new())),
        };
        what.map(|what| breach(format!("{module} ended {}: {what}. {}", ran.outcome(), ran.msg())))
    }

    /// The ids of the runs that `keep` takes, which were created by `from` and went on at `until`.
    fn active(
        &self,
        from: Duration,
        until: Duration,
        keep: impl Fn(&RunInfo) -> bool,
    ) -> BTreeSet<u64> {
        let is_active =
            |run: &&RunInfo| run.created <= from && run.finished.is_none_or(|end| end > until);
        self.runs.iter().filter(is_active).filter(|run| keep(run)).map(|run| run.id).collect()
    }

    /// A list has all that were active throughout the task, and none that never were.
    fn listing(&self, key: &str, keep: fn(&RunInfo) -> bool) -> Option<String> {
        let ran = &self.step.ran;
        let (least, most) =
            (self.active(ran.began, ran.ended, keep), self.active(ran.ended, ran.began, keep));
        let listed = ids_under(ran, key);
        (!least.is_subset(&listed) || !listed.is_subset(&most))
            .then(|| format!("it lists {listed:?}, and not from {least:?} to {most:?}"))
    }

    fn decision(&self) -> Option<String> {
        let Step { args, ran, .. } = self.step;
        let gate = self.runs.iter().find(|run| args["approval_id"] == run.id)?;
        let is_over = gate.finished.is_some_and(|end| end <= ran.ended);
        let wanted = if args["action"] == "deny" { "denied" } else { "approved" };
        let is_right = match ran.outcome() {
            "awaiting_approval" => {
                wanted == "approved" && gate.decided_by.as_deref() != Some("admin")
            }
            outcome => {
                is_over && outcome == true_outcome(gate) && ran.failed() == (outcome != wanted)
            }
        };
        (!is_right).then(|| format!("the approval was {}", true_outcome(gate)))
    }

    fn selects_inventory(&self) -> bool {
        self.step.args.get("inventory").is_some()
    }

    /// A run that matched for certain during all of the last poll, if there is one.
    fn missed_run(&self) -> Option<String> {
        let last = |text: &str| {
            let is_read =
                |sent: &&LoggedRequest| sent.path.contains(text) && sent.status == Some(200);
            self.step.ran.requests.iter().rfind(is_read).map(|sent| sent.time)
        };
        let Some(until) = last("order_by=-id") else { return Some("it never asked".to_owned()) };
        let from = last("id__gt=0").filter(|_| self.selects_inventory()).unwrap_or(until);
        let is_deployment = |run: &RunInfo| {
            run.name == "Deploy" || self.selects_inventory() && run.name == "Sliced"
        };
        let parent = |run: &RunInfo| self.runs.iter().find(|it| Some(it.id) == run.workflow_job);
        // Every gate comes before `Deploy`.
        let mut to_come = self.active(Duration::MAX, until, is_deployment);
        to_come.extend(self.active(from, until, |run| run.kind == Kind::Approval));
        let around: BTreeSet<u64> = (self.runs.iter().filter(|run| to_come.contains(&run.id)))
            .flat_map(|run| std::iter::successors(parent(run), |run| parent(run)))
            .filter(|_| self.selects_inventory())
            .map(|workflow| workflow.id)
            .collect();
        let missed = self.active(from, until, |run| is_deployment(run) || around.contains(&run.id));
        (!missed.is_empty()).then(|| format!("{missed:?} went on"))
    }

    /// It ends at its deadline, or soon after the last run that may match.
    fn timing(&self) -> Option<String> {
        let Step { args, ran, .. } = self.step;
        let (began, ended) = (ran.began.as_secs_f64(), ran.ended.as_secs_f64());
        let deadline = began + args["timeout"].as_f64()?;
        if ran.failed() && ended + SLACK < deadline || ended > deadline + CLOSING_TIME {
            return Some(format!("at {ended:.1} s, with its deadline at {deadline:.1} s"));
        }
        let may_match = |run: &&RunInfo| match self.selects_inventory() {
            true => ON_PROD.contains(&run.name.as_str()),
            false => run.name == "Deploy",
        };
        let matching = || self.runs.iter().filter(may_match);
        if !ids_under(ran, "jobs").is_subset(&matching().map(|run| run.id).collect()) {
            return Some("it waited for a run that does not match".to_owned());
        }
        let ends = matching().filter(|run| run.created <= ran.ended).map(|run| run.finished);
        let last_end = ends.collect::<Option<Vec<_>>>()?.into_iter().max().unwrap_or_default();
        let late = ended - last_end.as_secs_f64().max(began).max(self.schedule.calm_from);
        let queue = if self.schedule.is_slow { CLOSING_TIME } else { 0.0 };
        let loses_frames =
            ["mute", "drop_rate"].iter().any(|it| self.schedule.scenario.contains(it));
        let allowed = if loses_frames { MAX_SAFETY_GAP + SLACK } else { NOTICE_TIME };
        (late > allowed + queue).then(|| format!("{late:.1} s after the last run's end"))
    }
}

//! Missing is not empty. Whichever optional fields a controller leaves out, a task does and concludes the same,
//! or its result says what it could not tell. Fields that it does not know change nothing at all.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use bide_scenarios::{Ran, World, rewriting};
use fastrand::Rng;
use serde_json::{Map, Value, json};

/// An object's identity and status, and a list's rows. Every other field is optional.
const REQUIRED: [&str; 8] =
    ["id", "type", "name", "identifier", "username", "variable", "status", "results"];
/// The keys inside these are data, not fields. A count of hosts that is absent is zero.
const DATA: [&str; 5] =
    ["artifacts", "host_status_counts", "extra_vars", "extra_data", "ignored_fields"];
/// A node with neither field is that of a controller that retries nothing, so one of the two must stay.
const SIGNS_OF_RETRIES: [&str; 2] = [".max_retries", ".retry_attempts"];
const ROUNDS: usize = 4;

const SCENARIO: &str = "
inventories: [{name: Web, hosts: [web1, web2], sources: [{name: Cloud}]}]
projects: [{name: Site}]
credentials: [{name: Login}]
job_templates:
  - {name: Build, ask: [variables, limit], run: {duration: 3, artifacts: {version: 1.2.3}}}
  - {name: Labelled, ask: [labels, limit]}
  - {name: Sliced, ask: [variables], job_slice_count: 2}
  - {name: Survey, survey: [{variable: replicas, type: integer, required: true}]}
  - {name: Deploy, run: {tasks: [{name: Migrate, result: failed, hosts: [web2], msg: disk full}]}}
  - {name: Long, run: {duration: 900}}
  - {name: Flaky, run: {status: failed, duration: 3}, reruns: [{duration: 3}]}
workflows:
  - name: Inner
    nodes:
      - {identifier: gate, approval: Gate, decide: {after: 3}, success: [build], failure: [escalate]}
      - {identifier: build, job_template: Build}
      - {identifier: escalate, job_template: Build}
  - {name: Release, ask: [variables], nodes: [{identifier: inner, workflow: Inner}]}
  - name: Rollout
    nodes: [{identifier: deploy, job_template: Deploy, failure: [rollback]}, {identifier: rollback, job_template: Build}]
  - {name: Open, nodes: [{identifier: gate, approval: Gate}]}
  - {name: Expiring, nodes: [{identifier: gate, approval: Gate, timeout: 2}]}
";
const ASCENDER_WORKFLOWS: &str = "
  - {name: Quorum, nodes: [{identifier: gate, approval: Gate, required_approvals: 2}]}
  - {name: Lenient, nodes: [{identifier: gate, approval: Gate, timeout: 2, on_timeout: approve}]}
  - {name: Retried, nodes: [{identifier: flaky, job_template: Flaky, max_retries: 1}]}
";

struct Case {
    is_ascender: bool,
    /// A launch that comes first, with whole answers. `ID` in `args` stands for its run.
    before: Option<(&'static str, Value)>,
    module: &'static str,
    args: Value,
    faults: &'static str,
}

fn cases(is_ascender: bool) -> Vec<Case> {
    let case = |before, module, args| Case { is_ascender, before, module, args, faults: "[]" };
    let job = |name| Some(("job_launch", json!({"name": name})));
    let workflow = |name| Some(("workflow_launch", json!({"name": name, "wait": false})));
    let node = |name| json!({"workflow_job_id": "ID", "identifier": name});
    let keyed = |name| json!({"name": name, "idempotency_key": "one"});
    let rerun = |module, name| case(Some((module, keyed(name))), module, keyed(name));
    let limited = json!({"name": "Build", "limit": "web1", "extra_vars": {"a": 1}, "wait": true});
    let lost = "[{method: POST, path: launch/$, status: 504, acted: true}]";
    let mut cases = vec![
        case(None, "job_launch", limited.clone()),
        Case { faults: lost, ..case(None, "job_launch", limited) },
        Case { faults: lost, ..case(None, "job_launch", keyed("Build")) },
        case(None, "job_launch", json!({"name": "Deploy", "limit": "web1"})),
        case(None, "job_launch", json!({"name": "Survey", "extra_vars": {"replicas": 2}})),
        case(None, "job_launch", keyed("Labelled")),
        rerun("job_launch", "Build"),
        rerun("job_launch", "Labelled"),
        rerun("job_launch", "Sliced"),
        rerun("workflow_launch", "Release"),
        case(
            Some(("job_launch", keyed("Build"))),
            "job_launch",
            json!({"name": "Build", "idempotency_key": "one", "limit": "web1"}),
        ),
        case(None, "workflow_launch", json!({"name": "Release"})),
        case(None, "workflow_launch", json!({"name": "Release", "wait_for": "approval"})),
        case(None, "workflow_launch", json!({"name": "Rollout", "fail_on": ["handled_failure"]})),
        case(None, "project_update", json!({"name": "Site"})),
        case(
            None,
            "inventory_source_update",
            json!({"name": "Cloud", "inventory": "Web", "wait": true}),
        ),
        case(None, "inventory_source_update", json!({"inventory": "Web"})),
        case(
            None,
            "ad_hoc_command",
            json!({"inventory": "Web", "credential": "Login", "module_name": "ping", "wait": true}),
        ),
        case(
            None,
            "bulk_job_launch",
            json!({"jobs": [{"unified_job_template": 1, "limit": "web1"}]}),
        ),
        case(job("Deploy"), "job_wait", json!({"job_id": "ID"})),
        case(job("Build"), "job_wait", json!({"job_ids": ["ID"]})),
        case(job("Build"), "job_relaunch", json!({"job_id": "ID", "wait": true})),
        case(job("Long"), "job_cancel", json!({"job_id": "ID"})),
        case(workflow("Release"), "workflow_node_wait", node("gate")),
        case(workflow("Release"), "workflow_node_wait", node("build")),
        case(workflow("Release"), "workflow_node_wait", node("escalate")),
        case(workflow("Expiring"), "workflow_node_wait", node("gate")),
        case(workflow("Open"), "workflow_approval", node("gate")),
    ];
    if is_ascender {
        cases.extend([
            case(workflow("Quorum"), "workflow_approval", node("gate")),
            case(workflow("Lenient"), "workflow_node_wait", node("gate")),
            case(workflow("Retried"), "workflow_node_wait", node("flaky")),
        ]);
    }
    cases
}

/// A field by where it stands, as in `jobs/N/ summary_fields.created_by`.
type Fields = BTreeSet<String>;

/// Calls `visit` on each object in `value`, with its path.
fn each_object(
    value: &mut Value,
    path: &str,
    visit: &mut impl FnMut(&str, &mut Map<String, Value>),
) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| each_object(item, path, visit)),
        Value::Object(fields) => {
            visit(path, fields);
            for (key, item) in fields.iter_mut().filter(|(key, _)| !DATA.contains(&key.as_str())) {
                each_object(item, &format!("{path}{key}."), visit);
            }
        }
        _ => {}
    }
}

fn endpoint(url: &str) -> String {
    let path =
        url.split('?').next().unwrap().split("/api/").last().unwrap().trim_start_matches("v2/");
    let parts: Vec<_> =
        path.split('/').map(|part| if part.parse::<u64>().is_ok() { "N" } else { part }).collect();
    parts.join("/") + " "
}

struct Played {
    ran: Ran,
    /// The runs that users started, and the approvals that they decided or runs that they canceled.
    effects: Vec<Value>,
}

impl Played {
    fn verdict(&self) -> Value {
        let result = &self.ran.result;
        let artifacts = [&result["artifacts"], &result["jobs"][0]["artifacts"]];
        json!([result["outcome"], self.ran.failed(), self.ran.changed(), result["id"], artifacts])
    }

    fn is_like(&self, whole: &Self) -> bool {
        self.verdict() == whole.verdict()
            && self.effects == whole.effects
            && !self.has_more_doubt_than(whole)
    }

    /// Whether the result owns up to a doubt that the one from whole answers does not have.
    fn has_more_doubt_than(&self, whole: &Self) -> bool {
        ["unreachable", "launch_unknown"].contains(&self.ran.outcome())
            || self.ran.warnings().iter().any(|warning| !whole.ran.warnings().contains(warning))
            || self.ran.result["incomplete"].as_array().is_some_and(|gaps| {
                gaps.len() > whole.ran.result["incomplete"].as_array().map_or(0, Vec::len)
            })
    }
}

impl Case {
    fn play(&self, edit: impl FnMut(&str, &mut Map<String, Value>) + Send + 'static) -> Played {
        let (mode, more) =
            if self.is_ascender { ("ascender", ASCENDER_WORKFLOWS) } else { ("awx", "") };
        let world = World::new(&format!(
            "controller: {{mode: {mode}}}\nfaults: {}{SCENARIO}{more}",
            self.faults
        ));
        let id = self.before.clone().map_or(0, |(module, args)| world.task(module, args).id());
        let mut args: Value =
            self.args.to_string().replace("\"ID\"", &id.to_string()).parse().unwrap();
        (args["timeout"], args["retry_timeout"]) = (20.into(), 1.into());
        if self.module == "inventory_source_update" || self.module == "bulk_job_launch" {
            args["wait"] = true.into();
        }
        let edit = Arc::new(Mutex::new(edit));
        let plan = world.plan(self.module, args).wrap_network(move |network| {
            let edit = edit.clone();
            rewriting(network, move |request, body| {
                each_object(body, &endpoint(&request.url), &mut *edit.lock().unwrap())
            })
        });
        let ran = plan.run();
        let runs = world
            .sim(|sim| sim.runs())
            .into_iter()
            .filter(|run| run.id > id || run.cancel_requested);
        let effects = runs.filter_map(|run| match run.launch_type {
            "manual" | "relaunch" => Some(json!([run.name, run.prompts, run.cancel_requested])),
            _ => None,
        });
        Played { ran, effects: effects.collect() }
    }

    /// With whole answers, and the optional fields that they had.
    fn play_whole(&self) -> (Played, Fields) {
        let seen = Arc::new(Mutex::new(Fields::new()));
        let found = seen.clone();
        let played = self.play(move |path, fields| {
            let optional = fields.keys().filter(|key| !REQUIRED.contains(&key.as_str()));
            found.lock().unwrap().extend(optional.map(|key| format!("{path}{key}")));
        });
        let outcome = played.ran.outcome();
        assert!(
            !["invalid", "wait_timeout", "unreachable", "launch_unknown", "not_found"]
                .contains(&outcome),
            "{}",
            played.ran.msg()
        );
        (played, std::mem::take(&mut seen.lock().unwrap()))
    }

    fn play_without(&self, missing: &[String]) -> Played {
        let missing: Fields = missing.iter().cloned().collect();
        self.play(move |path, fields| {
            fields.retain(|key, _| !missing.contains(&format!("{path}{key}")))
        })
    }

    /// Describes each fault that the lack of `missing` shows. Where the task differs, the fields that make it differ
    /// are judged alone and added to `needed`, and the rest is tried again, so that no doubt hides a wrong answer.
    fn faults_without(
        &self,
        mut missing: Vec<String>,
        whole: &Played,
        needed: &mut Fields,
    ) -> Vec<String> {
        let mut faults = Vec::new();
        while !self.play_without(&missing).is_like(whole) {
            let cause = self.fewest_that_matter(&missing, whole);
            faults.extend(self.fault_without(&cause, whole));
            missing.retain(|field| *field != cause[0]);
            needed.insert(cause[0].clone());
        }
        faults
    }

    fn fault_without(&self, missing: &[String], whole: &Played) -> Option<String> {
        if SIGNS_OF_RETRIES.iter().all(|sign| missing.iter().any(|field| field.ends_with(sign))) {
            return None;
        }
        let played = self.play_without(missing);
        // No doubt excuses a launch that whole answers would not have led to.
        let is_excused =
            played.has_more_doubt_than(whole) && played.effects.len() <= whole.effects.len();
        let [gave, expected] = [&played, whole].map(|one| json!([one.verdict(), one.effects]));
        (gave != expected && !is_excused).then(|| {
            let (module, args, msg) = (self.module, &self.args, played.ran.msg());
            format!(
                "{module} {args} without {missing:?}\n    gave {gave} {msg}\n    not  {expected}"
            )
        })
    }

    /// Some of `missing` whose lack makes the task differ, with none to spare.
    fn fewest_that_matter(&self, mut missing: &[String], whole: &Played) -> Vec<String> {
        let mut cause = Vec::new();
        loop {
            let is_harmless = |count: &usize| {
                self.play_without(&[&cause, &missing[..*count]].concat()).is_like(whole)
            };
            if !cause.is_empty() && !is_harmless(&0) {
                return cause;
            }
            let last = Vec::from_iter(1..missing.len()).partition_point(is_harmless);
            cause.push(missing[last].clone());
            missing = &missing[..last];
        }
    }
}

fn check_missing_fields(is_ascender: bool) {
    let (mut random, mut faults, mut needed) = (Rng::with_seed(1), BTreeSet::new(), Fields::new());
    for case in cases(is_ascender) {
        let (whole, fields) = case.play_whole();
        // Fields that an earlier case needed are tried one by one, which spares the search for them.
        for field in fields.intersection(&needed) {
            faults.extend(case.fault_without(std::slice::from_ref(field), &whole));
        }
        for round in 0..ROUNDS {
            let share = if round == 0 { 1.0 } else { random.f64() };
            let missing =
                fields.difference(&needed).filter(|_| random.f64() < share).cloned().collect();
            faults.extend(case.faults_without(missing, &whole, &mut needed));
        }
    }
    faults.iter().for_each(|fault| println!("{fault}"));
    assert!(faults.is_empty());
}

#[test]
fn on_awx_no_missing_field_changes_a_verdict_in_silence() {
    check_missing_fields(false);
}

#[test]
fn on_ascender_no_missing_field_changes_a_verdict_in_silence() {
    check_missing_fields(true);
}

#[test]
fn unknown_fields_change_nothing() {
    let values = [
        json!(null),
        json!(true),
        json!(-1.5),
        json!("failed"),
        json!([7]),
        json!({"id": 7, "status": "failed"}),
    ];
    for (seed, case) in (0..).zip(cases(false).into_iter().chain(cases(true))) {
        let (mut random, values) = (Rng::with_seed(seed), values.clone());
        let played = case.play(move |path, fields| {
            // The keys of these are the names of hosts and groups.
            if !path.contains("event_data.") && !path.ends_with("/script/ ") {
                let ending = random.choice(["", "_nodes", "_id", "_on_launch"]).unwrap();
                fields.insert(
                    format!("new_{}{ending}", random.u8(..)),
                    random.choice(&values).unwrap().clone(),
                );
            }
        });
        let (whole, _) = case.play_whole();
        let seen = |played: &Played| {
            json!([played.verdict(), played.effects, played.ran.warnings(), played.ran.msg()])
        };
        assert_eq!(seen(&played), seen(&whole), "{} {}", case.module, case.args);
    }
}

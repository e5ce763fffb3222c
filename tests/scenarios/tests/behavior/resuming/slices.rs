use bide_scenarios::World;
use serde_json::{Value, json};

use super::{args, states};
use crate::support::{only_read, wrote_nothing};

fn sliced(mode: &str, rerun: &str) -> (World, u64) {
    let world = World::new(&format!(
        "controller: {{mode: {mode}}}
inventories: [{{name: Web, hosts: [a, b, c, d, e, f]}}]
job_templates:
  - name: Patch
    job_slice_count: 3
    run: {{tasks: [{{name: Reboot, result: failed, hosts: [b, f]}}], slice_artifacts: [{{first: true}}]}}
    reruns: [{rerun}]"
    ));
    let id =
        world.task("job_launch", json!({"name": "Patch", "wait": true})).fails_as("failed").id();
    (world, id)
}

fn of_jobs(world: &World, result: &Value, field: &str) -> Value {
    let jobs = result["jobs"].as_array().unwrap().iter();
    jobs.map(|job| world.call("GET", &format!("jobs/{}/", job["id"]), &Value::Null)[field].clone())
        .collect()
}

#[test]
fn only_the_failed_slices_run_again() {
    for mode in ["awx", "ascender"] {
        for (option, limits) in [("nodes", ["", ""]), ("hosts", ["b", "f"])] {
            let (world, old) = sliced(mode, "{artifacts: {again: true}}");
            let args = json!({"job_id": old, option: "failed", "wait": true});
            let plan = world.plan("job_relaunch", args.clone()).check_mode().run();
            only_read(plan.passes_as("check_mode").says("Remaining: Patch[2], Patch[3]."));

            let ran = world.task("job_relaunch", args);
            assert!(ran.passes_as("successful").changed());
            assert_eq!(of_jobs(&world, &ran.result, "job_slice_number"), json!([2, 3]));
            assert_eq!(of_jobs(&world, &ran.result, "limit"), json!(limits));
            assert_eq!(
                states(&ran),
                ["Patch[1] carried", "Patch[2] successful", "Patch[3] successful"]
            );
            let artifacts = &ran.result["artifacts"];
            assert_eq!((&artifacts["first"], &artifacts["again"]), (&json!(true), &json!(true)));
            assert_eq!(ran.result["resumed_from"], old);
        }
    }
}

#[test]
fn the_slices_share_one_deadline_and_are_not_run_twice_at_once() {
    let (world, old) = sliced("awx", "{duration: 500}");
    let ran = world.task("job_relaunch", args(old, json!({"timeout": 30})));
    assert!(ran.fails_as("wait_timeout").takes(30.0..33.0).changed());
    assert_eq!(of_jobs(&world, &ran.result, "status"), json!(["running", "running"]));
    wrote_nothing(
        world.task("job_relaunch", args(old, json!({}))).fails_as("refused").says("under way"),
    );
}

#[test]
fn a_slice_that_has_passed_since_is_run_again_with_a_warning() {
    let (world, old) = sliced("awx", "{}");
    let first = world.task("job_relaunch", args(old, json!({})));
    assert!(first.passes_as("successful").warnings().is_empty());
    let job = &first.result["jobs"][0]["id"];
    let plan = world.plan("job_relaunch", args(old, json!({}))).check_mode().run();
    plan.warns(&format!("seems to have passed already, as job {job},"));
}

#[test]
fn a_slice_that_fails_again_fails_the_task() {
    let (world, old) = sliced("awx", "{tasks: [{name: Reboot, result: failed, hosts: [f]}]}");
    let ran = world.task("job_relaunch", args(old, json!({})));
    assert_eq!(
        states(ran.fails_as("failed").says("Reboot"))[1..],
        ["Patch[2] successful", "Patch[3] failed"]
    );
}

#[test]
fn a_lost_answer_is_found_and_a_refusal_names_the_slices_that_started() {
    let (world, old) = sliced("awx", "{}");
    world.fault("{method: POST, path: /relaunch/, nth: 2, status: 504, acted: true}");
    let ran = world.task("job_relaunch", args(old, json!({"wait": false})));
    assert_eq!(
        of_jobs(&world, &ran.passes_as("unfinished").warns("Adopted").result, "job_slice_number"),
        json!([2, 3])
    );

    let (world, old) = sliced("awx", "{}");
    world.fault("{method: POST, path: /relaunch/, nth: 2, status: 400}");
    let ran = world.task("job_relaunch", args(old, json!({})));
    assert!(ran.fails_as("refused").says("Some slices were started").changed());
    assert_eq!(of_jobs(&world, &ran.result, "job_slice_number"), json!([2]));
}

#[test]
fn a_slice_that_was_adopted_without_a_key_is_not_canceled() {
    let (world, old) = sliced("awx", "{duration: 500}");
    world.fault("{method: POST, path: /relaunch/, nth: 2, status: 504, acted: true}");
    let ran =
        world.task("job_relaunch", args(old, json!({"timeout": 100, "on_timeout": "cancel"})));
    let adopted = ran.fails_as("wait_timeout").result["jobs"][1]["id"].as_u64().unwrap();
    assert!(!world.run(adopted).cancel_requested);
}

#[test]
fn a_stop_between_two_slices_cancels_the_first() {
    let stops = [json!({"timeout": 20, "on_timeout": "cancel"}), json!({"on_interrupt": "cancel"})];
    for stop in stops {
        let (world, old) = sliced("awx", "{duration: 500}");
        let second = world.sim(|sim| sim.runs()).last().unwrap().id;
        world.fault(&format!("{{method: POST, path: jobs/{second}/relaunch/, status: 429}}"));
        let ran = world.plan("job_relaunch", args(old, stop)).interrupt_after(25.0).run();
        assert!(ran.says("Some slices were started").failed());
        assert!(
            world.run(ran.result["jobs"][0]["id"].as_u64().unwrap()).cancel_requested,
            "{:#}",
            ran.result
        );
    }
}

//! What a run that passed may hide: the warnings, and `fail_on`.

use bide_scenarios::{Ran, World};
use serde_json::{Value, json};

/// Runs 1 to 7 are workflows, in the order below, and run 8 is a job without hosts.
fn controller() -> World {
    World::new(
        "
users: [{name: runner, execute: [Clean]}]
inventories: [{name: Web, hosts: [web1, web2, web3]}]
job_templates:
  - {name: Build, run: {artifacts: {version: 1}}}
  - {name: Deploy, run: {tasks: [{name: Migrate, result: failed, hosts: [web2], msg: disk full}]}}
  - {name: Idle, run: {no_hosts_matched: true}}
  - {name: Late, run: {no_hosts_matched: true, event_delay: 3}}
  - {name: Secret, run: {artifacts: {key: 1}, no_log_artifacts: true}}
  - {name: Sliced, job_slice_count: 3, ask: [limit], run: {artifacts: {same: 0}, slice_artifacts: [{slice: 1}, {slice: 2}]}}
workflows:
  - {name: Clean, nodes: [{job_template: Build}]}
  - name: Rollback
    nodes: [{identifier: deploy, job_template: Deploy, failure: [undo]}, {identifier: undo, job_template: Build}]
  - name: Denied
    nodes: [{identifier: gate, approval: Gate, decide: {after: 1, action: deny}, failure: [undo]},
            {identifier: undo, job_template: Build}]
  - {name: Outer, nodes: [{identifier: inner, workflow: Rollback}]}
  - {name: Empty, nodes: [{identifier: idle, job_template: Idle}]}
  - {name: Lagging, nodes: [{identifier: late, job_template: Late}]}
  - {name: Hidden, nodes: [{job_template: Secret}]}
runs:
  - {workflow: Clean, id: 1}
  - {workflow: Rollback, id: 2}
  - {workflow: Denied, id: 3}
  - {workflow: Outer, id: 4}
  - {workflow: Empty, id: 5}
  - {workflow: Lagging, id: 6}
  - {workflow: Hidden, id: 7}
  - {job_template: Idle, id: 8}
",
    )
}

/// The same wait on one run, and on a list that holds it.
fn both_waits(id: u64, fail_on: Value) -> [Ran; 2] {
    [json!({"job_id": id}), json!({"job_ids": [1, id]})].map(|mut args| {
        args["fail_on"] = fail_on.clone();
        controller().task("job_wait", args)
    })
}

#[test]
fn each_concern_is_a_warning_until_fail_on_lists_it() {
    let all = ["handled_failure", "no_hosts", "incomplete"];
    for (id, concern, text) in [
        (2, "handled_failure", "web2, task 'Migrate': disk full"),
        (3, "handled_failure", "'Gate' (gate) was not given: denied by admin"),
        (4, "handled_failure", "inner/deploy (job"),
        (5, "no_hosts", "without touching any host: idle (job"),
        (8, "no_hosts", "without touching any host"),
    ] {
        let others: Vec<_> = all.iter().filter(|other| **other != concern).collect();
        for ran in both_waits(id, json!(others)) {
            ran.passes_as("successful").warns(text);
        }
        let [one, many] = both_waits(id, json!([concern]));
        assert_eq!(one.fails_as("failed").says(text).result["status"], "successful");
        assert_eq!(many.fails_as("failed").says(text).result["jobs"][1]["status"], "successful");
    }
    for ran in both_waits(1, json!(all)) {
        assert_eq!(ran.passes_as("successful").warnings(), [""; 0]);
    }
}

#[test]
fn a_handled_failure_is_found_whatever_is_included() {
    let args = json!({"job_id": 2, "include": [], "fail_on": ["handled_failure"]});
    controller().task("job_wait", args).fails_as("failed").says("disk full");
}

#[test]
fn fail_on_waits_for_host_counts_that_come_late() {
    for ran in both_waits(6, json!(["no_hosts"])) {
        ran.fails_as("failed").says("without touching any host: late");
    }
}

#[test]
fn what_cannot_be_checked_fails_under_fail_on() {
    let as_runner =
        json!({"job_id": 1, "controller_oauthtoken": "runner-token", "fail_on": ["no_hosts"]});
    controller().task("job_wait", as_runner).fails_as("failed").says("could not be ruled out");

    let world = controller();
    world.fault("{path: nodes/, status: 502}");
    let ran =
        world.task("job_wait", json!({"job_id": 1, "include": [], "fail_on": ["handled_failure"]}));
    ran.fails_as("failed").says("could not be ruled out");
}

#[test]
fn artifacts_that_cannot_be_read_warn_with_the_role_and_the_way_out() {
    let wait = |more: Value| {
        let mut args = json!({"job_id": 1, "controller_oauthtoken": "runner-token"});
        args.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        controller().task("job_wait", args)
    };
    wait(json!({})).passes_as("successful").warns("read role").warns("leave it out of `include`");
    wait(json!({"fail_on": ["incomplete"]})).fails_as("failed").says("artifacts");
    let without = wait(json!({"fail_on": ["incomplete"], "include": ["nodes"]}));
    assert_eq!(without.passes_as("successful").warnings(), [""; 0]);
}

#[test]
fn hidden_artifacts_do_not_pass_for_none() {
    let ran = controller().task("job_wait", json!({"job_id": 7}));
    assert_eq!(ran.warns("marked `no_log`").result["incomplete"][0]["key"], "artifacts");
}

#[test]
fn slices_that_disagree_on_an_artifact_warn() {
    let ran = controller().task("job_launch", json!({"name": "Sliced", "wait": true}));
    ran.passes_as("successful").warns("different values for slice. `artifacts`").warns("`nodes`");
}

#[test]
fn a_slice_that_the_limit_leaves_empty_is_explained() {
    let ran =
        controller().task("job_launch", json!({"name": "Sliced", "limit": "web1", "wait": true}));
    ran.fails_as("failed")
        .says("no hosts to target")
        .says("one of 3 slices")
        .says("job_slice_count");
}

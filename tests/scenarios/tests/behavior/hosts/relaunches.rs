//! `hosts_left_out`, and `hosts: unfinished`.

use bide_scenarios::{Ran, World};
use serde_json::{Value, json};

use super::{controller, run};
use crate::support::{as_user, only_read, with, wrote_nothing};

const FOUR: &str = "web1,web2,web3,web4";

fn again(world: &World, id: u64, hosts: &str, more: Value) -> Ran {
    let args = json!({"job_id": id, "hosts": hosts, "wait": true, "include": "host_lists"});
    world.task("job_relaunch", with(&args, more))
}

#[test]
fn failed_hosts_alone_are_refused_when_others_were_never_reached() {
    for (slices, left_out) in [(1, "never reached: web3, web4."), (2, "never reached: web4.")] {
        let world = controller();
        let id = run(&world, "Rolling", json!({"limit": FOUR, "job_slice_count": slices})).id();
        for check in [true, false] {
            let ran = again(&world, id, "failed", json!({"_ansible_check_mode": check}));
            wrote_nothing(ran.fails_as("refused").says(left_out).says("hosts: unfinished"));
            assert_eq!(ran.failing_findings(), ["hosts_left_out"]);
        }
        let ran = again(&world, id, "failed", json!({"allow": "hosts_left_out"}));
        assert_eq!(
            ran.passes_as("successful").warns(left_out).result["host_lists"]["passed"],
            json!(["web2"])
        );
    }
}

#[test]
fn so_they_are_when_a_failed_host_is_in_no_inventory() {
    let world = controller();
    let id = run(&world, "Added", json!({})).id();
    wrote_nothing(
        again(&world, id, "failed", json!({})).fails_as("refused").says("does not have: fresh."),
    );
    let ran = again(&world, id, "failed", json!({"allow": "hosts_left_out"}));
    assert_eq!(ran.passes_as("successful").result["host_lists"]["passed"], json!(["web2"]));
}

#[test]
fn without_the_inventory_that_only_warns() {
    let world = controller();
    let id = run(&world, "Rolling", as_user("runner", json!({}))).id();
    again(&world, id, "failed", as_user("runner", json!({"fail_on": "hosts_left_out"})))
        .fails_as("refused");
    again(&world, id, "failed", as_user("runner", json!({})))
        .passes_as("successful")
        .warns("reached all of its hosts");
}

#[test]
fn unfinished_hosts_run_as_one_job_with_the_old_values() {
    for (slices, hosts) in [(1, json!(["web2", "web3", "web4"])), (2, json!(["web2", "web4"]))] {
        let world = controller();
        let id = run(
            &world,
            "Rolling",
            json!({"limit": FOUR, "job_slice_count": slices, "extra_vars": {"version": 2}}),
        )
        .id();
        only_read(
            again(&world, id, "unfinished", json!({"_ansible_check_mode": true}))
                .passes_as("check_mode"),
        );
        let ran = again(&world, id, "unfinished", json!({}));
        assert_eq!(ran.passes_as("successful").result["host_lists"]["passed"], hosts);
        let job = world.call("GET", &format!("jobs/{}/", ran.id()), &Value::Null);
        assert!(job["extra_vars"].as_str().unwrap().contains(r#""version": 2"#), "{job:#}");
        again(&world, ran.id(), "unfinished", json!({})).fails_as("refused").says("No host");
        again(&world, id, "unfinished", json!({"extra_vars": {"version": 3}}))
            .fails_as("invalid")
            .says("'version' is none");
    }
}

#[test]
fn unfinished_hosts_that_cannot_be_known_or_named_are_refused() {
    for (name, user, why) in [
        ("Fixed", "admin", "does not prompt for a limit"),
        ("Limited", "admin", "it has no recap"),
        ("Rolling", "runner", "needs the Read role on its inventory"),
        ("Added", "admin", "does not have: fresh."),
    ] {
        let world = controller();
        let id = run(&world, name, as_user(user, json!({}))).id();
        wrote_nothing(
            again(&world, id, "unfinished", as_user(user, json!({}))).fails_as("refused").says(why),
        );
    }
    let world = controller();
    let id = world.task("workflow_launch", json!({"name": "Night"})).id();
    again(&world, id, "unfinished", json!({})).fails_as("invalid");
}

#[test]
fn a_secret_must_be_given_again() {
    let world = World::new(
        "inventories: [{name: I, hosts: [a, b]}]\njob_templates: [{name: A, ask: [limit], survey: [{variable: key, type: password}], \
         run: {serial: 1, tasks: [{result: failed}]}, reruns: [{}]}]",
    );
    let secret = json!({"extra_vars": {"key": "hunter2-hunter2"}});
    let id = run(&world, "A", secret.clone()).id();
    wrote_nothing(
        again(&world, id, "unfinished", json!({}))
            .fails_as("refused")
            .says("hides the value of key"),
    );
    assert_eq!(
        again(&world, id, "unfinished", secret).passes_as("successful").result["limit"],
        "a,b"
    );
}

#[test]
fn a_workflows_variable_that_the_template_does_not_take_is_named() {
    let world = World::new(
        "job_templates: [{name: A, ask: [limit], run: {tasks: [{result: failed}]}}]\n\
         workflows: [{name: W, extra_vars: {version: 9}, nodes: [{job_template: A}]}]",
    );
    let ran = world.task("workflow_launch", json!({"name": "W"}));
    let id = ran.result["nodes"][0]["job_id"].as_u64().unwrap();
    again(&world, id, "unfinished", json!({}))
        .fails_as("refused")
        .says("was given version, for which 'A' does not prompt");
}

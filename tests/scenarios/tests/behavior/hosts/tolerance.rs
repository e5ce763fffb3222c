//! `max_unreachable` and `max_failed`.

use bide_scenarios::{World, rewriting};
use bide_transport::Request;
use serde_json::{Value, json};

use super::{controller, run, start};
use crate::support::{as_user, with};

#[test]
fn so_many_bad_hosts_pass_with_a_warning_and_one_more_fails() {
    for slices in [1, 3] {
        let patch = |more| {
            run(
                &controller(),
                "Patch",
                with(&json!({"job_slice_count": slices, "include": []}), more),
            )
        };
        for most in [json!(2), json!("20%")] {
            let ran = patch(json!({"max_unreachable": most}));
            assert_eq!(
                ran.passes_as("successful").warns("2 of 10 hosts unreachable (web7, web8)").result
                    ["status"],
                "failed"
            );
            assert_eq!(ran.warnings().len(), 1);
        }
        patch(json!({"max_unreachable": "19%"}))
            .fails_as("failed")
            .says("max_unreachable allows 1.");
        patch(json!({"max_failed": 2})).fails_as("failed").says("max_unreachable allows 0.");
    }
}

#[test]
fn nothing_else_is_covered() {
    let all = json!({"max_unreachable": "100%", "max_failed": "100%"});
    for (name, why) in [
        ("Rolling", "never reached 8 hosts (db1, db2, web3"),
        ("Fatal", "ended its playbook early"),
        ("Canary", "ended its playbook early"),
        ("Unparsed", "ended before Ansible counted"),
        ("Limited", "ended before Ansible counted"),
        ("Lost", "has not saved its recap"),
    ] {
        run(&controller(), name, all.clone()).fails_as("failed").says(why);
    }
    run(&controller(), "Crash", all.clone()).fails_as("error");
    let world = controller();
    let wait = |id| world.task("job_wait", with(&all, json!({"job_id": id})));
    wait(world.task("workflow_launch", json!({"name": "Night"})).id())
        .fails_as("failed")
        .says("cannot cover a workflow");
    let id = start(&world, "Patch");
    world.pass(7.0);
    world.task("job_cancel", json!({"job_id": id}));
    wait(id).fails_as("canceled");
}

#[test]
fn an_outage_is_no_pass_and_a_late_recap_is_waited_for() {
    run(&controller(), "Late", json!({"max_unreachable": 2})).passes_as("successful");
    for path in ["playbook_on_stats", "playbook_on_play_start", "script"] {
        let world = controller();
        let id = start(&world, "Patch");
        world.fault(&format!("{{path: {path}, status: 503}}"));
        assert!(
            world
                .task("job_wait", json!({"job_id": id, "max_unreachable": 2, "timeout": 60}))
                .failed(),
            "{path}"
        );
    }
}

#[test]
fn hosts_that_cannot_be_known_only_warn() {
    let ran = run(&controller(), "Patch", as_user("runner", json!({"max_unreachable": 2})));
    ran.passes_as("successful").warns("needs the Read role on its inventory");
}

#[test]
fn a_wholly_failed_batch_is_covered_only_if_no_other_host_is_left() {
    let rolling = |limit: &str| json!({"max_failed": 1, "limit": limit});
    for args in [rolling("web1,web2"), as_user("runner", rolling("all"))] {
        run(&controller(), "Rolling", args).fails_as("failed").says("ended its playbook early");
    }
    assert_eq!(
        run(&controller(), "Rolling", rolling("web2")).passes_as("successful").warnings().len(),
        1
    );
}

#[test]
fn a_failure_after_which_nothing_started_is_covered_with_a_doubt() {
    let ran = run(&controller(), "Added", json!({"max_failed": 2, "limit": "web1,web2"}));
    ran.passes_as("successful").warns("If its playbook sets any_errors_fatal");
}

#[test]
fn findings_still_count_and_a_look_agrees_with_a_wait() {
    let world = controller();
    let ran = run(&world, "Patch", json!({"max_unreachable": 2, "fail_on": "changed"}));
    assert_eq!(ran.fails_as("failed").failing_findings(), ["changed"]);
    for (most, outcome) in [(2, "successful"), (1, "failed")] {
        world
            .task("job_status", json!({"job_id": ran.id(), "max_unreachable": most}))
            .passes_as(outcome);
    }
}

#[test]
fn each_run_of_a_batch_is_judged_by_itself() {
    for fail_fast in [false, true] {
        let world = controller();
        let ids = ["Patch", "Late", "Ping"].map(|name| start(&world, name));
        let wait = |ids: &[u64]| {
            world.task(
                "job_wait",
                json!({"job_ids": ids, "max_unreachable": 2, "fail_fast": fail_fast}),
            )
        };
        assert_eq!(wait(&ids).passes_as("successful").warnings().len(), 2);
        let ran = wait(&[ids[0], start(&world, "Rolling")]);
        ran.fails_as("failed").warns("max_failed allows 0");
        assert_eq!([0, 1].map(|at| &ran.result["jobs"][at]["outcome"]), ["successful", "failed"]);
    }
}

#[test]
fn a_tolerance_that_cannot_work_is_invalid() {
    run(&controller(), "Patch", json!({"max_failed": "some"}))
        .fails_as("invalid")
        .says("as in 10%");
    run(&controller(), "Patch", json!({"max_failed": 1, "wait": false}))
        .fails_as("invalid")
        .says("max_failed would have no effect");
}

#[test]
fn a_failed_task_that_ran_once_for_all_is_not_covered() {
    let world = World::new(
        "inventories: [{name: I, hosts: [a, b]}]\n\
         job_templates: [{name: A, run: {tasks: [{name: First}, {name: Once, result: failed, hosts: [a]}]}}]",
    );
    let only_on_a = |_: &Request, body: &mut Value| {
        let rows = body.get_mut("results").and_then(Value::as_array_mut);
        rows.into_iter()
            .for_each(|rows| rows.retain(|it| it["task"] != "Once" || it["host_name"] != "b"));
    };
    let wait = world.plan("job_launch", json!({"name": "A", "wait": true, "max_failed": 1}));
    wait.wrap_network(move |it| rewriting(it, only_on_a))
        .run()
        .fails_as("failed")
        .says("ended its playbook early");
}

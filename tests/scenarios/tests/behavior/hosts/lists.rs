//! `host_lists`, and a list as `limit`.

use bide_scenarios::World;
use serde_json::{Value, json};

use super::{controller, report, run, start};
use crate::support::{as_user, with, wrote_nothing};

fn lists(more: Value) -> Value {
    with(&json!({"include": ["host_lists"]}), more)
}

fn of_patch() -> Value {
    json!({
        "passed": ["db1", "db2", "web1", "web2", "web3", "web4", "web5", "web6"],
        "changed": ["db1", "web1"], "failed": [], "unreachable": ["web7", "web8"], "not_reached": [],
    })
}

#[test]
fn a_host_of_an_earlier_play_is_not_reached_if_its_batch_never_came() {
    let world = controller();
    let id = run(&world, "Rolling", json!({"limit": "web1,web2,web3"})).id();
    // A first play has gathered facts on all three.
    let with_first_play = |request: &bide_transport::Request, body: &mut serde_json::Value| {
        let Some(rows) = body.get_mut("results").and_then(|it| it.as_array_mut()) else { return };
        if request.url.contains("no_hosts_remaining") {
            let place = json!({"play_uuid": "facts", "play_pattern": "all"});
            rows.insert(
                0,
                json!({"counter": 0, "event": "playbook_on_play_start", "event_data": place}),
            );
        } else if request.url.contains("playbook_on_stats") {
            rows[0]["event_data"]["ok"]["web3"] = 1.into();
        }
    };
    let wait = world.plan("job_wait", json!({"job_id": id, "include": ["host_lists", "hosts"]}));
    let ran = wait.wrap_network(move |it| bide_scenarios::rewriting(it, with_first_play)).run();
    let lists = &ran.result["host_lists"];
    assert_eq!(ran.result["hosts"]["web3"]["ok"], 1);
    assert_eq!([&lists["passed"], &lists["not_reached"]], [&json!(["web1"]), &json!(["web3"])]);
}

#[test]
fn a_job_its_slices_and_a_workflow_give_the_same_lists() {
    for ran in [
        run(&controller(), "Patch", lists(json!({}))),
        run(&controller(), "Patch", lists(json!({"job_slice_count": 3}))),
        controller().task("workflow_launch", lists(json!({"name": "Night"}))),
    ] {
        assert_eq!(ran.fails_as("failed").result["host_lists"], of_patch());
        assert_eq!(ran.result["incomplete"], json!([]));
    }
}

#[test]
fn the_message_says_that_more_hosts_failed_whatever_is_included() {
    for include in [json!([]), json!(["failures"])] {
        run(&controller(), "Patch", json!({"include": include}))
            .says("web7, task 'Reach'")
            .says("(and 1 more). ");
    }
}

#[test]
fn hosts_after_a_failed_batch_are_not_reached_within_the_limit_and_the_slice() {
    let ran = run(&controller(), "Rolling", lists(json!({"limit": "!db"})));
    assert_eq!(ran.result["host_lists"]["passed"], json!(["web1"]));
    assert_eq!(
        ran.result["host_lists"]["not_reached"],
        json!(["web3", "web4", "web5", "web6", "web7", "web8"])
    );
    let ran = run(&controller(), "Rolling", lists(json!({"job_slice_count": 2})));
    assert_eq!(ran.result["host_lists"]["not_reached"], json!(["db2", "web4", "web6", "web8"]));
}

#[test]
fn what_is_not_known_is_null_or_absent_and_never_empty() {
    let ran = run(&controller(), "Rolling", as_user("runner", lists(json!({}))));
    assert_eq!(
        ran.warns("needs the Read role on its inventory").result["host_lists"]["not_reached"],
        Value::Null
    );
    assert_eq!(ran.result["host_lists"]["failed"], json!(["web2"]));
    let ran = run(&controller(), "Limited", lists(json!({})));
    assert_eq!(ran.warns("ended before Ansible counted").result.get("host_lists"), None);
    // The first node passed on every host, and the second was stopped.
    let ran = controller().task("workflow_launch", lists(json!({"name": "Cut"})));
    assert_eq!(ran.result["host_lists"].get("passed"), Some(&Value::Null));
    run(&controller(), "Fatal", lists(json!({}))).warns("ended the playbook early");
}

#[test]
fn each_run_of_a_batch_has_its_own_hosts_and_the_result_has_all() {
    let world = controller();
    let ids = [run(&world, "Ping", json!({"limit": "db,web8"})).id(), start(&world, "Patch")];
    let ran = world.task("job_wait", json!({"job_ids": ids, "include": ["hosts", "host_lists"]}));
    let [ping, patch] = [0, 1].map(|at| &ran.result["jobs"][at]);
    assert_eq!(ping["host_lists"]["passed"], json!(["db1", "db2", "web8"]));
    assert_eq!((&patch["host_lists"], &ran.result["host_lists"]), (&of_patch(), &of_patch()));
    assert_eq!(
        [ping, patch, &ran.result].map(|it| it["hosts"]["db2"]["ok"].as_u64()),
        [1, 2, 3].map(Some)
    );
}

#[test]
fn the_runs_past_the_limit_of_a_batch_are_incomplete() {
    let world = World::new(
        "job_templates: [{name: A, allow_simultaneous: true}]\nruns: [{job_template: A, id: 1, count: 201, age: 60}]",
    );
    let ran =
        world.task("job_wait", json!({"job_ids": Vec::from_iter(1..=201), "include": ["hosts"]}));
    assert_eq!(ran.warns("for 200 runs only").result["incomplete"][0]["job_ids"], json!([201]));
}

#[test]
fn a_list_is_a_limit_and_no_survivors_never_means_everyone() {
    let world = controller();
    let ran = run(&world, "Ping", lists(json!({"limit": of_patch()["passed"]})));
    assert_eq!(ran.passes_as("successful").result["host_lists"]["passed"], of_patch()["passed"]);
    assert_eq!(
        run(&world, "Ping", json!({"limit": []})).fails_as("refused").failing_findings(),
        ["empty_limit"]
    );
    run(&world, "Ping", json!({"limit": [["web1"]]}))
        .fails_as("invalid")
        .says("no name or pattern");
}

#[test]
fn a_limit_that_is_too_long_or_masked_is_refused() {
    let long = json!(vec!["web1"; 27_000]);
    for (limit, why) in [(long, "128 KiB"), (json!(["********1"]), "a secret was masked")] {
        wrote_nothing(
            run(&controller(), "Ping", json!({"limit": limit})).fails_as("refused").says(why),
        );
        let ping =
            &controller().call("GET", "job_templates/?name=Ping", &Value::Null)["results"][0]["id"];
        let bulk = json!({"jobs": [{"unified_job_template": ping, "limit": limit}]});
        wrote_nothing(controller().task("bulk_job_launch", bulk).fails_as("refused").says(why));
    }
}

#[test]
fn the_report_files_have_the_hosts() {
    let file = |option, more| report(&controller(), "Patch", option, more);
    let outputs = file("outputs_file", lists(json!({})));
    assert!(outputs.ends_with("hosts_changed=db1,web1\nhosts_failed=\nhosts_unreachable=web7,web8\nhosts_not_reached=\n"), "{outputs}");
    assert!(outputs.contains(&format!("host_lists={}\n", of_patch())), "{outputs}");
    let summary = file("summary_file", json!({"include": ["hosts", "host_lists"]}));
    assert!(
        summary.contains("- ❌ 2 unreachable: `web7, web8`\n")
            && summary.contains("- ✅ `db1`: ok=2 changed=1\n"),
        "{summary}"
    );
    for (include, cases) in [("failures", 2), ("hosts", 10), ("host_lists", 10)] {
        let junit = file("junit_file", json!({"include": include}));
        assert_eq!(
            (junit.matches(r#"name="host "#).count(), junit.matches("<failure ").count()),
            (cases, 3),
            "{junit}"
        );
    }
}

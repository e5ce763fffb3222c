//! `fail_on: [changed]`, and `diffs`.

use bide_scenarios::World;
use serde_json::{Value, json};

use super::{controller, report, run, start};
use crate::support::{as_user, with};

fn check(more: Value) -> Value {
    let args = json!({"job_type": "check", "diff_mode": true, "extra_vars": {"password": "hunter2-hunter2"}});
    with(&args, more)
}

#[test]
fn a_change_is_silent_until_fail_on_names_it() {
    let ran = run(&controller(), "Drift", check(json!({})));
    assert_eq!(ran.passes_as("successful").result["job_type"], "check");
    assert!(ran.warnings().is_empty() && ran.requests.iter().all(|it| !it.path.contains("events")));
    let ran = run(&controller(), "Drift", check(json!({"fail_on": "changed", "include": []})));
    ran.fails_as("failed").says("The check would change 3 hosts: db2, web1, web2");
    run(&controller(), "Drift", json!({"fail_on": "changed"}))
        .fails_as("failed")
        .says("The job changed 3 hosts");
    run(&controller(), "Drift", check(json!({"fail_on": "changed", "limit": "db1"})))
        .passes_as("successful");
}

#[test]
fn a_change_is_found_in_a_workflow_and_in_a_batch() {
    let audit = |more| {
        controller()
            .task("workflow_launch", with(&json!({"name": "Audit", "fail_on": "changed"}), more))
    };
    assert_eq!(
        audit(json!({})).says("The check at drift would change").failing_findings(),
        ["changed:drift"]
    );
    audit(json!({"allow": "changed:drift"})).passes_as("successful");
    let world = controller();
    let ids = [start(&world, "Ping"), start(&world, "Drift")];
    let ran = world.task("job_wait", json!({"job_ids": ids, "fail_on": "changed"}));
    assert_eq!([0, 1].map(|at| &ran.result["jobs"][at]["outcome"]), ["successful", "failed"]);
}

#[test]
fn a_recap_that_is_late_is_waited_for_and_one_that_cannot_be_read_fails() {
    let scenario = |run| {
        World::new(&format!(
            "users: [{{name: runner, execute: [W]}}]\njob_templates: [{{name: A, run: {{{run}}}}}]\n\
             workflows: [{{name: W, nodes: [{{job_template: A}}]}}]"
        ))
    };
    let args = json!({"name": "W", "fail_on": "changed"});
    scenario("event_delay: 90, tasks: [{result: changed}]")
        .task("workflow_launch", args.clone())
        .fails_as("failed")
        .says("changed 1 host");
    scenario("")
        .task("workflow_launch", as_user("runner", args.clone()))
        .fails_as("failed")
        .says("Cannot tell whether");
    scenario("late_events: {6: 90}")
        .task("workflow_launch", with(&args, json!({"timeout": 40})))
        .fails_as("wait_timeout");
}

#[test]
fn hosts_with_one_diff_share_an_entry_across_slices_and_secrets_stay_out() {
    for slices in [1, 3] {
        let ran = run(
            &controller(),
            "Drift",
            check(json!({"include": "diffs", "job_slice_count": slices})),
        );
        let diffs = json!([
            {"path": null, "task": "Motd", "hosts": ["db2", "web1", "web2"], "diff": "--- before\n+++ after\n-old\n+new\n"},
            {"path": null, "task": "Login", "hosts": ["db2"], "diff": "+password=********\n"},
        ]);
        assert_eq!((&ran.result["diffs"], &ran.result["incomplete"]), (&diffs, &json!([])));
    }
    let ran = controller().task("workflow_launch", json!({"name": "Audit", "include": "diffs"}));
    assert_eq!(ran.result["diffs"][0]["path"], "drift");
}

#[test]
fn no_diffs_without_diff_mode_is_incomplete() {
    run(&controller(), "Drift", json!({"include": "diffs"}))
        .passes_as("successful")
        .warns("No job ran in diff mode");
}

#[test]
fn what_is_cut_is_incomplete() {
    let task = |number| {
        format!(
            "{{name: T{number}, result: changed, diff: {}}}",
            if number == 0 {
                format!("&big \"{}\"", "+0123456789\\n".repeat(6000))
            } else {
                "*big".to_owned()
            }
        )
    };
    let tasks = Vec::from_iter((0..66).map(task)).join(", ");
    let world = World::new(&format!(
        "job_templates: [{{name: A, diff_mode: true, run: {{tasks: [{tasks}]}}}}]"
    ));
    let ran = run(&world, "A", json!({"include": "diffs"}));
    assert_eq!(
        ran.warns("cut at 64 KiB").warns("first 4 MiB").result["diffs"].as_array().unwrap().len(),
        63
    );
}

#[test]
fn the_summary_says_check_and_has_diff_blocks_and_the_other_files_have_none() {
    let file = |option| {
        report(
            &controller(),
            "Drift",
            option,
            check(json!({"include": "diffs", "fail_on": "changed"})),
        )
    };
    let summary = file("summary_file");
    assert!(
        summary.contains("### ❌ `Drift` (check): `the check would change 3 hosts`"),
        "{summary}"
    );
    assert!(summary.contains("`'Motd' on 3 hosts: db2, web1, web2`\n\n```diff\n--- before\n+++ after\n-old\n+new\n```"), "{summary}");
    for text in ["junit_file", "outputs_file", "events_file"].map(file) {
        assert!(text.contains("failed") && !text.contains("+new"), "{text}");
    }
}

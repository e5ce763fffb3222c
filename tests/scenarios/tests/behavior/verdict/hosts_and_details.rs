//! Jobs that touched no host, and details that could not be read.

use bide_scenarios::World;
use serde_json::{Value, json};

use super::{both_waits, controller};

#[test]
fn a_run_that_touched_no_host_fails_even_if_its_counts_come_late() {
    for id in [5, 6, 14] {
        for ran in both_waits(id, &json!({})) {
            ran.fails_as("failed")
                .says("without touching any host")
                .says("add `allow: nothing_ran`.");
            assert_eq!(ran.result["findings"].as_array().unwrap().len(), 1);
        }
        for ran in both_waits(id, &json!({"allow": "nothing_ran"})) {
            // Counts that come late are not awaited for a mere warning.
            assert_eq!(ran.passes_as("successful").warnings().len(), usize::from(id != 6));
        }
    }
}

#[test]
fn one_idle_job_among_others_warns_until_fail_on_lists_it() {
    for ran in both_waits(11, &json!({})) {
        assert_eq!(
            ran.passes_as("successful").warns("idle (job").result["findings"][0]["path"],
            "idle"
        );
    }
    for ran in both_waits(11, &json!({"fail_on": "no_hosts"})) {
        assert_eq!(ran.fails_as("failed").failing_findings(), ["no_hosts:idle"]);
    }
    for ran in both_waits(1, &json!({"fail_on": ["handled_failure", "no_hosts", "incomplete"]})) {
        assert_eq!(ran.passes_as("successful").warnings(), [""; 0]);
    }
}

#[test]
fn jobs_that_the_user_may_not_read_give_one_warning_and_fail_under_fail_on() {
    let text =
        "Cannot tell whether any job touched a host: this user needs the Read role on 'Build'.";
    let wait = |fail_on| {
        let args = json!({"job_id": 1, "controller_oauthtoken": "runner-token", "include": [], "fail_on": fail_on});
        controller().task("job_wait", args)
    };
    assert_eq!(wait(json!([])).passes_as("successful").warnings(), [text]);
    wait(json!(["no_hosts"])).fails_as("failed").says(text);
    wait(json!(["nothing_ran"])).fails_as("failed").says(text);
}

#[test]
fn a_backlog_of_output_takes_no_retries_from_the_details() {
    for progress in ["status", "output"] {
        let world = World::new(
            "job_templates: [{name: A, run: {output_lines: 3000}}]\nruns: [{job_template: A, id: 1, age: 60}]",
        );
        world.fault("{path: counter__gt, kind: delay, seconds: 7}");
        world.fault("{path: playbook_on_stats, status: 502, count: 1}");
        let args =
            json!({"job_id": 1, "progress": progress, "include": "hosts", "fail_on": "incomplete"});
        world.task("job_wait", args).passes_as("successful");
    }
}

#[test]
fn the_findings_of_many_jobs_cost_a_request_for_each_page() {
    let requests = |runs: u64| {
        let world = World::new(&format!(
            "job_templates: [{{name: A}}]\nruns: [{{job_template: A, count: {runs}, age: 60}}]"
        ));
        let ran = world.task("job_wait", json!({"job_ids": Vec::from_iter(1..=runs)}));
        ran.passes_as("successful")
            .requests
            .iter()
            .filter(|it| it.path.contains("host_status_counts"))
            .count()
    };
    assert_eq!([1, 200, 600].map(requests), [1, 1, 3]);
}

#[test]
fn artifacts_that_cannot_be_read_warn_with_the_role_and_the_way_out() {
    let wait = |more: Value| {
        let mut args = json!({"job_id": 1, "controller_oauthtoken": "runner-token"});
        args.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        controller().task("job_wait", args)
    };
    wait(json!({}))
        .passes_as("successful")
        .warns("Read role on their templates: 'Build'")
        .warns("leave it out of `include`");
    wait(json!({"fail_on": ["incomplete"]})).fails_as("failed").says("artifacts");
    let without = wait(json!({"fail_on": ["incomplete"], "include": ["nodes"]}));
    assert_eq!(without.passes_as("successful").result["findings"], json!([]));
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

fn lagging() -> World {
    World::new(
        "
job_templates:
  - {name: Idle, run: {duration: 1, no_hosts_matched: true, event_delay: 200}}
  - {name: Broken, run: {duration: 3, status: failed}}
runs: [{job_template: Idle, id: 1}, {job_template: Broken, id: 2}]",
    )
}

#[test]
fn a_controller_that_is_far_behind_on_events_does_not_make_an_idle_job_pass() {
    for key in ["job_id", "job_ids"] {
        lagging().task("job_wait", json!({key: 1})).fails_as("failed").says("without touching");
        let ran = lagging().task("job_wait", json!({key: 1, "timeout": 10}));
        ran.fails_as("wait_timeout").says("cut short");
        let ran =
            lagging().task("job_wait", json!({key: 1, "timeout": 10, "allow": "nothing_ran"}));
        ran.passes_as("successful");
    }
}

#[test]
fn fail_fast_does_not_wait_for_the_hosts_of_another_job() {
    let args = json!({"job_ids": [1, 2], "fail_fast": true, "timeout": 20});
    let ran = lagging().task("job_wait", args);
    let jobs = &ran.fails_as("failed").result["jobs"];
    assert_eq!([&jobs[0]["outcome"], &jobs[1]["outcome"]], ["unfinished", "failed"]);
}

#[test]
fn many_jobs_whose_counts_are_late_pass_on_their_first_tasks() {
    let world = World::new(
        "job_templates: [{name: A, run: {duration: 100, event_delay: 90}}]\nruns: [{job_template: A, count: 8, age: 101}]",
    );
    let args = json!({"job_ids": Vec::from_iter(1..=8), "timeout": 30, "include": []});
    assert_eq!(world.task("job_wait", args).passes_as("successful").warnings(), [""; 0]);
}

#[test]
fn an_idle_job_fails_a_batch_that_waited_for_its_events() {
    let ran = controller().task("job_wait", json!({"job_ids": [14], "settle_timeout": 30}));
    assert_eq!(ran.fails_as("failed").failing_findings(), ["nothing_ran"]);
}

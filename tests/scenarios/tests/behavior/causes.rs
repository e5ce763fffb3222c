//! Why one run failed, wherever the controller keeps that.

use std::sync::Arc;

use bide_scenarios::{Ran, World};
use bide_transport::{Fault, Network, Request, Response, Socket, SocketRequest};
use serde_json::{Value, json};

pub const LINK: &str = "http://127.0.0.1:9/#/jobs/playbook/7/output";

/// Job 7 has just been launched on three hosts, and does this.
pub fn job(behavior: &str) -> World {
    World::new(&format!(
        "inventories: [{{name: Web, hosts: [web1, web2, web3]}}]
job_templates: [{{name: Deploy, run: {behavior}}}]
runs: [{{job_template: Deploy, id: 7}}]"
    ))
}

fn wait(behavior: &str) -> Ran {
    job(behavior).task("job_wait", json!({"job_id": 7}))
}

/// These fields of each entry of a list.
pub fn columns(list: &Value, fields: &[&str]) -> Value {
    let rows = list.as_array().unwrap_or_else(|| panic!("{list} is no list")).iter();
    rows.map(|row| fields.iter().map(|field| row[field].clone()).collect::<Value>()).collect()
}

#[track_caller]
pub fn is_whole(ran: &Ran) {
    assert_eq!(ran.result["incomplete"], json!([]));
}

#[track_caller]
pub fn lacks(ran: &Ran, key: &str, reason: &str) {
    let gaps = ran.result["incomplete"].as_array().unwrap();
    let is_it = |gap: &Value| gap["key"] == key && gap["reason"].as_str().unwrap().contains(reason);
    assert!(gaps.iter().any(is_it), "no {key}: {reason:?} in {gaps:#?}");
}

#[test]
fn the_host_and_task_that_failed_are_named_and_not_those_ignored_or_rescued() {
    let ran = wait(
        "{artifacts: {stage: migrate}, tasks: [
           {name: Probe, result: ignored, msg: harmless},
           {name: Try, result: rescued, hosts: [web1, web2], msg: rescued},
           {name: Migrate, result: failed, hosts: [web2], rc: 28, stderr: \"warming up\\ndisk full\"}]}",
    );
    ran.fails_as("failed");
    assert_eq!(
        ran.msg(),
        format!("Job with id 7 failed. job 7: web2, task 'Migrate': disk full. {LINK}")
    );
    insta::assert_snapshot!(format!("{:#}", ran.result));
}

#[test]
fn a_job_that_passes_has_no_failures_whatever_it_ignored_or_rescued() {
    let ran = wait("{tasks: [{name: Probe, result: ignored}, {name: Try, result: rescued}]}");
    assert_eq!(ran.passes_as("successful").result["failures"], json!([]));
}

#[test]
fn a_loop_item_an_unreachable_host_and_a_hidden_result_each_have_their_entry() {
    let ran = wait(
        "{tasks: [
           {name: Loop, result: failed, hosts: [web1], items: [a, b, c], failed_items: [b], msg: bad},
           {name: Ping, result: unreachable, hosts: [web2], msg: no route},
           {name: Secret, result: failed, hosts: [web3], msg: the pin is 1234, stderr: '1234', no_log: true}]}",
    );
    assert_eq!(
        columns(&ran.result["failures"], &["host", "task", "msg", "stderr"]),
        json!([
            ["web1", "Loop", "item b: bad", null],
            ["web2", "Ping", "unreachable: no route", null],
            ["web3", "Secret", "the output is hidden by no_log", null],
        ])
    );
}

#[test]
fn causes_outside_the_task_events_are_found() {
    let cases = [
        (
            r#"{status: failed, stdout: "[WARNING]: old\nERROR! no module 'x'\n\e[0;31m\e[0m\nThe error is in site.yml"}"#,
            "ERROR! no module 'x'",
        ),
        (r#"{status: failed, stdout: "starting\nKilled"}"#, "Killed"),
        (
            "{status: failed, job_explanation: Job terminated due to timeout}",
            "Job terminated due to timeout, at the controller's default limit",
        ),
        ("{status: canceled}", "canceled"),
    ];
    for (behavior, cause) in cases {
        let ran = wait(behavior);
        assert_eq!(ran.msg(), format!("Job with id 7 failed. job 7: {cause}. {LINK}"));
        is_whole(&ran);
    }
}

#[test]
fn an_error_whose_events_never_settle_fails_within_seconds_with_its_traceback() {
    let traceback =
        r#""Traceback (most recent call last):\n  File \"a.py\", line 1\n    go()\nOSError: gone""#;
    let ran = wait(&format!("{{result_traceback: {traceback}, stdout: hello, lost_events: [1]}}"));
    ran.fails_as("error").says("job 7: OSError: gone. ").takes(1.0..5.0);
    assert!(ran.result["failures"][0]["stderr"].as_str().unwrap().starts_with("Traceback"));
}

#[test]
fn a_failed_project_sync_is_followed_to_its_own_cause() {
    let world = World::new(
        "projects: [{name: Site, sync_before_jobs: true, run: {tasks: [{name: Update, result: failed, msg: no such branch}]}}]
job_templates: [{name: Deploy}]",
    );
    let ran = world.task("job_launch", json!({"name": "Deploy", "wait": true}));
    ran.fails_as("failed").says("job 1: project update 2 (Site) failed: no such branch. ");
    assert!(ran.msg().ends_with("/jobs/project/2/output"), "{}", ran.msg());
}

#[test]
fn every_kind_of_run_has_its_cause_and_its_output() {
    let world = World::new(
        "inventories: [{name: prod, sources: [{name: cloud, run: {status: failed, stdout: 'ERROR! no key'}}]}]
projects: [{name: Site, run: {tasks: [{name: Clone, result: failed, msg: no repo}]}}]
system_jobs: [{name: Cleanup, run: {status: failed, stdout: no room}}]
ad_hoc_commands: [{run: {tasks: [{name: shell, result: failed, rc: 3, stdout: oops}]}}]
runs: [{inventory_source: cloud}, {project: Site}, {system_job: Cleanup}, {ad_hoc_command: shell}]",
    );
    let causes = [
        ("inventory update 1", "ERROR! no key"),
        ("project update 2: localhost, task 'Clone'", "no repo"),
        ("system job 3", "no room"),
        ("ad hoc command 4: localhost, task 'shell'", "oops"),
    ];
    for (id, (place, words)) in (1..).zip(causes) {
        let ran = world
            .task("job_wait", json!({"job_id": id, "include": ["failures", "hosts", "stdout"]}));
        is_whole(ran.fails_as("failed").says(&format!("{place}: {words}. ")));
        assert!(ran.result["stdout"].as_str().unwrap().contains(words));
    }
}

#[test]
fn many_failed_hosts_are_counted_but_cost_one_page() {
    let world = World::new(
        "inventories: [{name: Wide, hosts: [], host_count: 400}]
job_templates: [{name: Deploy, run: {tasks: [{name: Patch, result: failed}]}}]
runs: [{job_template: Deploy, id: 7, age: 60}]",
    );
    let ran = world.task("job_status", json!({"job_id": 7}));
    assert_eq!(ran.result["failures"].as_array().unwrap().len(), 50);
    assert_eq!(ran.result["failures_omitted"], 350);
    assert_eq!(ran.requests.iter().filter(|it| it.path.contains("events")).count(), 2);
}

#[test]
fn one_failure_is_found_behind_a_thousand_rescued_errors() {
    let world = World::new(
        "inventories: [{name: Wide, hosts: [], host_count: 1000}]
job_templates: [{name: Deploy, run: {tasks: [{name: Try, result: rescued}, {name: Patch, result: failed, hosts: [host999]}]}}]
runs: [{job_template: Deploy, id: 7, age: 60}]",
    );
    is_whole(world.task("job_status", json!({"job_id": 7})).says("host999, task 'Patch'"));
}

#[test]
fn a_lost_event_never_puts_the_blame_on_a_rescued_task() {
    let tasks = "tasks: [{name: Try, result: rescued, hosts: [web2]}, {name: Migrate, result: failed, hosts: [web2]}]";
    let world = job(&format!("{{{tasks}}}"));
    world.pass(9.0);
    let last = |event: &str| {
        let list = format!("jobs/7/job_events/?event={event}&order_by=-counter");
        world.call("GET", &list, &Value::Null)["results"][0]["counter"].clone()
    };
    let ran = wait(&format!("{{{tasks}, lost_events: [{}]}}", last("runner_on_failed")));
    lacks(ran.says("job 7: web2: failed. "), "failures", "had not saved");

    let ran = wait(&format!("{{{tasks}, lost_events: [{}]}}", last("playbook_on_stats")));
    lacks(ran.says("web2, task 'Migrate'"), "failures", "A rescue may have handled it");
}

#[test]
fn the_cause_is_told_even_when_failures_are_not_included() {
    let ran = job("{tasks: [{name: Migrate, result: failed}]}")
        .task("job_wait", json!({"job_id": 7, "include": []}));
    ran.says("web1, task 'Migrate'");
    assert_eq!((ran.result.get("failures"), ran.result.get("artifacts")), (None, None));
}

#[test]
fn a_cut_leaves_no_piece_of_a_secret() {
    for length in (1975..2000).step_by(4).chain((280..300).step_by(4)) {
        let filler = "x".repeat(length);
        let ran = wait(&format!(
            "{{tasks: [{{name: T, result: failed, msg: {filler}admin-token, stderr: admin-token{filler}}}]}}"
        ));
        let text = ran.says("xxx").result.to_string();
        assert!(!text.contains("xa") && !text.contains("nx"), "{text}");
    }
}

#[test]
fn a_batch_explains_its_first_twenty_failed_runs() {
    let world = World::new(
        "inventories: [{name: Wide, hosts: [], host_count: 8}]
job_templates:
  - {name: Good, run: {artifacts: {version: 1}}}
  - {name: Bad, run: {tasks: [{name: Patch, result: failed, msg: disk full}]}}
runs: [{job_template: Good}, {job_template: Bad, count: 30}]",
    );
    let ran = world.task("job_wait", json!({"job_ids": (1..=31).collect::<Vec<_>>()}));
    ran.fails_as("failed").says(
        "30 of 31 runs did not succeed. job 2: host1, task 'Patch': disk full (and 7 more). ",
    );
    let jobs = ran.result["jobs"].as_array().unwrap();
    assert_eq!(jobs[0]["artifacts"], json!({"version": 1}));
    let explained: Vec<_> = jobs.iter().filter(|job| job.get("msg").is_some()).collect();
    assert_eq!(
        explained.iter().map(|job| job["id"].as_u64().unwrap()).collect::<Vec<_>>(),
        Vec::from_iter(2..=21)
    );
    for job in explained {
        assert_eq!(
            (job["failures"].as_array().unwrap().len(), &job["failures_omitted"]),
            (5, &json!(3))
        );
    }
    assert_eq!(ran.result["failures"].as_array().unwrap().len(), 8);
    assert_eq!(ran.requests.iter().filter(|it| it.path.contains("events")).count(), 40);
}

/// Empties the result of each failed task, as ansible-runner does when it is very large.
struct LargeResults(Arc<dyn Network>);

impl Network for LargeResults {
    fn send(&self, request: &Request) -> Result<Response, Fault> {
        let mut response = self.0.send(request)?;
        if request.url.contains("runner_on_failed") {
            let mut page: Value = serde_json::from_slice(&response.body).unwrap();
            for event in page["results"].as_array_mut().unwrap() {
                event["event_data"]["res"] = json!({});
            }
            response.body = page.to_string().into();
        }
        Ok(response)
    }

    fn open_socket(&self, request: SocketRequest) -> Box<dyn Socket> {
        self.0.open_socket(request)
    }
}

#[test]
fn a_loop_whose_results_were_dropped_is_explained_by_its_item() {
    job("{tasks: [{name: Loop, result: failed, hosts: [web2], items: [a, b], failed_items: [b], msg: bad}]}")
        .plan("job_wait", json!({"job_id": 7}))
        .wrap_network(|network| Arc::new(LargeResults(network)))
        .run()
        .says("web2, task 'Loop': item b: bad. ");
}

//! What Ascender's source says and its recordings do not show.

use bide_sim::Status;
use serde_json::{Value, json};

use crate::client::Client;

fn ascender(scenario: &str) -> Client {
    Client::new(&format!("controller: {{mode: ascender, scheduler_delay: 0}}\n{scenario}"))
}

#[test]
fn scripted_votes_count_each_user_once() {
    let mut it = ascender(
        "users: [{name: alice}, {name: bob}]
workflows:
  - name: W
    nodes:
      - approval: G
        required_approvals: 2
        decide: [{after: 1, by: alice, comment: Fine}, {after: 2, by: alice}, {after: 3, by: bob}]",
    );
    it.launch("workflow_job_templates/1", json!({}));
    assert_eq!(it.at(2.5).run(2).status, Status::Pending);
    assert_eq!(it.at(3.0).run(2).decided_by.as_deref(), Some("bob"));
    let votes: Vec<_> = it.sim.votes().into_iter().map(|it| (it.user, it.comment)).collect();
    assert_eq!(votes, [("alice".into(), "Fine".into()), ("bob".into(), String::new())]);
}

const FLAKY: &str = "job_templates: [{name: A, run: {status: error}, reruns: [{}]}]
workflows:
  - {name: W, nodes: [{identifier: a, job_template: A, max_retries: 2, retry_delay: 5}]}";

#[test]
fn a_node_shows_the_failed_job_until_it_is_retried() {
    let mut it = ascender(FLAKY);
    it.launch("workflow_job_templates/2", json!({}));
    let node = it.at(5.9).get("workflow_job_nodes/1/");
    assert_eq!(node["summary_fields"]["job"]["status"], "error");
    assert_eq!((&node["retry_attempts"], it.run(1).status), (&json!(0), Status::Running));
    let node = it.at(6.0).get("workflow_job_nodes/1/");
    assert_eq!((&node["job"], &node["retried_jobs"]), (&json!(3), &json!([2])));
    assert_eq!(it.at(7.0).run(1).status, Status::Successful);
}

#[test]
fn a_cancel_between_attempts_ends_the_retries() {
    let mut it = ascender(FLAKY);
    it.launch("workflow_job_templates/2", json!({}));
    assert_eq!(it.at(2.0).status("POST", "workflow_jobs/1/cancel/"), 202);
    assert_eq!(it.at(60.0).run(1).status, Status::Canceled);
    assert_eq!(it.sim.runs().len(), 2);
}

#[test]
fn canceled_jobs_denials_and_jobs_that_cannot_start_are_not_retried() {
    let mut it = ascender(
        "job_templates: [{name: A, run: {status: canceled}}, {name: B, inventory: null}]
workflows:
  - name: W
    nodes:
      - {job_template: A, max_retries: 2}
      - {approval: G, decide: {after: 1, action: deny}, max_retries: 2}
      - {job_template: B, max_retries: 2}",
    );
    it.launch("workflow_job_templates/3", json!({}));
    assert_eq!(it.at(60.0).run(1).status, Status::Failed);
    assert_eq!(it.column("workflow_job_nodes/", "retry_attempts"), json!([0, 0, 2]));
    assert_eq!(it.sim.runs().len(), 4);
}

#[test]
fn a_carried_over_rollback_is_skipped_once_its_branch_is_not_taken() {
    let mut it = ascender(
        "job_templates: [{name: A, run: {status: failed}, reruns: [{}]}, {name: B}]
workflows:
  - name: W
    nodes: [{job_template: A, failure: [undo]}, {identifier: undo, job_template: B}]",
    );
    it.launch("workflow_job_templates/3", json!({}));
    let new = it.at(10.0).post("workflow_jobs/1/relaunch/", json!({"nodes": "failed"})).json();
    let nodes = format!("workflow_jobs/{}/workflow_nodes/", new["id"]);
    assert_eq!(it.at(20.0).column(&nodes, "prior_run_elapsed")[1].as_f64(), Some(1.0));
    assert_eq!(it.column(&nodes, "do_not_run"), json!([false, true]));
}

#[test]
fn a_condition_reads_earlier_artifacts_as_json_or_text_and_fails_on_a_missing_one() {
    let mut it = ascender(
        "job_templates: [{name: A, run: {artifacts: {count: 3, ready: true}}}, {name: B}]
workflows:
  - name: W
    nodes:
      - {job_template: A, success: [test]}
      - identifier: test
        job_template: B
        conditions:
          - {node: float, artifact_key: count, expected_value: '3.0'}
          - {node: text, artifact_key: ready, expected_value: 'True', trigger: always}
          - {node: number, artifact_key: ready, expected_value: '1'}
          - {node: missing, artifact_key: nope, operator: ne, expected_value: x}
      - {identifier: float, job_template: B}
      - {identifier: text, job_template: B}
      - {identifier: number, job_template: B}
      - {identifier: missing, job_template: B}",
    );
    it.launch("workflow_job_templates/3", json!({}));
    it.at(60.0);
    let ran = ["float", "text", "number", "missing"].map(|name| it.node(name).is_some());
    assert_eq!(ran, [true, true, false, false]);
}

fn artifacts_of_two_jobs(second_job_vars: &str) -> Value {
    let mut it = ascender(&format!(
        "inventories: [{{name: Web, hosts: [web1, web2]}}]
job_templates:
  - {{name: A, run: {{tasks: [{{result: changed, hosts: [web1]}}]}}}}
  - {{name: B, extra_vars: {second_job_vars}, run: {{duration: 2}}}}
workflows: [{{name: W, nodes: [{{job_template: A}}, {{job_template: B}}]}}]"
    ));
    it.launch("workflow_job_templates/3", json!({}));
    it.at(60.0).run(1).artifacts.into()
}

#[test]
fn automatic_artifacts_are_combined_across_jobs() {
    let artifacts = artifacts_of_two_jobs("{}");
    assert_eq!(artifacts["ascender_stats_changed"], true);
    assert_eq!(artifacts["ascender_stats_changed_hosts"], json!(["web1"]));
    assert_eq!(artifacts["ascender_stats_non_changed_hosts"], json!(["web2"]));
    assert_eq!(
        artifacts_of_two_jobs("{ASCENDER_AUTO_STATS_MAX_HOSTS: 1}"),
        json!({
            "ascender_stats_changed": true,
            "ascender_stats_failed": false,
            "ascender_stats_hosts_truncated": true,
        })
    );
}

#[test]
fn a_federated_job_runs_on_the_members_that_its_limit_matches() {
    let mut it = ascender(
        "inventories:
  - {name: All, federated: [Web, Database]}
  - {name: Web, hosts: [web1]}
  - {name: Database, hosts: [db1]}
job_templates: [{name: A, ask: [limit]}]",
    );
    it.launch("job_templates/1", json!({"limit": "db*"}));
    assert_eq!(it.at(60.0).column("jobs/", "inventory"), json!([3]));
    assert_eq!(it.run(1).status, Status::Successful);
}

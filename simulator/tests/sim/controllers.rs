//! How controllers differ, and what AWX's source says about roles, projects and labels.

use bide_sim::{Request, Status};
use serde_json::json;

use crate::client::Client;

#[test]
fn the_gateway_refuses_and_a_proxy_accepts_without_acting() {
    for (kind, status, opening) in [
        ("gateway_database", 403, r#"{"details":"Unable to connect to database"#),
        ("gateway_scope", 403, r#"{"details":"Token has insufficient scope"#),
        ("gateway_bare", 403, ""),
        ("noop", 204, ""),
    ] {
        let mut it =
            Client::new(&format!("job_templates: [{{name: A}}]\nfaults: [{{kind: {kind}}}]"));
        let launch =
            it.request("POST", "job_templates/1/launch/").with_header("Accept", "application/json");
        let response = it.sim.handle(it.now, &launch).response;
        let body = String::from_utf8(response.body).unwrap();
        assert!(body.starts_with(opening) && body.is_empty() == opening.is_empty(), "{body}");
        assert_eq!((response.status, it.sim.runs().len()), (status, 0));
    }
}

#[test]
fn unfiltered_counts_give_an_empty_page_a_next() {
    let mut it = Client::new(
        "controller: {unfiltered_counts: true}\nruns: [{ad_hoc_command: ping, count: 30}]",
    );
    let page = it.get("unified_jobs/?id=99");
    assert_eq!((&page["count"], &page["results"]), (&json!(30), &json!([])));
    assert_eq!(it.get(page["next"].as_str().unwrap())["next"], json!(null));
    assert_eq!(it.get("ad_hoc_commands/?id=99")["count"], 0);
}

#[test]
fn rows_without_artifacts_keep_their_variables_and_take_no_include() {
    for mode in ["awx", "ascender"] {
        let mut it = Client::new(&format!(
            "controller: {{mode: {mode}, rows_without_artifacts: true}}
job_templates: [{{name: A, run: {{artifacts: {{a: 1}}}}}}]
runs: [{{job_template: A, age: 60}}]"
        ));
        let row = &it.get("unified_jobs/")["results"][0];
        assert!(row.get("artifacts").is_none() && row["extra_vars"] == "{}");
        assert_eq!(it.status("GET", "jobs/?include=artifacts"), 400);
        assert_eq!(it.get("jobs/1/")["artifacts"]["a"], 1);
    }
}

#[test]
fn a_cache_repeats_an_answer_until_it_is_old_or_told_not_to() {
    let mut it = Client::new("controller: {cache: 60}\njob_templates: [{name: A}]");
    assert_eq!(it.get("jobs/")["count"], 0);
    it.launch("job_templates/1", json!({}));
    assert_eq!(it.at(59.0).get("jobs/")["count"], 0);
    assert_eq!(it.at(60.0).get("jobs/")["count"], 1);
    it.launch("job_templates/1", json!({}));
    let fresh = it.request("GET", "jobs/").with_header("Cache-Control", "no-cache");
    assert_eq!(it.sim.handle(it.now, &fresh).response.json()["count"], 2);
}

#[test]
fn awx_has_none_of_ascenders_pages_and_ignores_its_bodies() {
    let mut it = Client::new(
        "job_templates: [{name: A, run: {status: failed}}]
workflows: [{name: W, nodes: [{approval: G, success: [a]}, {identifier: a, job_template: A}]}]",
    );
    it.launch("workflow_job_templates/2", json!({}));
    assert_eq!(it.post("workflow_approvals/2/approve/", json!({"comment": "Fine"})).status, 204);
    assert!(it.sim.votes().is_empty() && it.get("").get("workflow_approval_votes").is_none());
    assert_eq!(it.status("GET", "workflow_approvals/2/votes/"), 404);
    assert_eq!(it.status("GET", "workflow_job_nodes/?max_retries=0"), 400);
    assert_eq!(
        it.at(9.0).post("workflow_jobs/1/relaunch/", json!({"nodes": "failed"})).status,
        201
    );
    assert_eq!(it.column("workflow_approvals/", "status"), json!(["successful", "pending"]));
}

#[test]
fn a_node_and_its_job_can_show_an_unknown_type() {
    let mut it = Client::new(
        "job_templates: [{name: A}]
workflows: [{name: W, nodes: [{job_template: A, unknown_type: policy_check}]}]",
    );
    it.launch("workflow_job_templates/2", json!({}));
    let summary = &it.get("workflow_job_nodes/1/")["summary_fields"];
    assert_eq!(summary["job"]["type"], "policy_check");
    assert_eq!(summary["unified_job_template"]["unified_job_type"], "policy_check");
    assert_eq!(it.column("unified_jobs/", "type"), json!(["workflow_job", "policy_check"]));
}

#[test]
fn capabilities_follow_roles_tokens_and_slices() {
    let mut it = Client::new(
        "users:
  - {name: reader, read: ['*']}
  - {name: runner, execute: ['*'], approve: [W], read_token: runner-read}
inventories: [{name: Web, host_count: 2}]
job_templates: [{name: A}, {name: Sliced, job_slice_count: 2}]
workflows: [{name: W, nodes: [{approval: G}]}]
runs: [{job_template: A}, {job_template: Sliced}, {workflow: W}]",
    );
    for (token, expected) in [
        ("reader-token", [false, false, false]),
        ("runner-token", [true, false, true]),
        ("runner-read", [false, false, false]),
        ("admin-token", [true, true, true]),
    ] {
        let shown = ["jobs/1", "workflow_jobs/2", "workflow_jobs/3"].map(|run| {
            let request = Request::new("GET", &format!("/api/v2/{run}/")).with_bearer(token);
            let run = it.sim.handle(it.now, &request).response.json();
            run["summary_fields"]["user_capabilities"]["start"].as_bool().unwrap()
        });
        assert_eq!(shown, expected, "{token}");
    }
    for (user, may) in [("reader", false), ("runner", true)] {
        it.user = user;
        assert_eq!(it.column("workflow_approvals/", "can_approve_or_deny"), json!([may]));
    }
    assert_eq!(it.status("POST", "workflow_jobs/2/relaunch/"), 201);
}

#[test]
fn roles_can_be_taken_away_during_a_run() {
    let mut it = Client::new(
        "users: [{name: bob, execute: [A, B], loses_roles: {at: 5, on: [A]}}]
job_templates: [{name: A, run: {duration: 60}}, {name: B}]
runs: [{job_template: A}, {job_template: B}]",
    );
    it.user = "bob";
    assert_eq!(it.at(4.0).column("unified_jobs/", "id"), json!([1, 2]));
    assert_eq!(it.at(5.0).column("unified_jobs/", "id"), json!([2]));
    assert_eq!(it.status("GET", "jobs/1/"), 403);
    assert!(it.sim.remove_roles(it.now, "bob", "B") && !it.sim.remove_roles(it.now, "bob", "*"));
    assert_eq!(it.status("GET", "jobs/2/"), 403);
}

#[test]
fn a_failed_project_update_stops_launches_until_one_succeeds() {
    let mut it = Client::new(
        "projects: [{name: P, revision: '', reruns: [{status: failed}]}]
job_templates: [{name: A}]
workflows: [{name: W, nodes: [{identifier: a, job_template: A}]}]",
    );
    let problem = "Missing a revision to run due to failed project update.";
    let refusal = json!({"playbook": [problem]});
    assert_eq!(it.get("projects/3/")["scm_revision"], "");
    assert_eq!(it.get("job_templates/1/")["summary_fields"]["project"]["status"], "failed");
    assert_eq!(it.post("job_templates/1/launch/", json!({})).json(), refusal);
    it.launch("workflow_job_templates/2", json!({}));
    let job = it.get("jobs/2/");
    assert!(job["status"] == "error" && job["job_explanation"] == problem);
    assert!(job["result_traceback"].as_str().unwrap().trim_end().ends_with(problem));

    it.post("projects/3/update/", json!({}));
    it.at(5.0).launch("job_templates/1", json!({}));
    it.post("projects/3/update/", json!({}));
    assert_ne!(it.at(10.0).get("projects/3/")["scm_revision"], "");
    assert_eq!(it.post("job_templates/1/launch/", json!({})).json(), refusal);
}

#[test]
fn a_job_that_waits_for_capacity_says_so_after_30_seconds() {
    let mut it =
        Client::new("job_templates: [{name: A, run: {queued: 60, waits_for_capacity: true}}]");
    it.launch("job_templates/1", json!({}));
    assert_eq!(it.at(29.0).get("jobs/1/")["job_explanation"], "");
    assert!(it.at(30.0).text("jobs/1/").contains("not enough available capacity"));
    assert_eq!(it.at(70.0).run(1).status, Status::Successful);
}

#[test]
fn any_member_makes_a_label_once_and_it_goes_only_with_its_last_run() {
    let mut it = Client::new(
        "users: [{name: member, member_of: [Default]}, {name: stranger}]
job_templates: [{name: A, ask: [labels]}]",
    );
    let label = |name| json!({"name": name, "organization": 1});
    it.user = "stranger";
    assert_eq!(it.post("labels/", label("key:1")).status, 403);
    it.user = "member";
    let made = it.at(7.0).post("labels/", label("key:1")).json();
    assert_eq!(made["created"], "2026-01-01T00:00:07.000000Z");
    let second = it.post("labels/", label("key:1"));
    assert!(second.status == 400 && second.json()["__all__"].is_array());
    assert_eq!(it.post("labels/", label("unused")).status, 201);

    it.user = "admin";
    assert_eq!(it.status("DELETE", "labels/2/"), 405);
    for _ in 0..2 {
        it.launch("job_templates/1", json!({"labels": [1]}));
    }
    assert_eq!(it.at(60.0).status("DELETE", "jobs/1/"), 204);
    assert_eq!(it.sim.labels().len(), 2);
    assert_eq!(it.status("DELETE", "jobs/2/"), 204);
    assert_eq!(it.column("labels/", "name"), json!(["unused"]));
    assert_eq!(it.post("labels/", label("key:1")).status, 201);
}

#[test]
fn label_validation_refuses_a_colon() {
    let mut it = Client::new("controller: {label_validation: true}");
    let refusal = it.post("labels/", json!({"name": "key:1", "organization": 1}));
    assert!(refusal.status == 400 && refusal.json()["name"].is_array());
    assert_eq!(it.post("labels/", json!({"name": "key 1_a.b@c-d", "organization": 1})).status, 201);
}

//! Filters, roles and modes that the recordings do not show.

use bide_sim::Request;
use serde_json::json;

use crate::client::Client;

#[test]
fn filters_follow_relations_and_combine() {
    let mut it = Client::new(
        "users: [{name: bob}]
labels: [{name: key}]
job_templates: [{name: A}, {name: B, run: {duration: 99}}]
workflows: [{name: W, nodes: [{job_template: B}]}]
runs:
  - {job_template: A, age: 60, labels: [key]}
  - {job_template: B, age: 30, by: bob, launch_type: scheduled}
  - {workflow: W}",
    );
    for (query, ids) in [
        ("labels__name=key", json!([1])),
        ("not__labels__name=key", json!([2, 4])),
        ("created_by=2", json!([2])),
        ("created_by__username=admin&launch_type=manual", json!([1])),
        ("unified_job_node__workflow_job=3", json!([4])),
        ("unified_job_node__isnull=true&order_by=-id", json!([2, 1])),
        ("or__status=successful&or__id__gte=4", json!([1, 4])),
        ("created__gt=2025-12-31T23:59:00Z", json!([2, 4])),
        ("created__gte=2026-01-01T00:59:30%2B01:00", json!([2, 4])),
        ("job_template__name__iexact=b&order_by=name,-created", json!([4, 2])),
        ("order_by=-finished", json!([2, 4, 1])),
    ] {
        assert_eq!(it.column(&format!("jobs/?{query}"), "id"), ids, "{query}");
    }
    assert_eq!(it.column("unified_jobs/?type=workflow_job", "id"), json!([3]));
    assert_eq!(it.status("GET", "jobs/?extra_vars__contains=x"), 403);
    assert_eq!(it.status("GET", "unified_jobs/?job_template=1"), 400);
}

#[test]
fn labels_need_membership() {
    let mut it = Client::new(
        "users: [{name: member, member_of: [Default], execute: [A]}, {name: guest, execute: [A]}]\njob_templates: [{name: A, ask: [labels]}]",
    );
    let label = json!({"name": "key", "organization": 1});
    it.user = "member";
    assert_eq!([(); 2].map(|()| it.post("labels/", label.clone()).status), [201, 400]);
    it.launch("job_templates/1", json!({"labels": [1]}));
    assert_eq!(it.column("jobs/1/labels/", "name"), json!(["key"]));
    it.user = "guest";
    assert_eq!(it.post("labels/", json!({"name": "other", "organization": 1})).status, 403);
    assert_eq!(it.post("job_templates/1/launch/", json!({"labels": [1]})).status, 403);
    assert_eq!(it.get("jobs/1/labels/")["count"], 0);
}

#[test]
fn an_executor_cancels_only_their_own_active_jobs() {
    let mut it = Client::new(
        "users: [{name: bob, execute: ['*']}]\njob_templates: [{name: A}]\nruns: [{job_template: A}]",
    );
    it.user = "bob";
    it.launch("job_templates/1", json!({}));
    assert_eq!(
        [it.status("POST", "jobs/1/cancel/"), it.status("POST", "jobs/2/cancel/")],
        [403, 202]
    );
    assert_eq!(it.at(5.0).status("POST", "jobs/2/cancel/"), 403);
}

#[test]
fn a_bulk_job_is_readable_but_unlisted_for_its_creator() {
    let mut it = Client::new(
        "users: [{name: bob, execute: [A], member_of: [Default]}]\njob_templates: [{name: A}]",
    );
    it.user = "bob";
    assert_eq!(
        it.post("bulk/job_launch/", json!({"jobs": [{"unified_job_template": 1}]})).status,
        201
    );
    assert_eq!(it.get("workflow_jobs/1/workflow_nodes/")["count"], 1);
    assert_eq!(it.get("unified_jobs/?id=1")["count"], 0);
}

#[test]
fn external_users_get_no_tokens() {
    let mut it = Client::new("users: [{name: ldap, external: true}]");
    for (user, status) in [("ldap", 403), ("admin", 201)] {
        let request = Request::new("POST", "/api/v2/tokens/").with_basic(user, "password");
        assert_eq!(it.sim.handle(it.now, &request).response.status, status);
    }
    assert_eq!(it.sim.live_tokens().iter().map(|token| &token.user).collect::<Vec<_>>(), ["admin"]);
}

#[test]
fn the_gateway_moves_the_api_and_keeps_the_tokens() {
    let mut it = Client::new("controller: {mode: gateway}\nlabels: [{name: a}, {name: b}]");
    let root = it.get("/api/");
    assert_eq!(
        (&root["apis"]["controller"], root.get("current_version")),
        (&json!("/api/controller/"), None)
    );
    assert_eq!(it.get("/api/controller/")["current_version"], "/api/controller/v2/");
    assert_eq!(
        it.get("/api/controller/v2/labels/?page_size=1")["next"],
        "/api/controller/v2/labels/?page=2&page_size=1"
    );
    assert_eq!(
        [it.status("GET", "/api/v2/me/"), it.status("POST", "/api/controller/v2/tokens/")],
        [404, 404]
    );
    let token = it.post("/api/gateway/v1/tokens/", json!({})).json();
    assert_eq!(token["url"], "/api/gateway/v1/tokens/2/");
    assert_eq!(it.status("DELETE", "/api/gateway/v1/tokens/2/"), 204);
}

#[test]
fn links_can_forget_the_prefix_and_the_gateway() {
    for (wrong, url) in [(false, "/aap/api/controller/v2/users/1/"), (true, "/api/v2/users/1/")] {
        let mut it = Client::new(&format!(
            "controller: {{mode: gateway, prefix: aap/, wrong_links: {wrong}}}"
        ));
        assert_eq!(it.column("/aap/api/controller/v2/me/", "url"), json!([url]));
        assert_eq!(it.status("GET", "/api/"), 404);
    }
}

#[test]
fn the_token_endpoint_can_be_missing_and_the_clock_wrong() {
    let mut it = Client::new("controller: {token_endpoint: false, clock_offset: -60}");
    let response = it.at(1.5).post("tokens/", json!({}));
    assert_eq!(
        (response.status, response.header("date")),
        (404, Some("Wed, 31 Dec 2025 23:59:01 GMT"))
    );
    assert!(it.get("/api/v2/").get("tokens").is_none());
}

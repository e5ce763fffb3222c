//! Workflow templates that are made, changed and deleted through the API.

use bide_sim::Status;
use serde_json::{Value, json};

use crate::client::Client;

const SCENARIO: &str = "
users:
  - {name: owner, member_of: [Default], workflow_admin_of: [Default], execute: [Build]}
  - {name: colleague, member_of: [Default]}
  - {name: stranger}
credentials: [{name: Key}]
job_templates: [{name: Build, id: 1, ask: [limit]}, {name: Secret, id: 2}]
";

fn made(client: &mut Client, path: &str, body: Value) -> Value {
    let response = client.post(path, body);
    assert_eq!(response.status, 201, "{path}: {}", response.json());
    response.json()
}

/// `gate`, and then `build`. Gives the workflow, and the paths of it and its two nodes.
fn gated(client: &mut Client) -> (Value, [String; 3]) {
    client.user = "owner";
    let workflow =
        made(client, "workflow_job_templates/", json!({"name": "New", "organization": 1}));
    let path = format!("workflow_job_templates/{}/", workflow["id"]);
    let node = |made: Value| format!("workflow_job_template_nodes/{}/", made["id"]);
    let gate = node(made(client, &format!("{path}workflow_nodes/"), json!({"identifier": "gate"})));
    made(client, &format!("{gate}create_approval_template/"), json!({"name": "Go"}));
    let build = json!({"identifier": "build", "unified_job_template": 1, "limit": "all"});
    let build = node(made(client, &format!("{gate}success_nodes/"), build));
    (workflow, [path, gate, build])
}

#[test]
fn a_run_keeps_its_job_nodes_and_loses_its_approval_with_the_node() {
    for (deleted, ending) in [(2, Status::Successful), (1, Status::Failed)] {
        let mut client = Client::new(SCENARIO);
        let (_, paths) = gated(&mut client);
        let id = client.launch(paths[0].trim_end_matches('/'), json!({}));
        assert_eq!(client.at(1.0).status("DELETE", &paths[0]), 409);
        assert_eq!(client.status("DELETE", &paths[deleted]), 204);
        assert_eq!(client.status("GET", &paths[deleted]), 404);
        let gate = client.node("gate").unwrap().id;
        client.post(&format!("workflow_approvals/{gate}/approve/"), json!({}));
        assert_eq!(client.at(9.0).run(id).status, ending);
        assert_eq!(client.node("build").is_some(), ending == Status::Successful);
        assert_eq!(client.status("DELETE", &paths[0]), 204);
        client.user = "admin";
        assert_eq!(
            client.get(&format!("workflow_jobs/{id}/"))["workflow_job_template"],
            Value::Null
        );
    }
}

#[test]
fn writes_are_checked_as_awx_checks_them() {
    let mut client = Client::new(SCENARIO);
    let (_, [workflow, gate, build]) = gated(&mut client);
    let nodes = format!("{workflow}workflow_nodes/");
    let [gate_id, build_id] = [&gate, &build].map(|path| client.get(path)["id"].clone());
    for (path, body, status, words) in [
        (
            "workflow_job_templates/".to_owned(),
            json!({"name": "New", "organization": 1}),
            400,
            "already exists",
        ),
        ("workflow_job_templates/".to_owned(), json!({"name": "Homeless"}), 403, "permission"),
        (nodes.clone(), json!({"identifier": "gate"}), 400, "already exists"),
        (nodes.clone(), json!({"unified_job_template": 2}), 403, "permission"),
        (
            nodes.clone(),
            json!({"unified_job_template": 1, "forks": 3}),
            400,
            "not configured to prompt",
        ),
        (
            nodes,
            json!({"unified_job_template": 1, "extra_data": {"a": 1}}),
            400,
            "not allowed on launch",
        ),
        (format!("{build}always_nodes/"), json!({"id": gate_id}), 400, "Cycle detected"),
        (format!("{gate}failure_nodes/"), json!({"id": build_id}), 400, "Relationship not allowed"),
        (format!("{build}credentials/"), json!({"id": 1}), 403, "permission"),
        (
            format!("{workflow}survey_spec/"),
            json!({"name": "", "description": "", "spec": []}),
            400,
            "any items",
        ),
    ] {
        let response = client.post(&path, body);
        assert_eq!(response.status, status, "{path}");
        assert!(response.json().to_string().contains(words), "{path}: {}", response.json());
    }
}

#[test]
fn a_role_is_given_to_users_that_the_admin_can_see() {
    let mut client = Client::new(SCENARIO);
    let (workflow, [path, ..]) = gated(&mut client);
    let holders = format!(
        "roles/{}/users/",
        workflow["summary_fields"]["object_roles"]["approval_role"]["id"]
    );
    assert_eq!([3, 4].map(|id| client.post(&holders, json!({"id": id})).status), [204, 403]);
    assert_eq!(client.column(&holders, "username"), json!(["colleague"]));
    client.user = "colleague";
    assert_eq!(
        ["GET", "PATCH", "DELETE"].map(|method| client.status(method, &path)),
        [200, 403, 403]
    );
}

//! What a plan says of a launch.

use serde_json::json;

use super::*;
use crate::support::{as_user, with, without_roles, wrote_nothing};

fn release() -> Value {
    json!({"name": "Release", "limit": "web", "extra_vars": {"version": "new"}})
}

#[test]
fn each_node_has_its_condition_hosts_commit_and_variables() {
    let ran = controller("").task("plan", release());
    wrote_nothing(ran.passes_as("successful"));
    let plan = &ran.result["plan"];
    assert_eq!(paths(plan), ["build", "gate", "deploy", "rollback"]);
    assert_eq!((&plan["host_count"], &plan["since"]), (&json!(4), &Value::Null));
    let after_build = |key| json!({"key": key, "reason": "known after build"});
    let expected = json!({
        "path": "deploy", "parent": null, "type": "job", "template": "Deploy", "when": "after gate is approved",
        "inventory": "Prod", "limit": "web", "scm_branch": "main", "scm_revision": node(plan, "build")["scm_revision"],
        "job_type": "run", "tags": [], "skip_tags": [], "credentials": ["Key"],
        "hosts": ["web1", "web2", "web4"], "host_count": 3,
        "variables": {
            "retries": {"value": null, "source": null, "fallback": {"value": 3, "source": "template"}},
            "version": {"value": "new", "source": "launch", "replaces": {"value": "old", "source": "template"}},
        },
        "unknown": [after_build("variables.retries"), after_build("variables.*")],
    });
    assert_eq!(node(plan, "deploy"), &expected);
    assert_eq!(expected["scm_revision"].as_str().unwrap().len(), 40);
    let rollback = node(plan, "rollback");
    assert_eq!(
        (&rollback["when"], &rollback["tags"]),
        (&json!("if deploy fails"), &json!(["undo"]))
    );
}

#[test]
fn check_mode_returns_the_same_plan() {
    let world = controller("");
    for (module, args) in
        [("workflow_launch", release()), ("job_launch", json!({"name": "Deploy", "limit": "db"}))]
    {
        let checked = world.plan(module, args.clone()).check_mode().run();
        assert!(checked.result["plan"].is_object());
        assert_eq!(checked.result["plan"], world.task("plan", args).result["plan"]);
    }
}

#[test]
fn what_a_sync_may_change_is_unknown_only_after_it() {
    let world = controller(
        "  - name: Syncing
    nodes:
      - {identifier: before, job_template: Deploy, inventory: Cloud, success: [hosts]}
      - {identifier: hosts, inventory_source: Provider, success: [code]}
      - {identifier: code, project: Site, success: [after]}
      - {identifier: after, job_template: Deploy, inventory: Cloud}
      - {identifier: beside, job_template: Deploy, inventory: Cloud}
      - {identifier: live, job_template: Deploy, inventory: Live, scm_branch: next}
      - {identifier: moving, job_template: Moving}",
    );
    let plan = &world.task("plan", json!({"name": "Syncing"})).result["plan"];
    assert_eq!(
        (&node(plan, "before")["hosts"], &plan["host_count"]),
        (&json!(["old1"]), &Value::Null)
    );
    for (path, key, why) in [
        ("after", "hosts", "known after hosts"),
        ("beside", "host_count", "known after hosts"),
        ("after", "scm_revision", "known after code"),
        ("live", "hosts", "the inventory syncs on launch"),
        ("live", "scm_revision", "the job fetches its branch as it starts"),
        ("moving", "scm_revision", "the project updates on launch"),
    ] {
        assert_eq!(reason(node(plan, path), key), why);
    }
}

#[test]
fn a_read_token_with_only_execute_sees_what_it_can() {
    let ran = controller("")
        .task("plan", with(&release(), json!({"controller_oauthtoken": "runner-reads"})));
    let deploy = node(&ran.passes_as("successful").result["plan"], "deploy");
    assert_eq!((&deploy["inventory"], &deploy["limit"]), (&json!("Prod"), &json!("web")));
    assert_eq!(reason(deploy, "hosts"), "needs Read on the inventory Prod");
    let world = controller("");
    without_roles(world.plan("plan", as_user("approver", release())))
        .run()
        .fails_as("refused")
        .says("Execute role");
}

#[test]
fn no_secret_is_shown() {
    let world = controller(
        "  - name: Secret
    ask: [variables]
    extra_vars: {magic: from-the-workflow, db: {host: db1, password: nested-secret}, url: 'https://u:in-the-url@git/'}
    nodes: [{job_template: Asking, extra_vars: {env: dev}}, {job_template: Deploy, extra_vars: {apiKey: on-the-node}}]",
    );
    world.task("workflow_launch", json!({"name": "Secret"})).passes_as("successful");
    let ran =
        world.task("plan", json!({"name": "Secret", "extra_vars": {"magic": "from-the-launch"}}));
    for secret in ["from-the", "nested-secret", "in-the-url", "on-the-node"] {
        assert!(!ran.result.to_string().contains(secret), "{:#}", ran.result);
    }
    let variables = &node(&ran.result["plan"], "Deploy")["variables"];
    assert_eq!(variables["db"]["value"], json!({"host": "db1", "password": "$encrypted$"}));
    assert_eq!(ran.result["plan"]["since"]["changes"], json!([]));
}

#[test]
fn it_compares_with_the_last_run_that_passed_and_leaves_approvals_out_of_the_usual_time() {
    let world = controller("");
    let release_by_hand = |args: Value, action| {
        let gate = world.task("workflow_launch", with(&args, json!({"wait_for": "approval"})));
        world.pass(500.0);
        world.task(
            "workflow_approval",
            json!({"approval_id": gate.result["approval"]["id"], "action": action}),
        );
        world.task("job_wait", json!({"job_id": gate.id()})).id()
    };
    let passed =
        release_by_hand(json!({"name": "Release", "extra_vars": {"version": "1"}}), "approve");
    release_by_hand(json!({"name": "Release", "extra_vars": {"version": "2"}}), "deny");
    world.task("project_update", json!({"name": "Site"}));
    let plan = &world.task("plan", release()).result["plan"];
    assert_eq!((&plan["since"]["job_id"], &plan["usual_seconds"]), (&json!(passed), &json!(90)));
    let changes =
        plan["since"]["changes"].as_array().unwrap().iter().filter(|it| it["path"] == "deploy");
    let short = |it: &Value| {
        format!(
            "{} {:.9} {:.9}",
            it["key"].as_str().unwrap(),
            it["before"].to_string(),
            it["after"].to_string()
        )
    };
    assert_eq!(
        Vec::from_iter(changes.map(short)),
        [
            r#"limit "" "web""#,
            r#"scm_revision "00000000 "00000001"#,
            "host_count 4 3",
            r#"variables.version "1" "new""#
        ]
    );
}

#[test]
fn a_rolled_back_run_is_not_the_one_to_compare_with() {
    let world = World::new(
        "
job_templates: [{name: Deploy, reruns: [{status: failed}]}, {name: Undo}]
workflows: [{name: Ship, nodes: [{job_template: Deploy, failure: [undo]}, {identifier: undo, job_template: Undo}]}]
runs: [{workflow: Ship, id: 1, age: 100}, {workflow: Ship, id: 2, age: 50}]",
    );
    assert_eq!(world.task("plan", json!({"name": "Ship"})).result["plan"]["since"]["job_id"], 1);
}

#[test]
fn what_cannot_be_planned_says_why() {
    let world = controller("");
    world.task("plan", json!({"name": "Site"})).fails_as("not_found");
    world
        .task("plan", json!({"name": "Release", "job_type": "check"}))
        .fails_as("refused")
        .says("job_type");
    world
        .task("plan", json!({"job_id": 1, "limit": "web"}))
        .fails_as("invalid")
        .says("limit is for a launch");
}

#[test]
fn a_sync_that_is_under_way_is_not_called_a_failure() {
    let world = controller("");
    world.task("project_update", json!({"name": "Site", "wait": false}));
    let plan = &world.task("plan", json!({"name": "Restart"})).result["plan"];
    assert_eq!(reason(node(plan, "Restart"), "scm_revision"), "the project is being synced");
}

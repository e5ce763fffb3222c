//! Values that reach some nodes and not others.

use serde_json::json;

use super::*;
use crate::support::{as_user, with};

const MIXED: &str = "  - name: Mixed
    ask: [all]
    nodes: [{identifier: deploy, job_template: Deploy}, {identifier: restart, job_template: Restart}]
  - name: Outer
    ask: [all]
    nodes: [{identifier: deploy, job_template: Deploy}, {identifier: inner, workflow: Inner}]
  - {name: Closed, ask: [all], nodes: [{identifier: inner, workflow: Inner}]}
  - name: Ordinary
    ask: [all]
    nodes:
      - {identifier: build, job_template: Build, success: [deploy]}
      - {identifier: deploy, job_template: Deploy, always: [notify]}
      - {identifier: notify, job_template: Notify}
  - {name: Survey, ask: [all], nodes: [{identifier: asking, job_template: Asking}]}
runs: [{job_template: Notify, age: 100}, {job_template: Restart, age: 100}]";

#[test]
fn a_node_that_would_run_on_all_hosts_refuses_the_launch() {
    let (world, args) = (controller(MIXED), json!({"name": "Mixed", "limit": "web1"}));
    let ran = refused(&world, "workflow_launch", &args, &["ignored_scope:restart"]);
    ran.says("The limit does not reach restart, which would run on all hosts of Prod. Let 'Restart' prompt for it.");
    let allowed =
        world.task("workflow_launch", with(&args, json!({"allow": ["ignored_scope:restart"]})));
    assert_eq!(allowed.passes_as("successful").warnings(), [""; 0]);
    world.task("workflow_launch", json!({"name": "Mixed", "limit": "all"})).passes_as("successful");
}

#[test]
fn a_bulk_launchs_shared_limit_must_reach_every_job_on_its_inventory() {
    let jobs = json!([{"unified_job_template": 2}, {"unified_job_template": 3}]);
    let ran = controller("").task("bulk_job_launch", json!({"jobs": jobs, "limit": "web1"}));
    assert_eq!(ran.fails_as("refused").failing_findings(), ["ignored_scope:Restart"]);
}

#[test]
fn a_user_with_only_execute_gets_one_short_warning() {
    let world = World::new(
        "
users: [{name: runner, execute: [Mixed]}]
job_templates: [{name: Deploy, ask: [limit]}, {name: Restart}]
workflows: [{name: Mixed, ask: [limit], nodes: [{job_template: Deploy}, {job_template: Restart}]}]",
    );
    let args = as_user("runner", json!({"name": "Mixed", "limit": "localhost", "wait": false}));
    assert_eq!(
        world.task("workflow_launch", args.clone()).passes_as("unfinished").warnings(),
        [
            "Cannot check the workflow's nodes before the launch: this user needs the Read role on the template Deploy, the template Restart."
        ]
    );
    let strict = world.task("workflow_launch", with(&args, json!({"fail_on": ["ignored_scope"]})));
    assert_eq!(strict.fails_as("refused").failing_findings(), ["ignored_scope"]);
}

#[test]
fn a_nested_workflow_that_would_stay_on_prod_refuses_the_launch() {
    let args = json!({"name": "Outer", "inventory": "Staging"});
    let ran =
        refused(&controller(MIXED), "workflow_launch", &args, &["ignored_scope:inner/deploy"]);
    ran.says("which would run on Prod. Let 'Inner' prompt for it.");
}

#[test]
fn a_variable_that_a_nested_workflow_does_not_take_is_named_with_its_node() {
    let ran = controller(MIXED)
        .task("workflow_launch", json!({"name": "Outer", "extra_vars": {"version": "new"}}));
    ran.passes_as("successful").warns("The workflow at inner does not take version");
    let finding = &ran.result["findings"][0];
    assert_eq!((&finding["kind"], &finding["path"]), (&json!("ignored_value"), &json!("inner")));
}

#[test]
fn a_value_that_no_node_takes_falls_under_on_ignored() {
    let world = controller(MIXED);
    for (values, field) in [
        (json!({"limit": "web1"}), "limit"),
        (json!({"extra_vars": {"version": "new"}}), "extra_vars.version"),
    ] {
        let args = with(&values, json!({"name": "Closed"}));
        refused(&world, "workflow_launch", &args, &[]).says("no node's");
        let ran = world.task("workflow_launch", with(&args, json!({"on_ignored": "warn"})));
        assert_eq!(ran.passes_as("successful").result["ignored_fields"], json!([field]));
    }
}

#[test]
fn an_answer_that_a_nodes_survey_does_not_offer_warns() {
    let ran = controller(MIXED)
        .task("workflow_launch", json!({"name": "Survey", "extra_vars": {"env": "prdo"}}));
    ran.passes_as("successful").warns(r#"env takes one of ["dev","prod"], but asking would get"#);
}

#[test]
fn a_build_and_a_notification_on_localhost_need_no_allow() {
    for values in [json!({"limit": "web1"}), json!({"inventory": "Staging"})] {
        let ran =
            controller(MIXED).task("workflow_launch", with(&values, json!({"name": "Ordinary"})));
        ran.passes_as("successful");
    }
}

#[test]
fn a_nested_workflows_cleared_limit_is_found() {
    let world = controller(
        "  - {name: Cleared, limit: '', nodes: [{identifier: deploy, job_template: Deploy, limit: web1}]}
  - {name: Around, nodes: [{identifier: inner, workflow: Cleared}]}",
    );
    refused(&world, "workflow_launch", &json!({"name": "Around"}), &["empty_limit:inner/deploy"]);
}

#[test]
fn a_first_provisioning_needs_no_allow() {
    let world = World::new(
        "
inventories: [{name: New, hosts: [], sources: [{name: Cloud}]}]
job_templates: [{name: Provision, run: {hosts: [localhost]}}, {name: Configure, ask: [limit]}]
workflows:
  - name: Grow
    ask: [limit]
    nodes:
      - {job_template: Provision, success: [sync]}
      - {identifier: sync, inventory_source: Cloud, success: [configure]}
      - {identifier: configure, job_template: Configure}",
    );
    world
        .task("workflow_launch", json!({"name": "Grow", "limit": "web", "wait": false}))
        .passes_as("unfinished");
}

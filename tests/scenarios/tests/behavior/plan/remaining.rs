//! What remains of a run, and what an approver is shown.

use serde_json::json;

use super::*;
use crate::support::{as_user, with};

fn at_gate(world: &World, args: Value) -> Ran {
    world.task("workflow_launch", with(&args, json!({"wait_for": "approval", "include": ["plan"]})))
}

#[test]
fn a_run_at_its_gate_has_fewer_unknowns() {
    let world = controller("");
    let ran = at_gate(&world, json!({"name": "Release", "limit": "web1"}));
    let plan = &ran.passes_as("awaiting_approval").result["plan"];
    assert_eq!(paths(plan), ["deploy", "rollback"]);
    let deploy = node(plan, "deploy");
    assert_eq!((&deploy["unknown"], &deploy["hosts"]), (&json!([]), &json!(["web1"])));
    assert_eq!(deploy["variables"]["image"], json!({"value": 7, "source": "artifact"}));
    assert_eq!(deploy["variables"]["api_token"]["value"], "$encrypted$");
    for same in [
        world.task("plan", json!({"job_id": ran.id()})),
        world.task("plan", json!({"job_id": ran.result["approval"]["id"]})),
        world.task("job_status", json!({"job_id": ran.id(), "include": ["plan"]})),
    ] {
        assert_eq!(&same.result["plan"], plan);
    }
}

#[test]
fn an_approval_covers_what_follows_it_also_outside_its_workflow() {
    let world = controller(
        "  - {name: Gate, nodes: [{identifier: gate, approval: Gate, success: [restart]}, {identifier: restart, job_template: Restart}]}
  - name: Outer
    nodes:
      - {identifier: inner, workflow: Gate, success: [deploy]}
      - {identifier: deploy, job_template: Deploy}
      - {identifier: other, approval: Other, success: [aside]}
      - {identifier: aside, job_template: Restart}",
    );
    let run = world.task("workflow_launch", json!({"name": "Outer", "wait": false})).id();
    world.pass(5.0);
    let listed = world.task("approval_list", json!({"include": ["plan"]}));
    let plans = Vec::from_iter(
        listed.result["approvals"].as_array().unwrap().iter().map(|it| paths(&it["plan"])),
    );
    assert_eq!(plans, [vec!["aside"], vec!["inner/restart", "deploy"]]);
    assert_eq!(paths(&world.task("plan", json!({"job_id": run})).result["plan"]).len(), 3);
}

#[test]
fn two_runs_at_one_gate_show_their_own_targets() {
    let world = controller("");
    at_gate(&world, json!({"name": "Release", "limit": "web1", "inventory": "Prod"}));
    at_gate(&world, json!({"name": "Release"}));
    let listed = world.task("approval_list", json!({"include": ["plan"]}));
    let shown = |it: &Value| {
        json!([it["limit"], it["inventory"], it["plan"]["host_count"], it["artifacts"]["image"]])
    };
    let rows = Vec::from_iter(listed.result["approvals"].as_array().unwrap().iter().map(shown));
    assert_eq!(rows, [json!(["web1", "Prod", 1, 7]), json!([null, null, 4, 7])]);
}

#[test]
fn an_approver_with_no_other_role_is_told_what_is_unknown() {
    let world = World::new(
        "
users: [{name: approver, approve: [Ship]}]
job_templates: [{name: Deploy, ask: [limit]}]
workflows: [{name: Ship, ask: [limit], nodes: [{approval: Gate, success: [deploy]}, {identifier: deploy, job_template: Deploy}]}]",
    );
    at_gate(&world, json!({"name": "Ship", "limit": "localhost"}));
    let listed = world.task("approval_list", as_user("approver", json!({"include": ["plan"]})));
    let row = &listed.result["approvals"][0];
    assert_eq!(row["limit"], "localhost");
    assert_eq!(reason(node(&row["plan"], "deploy"), "limit"), "needs Read on the template Deploy");
}

#[test]
fn ascenders_context_message_is_shown() {
    let world = World::new(
        "controller: {mode: ascender}\nworkflows: [{name: Ship, nodes: [{approval: Gate, context_message: Built 7}]}]",
    );
    assert_eq!(
        at_gate(&world, json!({"name": "Ship"})).result["approval"]["context_message"],
        "Built 7"
    );
    assert_eq!(
        world.task("approval_list", json!({"include": ["plan"]})).result["approvals"][0]["context_message"],
        "Built 7"
    );
}

#[test]
fn a_run_that_is_queued_behind_a_gate_says_so() {
    let world = World::new(
        "workflows: [{name: Ship, allow_simultaneous: false, nodes: [{approval: Go live}]}]",
    );
    let first = at_gate(&world, json!({"name": "Ship"})).id();
    let behind =
        format!("it is behind workflow job {first}, which waits for the approval 'Go live'");
    for timeout in [5, 200] {
        let ran = world.task("workflow_launch", json!({"name": "Ship", "timeout": timeout}));
        ran.fails_as("wait_timeout").says(&behind);
        let status = world.task("job_status", json!({"job_id": ran.id()}));
        assert!(status.result["queued_reason"].as_str().unwrap().starts_with(&behind));
        let is_told = |(_, event): &(_, _)| matches!(event, bide_task::Event::Queued { reason, .. } if reason.starts_with(&behind));
        assert!(timeout < 30 || ran.events.iter().any(is_told));
    }
}

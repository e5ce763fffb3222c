//! `workflow_approval`.

use bide_scenarios::{Ran, World};
use serde_json::{Value, json};

use crate::gates::workflow;

fn decide(world: &World, mut args: Value) -> Ran {
    args["workflow_job_id"] = 7.into();
    args.as_object_mut().unwrap().entry("timeout").or_insert(60.into());
    world.task("workflow_approval", args)
}

fn deciders(world: &World) -> Vec<Option<String>> {
    world.sim(|sim| sim.approvals()).into_iter().map(|approval| approval.decided_by).collect()
}

#[test]
fn approves_once_the_gate_is_there_and_is_unchanged_the_second_time() {
    let world =
        workflow("[{job_template: Build, success: [gate]}, {identifier: gate, approval: Gate}]");
    let first = decide(&world, json!({"name": "Gate"}));
    assert!(first.passes_as("approved").changed());
    assert_eq!(first.result["approval"]["decided_by"], "admin");
    let second = decide(&world, json!({"name": "Gate"}));
    assert!(!second.passes_as("approved").changed() && second.posts().is_empty());
}

#[test]
fn the_opposite_decision_fails_with_the_one_that_stands() {
    let denied = workflow("[{approval: Gate}]");
    assert!(
        decide(&denied, json!({"name": "Gate", "action": "deny"})).passes_as("denied").changed()
    );
    decide(&denied, json!({"name": "Gate"})).fails_as("denied").says("denied by admin");

    let approved = workflow("[{approval: Gate}]");
    decide(&approved, json!({"name": "Gate"})).passes_as("approved");
    decide(&approved, json!({"name": "Gate", "action": "deny"})).fails_as("approved");
}

#[test]
fn denying_an_expired_gate_fails() {
    let world = workflow("[{approval: Gate, timeout: 5}]");
    world.pass(60.0);
    decide(&world, json!({"name": "Gate", "action": "deny"})).fails_as("expired");
}

#[test]
fn two_gates_that_can_both_run_are_refused_with_their_paths() {
    let flat = "[{identifier: a, approval: Gate, success: [b]}, {identifier: b, approval: Gate}]";
    let ran = decide(&workflow(flat), json!({"name": "Gate"}));
    assert!(ran.fails_as("refused").says("a, b").posts().is_empty());

    let world = workflow(
        "[{identifier: a, workflow: Held, success: [b]}, {identifier: b, workflow: Held}]",
    );
    decide(&world, json!({"name": "Held Gate"})).fails_as("refused").says("a/gate, b/gate");
    decide(&world, json!({"identifier": "a/gate"})).passes_as("approved");
}

#[test]
fn of_two_branches_the_one_that_is_taken_is_decided() {
    let nodes = "[{job_template: Build, success: [a], failure: [b]}, {identifier: a, approval: Gate}, {identifier: b, approval: Gate}]";
    assert_eq!(
        decide(&workflow(nodes), json!({"name": "Gate"})).passes_as("approved").result["approval"]
            ["path"],
        "a"
    );
}

#[test]
fn only_approvals_are_looked_at() {
    let world = workflow("[{job_template: Slow}, {approval: Slow}]");
    decide(&world, json!({"name": "Slow"})).passes_as("approved");
    decide(&workflow("[{job_template: Slow}]"), json!({"name": "Slow"})).fails_as("not_found");
}

#[test]
fn check_mode_decides_nothing() {
    let world = workflow("[{approval: Gate}]");
    let ran = world
        .plan("workflow_approval", json!({"workflow_job_id": 7, "name": "Gate"}))
        .check_mode()
        .run();
    assert!(ran.passes_as("check_mode").changed());
    assert_eq!(deciders(&world), [None]);
}

#[test]
fn the_execute_role_may_not_decide() {
    let ran = decide(
        &workflow("[{approval: Gate}]"),
        json!({"name": "Gate", "controller_oauthtoken": "runner-token"}),
    );
    ran.fails_as("refused")
        .says("You don't have permission to POST to /api/v2/workflow_approvals/");
}

#[test]
fn a_lost_answer_is_settled_by_reading_back() {
    for fault in [
        "status: 504, acted: true",
        "kind: reset, acted: false",
        "status: 502, acted_after: 3",
        "kind: stall, acted: true",
    ] {
        let world = workflow("[{approval: Gate}]");
        world.fault(&format!("{{method: POST, count: 1, {fault}}}"));
        assert!(decide(&world, json!({"name": "Gate"})).passes_as("approved").changed(), "{fault}");
        assert_eq!(deciders(&world), [Some("admin".to_owned())]);
    }
}

#[test]
fn no_decision_starts_after_the_deadline() {
    let world = workflow("[{approval: Gate}]");
    world.fault("{method: POST, count: 1, kind: stall, acted: false}");
    let ran = decide(&world, json!({"name": "Gate", "timeout": 5}));
    assert_eq!(ran.fails_as("unreachable").says("may still take effect").posts().len(), 1);
}

#[test]
fn a_decision_in_doubt_is_never_reported_as_not_made() {
    let world = workflow("[{approval: Gate}]");
    world.fault("{method: POST, count: 1, status: 504, acted_after: 2}");
    world.fault("{method: GET, path: '/workflow_approvals/8/$', nth: 1, kind: delay, seconds: 3}");
    world.fault("{method: GET, path: '/workflow_approvals/8/$', kind: stall}");
    let ran = decide(&world, json!({"name": "Gate", "request_timeout": 60}));
    ran.fails_as("unreachable").says("may still take effect");
    assert_eq!(deciders(&world), [Some("admin".to_owned())]);
}

#[test]
fn check_mode_refuses_a_user_without_the_approve_role() {
    let world = workflow("[{approval: Gate}]");
    let check = |token| {
        let args = json!({"workflow_job_id": 7, "name": "Gate", "controller_oauthtoken": token});
        world.plan("workflow_approval", args).check_mode().run()
    };
    assert!(!check("runner-token").fails_as("refused").says("Approve role").changed());
    assert!(check("alice-token").passes_as("check_mode").changed());
}

#[test]
fn a_decision_on_awx_is_the_one_required_vote() {
    let ran = decide(&workflow("[{approval: Gate}]"), json!({"name": "Gate", "action": "deny"}));
    let approval = &ran.result["approval"];
    assert_eq!((&approval["required_votes"], &approval["timed_out"]), (&json!(1), &json!(false)));
    assert_eq!(approval["votes"], json!([{"user": "admin", "vote": "deny", "comment": ""}]));
}

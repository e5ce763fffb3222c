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
        .says("You don't have permission to POST to /api/v2/workflow_approvals/")
        .says("This user needs the Approve role on the workflow 'Main'.");
}

#[test]
fn a_token_that_may_only_read_is_not_taken_for_a_missing_role() {
    let world = World::new(
        "
users: [{name: alice, approve: [Main], read_token: reads}]
workflows: [{name: Main, nodes: [{approval: Gate}]}]
runs: [{workflow: Main, id: 7}]
",
    );
    let ran = decide(&world, json!({"name": "Gate", "controller_oauthtoken": "reads"}));
    ran.fails_as("refused").says("has the Approve role").says("scope is write");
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

/// Approval 8 is pending in workflow job 7.
fn held() -> World {
    let world = workflow("[{approval: Gate}]");
    world.pass(5.0);
    world
}

#[test]
fn an_approval_is_decided_by_its_own_id() {
    let world = held();
    let args = json!({"approval_id": 8, "controller_oauthtoken": "alice-token"});
    let check = world.plan("workflow_approval", args.clone()).check_mode().run();
    assert!(check.passes_as("check_mode").changed() && check.posts().is_empty());

    let ran = world.task("workflow_approval", args.clone());
    assert!(ran.passes_as("approved").changed());
    assert_eq!((ran.id(), &ran.result["workflow_job_id"]), (8, &json!(7)));
    let approval = &ran.result["approval"];
    let keys = ["workflow_job_id", "workflow_name", "launched_by", "decided_by", "path"];
    assert_eq!(json!(keys.map(|key| &approval[key])), json!([7, "Main", "admin", "alice", null]));
    let row = world.call("GET", "workflow_approvals/8/", &Value::Null);
    assert_eq!(approval["requested_at"], row["created"]);

    let again = world.task("workflow_approval", args);
    assert!(!again.passes_as("approved").changed() && again.posts().is_empty());
    world
        .task("workflow_approval", json!({"approval_id": 8, "action": "deny"}))
        .fails_as("approved");
}

#[test]
fn an_id_that_is_no_approval_says_what_it_is() {
    let world = held();
    let by_id = |id: u64| world.task("workflow_approval", json!({"approval_id": id}));
    by_id(7).fails_as("not_found").says("workflow job 7 ('Main')").says("approvals: 8 ('Gate')");
    by_id(99).fails_as("not_found").says("There is no approval 99.");
    by_id(0).fails_as("invalid").says("approval_id is empty");
    assert_eq!(deciders(&world), [None]);
}

#[test]
fn a_role_on_the_outer_workflow_does_not_cover_a_nested_approval() {
    let world = workflow("[{workflow: Held}]");
    world.pass(5.0);
    let args = json!({"approval_id": 9, "controller_oauthtoken": "alice-token"});
    world.task("workflow_approval", args).fails_as("refused").says("Approve role on the workflow");
}

#[test]
fn the_approval_is_named_in_exactly_one_way() {
    let world = held();
    for (args, problem) in [
        (json!({}), "required: approval_id, workflow_job_id"),
        (json!({"name": "Gate"}), "missing required arguments: workflow_job_id"),
        (json!({"workflow_job_id": 7}), "required: name, identifier"),
        (json!({"approval_id": 8, "name": "Gate"}), "exclusive: approval_id|name"),
        (json!({"approval_id": 8, "workflow_job_id": 7}), "exclusive: approval_id|workflow_job_id"),
    ] {
        world.task("workflow_approval", args).fails_as("invalid").says(problem);
    }
    decide(&world, json!({"approval_id": null, "name": "Gate"})).passes_as("approved");
}

#[test]
fn a_comment_that_the_controller_drops_gives_a_warning() {
    let (world, args) = (held(), json!({"approval_id": 8, "comment": "Reviewed"}));
    let check = world.plan("workflow_approval", args.clone()).check_mode().run();
    check.warns("no place for a comment");
    let ran = world.task("workflow_approval", args);
    ran.passes_as("approved").warns("no place for a comment");
    assert_eq!(ran.result["approval"]["votes"][0]["comment"], "");
}

#[test]
fn a_finished_workflow_lists_every_approval_that_it_reached() {
    let world = workflow(
        "[{identifier: first, approval: Gate, decide: {after: 5, by: alice}, success: [inner], failure: [never]},
          {identifier: inner, workflow: Inner}, {identifier: never, approval: Never}]",
    );
    let ran = world.task("job_wait", json!({"job_id": 7, "include": []}));
    assert_eq!(ran.passes_as("successful").result["launched_by"], "admin");
    let keys = ["path", "outcome", "decided_by", "workflow_job_id", "workflow_name"];
    let approvals = ran.result["approvals"].as_array().unwrap().iter();
    assert_eq!(
        Value::from_iter(approvals.map(|approval| json!(keys.map(|key| &approval[key])))),
        json!([
            ["first", "approved", "alice", 7, "Main"],
            ["inner/gate", "approved", "admin", 9, "Inner"]
        ])
    );
    let plain = workflow("[{job_template: Build}]");
    assert_eq!(plain.task("job_wait", json!({"job_id": 7})).result["approvals"], json!([]));
    assert_eq!(plain.task("job_wait", json!({"job_id": 8})).result.get("approvals"), None);
}

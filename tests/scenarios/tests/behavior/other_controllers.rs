//! Where the AAP gateway, newer AWX and proxies answer differently from AWX 24.6.1.

use bide_scenarios::World;
use serde_json::json;

use crate::gates::workflow;

const NOT_THE_CONTROLLERS_403: [&str; 3] =
    ["kind: gateway_database", "kind: gateway_bare", "status: 403"];

#[test]
fn a_403_from_the_gateway_or_a_proxy_is_retried() {
    for fault in NOT_THE_CONTROLLERS_403 {
        for nth in 1..12 {
            let world = workflow("[{identifier: inner, workflow: Inner}]");
            world.fault(&format!("{{method: GET, nth: {nth}, {fault}}}"));
            let args = json!({"workflow_job_id": 7, "name": "Inner Gate", "timeout": 60});
            world.task("workflow_node_wait", args).passes_as("approved").takes(30.0..32.0);
        }
    }
}

#[test]
fn a_403_about_the_tokens_scope_is_final() {
    let world = workflow("[{approval: Gate}]");
    world.fault("{path: /workflow_jobs/, kind: gateway_scope}");
    let args = json!({"workflow_job_id": 7, "name": "Gate"});
    world.task("workflow_node_wait", args).fails_as("refused").says("scope").takes(0.0..1.0);
}

#[test]
fn a_launch_is_sent_again_only_after_a_403_that_was_surely_not_forwarded() {
    for (fault, outcome, posts) in [
        ("kind: gateway_database", "unfinished", 2),
        ("kind: gateway_bare", "unfinished", 2),
        ("status: 403", "launch_unknown", 1),
    ] {
        let world = World::new("job_templates: [{name: Deploy}]");
        world.fault(&format!("{{method: POST, nth: 1, {fault}}}"));
        let ran = world.task("job_launch", json!({"name": "Deploy"}));
        assert_eq!((ran.outcome(), ran.posts().len()), (outcome, posts), "{fault}");
    }
}

#[test]
fn a_nested_workflow_that_was_refused_is_asked_for_again() {
    let world = workflow("[{identifier: inner, workflow: Held}]");
    world.fault(
        "{path: /workflow_jobs/8/workflow_nodes/, until: 10, status: 403, body: {detail: No.}}",
    );
    let ran = world.task("job_wait", json!({"job_id": 7, "wait_for": "approval", "timeout": 600}));
    ran.passes_as("awaiting_approval").takes(60.0..100.0);
}

#[test]
fn a_wait_on_many_does_not_trust_counts_that_ignore_the_filters() {
    // With 3 runs, the unfiltered count is the very number of ids.
    for count in [3, 300] {
        let world = World::new(&format!(
            "
controller: {{unfiltered_counts: true}}
job_templates: [{{name: Deploy, run: {{duration: 20}}}}]
runs: [{{job_template: Deploy, count: {count}}}]
"
        ));
        let ran = world.task("job_wait", json!({"job_ids": [1, 2, 999], "timeout": 600}));
        ran.fails_as("not_found").takes(20.0..22.0);
        assert_eq!(ran.result["jobs"][1]["outcome"], "successful");
    }
}

#[test]
fn artifacts_that_rows_lack_are_read_another_way() {
    for controller in ["{rows_without_artifacts: true}", "{mode: ascender}"] {
        let world = World::new(&format!(
            "
controller: {controller}
job_templates: [{{name: Build, run: {{artifacts: {{version: 7}}}}}}]
workflows: [{{name: Main, nodes: [{{job_template: Build}}]}}]
runs: [{{workflow: Main, id: 1}}, {{job_template: Build, id: 2}}]
"
        ));
        let one = world.task("job_wait", json!({"job_id": 1}));
        assert_eq!(one.result["artifacts"]["version"], 7, "{controller}");
        assert_eq!(one.result["nodes"][0]["artifacts"]["version"], 7);
        let many = world.task("job_wait", json!({"job_ids": [2]}));
        assert_eq!(many.result["jobs"][0]["artifacts"]["version"], 7, "{controller}");
    }
}

#[test]
fn a_decision_that_was_accepted_and_did_nothing_is_sent_again_or_fails() {
    let deny = json!({"workflow_job_id": 7, "name": "Gate", "action": "deny", "timeout": 60});
    let world = workflow("[{approval: Gate}]");
    world.fault("{path: /deny/, nth: 1, kind: noop}");
    let ran = world.task("workflow_approval", deny.clone());
    assert_eq!(
        (ran.passes_as("denied").posts().len(), world.run(ran.id()).status),
        (2, bide_sim::Status::Failed)
    );

    let world = workflow("[{approval: Gate}]");
    world.fault("{path: /deny/, kind: noop}");
    world.task("workflow_approval", deny).fails_as("unreachable").says("last seen pending");
}

#[test]
fn a_run_of_an_unknown_kind_disturbs_nothing_and_can_be_waited_for() {
    let world = workflow(
        "[{identifier: policy, job_template: Build, unknown_type: policy_check},
          {identifier: gate, approval: Gate, decide: {after: 5}}]",
    );
    let gate = world.task("workflow_node_wait", json!({"workflow_job_id": 7, "name": "Gate"}));
    let policy = &gate.passes_as("approved").result["nodes"][0];
    assert_eq!(policy["type"], "unknown");
    world.task("job_wait", json!({"job_id": policy["job_id"]})).passes_as("successful");
    world.task("job_wait", json!({"job_id": 7})).passes_as("successful");
}

//! `cannot_start`.

use serde_json::json;

use super::*;

fn after_gate(edge: &str, node: &str) -> World {
    controller(&format!(
        "  - name: Gated
    ask: [all]
    nodes: [{{identifier: gate, approval: Gate, {edge}: [last]}}, {{identifier: last, {node}}}]"
    ))
}

const BROKEN: [(&str, &str); 8] = [
    ("job_template: Homeless", "it has no inventory"),
    ("job_template: Locked", "the credential 'Typed' asks for a password"),
    ("deleted_template: true", "its template was deleted"),
    ("job_template: Asking", "its survey requires env"),
    ("job_template: Deploy, limit: 'web:&db'", "selects no host of Prod"),
    ("job_template: Deploy, limit: spare", "selects no host of Prod"),
    ("job_template: Sliced, limit: web1", "one of its 3 slices has none"),
    ("workflow: Gated", "a workflow that it is itself part of"),
];

#[test]
fn a_node_that_would_fail_after_the_gate_refuses_the_launch() {
    for (node, why) in BROKEN {
        let args = json!({"name": "Gated", "wait": false});
        refused(&after_gate("success", node), "workflow_launch", &args, &["cannot_start:last"])
            .says(why);
    }
}

#[test]
fn on_another_branch_it_only_warns() {
    for (node, why) in BROKEN {
        let ran = after_gate("failure", node)
            .task("workflow_launch", json!({"name": "Gated", "wait": false}));
        ran.passes_as("unfinished").warns(why);
    }
}

#[test]
fn what_the_launch_the_node_or_an_earlier_job_can_give_is_not_missed() {
    for (node, values) in [
        ("job_template: Homeless", json!({"inventory": "Prod"})),
        ("job_template: Locked, credentials: [Key]", json!({})),
        ("job_template: Asking", json!({"extra_vars": {"env": "dev"}})),
        (
            "job_template: Build, success: [asking]}, {identifier: asking, job_template: Asking",
            json!({}),
        ),
    ] {
        let args = crate::support::with(&values, json!({"name": "Gated", "wait": false}));
        let ran = after_gate("success", node).task("workflow_launch", args);
        assert_eq!(ran.passes_as("unfinished").warnings(), [""; 0], "{node}");
    }
}

use bide_sim::{Scenario, Status};

use crate::client::Client;

#[test]
fn mistakes_name_their_line_and_cause() {
    for (text, line, cause) in [
        (
            "job_templates:\n  - name: A\n    run:\n      durration: 1",
            5,
            "unknown field `durration`",
        ),
        (
            "job_templates:\n  - name: A\n    inventory: Nope",
            4,
            "unknown inventory `Nope`, expected one of `Demo Inventory`",
        ),
        ("job_templates:\n  - name: A\n    ask: [limits]", 4, "unknown prompt `limits`"),
        ("job_templates:\n  - name: A\n    run: {duration: -1}", 4, "seconds"),
        (
            "job_templates:\n  - name: A\n    run:\n      tasks: [{hosts: [web9]}]",
            5,
            "unknown host `web9`",
        ),
        ("job_templates:\n  - name: A\n  - name: A", 4, "declared twice"),
        ("job_templates:\n  - {name: A, id: 7}\n  - {name: B, id: 7}", 4, "no two templates"),
        (
            "workflows:\n  - name: W\n    nodes:\n      - job_template: Nope",
            5,
            "the scenario declares none",
        ),
        ("workflows:\n  - name: W\n    nodes:\n      - identifier: a", 5, "exactly one of"),
        (
            "workflows:\n  - name: W\n    nodes:\n      - approval: G\n        success: [b]",
            6,
            "unknown node `b`",
        ),
        (
            "workflows:\n  - name: W\n    nodes:\n      - {identifier: a, approval: G, always: [a]}",
            5,
            "cycle",
        ),
        (
            "workflows:\n  - name: W\n    nodes:\n      - {approval: G, decide: {after: 1, by: eve}}",
            5,
            "unknown user `eve`",
        ),
        ("workflows:\n  - {name: W, forks: 2}", 3, "a workflow has no `forks`"),
        ("users:\n  - name: bob\n    execute: [Nope]", 4, "unknown name `Nope`"),
        (
            "runs:\n  - {ad_hoc_command: ping, id: 5}\n  - {ad_hoc_command: ping, id: 5}",
            4,
            "ids ascend",
        ),
        ("faults:\n  - {status: 502}\n  - {path: x}", 4, "needs a `kind` or a `status`"),
        ("faults:\n  - {kind: explode}", 3, "unknown variant `explode`"),
        ("faults:\n  - {kind: noop, status: 200}", 3, "its own `status`"),
        (
            "workflows:\n  - name: W\n    nodes:\n      - {approval: G, required_approvals: 2}",
            5,
            "only Ascender has `required_approvals`",
        ),
        (
            "workflows:\n  - name: W\n    nodes:\n      - {approval: G, unknown_type: x}",
            5,
            "needs a `job_template`",
        ),
        (
            "workflows:\n  - name: W\n    nodes:\n      - approval: G\n        decide:\n          - {after: 1, by: eve}",
            7,
            "unknown user `eve`",
        ),
        ("inventories:\n  - {name: A, federated: []}", 3, "only Ascender has `federated`"),
        ("projects:\n  - {name: P, revision: abc}", 3, "`revision` can only be"),
        ("users:\n  - {name: bob, loses_roles: {at: 1, on: [Nope]}}", 3, "unknown name `Nope`"),
        (
            "job_templates:\n  - name: A\n    extra_vars: 'day: 2026-01-01'",
            4,
            "not JSON serializable",
        ),
        ("job_templates: [{name: A}]\nusers: [{name: bob, update: [A]}]", 3, "unknown name `A`"),
        ("inventories:\n  - {name: A, groups: {web: [web9]}}", 3, "unknown host `web9`"),
        ("inventories:\n  - {name: A, groups: {all: []}}", 3, "reserves the group name"),
        (
            "job_templates:\n  - name: A\n    run:\n      slices: [{hosts: [a], tasks: [{hosts: [localhost]}]}]",
            5,
            "unknown host `localhost`, expected one of `a`",
        ),
        (
            "workflows:\n  - name: W\n    nodes:\n      - {approval: G, reruns: [{}]}",
            5,
            "`reruns` need `max_retries`",
        ),
        ("faults:\n  - {status: 502, rate: 2}", 3, "a rate from 0 to 1"),
    ] {
        let error = format!("version: 1\n{text}").parse::<Scenario>().unwrap_err();
        assert!(error.line == line && error.message.contains(cause), "{text}\ngave {error}");
    }
}

#[test]
fn the_version_is_required_and_known() {
    for (text, cause) in [
        ("", "version: 1"),
        ("users: []", "version: 1"),
        ("version: 2", "reads version 1, not 2"),
        ("version: '1'", "a whole number that is not negative, without quotes"),
    ] {
        assert!(text.parse::<Scenario>().unwrap_err().message.contains(cause), "{text}");
    }
}

#[test]
fn errors_do_not_quote_nearby_passwords() {
    let error = "version: 1\nusers:\n  - {name: a, password: hunter2, oops: 1}".parse::<Scenario>();
    assert!(!error.unwrap_err().to_string().contains("hunter2"));
}

#[test]
fn the_manuals_example_fails_at_its_last_node() {
    let manual = include_str!("../../../docs/simulator.md");
    let example =
        manual.split("```yaml\nversion: 1\n").nth(1).unwrap().split("```").next().unwrap();
    let mut it = Client::new(example);
    it.launch("workflow_job_templates/3", serde_json::json!({}));
    assert_eq!(it.at(60.0).node("gate").unwrap().decided_by.as_deref(), Some("alice"));
    assert_eq!(it.node("deploy").unwrap().status, Status::Failed);
}

#[test]
fn the_update_role_starts_updates_and_nothing_else() {
    let mut it = Client::new(
        "users: [{name: bob, update: [Site, Cloud]}, {name: eve, read: ['*']}, {name: max, update: ['*']}]
job_templates: [{name: Deploy}]
projects: [{name: Site}, {name: Other}]
inventories: [{name: Cloud, sources: [{name: EC2}]}]",
    );
    let paths = [
        "projects/2/update/",
        "projects/3/update/",
        "inventory_sources/4/update/",
        "inventories/1/update_inventory_sources/",
        "job_templates/1/launch/",
    ];
    for (user, expected) in
        [("bob", [202, 403, 202, 200, 403]), ("eve", [403; 5]), ("max", [202, 202, 202, 200, 403])]
    {
        it.user = user;
        assert_eq!(paths.map(|path| it.status("POST", path)), expected, "{user}");
    }
}

#[test]
fn a_type_or_an_inventory_tells_apart_what_shares_a_name_in_one_organization() {
    let mut it = Client::new(
        "credentials: [{name: prod}, {name: prod, type: Vault}]
inventories: [{name: A, sources: [{name: sync}]}, {name: B, sources: [{name: sync, id: 9}]}]
job_templates: [{name: Deploy, credentials: [prod++Vault++Default]}]
workflows: [{name: W, nodes: [{inventory_source: sync++B++Default}]}]",
    );
    assert_eq!(it.column("job_templates/1/credentials/", "kind"), serde_json::json!(["vault"]));
    assert_eq!(it.column("workflow_job_template_nodes/", "unified_job_template")[0], 9);
}

#[test]
fn a_node_may_have_a_run_for_each_attempt() {
    let mut it = Client::new(
        "controller: {mode: ascender}
job_templates: [{name: A}]
workflows:
  - name: W
    nodes: [{job_template: A, max_retries: 5, run: {status: failed}, reruns: [{status: error}, {}]}]",
    );
    it.launch("workflow_job_templates/2", serde_json::json!({}));
    let statuses = it.at(60.0).column("jobs/", "status");
    assert_eq!(statuses, serde_json::json!(["failed", "error", "successful"]));
}

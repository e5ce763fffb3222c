//! `changed_since`: what a resume or a relaunch would do otherwise than the old run.

use bide_scenarios::{World, rewriting};
use serde_json::{Value, json};

use super::{args, companions, delete, patch, refuses, resume, runs_at};
use crate::support::{as_user, with};

const MODES: [&str; 2] = ["awx", "ascender"];
pub(super) const SCENARIO: &str = "
users:
  - {name: oncall, member_of: [Default], execute: [Release, Deploy], use: [Staging, Key]}
  - {name: owner, member_of: [Default], workflow_admin_of: [Default], execute: [Build, Deploy, Smoke], use: [Staging]}
inventories: [{name: Prod, hosts: [web1, web2, web3]}, {name: Staging, hosts: [web1, web2, web3]}, {name: Tools, hosts: [web1]}]
credentials: [{name: Key}]
projects: [{name: Code, new_revisions: true}]
job_templates:
  - {name: Build, project: Code, inventory: Tools}
  - name: Deploy
    project: Code
    inventory: Prod
    ask: [inventory, limit, variables, labels, credential, job_slice_count]
    survey: [{variable: pin, type: password}]
    run: {status: failed}
    reruns: [{}]
  - {name: Smoke, project: Code, inventory: Prod, ask: [inventory, limit, job_type, variables, credential]}
workflows:
  - name: Release
    ask: [inventory, limit, variables]
    extra_vars: {team: web}
    nodes:
      - {identifier: build, job_template: Build, success: [gate]}
      - {identifier: gate, approval: Go, decide: {after: 1}, success: [deploy]}
      - {identifier: deploy, job_template: Deploy, success: [smoke]}
      - {identifier: smoke, job_template: Smoke, job_type: check, extra_vars: {depth: 2}}
";

fn released(mode: &str) -> (World, u64) {
    let world = World::new(&format!("controller: {{mode: {mode}}}{SCENARIO}"));
    let id = world
        .task(
            "workflow_launch",
            json!({"name": "Release", "inventory": "Staging", "limit": "web1"}),
        )
        .fails_as("failed")
        .id();
    (world, id)
}

/// Holds for a resume, and for a relaunch of the whole run.
#[track_caller]
fn is_changed(change: impl Fn(&World), reason: &str, findings: &[&str]) {
    for mode in MODES {
        let (world, old) = released(mode);
        change(&world);
        for nodes in ["failed", "all"] {
            let ran = refuses(&world, &args(old, json!({"nodes": nodes})), reason);
            assert_eq!(ran.failing_findings(), findings, "{mode} {nodes}");
        }
        world
            .task("job_relaunch", args(old, json!({"allow": "changed_since"})))
            .passes_as("successful")
            .warns(reason);
    }
}

#[test]
fn a_deleted_inventory_is_not_replaced_by_the_templates_own() {
    let reason =
        "deploy would run with the inventory 'Prod'. The inventory of its old job was deleted";
    is_changed(
        |world| delete(world, "inventories", "Staging"),
        reason,
        &["changed_since:deploy", "changed_since:smoke"],
    );
}

#[test]
fn what_the_old_run_recorded_must_still_be_prompted_for() {
    for (template, prompt, reason, path) in [
        (
            "Deploy",
            "limit",
            "deploy would run with no limit in place of the limit 'web1'",
            "deploy",
        ),
        ("Smoke", "limit", "because 'Smoke' no longer prompts", "smoke"),
        ("Smoke", "job_type", "the job_type 'run' in place of the job_type 'check'", "smoke"),
        ("Smoke", "variables", "without the variable depth", "smoke"),
    ] {
        let off = json!({format!("ask_{prompt}_on_launch"): false});
        is_changed(
            |world| patch(world, "job_templates", template, &off),
            reason,
            &[&format!("changed_since:{path}")],
        );
    }
}

#[test]
fn a_credential_that_is_no_longer_prompted_for_is_not_dropped() {
    let (world, old) =
        super::after_run("awx", &SCENARIO.replace("job_type: check", "credentials: [Key]"));
    patch(&world, "job_templates", "Smoke", &json!({"ask_credential_on_launch": false}));
    refuses(&world, &args(old, json!({})), "smoke would run without its credentials");
}

#[test]
fn another_commit_needs_its_approval_again() {
    for mode in MODES {
        let (world, old) = released(mode);
        world.task("project_update", json!({"name": "Code"})).passes_as("successful");
        let ran = refuses(&world, &args(old, json!({})), "set from_node to gate");
        assert_eq!(ran.failing_findings(), ["changed_since:deploy", "changed_since:smoke"]);
        let ran = world.task("job_relaunch", args(old, json!({"from_node": "gate"})));
        assert_eq!(ran.passes_as("successful").warnings(), [""; 0]);
        assert_eq!(["build", "gate", "deploy"].map(|node| runs_at(&world, node).len()), [1, 2, 2]);
    }
}

#[test]
fn a_remaining_sync_makes_the_commit_unknown() {
    let scenario = SCENARIO.replace(
        "success: [smoke]}",
        "success: [sync]}\n      - {identifier: sync, project: Code, success: [smoke]}",
    );
    for mode in MODES {
        let world = World::new(&format!("controller: {{mode: {mode}}}{scenario}"));
        let old = world.task("workflow_launch", json!({"name": "Release"})).fails_as("failed").id();
        let doubt = "whether smoke will get the commit that was approved: an earlier node syncs";
        refuses(&world, &args(old, json!({"fail_on": "changed_since"})), doubt);
    }
}

#[test]
fn an_approval_that_was_added_is_not_skipped() {
    for mode in MODES {
        let (world, old) = released(mode);
        world.add_gate("security", "deploy");
        let ran = refuses(
            &world,
            &args(old, json!({})),
            "The approval security has been put before deploy, smoke",
        );
        assert_eq!(ran.failing_findings(), ["changed_since:security"]);
    }
}

#[test]
fn what_cannot_be_known_warns_and_fails_only_on_request() {
    let (world, old) = released("awx");
    let check = |args| world.plan("job_relaunch", args).check_mode();
    let owner = as_user("owner", args(old, json!({})));
    check(owner.clone())
        .run()
        .passes_as("check_mode")
        .warns("needs the Read role on the project 'Code'");
    refuses(
        &world,
        &with(&owner, json!({"fail_on": ["changed_since"]})),
        "Cannot tell whether deploy, smoke will get the commit",
    );
    let changing = |kind: &'static str, field: &'static str| {
        let edit = move |_: &_, body: &mut Value| {
            let rows = body.get_mut("results").and_then(Value::as_array_mut).into_iter().flatten();
            rows.filter(|row| row["type"] == kind).for_each(|row| row[field] = true.into());
        };
        check(args(old, json!({}))).wrap_network(move |network| rewriting(network, edit)).run()
    };
    changing("workflow_job_node", "needs_change_window")
        .passes_as("check_mode")
        .warns("does not know the node's needs_change_window");
    world.task("project_update", json!({"name": "Code"}));
    changing("project", "scm_update_on_launch")
        .passes_as("check_mode")
        .warns("'Code' updates on launch");
}

#[test]
fn a_templates_own_values_are_known_for_a_node_only_if_it_started() {
    let (world, old) = super::after_run("awx", SCENARIO);
    let check = || world.plan("job_relaunch", args(old, json!({}))).check_mode().run();
    check().passes_as("check_mode").warns("an inventory that was deleted leaves no trace");
    patch(&world, "job_templates", "Smoke", &json!({"limit": "web2"}));
    check().passes_as("check_mode").warns("whether smoke will get the same inventory and limit");
    patch(&world, "job_templates", "Deploy", &json!({"limit": "web2"}));
    check()
        .fails_as("refused")
        .says("deploy would run with the limit 'web2', where the old run had no limit");
}

#[test]
fn ascender_does_not_run_a_workflow_that_was_edited_as_it_is_now() {
    let (world, old) = released("ascender");
    delete(&world, "workflow_job_template_nodes", "smoke");
    refuses(&world, &as_user("oncall", args(old, json!({}))), "in which smoke was removed")
        .says("like");
    resume(&world, old).passes_as("successful");
    assert_eq!((runs_at(&world, "smoke").len(), companions(&world).len()), (1, 1));
    let (world, old) = super::after_run("ascender", SCENARIO);
    patch(&world, "workflow_job_templates", "Release", &json!({"inventory": 2}));
    refuses(
        &world,
        &as_user("oncall", args(old, json!({}))),
        "'Release' would run with the inventory 'Staging'",
    );
}

#[test]
fn a_job_is_not_relaunched_on_other_hosts() {
    let world = World::new(SCENARIO);
    let old = world.task("job_launch", json!({"name": "Deploy", "wait": true})).id();
    patch(&world, "job_templates", "Deploy", &json!({"inventory": 2}));
    let reason =
        format!("would run with the inventory 'Staging', where job {old} had the inventory 'Prod'");
    assert_eq!(
        refuses(&world, &json!({"job_id": old}), &reason).failing_findings(),
        ["changed_since"]
    );
}

#[test]
fn check_mode_foresees_a_relaunch_that_the_controller_refuses() {
    for (given, reason) in [
        (json!({"extra_vars": {"pin": "pin-1234"}}), "Only admin may use its secret pin again"),
        (
            json!({"limit": "web1"}),
            "It was given limit, for which its template does not prompt now",
        ),
        (
            json!({"job_slice_count": 2}),
            "It has 2 slices, and the template's own job_slice_count gives 1",
        ),
    ] {
        let world = World::new(SCENARIO);
        let old =
            world.task("job_launch", with(&given, json!({"name": "Deploy", "wait": true}))).id();
        patch(&world, "job_templates", "Deploy", &json!({"ask_limit_on_launch": false}));
        let plan = || world.plan("job_relaunch", as_user("oncall", json!({"job_id": old})));
        for ran in [plan().check_mode().run(), plan().run()] {
            ran.fails_as("refused").says(reason).says(&format!("like set to {old}"));
        }
    }
}

#[test]
fn check_mode_returns_the_plan_that_the_resume_then_follows() {
    for mode in MODES {
        let scenario = SCENARIO.replace("{name: Build,", "{name: Build, run: {artifacts: {version: 3}},")
            .replace("job_template: Deploy, success", "workflow: Inner, success")
            .replace("workflows:", "workflows:\n  - {name: Inner, ask: [limit], nodes: [{identifier: a, job_template: Build, success: [b]}, {identifier: b, job_template: Deploy}]}");
        let world = World::new(&format!("controller: {{mode: {mode}}}{scenario}"));
        let launch = json!({"name": "Release", "limit": "web1", "allow": "ignored_scope"});
        let old = world.task("workflow_launch", launch).fails_as("failed").id();
        let checked = world.plan("job_relaunch", args(old, json!({}))).check_mode().run();
        let nodes = checked.passes_as("check_mode").result["plan"]["nodes"].as_array().unwrap();
        assert_eq!(Vec::from_iter(nodes.iter().map(|it| &it["path"])), ["deploy/b", "smoke"]);
        resume(&world, old).passes_as("successful");
        let (planned, job) = (&nodes[0], &runs_at(&world, "b")[1].values);
        assert_eq!((&planned["limit"], &planned["hosts"]), (&job["limit"], &json!(["web1"])));
        assert_eq!(planned["variables"]["version"]["value"], job["extra_vars"]["version"]);
    }
    let (world, old) = released("ascender");
    let checked = world.plan("job_relaunch", args(old, json!({}))).check_mode().run();
    let nodes = &checked.result["plan"]["nodes"];
    assert_eq!(
        [&nodes[0]["path"], &nodes[0]["inventory"], &nodes[1]["job_type"]],
        ["deploy", "Staging", "check"]
    );
}

#[test]
fn a_relaunch_does_not_turn_a_check_into_a_real_run_and_warns_of_other_tags() {
    let world = World::new("job_templates: [{name: Audit, job_type: check, job_tags: files}]");
    let old = world.task("job_launch", json!({"name": "Audit", "wait": true})).id();
    patch(&world, "job_templates", "Audit", &json!({"job_tags": ""}));
    world.task("job_relaunch", json!({"job_id": old})).passes_as("unfinished").warns("no job_tags");
    patch(&world, "job_templates", "Audit", &json!({"job_type": "run"}));
    let ran = refuses(&world, &json!({"job_id": old}), "had the job_type 'check'");
    assert_eq!(ran.failing_findings(), ["changed_since"]);
}

#[test]
fn a_deleted_inventory_may_have_replaced_a_nodes_own() {
    let scenario = SCENARIO.replace("{after: 1}", "{after: 1, action: deny}");
    let world = World::new(
        &scenario.replace("job_template: Deploy,", "job_template: Deploy, inventory: Tools,"),
    );
    let old = world
        .task(
            "workflow_launch",
            json!({"name": "Release", "inventory": "Staging", "allow": "ignored_scope"}),
        )
        .id();
    delete(&world, "inventories", "Staging");
    let ran = world.plan("job_relaunch", args(old, json!({}))).check_mode().run();
    ran.warns("an inventory that was deleted leaves no trace. It has the inventory 'Tools'");
}

//! `unmatched_limit`, before the launch and after the run.

use serde_json::json;

use super::*;
use crate::support::{as_user, with};

#[test]
fn a_typo_and_a_disabled_host_are_both_named() {
    let args = json!({"name": "Deploy", "limit": "web1,wbe2,web3"});
    let ran =
        refused(&controller(""), "job_launch", &args, &["unmatched_limit", "unmatched_limit"]);
    ran.says("'wbe2' in the limit is no host or group of Prod. Did you mean 'web2'?");
    ran.says("'web3' in the limit is a disabled host of Prod.");
}

#[test]
fn a_typo_after_an_operator_or_in_a_workflow_is_refused() {
    let world = controller("");
    for (module, name, limit) in [
        ("job_launch", "Deploy", "all:!prdo"),
        ("job_launch", "Deploy", "web:&prdo"),
        ("workflow_launch", "Release", "wbe"),
    ] {
        refused(&world, module, &json!({"name": name, "limit": limit}), &["unmatched_limit"]);
    }
}

#[test]
fn a_command_and_a_bulk_launch_are_checked_alike() {
    let world = controller("");
    let command = json!({"inventory": "Prod", "credential": "Key", "module_name": "ping", "limit": "web1,wbe2"});
    let jobs = |limit| json!([{"unified_job_template": 2, "limit": limit}]);
    for (module, args) in [
        ("ad_hoc_command", command),
        ("bulk_job_launch", json!({"jobs": jobs("all:!prdo")})),
        ("bulk_job_launch", json!({"jobs": [{"unified_job_template": 2}], "limit": "all:!prdo"})),
    ] {
        assert_eq!(
            world.task(module, args).fails_as("refused").failing_findings(),
            ["unmatched_limit"]
        );
    }
}

#[test]
fn names_that_are_meant_launch_without_a_word() {
    for limit in ["all", "web1,db", "site:!web3", "web:!spare", "ungrouped,localhost,db1", "web*"] {
        let ran = controller("")
            .task("job_launch", json!({"name": "Deploy", "limit": limit, "wait": true}));
        assert_eq!(ran.passes_as("successful").warnings(), [""; 0], "{limit}");
    }
}

#[test]
fn an_unmatched_wildcard_warns_once() {
    for (module, name) in [("job_launch", "Deploy"), ("workflow_launch", "Direct")] {
        let world = controller("  - {name: Direct, ask: [limit], nodes: [{job_template: Deploy}]}");
        let ran = world.task(module, json!({"name": name, "limit": "web,x*", "wait": true}));
        assert_eq!(ran.passes_as("successful").warns("'x*' in the limit").warnings().len(), 1);
    }
}

#[test]
fn without_read_on_the_inventory_the_jobs_own_warning_fails_the_wait() {
    let long = "a-host-whose-name-makes-the-warning-wrap";
    for limit in ["web1,wbe2".to_owned(), "all:!prdo".to_owned(), format!("web1,{long}")] {
        let (world, args) =
            (controller(""), as_user("runner", json!({"name": "Deploy", "limit": limit})));
        let waited = world.task("job_launch", with(&args, json!({"wait": true})));
        assert_eq!(waited.fails_as("failed").failing_findings(), ["unmatched_limit"]);
        assert_eq!((waited.warnings().len(), &waited.result["status"]), (0, &json!("successful")));

        let launched = world.task("job_launch", args);
        launched.warns("needs the Read role on the inventory Prod");
        for wait in [json!({"job_id": launched.id()}), json!({"job_ids": [launched.id()]})] {
            assert_eq!(world.task("job_wait", wait).failing_findings(), ["unmatched_limit"]);
        }
    }
}

#[test]
fn an_inventory_that_will_sync_is_judged_after_the_run() {
    let world = controller(
        "  - name: Provision
    ask: [limit]
    nodes:
      - {identifier: provision, job_template: Build, success: [sync]}
      - {identifier: sync, inventory_source: Provider, success: [configure]}
      - {identifier: configure, job_template: Deploy, inventory: Cloud, run: {hosts: [old1, new1]}}",
    );
    world
        .task("workflow_launch", json!({"name": "Provision", "limit": "new1,old1"}))
        .passes_as("successful");
    let typo = world.task("workflow_launch", json!({"name": "Provision", "limit": "nwe1,old1"}));
    assert_eq!(typo.fails_as("failed").failing_findings(), ["unmatched_limit"]);
    let args = json!({"name": "Deploy", "inventory": "Live", "limit": "old1,new1", "wait": true});
    assert_eq!(
        world.task("job_launch", args).fails_as("failed").failing_findings(),
        ["unmatched_limit"]
    );
}

#[test]
fn a_stale_name_in_the_templates_own_limit_only_warns() {
    let world = World::new(
        "inventories: [{name: Web, hosts: [web1]}]\njob_templates: [{name: Own, limit: 'web1,gone'}]",
    );
    world
        .task("job_launch", json!({"name": "Own", "wait": true}))
        .passes_as("successful")
        .warns("'gone' in the limit");
}

#[test]
fn a_rerun_attaches_though_a_host_of_its_limit_is_gone() {
    let world = controller("");
    let args = json!({"name": "Deploy", "limit": "web1,gone", "idempotency_key": "k"});
    let first = world.task("job_launch", with(&args, json!({"allow": ["unmatched_limit"]})));
    assert_eq!(world.task("job_launch", args.clone()).passes_as("unfinished").id(), first.id());
    world.plan("job_launch", args).check_mode().run().passes_as("check_mode").says("Would attach");
}

#[test]
fn a_limit_on_a_smart_inventory_is_checked() {
    let world = World::new(
        "inventories: [{name: Found, smart: true, hosts: [web1]}]\njob_templates: [{name: A, ask: [limit]}]",
    );
    world.task("job_launch", json!({"name": "A", "limit": "web1"})).passes_as("unfinished");
    refused(
        &world,
        "job_launch",
        &json!({"name": "A", "limit": "web1,wbe2"}),
        &["unmatched_limit"],
    );
}

#[test]
fn a_constructed_inventory_has_a_source_that_the_controller_does_not_count() {
    let world = World::new(
        "inventories: [{name: Made, constructed: [Web]}, {name: Web}]\njob_templates: [{name: A, ask: [limit]}]",
    );
    let by_default = |_: &bide_transport::Request, body: &mut Value| {
        *body = body
            .to_string()
            .replace(r#""update_on_launch":false"#, r#""update_on_launch":true"#)
            .parse()
            .unwrap();
    };
    let plan = world.plan("plan", json!({"name": "A", "limit": "made"}));
    let ran = plan.wrap_network(move |it| bide_scenarios::rewriting(it, by_default)).run();
    assert_eq!(reason(node(&ran.result["plan"], "A"), "hosts"), "the inventory syncs on launch");
}

//! Syncing every source of an inventory, and the revision in results.

use bide_scenarios::{Ran, World};
use serde_json::{Value, json};

const SCENARIO: &str = "
users: [{name: reader, read: [Web]}, {name: syncer, update: [Web]}]
inventories:
  - name: Web
    sources:
      - {name: East, id: 21, run: {duration: 10}}
      - {name: West, id: 22, run: {duration: 40}, reruns: [{duration: 5, status: failed}]}
  - {name: Plain}
  - {name: Mixed, constructed: [Web, Plain]}
projects: [{name: Site, new_revisions: true}, {name: Local, manual: true}]
job_templates: [{name: Deploy}, {name: Manual, project: Local}]
";

fn sync(world: &World, mut args: Value) -> Ran {
    args["inventory"] = "Web".into();
    world.task("inventory_source_update", args)
}

fn column<'a>(ran: &'a Ran, key: &str) -> Vec<&'a str> {
    ran.result["jobs"].as_array().unwrap().iter().map(|job| job[key].as_str().unwrap()).collect()
}

#[test]
fn every_source_is_synced_and_one_failure_fails_the_task() {
    let world = World::new(SCENARIO);
    let args = json!({"wait": true, "controller_oauthtoken": "syncer-token"});
    let ran = sync(&world, args.clone());
    assert!(ran.passes_as("successful").changed() && ran.seconds() > 40.0);
    assert_eq!(column(&ran, "name"), ["Web - East", "Web - West"]);

    let ran = sync(&world, args);
    assert!(ran.fails_as("failed").says("1 of 2 runs did not succeed").changed());
    assert_eq!(column(&ran, "outcome"), ["successful", "failed"]);
}

#[test]
fn a_constructed_inventory_has_one_source_and_a_plain_one_none() {
    let world = World::new(SCENARIO);
    let ran = world.task("inventory_source_update", json!({"inventory": "Mixed"}));
    assert_eq!(
        column(ran.passes_as("unfinished"), "name"),
        ["Mixed - Auto-created source for: Mixed"]
    );
    let ran = world.task("inventory_source_update", json!({"inventory": "Plain"}));
    assert!(!ran.fails_as("not_found").says("has no source").changed());
}

#[test]
fn an_empty_name_does_not_mean_every_source() {
    let ran = sync(&World::new(SCENARIO), json!({"name": ""}));
    assert!(ran.fails_as("not_found").posts().is_empty());
}

#[test]
fn check_mode_names_the_sources_and_a_missing_role() {
    let world = World::new(SCENARIO);
    let check = |token| {
        let args = json!({"inventory": "Web", "controller_oauthtoken": token});
        world.plan("inventory_source_update", args).check_mode().run()
    };
    let ran = check("syncer-token");
    assert!(ran.passes_as("check_mode").says("'East', 'West'").changed() && ran.posts().is_empty());
    check("reader-token").fails_as("refused").says("Update role");
}

#[test]
fn a_timeout_names_or_cancels_what_is_unfinished() {
    let args = |on_timeout| json!({"wait": true, "timeout": 20, "on_timeout": on_timeout});
    let ran = sync(&World::new(SCENARIO), args("leave"));
    assert!(ran.fails_as("wait_timeout").says("is still running").changed());
    let ran = sync(&World::new(SCENARIO), args("cancel"));
    assert!(ran.fails_as("wait_timeout").says("It was canceled").changed());
}

#[test]
fn a_lost_answer_syncs_no_source_twice() {
    let world = World::new(SCENARIO);
    world.fault("{method: POST, path: inventory_sources/21/, kind: cut}");
    let ran = sync(&world, json!({"wait": true}));
    assert_eq!(ran.passes_as("successful").warns("Adopted").result["adopted"], true);
    assert_eq!(world.sim(|sim| sim.runs().len()), 2);
}

#[test]
fn a_source_that_cannot_start_leaves_the_started_ones_in_the_result() {
    let world = World::new(SCENARIO);
    world.fault(
        "{method: POST, path: inventory_sources/22/, status: 405, body: {detail: Not allowed}}",
    );
    let ran = sync(&world, json!({"wait": true}));
    assert!(
        ran.fails_as("refused")
            .says("stopped at the source 'West', after starting inventory update 1")
            .changed()
    );
    assert_eq!(column(&ran, "name"), ["Web - East"]);

    let world = World::new(SCENARIO);
    world.fault("{path: inventory_source=22, status: 503}");
    let ran = sync(&world, json!({"wait": true, "timeout": 5, "on_timeout": "cancel"}));
    assert!(ran.failed() && ran.changed() && !ran.msg().contains("Nothing was launched"));
    assert!(ran.says("It was canceled").posts().contains(&"/api/v2/inventory_updates/1/cancel/"));
}

#[test]
fn results_have_the_revision_that_was_fetched_or_run() {
    let world = World::new(SCENARIO);
    let revision = |module, name| {
        world.task(module, json!({"name": name, "wait": true})).result["scm_revision"].clone()
    };
    let (before, fetched) = (revision("job_launch", "Deploy"), revision("project_update", "Site"));
    assert!(before.is_string() && before != fetched);
    assert_eq!(revision("job_launch", "Deploy"), fetched);
    assert_eq!(revision("job_launch", "Manual"), Value::Null);
    let batch = world.task("job_wait", json!({"job_ids": [1, 2]}));
    assert_eq!(column(&batch, "scm_revision"), [&before, &fetched]);
}

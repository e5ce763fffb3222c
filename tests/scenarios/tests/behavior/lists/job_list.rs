use bide_scenarios::World;
use serde_json::{Value, json};

use super::{each, world, world_on};

/// The approval of `Release` is 10, and that of `Harmless` 11.
const RUNS: &str = "
  - {job_template: Build, id: 1, age: 900}
  - {job_template: Deploy, id: 2, age: 900}
  - {project: Site, id: 3, age: 900}
  - {job_template: Deploy, id: 4, age: 10}
  - {ad_hoc_command: ping, inventory: prod, id: 5, age: 9}
  - {workflow: Release, id: 6, age: 8}
  - {workflow: Harmless, id: 7, age: 7}
  - {inventory_source: Cloud, id: 8, age: 6}
  - {job_template: Toy, id: 9, age: 5}";

#[track_caller]
fn ids(world: &World, args: Value) -> Value {
    let ran = world.task("job_list", args);
    assert_eq!(ran.passes_as("successful").warnings(), [""; 0]);
    each(&ran, "results", "id")
}

#[test]
fn kinds_choose_the_runs_and_the_default_is_jobs() {
    let world = world(RUNS);
    assert_eq!(ids(&world, json!({})), json!([1, 2, 4, 9]));
    assert_eq!(ids(&world, json!({"kinds": "workflow_job"})), json!([6, 7]));
    assert_eq!(ids(&world, json!({"kinds": ["project_update", "ad_hoc_command"]})), json!([3, 5]));
    assert_eq!(
        ids(&world, json!({"kinds": ["job", "workflow_approval"]})),
        json!([1, 2, 4, 9, 10, 11])
    );
    assert_eq!(ids(&world, json!({"kinds": "all"})), json!(Vec::from_iter(1..=11)));
    assert_eq!(ids(&world, json!({"kinds": "all", "active": true})), json!(Vec::from_iter(4..=11)));
}

#[test]
fn a_run_must_match_every_selector() {
    for controller in ["{}", "{mode: ascender}", "{unfiltered_counts: true}"] {
        let world = world_on(controller, RUNS);
        for (mut args, expected) in [
            (json!({"templates": ["Deploy", "Site"]}), json!([2, 3, 4])),
            (json!({"templates": ["Release"]}), json!([6, 10])),
            (json!({"inventory": "prod"}), json!([2, 4, 5, 6, 8, 10])),
            (json!({"inventory": "prod", "templates": ["Release", "Harmless"]}), json!([6, 10])),
            (json!({"inventory": "prod", "kinds": "workflow_job"}), json!([6])),
            (json!({"inventory": "prod", "kinds": "job", "active": true}), json!([4])),
            (json!({"inventory": "prod", "kinds": "project_update"}), json!([])),
            (json!({"labels": ["urgent"], "status": "successful"}), json!([2])),
            (json!({"organization": "Dev"}), json!([9])),
            (json!({"organization": "Ops", "inventory": "prod"}), json!([2, 4, 5, 6, 8, 10])),
        ] {
            args.as_object_mut().unwrap().entry("kinds").or_insert("all".into());
            assert_eq!(ids(&world, args.clone()), expected, "{args} on {controller}");
        }
    }
}

#[test]
fn newest_gives_the_latest_first_and_counts_all() {
    let ran = world(RUNS).task("job_list", json!({"kinds": "all", "newest": 4}));
    assert_eq!(each(&ran, "results", "id"), json!([11, 10, 9, 8]));
    assert_eq!((&ran.result["count"], &ran.result["next"]), (&json!(11), &Value::Null));

    let crowded = world("[{job_template: Build, count: 450, age: 900}]");
    let ran = crowded.task("job_list", json!({"newest": 401}));
    assert_eq!(each(&ran, "results", "id"), json!(Vec::from_iter((50..=450).rev())));
    assert_eq!(ran.requests.iter().filter(|sent| sent.path.contains("/jobs/")).count(), 3);
}

#[test]
fn the_pages_of_several_lists_hold_each_run_once() {
    let world = world(RUNS);
    let page = |page| {
        world.task("job_list", json!({"kinds": "all", "page": page, "query": {"page_size": 5}}))
    };
    let (first, second) = (page(1), page(2));
    assert_eq!(each(&first, "results", "id"), json!([1, 2, 3, 4, 5, 10, 11]));
    assert_eq!(each(&second, "results", "id"), json!([6, 7, 8, 9]));
    assert!(first.result["next"].is_string() && second.result["next"].is_null());
    assert_eq!([&first.result["count"], &second.result["count"]], [11, 11]);
    page(3).fails_as("not_found");
}

#[test]
fn a_count_that_ignores_the_filters_is_not_passed_on() {
    let world = world_on("{unfiltered_counts: true}", RUNS);
    let count = |all_pages| {
        let args = json!({"kinds": "all", "templates": "Deploy", "all_pages": all_pages});
        world.task("job_list", args).result["count"].clone()
    };
    assert_eq!([count(false), count(true)], [Value::Null, json!(2)]);
}

#[test]
fn a_workflow_among_jobs_gives_a_warning_and_not_only_an_empty_list() {
    let ran = world(RUNS).task("job_list", json!({"templates": "Release", "kinds": "job"}));
    ran.passes_as("successful").warns("'Release' are not listed. Add workflow_job to `kinds`.");
}

#[test]
fn a_template_brings_its_own_kind_of_run() {
    let world = world(RUNS);
    let types = |templates: Value| {
        let ran = world.task("job_list", json!({"templates": templates}));
        assert_eq!(ran.warnings(), [""; 0]);
        let rows = ran.result["results"].as_array().unwrap().iter();
        rows.map(|row| row["type"].as_str().unwrap().to_owned())
            .collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!(Vec::from_iter(types(json!("Release"))), ["workflow_job"]);
    assert_eq!(Vec::from_iter(types(json!(["Release", "Deploy"]))), ["job", "workflow_job"]);
}

#[test]
fn options_that_cannot_work_are_refused() {
    let world = world(RUNS);
    for (args, outcome, text) in [
        (json!({"kinds": []}), "invalid", "kinds is empty"),
        (json!({"kinds": "jobs"}), "invalid", "kinds"),
        (json!({"newest": 0}), "invalid", "from 1 to 10,000"),
        (json!({"newest": 1, "page": 2}), "invalid", "mutually exclusive"),
        (json!({"newest": 1, "all_pages": true}), "invalid", "mutually exclusive"),
        (json!({"newest": 1, "query": {"order_by": "name"}}), "invalid", "order_by"),
        (json!({"kinds": "all", "inventory": "prod", "query": {"or__id": 1}}), "invalid", "or__"),
        (json!({"templates": "Deplyo"}), "not_found", "No template"),
    ] {
        world.task("job_list", args).fails_as(outcome).says(text);
    }
}

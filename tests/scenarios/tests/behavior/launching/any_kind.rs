//! `bide launch` and `bide templates`.

use bide_scenarios::World;
use serde_json::{Value, json};

use crate::support::{as_user, wrote_nothing};

const OBJECTS: &str = "
organizations: [Default, Dev]
users: [{name: runner, execute: [Release], read: [Deploy]}]
inventories:
  - {name: Prod, hosts: [web1], sources: [{name: A, id: 31, run: {status: failed}}, {name: B, id: 32}]}
  - {name: Lab, sources: [{name: C, id: 33}]}
  - {name: Bare, hosts: [web1]}
projects: [{name: Site, id: 10}, {name: Twin, id: 11}]
job_templates:
  - {name: Deploy, id: 1, project: Site, ask: [limit], run: {tasks: [{name: Go, result: failed}]}}
  - {name: Twin, id: 21, project: Site}
  - {name: Undo, id: 22, project: Site, organization: Dev}
workflows:
  - name: Release
    id: 25
    nodes: [{identifier: deploy, job_template: Deploy, failure: [undo]}, {identifier: undo, job_template: Undo}]
";

#[test]
fn each_kind_is_found_started_and_waited_for() {
    let world = World::new(OBJECTS);
    for (args, posts, outcome) in [
        (json!({"name": "Undo"}), vec!["job_templates/22/launch"], "successful"),
        (json!({"name": 1, "limit": "all"}), vec!["job_templates/1/launch"], "failed"),
        (json!({"name": "Release"}), vec!["workflow_job_templates/25/launch"], "failed"),
        (json!({"name": "Site"}), vec!["projects/10/update"], "successful"),
        (json!({"name": "Twin", "type": "project"}), vec!["projects/11/update"], "successful"),
        (
            json!({"name": "Prod"}),
            vec!["inventory_sources/31/update", "inventory_sources/32/update"],
            "failed",
        ),
        (
            json!({"name": 2, "type": "inventory"}),
            vec!["inventory_sources/33/update"],
            "successful",
        ),
        (json!({"name": "Undo", "wait": false}), vec!["job_templates/22/launch"], "unfinished"),
    ] {
        let ran = world.task("launch", args);
        assert_eq!(
            ran.posts(),
            Vec::from_iter(posts.iter().map(|path| format!("/api/v2/{path}/")))
        );
        assert_eq!(ran.outcome(), outcome, "{}", ran.msg());
    }
}

#[test]
fn what_is_unclear_or_does_not_fit_starts_nothing() {
    let world = World::new(OBJECTS);
    for (args, outcome, words) in [
        (
            json!({"name": "Twin"}),
            "refused",
            "'Twin' (id 21, organization Default), the project 'Twin' (id 11",
        ),
        (json!({"name": 2}), "not_found", "add `type: inventory`"),
        (
            json!({"name": "Undo", "organization": "Default"}),
            "not_found",
            "have: the job template 'Undo'",
        ),
        (
            json!({"name": "Site", "type": "workflow"}),
            "not_found",
            "Did you mean the project 'Site'",
        ),
        (
            json!({"name": "Site", "limit": "web", "idempotency_key": "a"}),
            "invalid",
            "takes no limit or idempotency_key",
        ),
        (json!({"name": "Prod", "inventory": "Lab"}), "invalid", "takes no inventory"),
        (json!({"name": "Release", "forks": 2}), "invalid", "takes no forks"),
    ] {
        wrote_nothing(world.task("launch", args).fails_as(outcome).says(words));
    }
}

#[test]
fn the_list_has_what_may_be_launched_with_the_outcome_of_a_wait() {
    let world = World::new(OBJECTS);
    for name in ["Release", "Prod"] {
        world.task("launch", json!({"name": name})).fails_as("failed");
    }
    let list = |args: Value| {
        let ran = world.task("templates", args);
        wrote_nothing(ran.passes_as("successful"));
        let row =
            |it: &Value| json!([it["name"], it["last_run"]["status"], it["last_run"]["outcome"]]);
        (
            Value::from_iter(ran.result["templates"].as_array().unwrap().iter().map(row)),
            ran.result["denied"].clone(),
        )
    };
    let release = json!(["Release", "successful", "failed"]);
    assert_eq!(list(as_user("runner", json!({}))), (json!([release]), json!(1)));
    assert_eq!(
        list(json!({"type": "inventory"})).0,
        json!([["Lab", null, null], ["Prod", "failed", "failed"]])
    );
    assert_eq!(
        list(json!({"organization": "Dev"})).0,
        json!([["Undo", "successful", "successful"]])
    );
}

#[test]
fn a_resume_counts_as_the_last_run_of_its_workflow() {
    let world = World::new(
        "
job_templates: [{name: Deploy, run: {status: failed}}]
workflows: [{name: Release, nodes: [{approval: Gate, decide: {after: 1}, success: [deploy]}, {identifier: deploy, job_template: Deploy}]}]",
    );
    let first = world.task("launch", json!({"name": "Release"})).id();
    let resumed =
        world.task("job_relaunch", json!({"job_id": first, "nodes": "failed", "wait": true})).id();
    let listed = world.task("templates", json!({"type": "workflow"})).result["templates"].clone();
    assert_eq!(
        (listed.as_array().unwrap().len(), &listed[0]["last_run"]["id"]),
        (1, &json!(resumed))
    );
    let shown = world.task("templates", json!({"name": "Release"}));
    assert_eq!(shown.result["template"]["last_run"]["id"], resumed);
}

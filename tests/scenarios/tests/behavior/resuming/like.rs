//! A new launch with the values of an old run.

use bide_scenarios::World;
use serde_json::json;

use super::changes::SCENARIO;
use super::{args, delete, patch, refuses};
use crate::support::{as_user, with, wrote_nothing};

#[test]
fn a_user_who_may_not_resume_is_told_all_at_once_and_can_launch_like_the_run() {
    let world = World::new(&format!("{SCENARIO}    survey: [{{variable: token, type: password}}]"));
    let variables = json!({"token": "hunter2", "version": 1, "ticket": 7});
    let launch = json!({"name": "Release", "inventory": "Staging", "limit": "web1", "extra_vars": variables, "idempotency_key": "k"});
    let old = world.task("workflow_launch", launch).fails_as("failed").id();
    let refused =
        refuses(&world, &as_user("oncall", args(old, json!({}))), &format!("set like to {old}"));
    for reason in [
        "Workflow Admin role on the organization 'Default'",
        "Execute role on 'Smoke'",
        "Read role on 'Build'",
        "value of token",
    ] {
        refused.says(reason);
    }
    assert!(!refused.msg().contains("Admin role on 'Release'"));
    let like =
        |more| world.task("workflow_launch", as_user("oncall", with(&json!({"like": old}), more)));
    wrote_nothing(like(json!({})).fails_as("refused").says("hides the value of token"));
    let ran = like(json!({"extra_vars": {"token": "rotated", "version": 2}}));
    let values = world.run(ran.passes_as("successful").id()).prompts;
    assert_eq!(
        json!(values),
        json!({"inventory": 2, "limit": "web1", "extra_vars": {"version": 2, "ticket": 7, "token": "rotated"}})
    );
}

#[test]
fn a_job_gets_only_what_was_prompted_and_no_key() {
    let world = World::new(SCENARIO);
    let given = json!({"limit": "web1", "inventory": "Staging", "credentials": ["Key"], "extra_vars": {"pin": "pin-1234", "a": 1}});
    let old = world
        .task(
            "job_launch",
            with(&given, json!({"name": "Deploy", "wait": true, "idempotency_key": "k"})),
        )
        .id();
    let like = json!({"like": old, "limit": "web2", "extra_vars": {"pin": "pin-5678"}});
    let ran = world.task("job_launch", as_user("oncall", with(&like, json!({"name": "Deploy"}))));
    let prompts = world.run(ran.passes_as("unfinished").id()).prompts;
    assert_eq!(
        json!(prompts),
        json!({"inventory": 2, "limit": "web2", "credentials": [1], "extra_vars": {"a": 1, "pin": "pin-5678"}})
    );
    let sliced = world
        .task("job_launch", json!({"name": "Deploy", "job_slice_count": 2, "wait": true}))
        .id();
    let again = world.task("job_launch", json!({"like": sliced}));
    assert_eq!(json!(world.run(again.id()).prompts), json!({"job_slice_count": 2}));
}

#[test]
fn a_value_that_is_gone_or_no_longer_taken_refuses_the_launch() {
    let world = World::new(SCENARIO);
    let old = world
        .task(
            "workflow_launch",
            json!({"name": "Release", "inventory": "Staging", "limit": "web1"}),
        )
        .id();
    let job = super::runs_at(&world, "deploy")[0].id;
    delete(&world, "inventories", "Staging");
    for (module, id) in [("workflow_launch", old), ("job_launch", job)] {
        let ran = world.task(module, json!({"like": id}));
        wrote_nothing(ran.fails_as("refused").says("was deleted: give inventory"));
    }
    patch(&world, "workflow_job_templates", "Release", &json!({"ask_limit_on_launch": false}));
    let ran = world.task("workflow_launch", json!({"like": old, "inventory": "Prod"}));
    wrote_nothing(ran.fails_as("refused").says("The field limit was specified"));
    for (module, args, reason) in [
        ("job_launch", json!({"like": old}), "no run of a job template"),
        ("job_launch", json!({"like": job, "name": "Smoke"}), "another template"),
        ("workflow_launch", json!({"like": "", "name": "Release"}), "like is empty"),
        ("workflow_launch", json!({}), "missing required arguments: name"),
    ] {
        wrote_nothing(world.task(module, args).fails_as("invalid").says(reason));
    }
    world.task("job_launch", json!({"like": 999})).fails_as("not_found");
}

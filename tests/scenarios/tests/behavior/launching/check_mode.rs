//! Check mode refuses what the real launch would be refused for.

use bide_scenarios::{Ran, World};
use serde_json::{Value, json};

use super::edit_answers;
use crate::support::{as_user, without_roles, wrote_nothing};

const SCENARIO: &str = r#"
instance_groups: [default, edge]
users:
  - {name: reader, read: ['*']}
  - {name: runner, read: ['*'], execute: ['*']}
  - {name: member, read: ['*'], execute: ['*'], member_of: [Default]}
inventories: [{name: Lab, hosts: [a, b]}, {name: Tiny, hosts: [a]}]
projects: [{name: Site}, {name: Broken, revision: ""}]
credentials: [{name: Key}, {name: Other key}, {name: Safe, type: Vault}]
job_templates:
  - {name: Open, id: 30, ask: [all], credentials: [Key]}
  - {name: Labels, ask: [labels]}
  - {name: Stuck, project: Broken}
workflows: [{name: Release, nodes: [{job_template: Open}]}]
runs: [{job_template: Open, id: 5, age: 60}, {workflow: Release, id: 6, age: 60}]
"#;

fn check(world: &World, module: &str, args: Value) -> Ran {
    without_roles(world.plan(module, args).check_mode()).run()
}

#[test]
fn refuses_what_the_controller_refuses_and_says_why() {
    let world = World::new(SCENARIO);
    let runner = |args| as_user("runner", args);
    let command =
        |credential| json!({"inventory": "Lab", "credential": credential, "module_name": "ping"});
    let bulk = |job: Value| json!({"jobs": [job], "wait": false});
    let named = json!({"unified_job_template": 30, "identifier": "a"});
    for (module, args, reason) in [
        ("job_launch", json!({"name": "Stuck"}), "last update of its project"),
        (
            "job_launch",
            runner(json!({"name": "Open", "inventory": "Tiny"})),
            "Use role on the inventory",
        ),
        (
            "job_launch",
            runner(json!({"name": "Open", "credentials": "Other key"})),
            "Use role on the credential",
        ),
        (
            "job_launch",
            runner(json!({"name": "Open", "instance_groups": "edge"})),
            "Use role on the instance group",
        ),
        (
            "job_launch",
            json!({"name": "Open", "inventory": "Tiny", "job_slice_count": 2}),
            "too few hosts",
        ),
        ("job_launch", runner(json!({"name": "Labels", "idempotency_key": "k"})), "needs a label"),
        (
            "job_relaunch",
            as_user("reader", json!({"job_id": 5})),
            "Execute role on its job template",
        ),
        ("job_relaunch", as_user("reader", json!({"job_id": 6})), "Execute role on its workflow"),
        ("project_update", as_user("reader", json!({"name": "Site"})), "Update role"),
        ("ad_hoc_command", runner(command("Key")), "Ad Hoc role on the inventory"),
        ("ad_hoc_command", command("Safe"), "not a machine credential"),
        ("bulk_job_launch", as_user("reader", bulk(named.clone())), "Execute role"),
        ("bulk_job_launch", runner(bulk(named.clone())), "Member role"),
        ("bulk_job_launch", json!({"jobs": [named, named]}), "same identifier"),
        (
            "bulk_job_launch",
            bulk(json!({"unified_job_template": 30, "inventory": 77})),
            "no inventory with the id 77",
        ),
    ] {
        wrote_nothing(check(&world, module, args.clone()).fails_as("refused").says(reason));
        world.task(module, args).fails_as("refused");
    }
}

#[test]
fn the_templates_own_objects_need_no_role() {
    let args = as_user("runner", json!({"name": "Open", "inventory": "Lab", "credentials": "Key"}));
    let ran = check(&World::new(SCENARIO), "job_launch", args);
    assert!(ran.passes_as("check_mode").warnings().is_empty());
}

#[test]
fn a_project_that_is_updated_at_launch_needs_no_revision() {
    let plan = World::new(SCENARIO).plan("job_launch", json!({"name": "Stuck"})).check_mode();
    let plan = edit_answers(plan, |_, answer| {
        if let Some(flag) = answer.get_mut("scm_update_on_launch") {
            *flag = true.into();
        }
    });
    assert!(plan.run().passes_as("check_mode").warnings().is_empty());
}

#[test]
fn says_what_it_cannot_tell() {
    let world = World::new(SCENARIO);
    world.fault("{path: role_level, status: 400, body: {detail: no such filter}}");
    let args = as_user("member", json!({"name": "Open", "inventory": "Tiny"}));
    let ran = world.plan("job_launch", args).check_mode().run();
    ran.passes_as("check_mode").warns("cannot tell whether this user has the Use role");
}

#[test]
fn a_real_refusal_gets_the_same_reason() {
    let ran = World::new(SCENARIO).task("job_launch", json!({"name": "Stuck"}));
    ran.fails_as("refused").says("update the project first");
}

//! Resuming a workflow or a sliced job with `job_relaunch`.

mod changes;
mod companions;
mod graphs;
mod guarantees;
mod keys;
mod like;
mod refusals;
mod releases;
mod slices;

use crate::support::wrote_nothing;
use bide_scenarios::{Ran, World};
use bide_sim::RunInfo;
use serde_json::{Value, json};

/// The deploy fails the first time, on one host.
const RELEASE: &str = r#"
organizations: [Default]
users:
  - {name: owner, member_of: [Default], workflow_admin_of: [Default], execute: [Build, Stage, Deploy, Smoke], use: ["*"], read: [Demo Project]}
  - {name: approver, member_of: [Default], approve: [Release]}
  - {name: launcher, member_of: [Default], execute: [Release]}
inventories: [{name: Web, hosts: [web1, web2]}]
job_templates:
  - {name: Build, run: {artifacts: {version: 1.2.3}}}
  - {name: Stage}
  - name: Deploy
    job_slice_count: 2
    ask: [variables, limit]
    run: {tasks: [{name: Migrate, result: failed, hosts: [web2]}]}
    reruns: [{artifacts: {deployed: true}}]
  - {name: Smoke}
workflows:
  - {name: Checks, nodes: [{identifier: smoke, job_template: Smoke}]}
  - name: Release
    ask: [variables, limit]
    nodes:
      - {identifier: build, job_template: Build, success: [stage]}
      - {identifier: stage, job_template: Stage, success: [gate]}
      - {identifier: gate, approval: Go live, decide: {after: 1}, success: [deploy]}
      - {identifier: deploy, job_template: Deploy, success: [sign-off]}
      - {identifier: sign-off, approval: Sign off, decide: {after: 60}, timeout: 900, success: [checks]}
      - {identifier: checks, workflow: Checks}
"#;

/// A world in which the workflow `Release` has run, and the id of that run.
fn after_run(mode: &str, scenario: &str) -> (World, u64) {
    let world = World::new(&format!("controller: {{mode: {mode}}}\n{scenario}"));
    let id = world.task("workflow_launch", json!({"name": "Release"})).id();
    (world, id)
}

fn args(id: u64, more: Value) -> Value {
    let mut args = json!({"job_id": id, "nodes": "failed", "wait": true});
    args.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    args
}

fn resume(world: &World, id: u64) -> Ran {
    world.task("job_relaunch", args(id, json!({})))
}

/// The runs that nodes with this identifier have started.
fn runs_at(world: &World, node: &str) -> Vec<RunInfo> {
    let mut runs = world.sim(|sim| sim.runs());
    runs.retain(|run| run.node.as_deref() == Some(node));
    runs
}

/// Each node as "path outcome", or "path carried".
fn states(ran: &Ran) -> Vec<String> {
    let state = |node: &Value| {
        let state = if node["carried_over"] == true {
            "carried"
        } else {
            node["outcome"].as_str().unwrap()
        };
        format!("{} {state}", node["path"].as_str().unwrap())
    };
    ran.result["nodes"].as_array().unwrap().iter().map(state).collect()
}

fn rows(world: &World, path: &str) -> Vec<Value> {
    world.call("GET", path, &Value::Null)["results"].as_array().unwrap().clone()
}

fn companions(world: &World) -> Vec<Value> {
    rows(world, "workflow_job_templates/?name__contains=(resumed")
}

fn nodes_left(world: &World) -> usize {
    rows(world, "workflow_job_template_nodes/?workflow_job_template__name__contains=(resumed").len()
}

fn patch(world: &World, list: &str, name: &str, body: &Value) {
    world.call("PATCH", &world.path_of(list, name).unwrap(), body);
}

fn delete(world: &World, list: &str, name: &str) {
    world.pass(100.0);
    world.call("DELETE", &world.path_of(list, name).unwrap(), &Value::Null);
}

/// Check mode must agree.
#[track_caller]
fn refuses(world: &World, args: &Value, reason: &str) -> Ran {
    let plan = || world.plan("job_relaunch", args.clone());
    let [checked, ran] = [plan().check_mode().run(), plan().run()];
    wrote_nothing(checked.fails_as("refused").says(reason));
    wrote_nothing(ran.fails_as("refused").says(reason));
    ran
}

//! Hosts: the lists, drift, tolerance, what is under way, and relaunches.

mod drift;
mod lists;
mod relaunches;
mod running;
mod tolerance;

use bide_scenarios::{Ran, World};
use serde_json::{Value, json};

use crate::support::with;

fn controller() -> World {
    World::new(
        r#"
users: [{name: runner, execute: [Patch, Rolling, Night, Drift]}]
inventories:
  - {name: Fleet, hosts: [web1, web2, web3, web4, web5, web6, web7, web8, db1, db2], groups: {db: [db1, db2]}}
job_templates:
  - {name: Ping, ask: [limit], allow_simultaneous: true}
  - name: Patch
    ask: [limit, job_slice_count, timeout]
    allow_simultaneous: true
    run: &patch
      duration: 10
      tasks: [{name: Reach, result: unreachable, hosts: [web7, web8]}, {name: Upgrade, result: changed, hosts: [web1, db1]}]
  - {name: Late, run: {<<: *patch, event_delay: 45}}
  - {name: Lost, run: {tasks: [{result: unreachable, hosts: [web1]}], lost_events: [24]}}
  - name: Rolling
    ask: [limit, variables, job_slice_count]
    run: &rolling {serial: 1, tasks: [{name: Deploy, result: failed, hosts: [web2], msg: disk full}]}
    reruns: [{serial: 1}]
  - {name: Fixed, run: *rolling}
  - {name: Fatal, run: {any_errors_fatal: true, tasks: [{result: failed, hosts: [web2]}, {name: Restart}]}}
  - {name: Canary, run: {hosts: [web1], tasks: [{result: failed}]}}
  - {name: Added, ask: [limit], run: {hosts: [web1, web2, fresh], tasks: [{result: failed, hosts: [web2, fresh]}]}, reruns: [{}]}
  - {name: Unparsed, run: {status: failed, stdout: "ERROR! bad syntax"}}
  - {name: Crash, run: {result_traceback: Boom, tasks: [{result: unreachable, hosts: [web1]}]}}
  - name: Drift
    ask: [job_type, diff_mode, limit, job_slice_count]
    survey: [{variable: password, type: password, required: false}]
    run:
      tasks:
        - {name: Motd, result: changed, hosts: [web1, web2, db2], diff: "--- before\n+++ after\n-old\n+new"}
        - {name: Login, result: changed, hosts: [db2], diff: "+password=hunter2-hunter2"}
        - {name: Key, result: changed, hosts: [db2], diff: "+top secret", no_log: true}
  - name: Hang
    ask: [timeout]
    allow_simultaneous: true
    run: &hang {duration: 2, tasks: [{name: Prepare}, {name: Migrate, result: hung, hosts: [web3]}, {name: Restart}]}
  - {name: Limited, timeout: 241, run: *hang}
workflows:
  - {name: Night, nodes: [{identifier: ping, job_template: Ping, success: [patch]}, {identifier: patch, job_template: Patch}]}
  - {name: Audit, nodes: [{identifier: drift, job_template: Drift, job_type: check, diff_mode: true}]}
  - {name: Stuck, nodes: [{job_template: Ping, success: [deploy]}, {identifier: deploy, job_template: Hang}]}
  - {name: Cut, nodes: [{job_template: Ping}, {identifier: deploy, job_template: Limited}]}
"#,
    )
}

fn run(world: &World, name: &str, more: Value) -> Ran {
    world.task("job_launch", with(&json!({"name": name, "wait": true}), more))
}

fn start(world: &World, name: &str) -> u64 {
    world.task("job_launch", json!({"name": name})).id()
}

/// What a task leaves in the report file that `option` names.
fn report(world: &World, name: &str, option: &str, more: Value) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    run(world, name, with(&more, json!({option: file.path()})));
    std::fs::read_to_string(file.path()).unwrap()
}

//! What a launch would do, and the checks that every launch gets from that.

mod cost;
mod limits;
mod remaining;
mod scope;
mod starts;
mod values;

use bide_scenarios::{Ran, World};
use serde_json::Value;

/// In Prod, web3 is disabled and web4 is in the group `prod`. The user `runner` has only the Execute role.
fn controller(more: &str) -> World {
    World::new(&format!(
        "
users: [{{name: runner, execute: ['*'], read_token: runner-reads}}, {{name: approver, approve: ['*']}}]
inventories:
  - name: Prod
    hosts: [web1, web2, web3, web4, db1]
    disabled: [web3]
    groups: {{web: [web1, web2, web3, web4], db: [db1], prod: [web4], spare: []}}
    children: {{site: [web, db]}}
  - {{name: Staging, hosts: [stage1]}}
  - {{name: Local}}
  - {{name: Cloud, hosts: [old1], sources: [{{name: Provider}}]}}
  - {{name: Live, hosts: [old1, old2], sources: [{{name: Always, update_on_launch: true}}]}}
projects: [{{name: Site, scm_branch: main, new_revisions: true}}, {{name: Fresh, update_on_launch: true}}]
credentials: [{{name: Key}}, {{name: Typed, passwords_needed: [ssh_password]}}]
job_templates:
  - {{name: Build, inventory: Local, run: {{duration: 60, artifacts: {{image: 7, api_token: t0ken-value}}}}}}
  - {{name: Deploy, ask: [all], credentials: [Key], extra_vars: {{version: old, retries: 3}}, run: {{duration: 30}}}}
  - {{name: Restart}}
  - {{name: Notify, run: {{hosts: [localhost]}}}}
  - {{name: Homeless, inventory: null, ask: [inventory]}}
  - {{name: Locked, credentials: [Typed], ask: [credential]}}
  - {{name: Sliced, job_slice_count: 3, ask: [limit]}}
  - {{name: Moving, project: Fresh, ask: [scm_branch]}}
  - name: Asking
    survey:
      - {{variable: env, type: multiplechoice, choices: [dev, prod], required: true}}
      - {{variable: magic, type: password, required: false}}
      - {{variable: size, type: integer, default: 2, required: false}}
workflows:
  - name: Release
    ask: [limit, variables, inventory]
    nodes:
      - {{identifier: build, job_template: Build, success: [gate]}}
      - {{identifier: gate, approval: Go live, success: [deploy]}}
      - {{identifier: deploy, job_template: Deploy, failure: [rollback]}}
      - {{identifier: rollback, job_template: Deploy, job_tags: undo}}
  - {{name: Inner, nodes: [{{identifier: deploy, job_template: Deploy}}]}}
{more}
"
    ))
}

/// The launch was refused for exactly these findings, and check mode and `plan` say the same.
#[track_caller]
fn refused(world: &World, module: &str, args: &Value, findings: &[&str]) -> Ran {
    let mut values = args.clone();
    values.as_object_mut().unwrap().remove("wait");
    let ran = world.task(module, args.clone());
    for ran in
        [&ran, &world.plan(module, args.clone()).check_mode().run(), &world.task("plan", values)]
    {
        assert_eq!(ran.fails_as("refused").failing_findings(), findings, "{:#}", ran.result);
        assert!(ran.posts().is_empty());
    }
    ran
}

#[track_caller]
fn node<'p>(plan: &'p Value, path: &str) -> &'p Value {
    let found = plan["nodes"].as_array().unwrap().iter().find(|node| node["path"] == path);
    found.unwrap_or_else(|| panic!("no {path} in {plan:#}"))
}

/// Why a node's key is unknown.
#[track_caller]
fn reason<'p>(node: &'p Value, key: &str) -> &'p str {
    let found = node["unknown"].as_array().unwrap().iter().find(|it| it["key"] == key);
    assert_eq!(node[key], Value::Null);
    found.unwrap_or_else(|| panic!("{key} is known in {node:#}"))["reason"].as_str().unwrap()
}

fn paths(plan: &Value) -> Vec<&str> {
    plan["nodes"].as_array().unwrap().iter().map(|node| node["path"].as_str().unwrap()).collect()
}

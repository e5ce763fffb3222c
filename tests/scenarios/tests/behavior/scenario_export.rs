//! `bide scenario`: what it writes must load in the simulator, and behave there as the original did.

use bide_scenarios::{Ran, World, rewriting};
use serde_json::{Value, json};

/// Every kind of object and node, with names that are shared.
const CONTROLLER: &str = r#"
organizations: [Ops, Dev]
users:
  - {name: alice, approve: [Inner]}
  - {name: ci, execute: [Release, Deploy++Ops]}
instance_groups: [zone-a, zone-b]
execution_environments: [small, large]
labels: [{name: nightly}, {name: nightly, organization: Dev}, {name: unused}]
credentials:
  - {name: prod, passwords_needed: [ssh_password]}
  - {name: prod, type: Vault, vault_id: main}
  - {name: cloud, type: Custom, organization: null}
inventories:
  - name: Prod
    hosts: [db1, web1, web2, web3]
    groups: {web: [web1, web2, web3]}
    sources: [{name: sync}]
  - {name: Stage, hosts: [stage1], sources: [{name: sync, run: {duration: 4}}]}
projects: [{name: Site}, {name: Local, manual: true, organization: Dev}]
system_jobs: [{name: Cleanup, job_type: cleanup_jobs}]
job_templates:
  - name: Build
    ask: [variables, limit, inventory, credential, labels, instance_groups, execution_environment]
    extra_vars: "window: 22:30\nflags: [a, {b: null}]"
    run: {queued: 2, duration: 30, hosts: [localhost], artifacts: {version: "1.10", size: 1.5}}
  - name: Deploy
    limit: web
    job_slice_count: 2
    run:
      slices:
        - {duration: 50, artifacts: {last: first}, tasks: [{name: Copy, result: changed}]}
        - duration: 20
          artifacts: {last: second}
          tasks:
            - {name: Probe, result: rescued}
            - {name: Reach, result: unreachable, hosts: [web1]}
            - {name: Migrate, result: failed, hosts: [web3], rc: 3, stderr: disk full}
  - name: Deploy
    organization: Dev
    project: Local
    inventory: null
    ask: [inventory]
    allow_simultaneous: false
    credentials: [prod++Machine++Ops, cloud]
    labels: [nightly]
    instance_groups: [zone-a, zone-b]
    execution_environment: large
    verbosity: 2
    timeout: 600
    survey:
      - {variable: replicas, type: integer, required: true, default: 2, min: 1, max: 9}
      - {variable: region, type: multiplechoice, choices: [eu, "no"]}
      - {variable: unlock, type: password, default: stored-secret}
  - {name: Unused}
workflows:
  - name: Inner
    nodes:
      - {identifier: gate, approval: Go live, timeout: 3600, decide: {after: 90, by: alice}, success: [deploy]}
      - {identifier: deploy, job_template: Deploy}
  - name: Release
    organization: null
    ask: [variables, inventory, labels]
    nodes:
      - {identifier: project, project: Site, success: [build]}
      - {identifier: source, inventory_source: sync++Stage++Ops, success: [build]}
      - identifier: build
        job_template: Build
        all_parents_must_converge: true
        extra_vars: {flavor: full}
        inventory: Stage
        execution_environment: small
        credentials: [prod++Vault++Ops]
        labels: [nightly++Ops]
        success: [inner]
      - {identifier: inner, workflow: Inner, success: [done], failure: [ask, expire]}
      - {identifier: done, system_job: Cleanup, always: [gone]}
      - {identifier: gone, deleted_template: true}
      - {identifier: ask, approval: Roll back, decide: {after: 7, action: deny}}
      - {identifier: expire, approval: Escalate, timeout: 20}
"#;

fn text(ran: &Ran) -> String {
    ran.passes_as("successful").result["scenario"].as_str().unwrap().to_owned()
}

/// With all values and messages.
fn export(world: &World, mut args: Value) -> String {
    (args["keep"], args["keep_messages"]) = (json!(["*"]), json!(true));
    text(&world.task("scenario", args))
}

fn load(text: &str) -> World {
    World::of(text.parse().unwrap_or_else(|error| panic!("{error}\n{text}")))
}

fn launch(world: &World, module: &str, name: &str) -> Ran {
    let include = ["nodes", "artifacts", "failures"];
    world.task(
        module,
        json!({"name": name, "wait": true, "include": include, "allow": ["cannot_start"]}),
    )
}

/// What a playbook can branch on, without the ids that each controller hands out.
fn behavior(ran: &Ran) -> Value {
    let rows = |key: &str| -> Vec<Value> {
        let mut rows = ran.result[key].as_array().cloned().unwrap_or_default();
        for row in rows.iter_mut().filter_map(Value::as_object_mut) {
            row.retain(|key, _| !["job_id", "ui_url", "elapsed"].contains(&key.as_str()));
        }
        rows
    };
    json!([ran.outcome(), rows("nodes"), ran.result["artifacts"], rows("failures")])
}

/// Runs `name`, exports that run, and checks that it goes the same way on the copy.
#[track_caller]
fn replays(world: &World, module: &str, name: &str) -> (Ran, String) {
    let original = launch(world, module, name);
    let text = export(world, json!({"from_run": original.id()}));
    assert_eq!(behavior(&launch(&load(&text), module, name)), behavior(&original), "{text}");
    (original, text)
}

#[test]
fn a_plan_is_the_same_on_the_copy() {
    let world = World::new(
        "
inventories:
  - {name: Prod, hosts: [web1, db1], disabled: [web2], groups: {web: [web1]}, children: {site: [web]}}
  - {name: Cloud, hosts: [old1], sources: [{name: Provider, update_on_launch: true}]}
projects: [{name: Site, scm_branch: stable, update_on_launch: true}]
job_templates: [{name: Deploy, ask: [limit, inventory]}]",
    );
    let copy = load(&export(&world, json!({"names": ["Deploy"]})));
    for limit in ["site:!web2", "web2,db1"] {
        let [original, copied] =
            [&world, &copy].map(|it| it.task("plan", json!({"name": "Deploy", "limit": limit})));
        assert_eq!(
            (&copied.result["plan"], copied.msg()),
            (&original.result["plan"], original.msg())
        );
        assert_eq!(copied.result["plan"]["nodes"][0]["scm_branch"], "stable");
    }
    let run =
        world.task("job_launch", json!({"name": "Deploy", "inventory": "Cloud", "wait": true}));
    let copy = load(&export(&world, json!({"from_run": run.id()})));
    let args = json!({"name": "Deploy", "inventory": "Cloud", "limit": "new1"});
    assert_eq!(
        copy.task("plan", args).passes_as("successful").result["plan"]["host_count"],
        Value::Null
    );
}

#[test]
fn templates_make_a_round_trip_whatever_the_order_of_their_names() {
    let world = World::new(CONTROLLER);
    let ran = world.task("scenario", json!({"names": ["Release", "Deploy++Dev"], "keep": ["*"]}));
    assert_eq!((ran.warnings(), ran.changed()), (vec![], false));
    assert!(ran.requests.iter().all(|request| request.method == "GET"));
    let text = text(&ran);
    insta::assert_snapshot!(text);
    assert_eq!(export(&load(&text), json!({"names": ["Deploy++Dev", "Release"]})), text);
}

#[test]
fn a_nested_gated_sliced_run_goes_the_same_way_on_the_copy() {
    let (original, text) = replays(&World::new(CONTROLLER), "workflow_launch", "Release");
    assert_eq!(original.result["artifacts"]["last"], "first");
    assert_eq!(original.result["failures"].as_array().unwrap().len(), 4, "{:#}", original.result);
    insta::assert_snapshot!(text.split_once("\nworkflows:\n").unwrap().1);
}

#[test]
fn speed_divides_the_times_and_keeps_the_outcome() {
    let world = World::new(CONTROLLER);
    let original = launch(&world, "workflow_launch", "Release");
    let took = |world: &World, ran: &Ran| world.run(ran.id()).finished.unwrap().as_secs_f64();
    for speed in [1, 10] {
        let copy = load(&export(&world, json!({"from_run": original.id(), "speed": speed})));
        let replayed = launch(&copy, "workflow_launch", "Release");
        assert_eq!(behavior(&replayed), behavior(&original));
        let expected = took(&world, &original) / f64::from(speed);
        assert!((took(&copy, &replayed) - expected).abs() < 2.0, "{speed}");
    }
}

#[test]
fn each_way_for_a_job_to_end_is_repeated() {
    for (settings, outcome) in [
        ("run: {no_hosts_matched: true}", "failed"),
        ("run: {artifacts: {big: 123456789012345678901234567890, y: {'<<': 'no'}}}", "successful"),
        ("run: {tasks: [{result: failed, items: [a, b, c], failed_items: [b, c]}]}", "failed"),
        ("run: {tasks: [{name: Hush, result: failed, no_log: true}]}", "failed"),
        ("run: {hosts: [localhost], tasks: [{result: failed, msg: [a, {b: 1}]}]}", "failed"),
        ("run: {status: failed, stdout: 'ERROR! no such module'}", "failed"),
        ("run: {status: failed, job_explanation: Lost contact}", "failed"),
        ("run: {job_explanation: No pod, result_traceback: 'Boom'}", "error"),
        ("run: {status: canceled}", "canceled"),
        ("timeout: 5, run: {duration: 60}", "failed"),
        ("limit: nobody", "failed"),
        ("limit: web1, job_slice_count: 2", "failed"),
    ] {
        let world = World::new(&format!(
            "inventories: [{{name: Web, hosts: [web1, web2]}}]\njob_templates: [{{name: A, {settings}}}]"
        ));
        assert_eq!(replays(&world, "job_launch", "A").0.outcome(), outcome, "{settings}");
    }
}

#[test]
fn hosts_that_fail_alike_share_a_task_and_none_is_lost_past_the_limit_of_causes() {
    let world = World::new(
        "inventories: [{name: Many, host_count: 510}]
job_templates: [{name: A, run: {tasks: [{name: Stop, result: failed}]}}]",
    );
    let original = launch(&world, "job_launch", "A");
    let ran = world.task("scenario", json!({"from_run": original.id()}));
    assert_eq!(text(&ran).matches("name: Stop").count(), 1);
    ran.warns("Why 10 of the hosts of job 1 failed was not read.");
    let replayed = launch(&load(&text(&ran)), "job_launch", "A");
    assert_eq!(replayed.result["failures_omitted"], 460);
}

#[test]
fn a_failed_update_is_repeated() {
    let world = World::new(
        "projects: [{name: Site, run: {tasks: [{name: Fetch, result: failed, msg: no route}]}}]
inventories: [{name: Web, hosts: [web1], sources: [{name: sync, run: {status: failed}}]}]
workflows: [{name: W, nodes: [{project: Site}, {inventory_source: sync}]}]",
    );
    let (original, _) = replays(&world, "workflow_launch", "W");
    assert_eq!(original.result["failures"].as_array().unwrap().len(), 2);
}

#[test]
fn ascenders_votes_retries_conditions_and_federated_inventories_are_repeated() {
    let world = World::new(
        "controller: {mode: ascender}
users: [{name: alice}, {name: bob}]
inventories:
  - {name: East, hosts: [e1]}
  - {name: West, hosts: [w1]}
  - {name: Both, federated: [East, West]}
job_templates:
  - {name: Flaky, run: {status: failed}, reruns: [{status: error}, {artifacts: {go: yes}}]}
  - {name: Wide, inventory: Both, run: {tasks: [{result: failed, hosts: [w1]}]}}
workflows:
  - name: W
    nodes:
      - identifier: flaky
        job_template: Flaky
        max_retries: 3
        conditions:
          - {node: gate, artifact_key: go, expected_value: 'true'}
          - {node: never, artifact_key: go, operator: ne, expected_value: 'true'}
      - identifier: gate
        approval: Go
        required_approvals: 2
        decide: [{after: 5, by: alice, comment: fine}, {after: 9, by: bob}]
        success: [lapse]
      - {identifier: lapse, approval: Veto, timeout: 4, on_timeout: approve, success: [wide]}
      - {identifier: wide, job_template: Wide}
      - {identifier: never, job_template: Wide}",
    );
    let (original, text) = replays(&world, "workflow_launch", "W");
    assert_eq!(original.fails_as("failed").result["nodes"][0]["attempts"], 3);
    assert!(text.contains("comment: fine"), "{text}");
    assert!(export(&world, json!({"names": ["Flaky"]})).contains("mode: ascender"));
}

#[test]
fn a_gateway_gives_a_gateway() {
    let world = World::new("controller: {mode: gateway}\njob_templates: [{name: A}]");
    assert!(export(&world, json!({"names": ["A"]})).contains("mode: gateway"));
}

#[test]
fn the_objects_of_the_runs_launch_are_there_but_not_its_idempotency_key() {
    let world = World::new(CONTROLLER);
    let args = json!({
        "name": "Release", "inventory": "Stage", "labels": ["unused"], "idempotency_key": "k", "wait": true,
        "allow": ["cannot_start"],
    });
    let original = world.task("workflow_launch", args.clone());
    let text = export(&world, json!({"from_run": original.id()}));
    assert!(!text.contains("bide_"), "{text}");
    let replayed = load(&text).task("workflow_launch", args);
    assert_eq!((replayed.changed(), replayed.outcome()), (true, original.outcome()));
}

#[test]
fn no_known_secret_is_written_whatever_is_kept() {
    let world = World::new(
        "job_templates:
  - name: A
    ask: [variables]
    extra_vars: {db_password: SECRET-1, repo: 'https://git:SECRET-2@git.test/'}
    survey:
      - {variable: unlock, type: password, default: SECRET-3}
      - {variable: api_token, default: SECRET-4}
    run:
      artifacts: {dsn: 'pg:SECRET-1', session_token: SECRET-5, kept: visible}
      artifact_variables: {unlock: unlock}
      tasks: [{name: Use SECRET-4, result: failed, msg: SECRET-5 SECRET-6 SECRET-7 SECRET-9, stderr: admin-token}]
  - {name: B, run: {artifacts: {x: SECRET-8}, no_log_artifacts: true}}
workflows:
  - name: W
    ask: [variables]
    extra_vars: {unlock: SECRET-9, dbPass: SECRET-a, adminPwd: SECRET-b, DBPASS: SECRET-c, userPin: SECRET-d}
    nodes: [{job_template: A, extra_vars: {vault_pass: SECRET-6}}, {job_template: B}]",
    );
    let id =
        world.task("workflow_launch", json!({"name": "W", "extra_vars": {"token": "SECRET-7"}}));
    let args = json!({"from_run": id.id(), "keep": ["*", "dbPass"], "keep_messages": true});
    let ran = world.task("scenario", args);
    ran.warns("In the variables of the workflow 'W', 'dbPass' seems to hold a secret");
    ran.warns("In the variables of the job template 'A', 'db_password' seems to hold a secret");
    ran.warns("In the failures of job 2, a secret is hidden.");
    ran.warns("The artifacts of job 3 are hidden by no_log.");
    let text = text(&ran);
    assert!(!text.contains("SECRET") && !text.contains("admin-token"), "{text}");
    assert_eq!(launch(&load(&text), "workflow_launch", "W").result["artifacts"]["kept"], "visible");
}

#[test]
fn by_default_a_secret_under_any_name_is_hidden_and_the_run_still_goes_the_same_way() {
    let world = World::new(
        "controller: {mode: ascender}
job_templates:
  - name: A
    extra_vars: {a: SECRET, version: 1.2.3}
    survey:
      - {variable: b, default: SECRET}
      - {variable: code, required: true, min: 10, max: 20}
      - {variable: door, type: integer, required: true, min: 1000, max: 99999}
      - {variable: tiers, type: multiselect, choices: [web, db], default: [web]}
    run: {artifacts: {c: [{d: SECRET}], color: blue, version: 1.2.4}}
  - {name: B, run: {tasks: [{name: Log in, result: failed, rc: 3, msg: SECRET, stderr: SECRET}]}}
  - {name: C, run: {status: failed, stdout: 'ERROR! SECRET'}}
  - {name: D, run: {result_traceback: SECRET}}
workflows:
  - name: W
    extra_vars: {e: SECRET}
    nodes:
      - identifier: a
        job_template: A
        extra_vars: {code: SECRET-SECRET, door: 47110}
        conditions: [{node: gate, artifact_key: color, expected_value: blue}]
      - {identifier: gate, approval: Go, decide: {after: 5, comment: SECRET}, success: [b, c, d]}
      - {identifier: b, job_template: B}
      - {identifier: c, job_template: C}
      - {identifier: d, job_template: D}",
    );
    let original = launch(&world, "workflow_launch", "W");
    let ran = world.task("scenario", json!({"from_run": original.id()}));
    ran.warns("could be secrets: a, b, c, code, door, e. Name those that are not in --keep.")
        .warns("Messages and comments are hidden");
    let text = text(&ran);
    assert!(!text.contains("SECRET") && !text.contains("47110"), "{text}");
    for kept in ["version: \"1.2.3\"", "choices: [web, db]", "name: Log in", "rc: 3", "door: 1000"]
    {
        assert!(text.contains(kept), "{kept}: {text}");
    }
    let replayed = launch(&load(&text), "workflow_launch", "W");
    let outcomes = |ran: &Ran| -> Vec<Value> {
        ran.result["nodes"].as_array().unwrap().iter().map(|it| it["outcome"].clone()).collect()
    };
    assert_eq!(outcomes(&replayed), outcomes(&original));
    let mut artifacts = original.result["artifacts"].clone();
    artifacts["c"] = json!([{"d": "********"}]);
    assert_eq!(replayed.result["artifacts"], artifacts);
}

#[test]
fn what_the_user_may_not_read_gets_a_stand_in_and_a_note() {
    let world = World::new(CONTROLLER);
    let id = launch(&world, "workflow_launch", "Release").id();
    let args = json!({"names": ["Deploy"], "from_run": id, "controller_oauthtoken": "ci-token"});
    let text = export(&world, args);
    insta::assert_snapshot!(text.split_once("version: 1").unwrap().0);
    let copy = load(&text);
    launch(&copy, "job_launch", "Deploy").passes_as("successful");
    let nodes = launch(&copy, "workflow_launch", "Release").result["nodes"].clone();
    let build = nodes.as_array().unwrap().iter().find(|node| node["path"] == "build").unwrap();
    assert_eq!((&build["name"], &build["elapsed"]), (&json!("Build"), &json!(30.0)));
}

#[test]
fn what_a_scenario_cannot_repeat_is_named() {
    let world = World::new(
        "job_templates: [{name: A, limit: '~.*'}, {name: B, run: {deleted_after: 5}}, {name: C}]
workflows:
  - {name: Inner, nodes: [{job_template: C}]}
  - name: W
    nodes: [{workflow: Inner}, {workflow: Inner}, {job_template: A}, {job_template: B}, {job_template: C, unknown_type: new}]
  - {name: Held, nodes: [{approval: Gate}, {workflow: Held}]}",
    );
    let id = launch(&world, "workflow_launch", "W").id();
    world.pass(10.0);
    let ran = world.task("scenario", json!({"from_run": id}));
    ran.warns("The workflow 'Inner' ran more than once")
        .warns("the limit '~.*' is of a form that the simulator does not match")
        .warns("the run of the job template 'B' has been deleted");
    load(&text(&ran));

    let id = world
        .task(
            "workflow_launch",
            json!({"name": "Held", "wait_for": "approval", "allow": ["cannot_start"]}),
        )
        .id();
    world.task("scenario", json!({"from_run": id})).fails_as("refused").says("has not ended");
    world.task("job_cancel", json!({"job_id": id}));
    world.pass(10.0);
    let ran = world.task("scenario", json!({"from_run": id}));
    load(&text(ran.warns("Someone canceled workflow job")));
}

#[test]
fn faults_do_not_change_the_text_and_an_outage_gives_none() {
    let world = World::new(CONTROLLER);
    let args = json!({"from_run": launch(&world, "workflow_launch", "Release").id()});
    let text = export(&world, args.clone());
    world.fault("{kind: random, rate: 0.2}");
    assert_eq!(export(&world, args.clone()), text);
    world.fault("{path: job_events, status: 503}");
    assert!(world.task("scenario", args).fails_as("unreachable").result.get("scenario").is_none());
}

#[test]
fn a_field_that_an_answer_lacks_is_named() {
    for (field, note) in [
        ("/extra_vars", "The variables of the job template 'Build' could not be read."),
        ("/survey_enabled", "The survey of the job template 'Build' could not be read."),
        ("/ask_variables_on_launch", "The prompts of the job template 'Build' could not be read."),
        (
            "/summary_fields/inventory",
            "The inventory of the job template 'Build' could not be read.",
        ),
    ] {
        let remove = move |_: &_, body: &mut Value| {
            let (parent, key) = field.rsplit_once('/').unwrap();
            let row = body.pointer_mut(&format!("/results/0{parent}"));
            row.and_then(Value::as_object_mut).map(|it| it.remove(key));
        };
        let plan = World::new(CONTROLLER).plan("scenario", json!({"names": ["Build"]}));
        let ran = plan.wrap_network(move |network| rewriting(network, remove)).run();
        load(&text(ran.warns(note)));
    }
}

#[test]
fn workflows_may_be_nested_as_deep_as_a_wait_follows_them() {
    let level = |n: u32| format!("  - {{name: W{n}, nodes: [{{workflow: W{}}}]}}\n", n + 1);
    let levels: String = (0..21).map(level).collect();
    let world = World::new(&format!("workflows:\n{levels}  - name: W21"));
    load(&export(&world, json!({"names": ["W1"]})));
    let ran = world.task("scenario", json!({"names": ["W0"]}));
    assert!(ran.says("'W21' is nested more than 20 deep").failed());
}

#[test]
fn a_resume_is_refused_if_a_companion_ran_it_and_otherwise_names_its_carried_nodes() {
    let resumed = |mode: &str| {
        let world = World::new(&format!(
            "controller: {{mode: {mode}}}
job_templates: [{{name: A}}, {{name: B, run: {{status: failed}}}}]
workflows: [{{name: W, nodes: [{{job_template: A, success: [b]}}, {{identifier: b, job_template: B}}]}}]
runs: [{{workflow: W, age: 60}}]"
        ));
        let resume =
            world.task("job_relaunch", json!({"job_id": 1, "nodes": "failed", "wait": true}));
        world.task("scenario", json!({"from_run": resume.id()}))
    };
    resumed("awx").fails_as("refused").says("resumes workflow job 1 through a companion");
    load(&text(resumed("ascender").warns("the run of the job template 'A' was carried over")));
}

#[test]
fn bad_input_names_its_cause() {
    let world = World::new(&format!("{CONTROLLER}runs: [{{ad_hoc_command: ping, age: 60}}]"));
    for (args, outcome, words) in [
        (json!({}), "invalid", "Give the names"),
        (json!({"names": ["Build"], "speed": 0}), "invalid", "speed must be 1 or more"),
        (json!({"names": ["Build", "build"]}), "not_found", "name or id 'build'"),
        (json!({"names": ["Build"], "organization": "Dev"}), "not_found", "in 'Dev'"),
        (json!({"names": ["Deploy"]}), "refused", "NAME++ORGANIZATION"),
        (json!({"from_run": 99}), "not_found", "no run with the id 99"),
        (json!({"from_run": 1}), "refused", "has no template"),
    ] {
        world.task("scenario", args).fails_as(outcome).says(words);
    }
}

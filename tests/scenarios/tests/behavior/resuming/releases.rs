use bide_scenarios::World;
use bide_task::Event;
use serde_json::{Value, json};

use super::{RELEASE, after_run, args, companions, nodes_left, resume, rows, runs_at, states};
use crate::support::{only_read, wrote_nothing};

const MODES: [&str; 2] = ["awx", "ascender"];

#[test]
fn a_release_goes_on_from_the_deploy_and_its_result_is_the_whole_release() {
    for mode in MODES {
        let world = World::new(&format!("controller: {{mode: {mode}}}\n{RELEASE}"));
        let launch = json!({"name": "Release", "limit": "web*", "extra_vars": {"ticket": 7}, "allow": ["ignored_scope"]});
        let old = world.task("workflow_launch", launch).fails_as("failed").id();
        let ran =
            world.task("job_relaunch", args(old, json!({"controller_oauthtoken": "owner-token"})));
        assert!(ran.passes_as("successful").changed());
        assert_eq!(ran.warnings().len(), 1, "{:?}", ran.warnings());
        ran.warns("run once more if the resume reaches them: deploy/Deploy[1].");
        assert_eq!(
            states(&ran),
            [
                "build carried",
                "stage carried",
                "gate carried",
                "deploy successful",
                "deploy/Deploy[1] successful",
                "deploy/Deploy[2] successful",
                "sign-off approved",
                "checks successful",
                "checks/smoke successful",
            ]
        );
        let result = &ran.result;
        assert_eq!((&result["resumed_from"], &result["incomplete"]), (&json!(old), &json!([])));
        assert_eq!(result["artifacts"]["version"], "1.2.3");
        assert_eq!(result["artifacts"]["deployed"], true);
        assert_eq!(result["nodes"][0]["artifacts"]["version"], "1.2.3");
        assert_eq!(result["nodes"][2]["success_nodes"], json!(["deploy"]));
        assert_eq!(["build", "gate"].map(|node| runs_at(&world, node).len()), [1, 1]);
        let deploy = &runs_at(&world, "deploy")[1].values;
        assert_eq!(
            (&deploy["limit"], &deploy["extra_vars"]["ticket"]),
            (&json!("web*"), &json!(7))
        );
        assert_eq!(runs_at(&world, "smoke")[0].values["extra_vars"]["version"], "1.2.3");
        assert!(
            ran.events.iter().any(|(_, it)| matches!(it, Event::Node(node) if node.carried_over))
        );
        assert_eq!(companions(&world).len(), if mode == "awx" { 2 } else { 0 });
        assert_eq!(nodes_left(&world), 0);
        assert_eq!(ran.posts().iter().any(|path| path.ends_with("/relaunch/")), mode == "ascender");
    }
}

#[test]
fn check_mode_returns_the_plan() {
    for mode in MODES {
        let (world, old) = after_run(mode, RELEASE);
        let ran = world.plan("job_relaunch", args(old, json!({}))).check_mode().run();
        ran.passes_as("check_mode")
            .says("Carried over: build, stage, gate. Remaining: deploy, sign-off, checks.");
        only_read(&ran);
        assert_eq!(states(&ran)[2..4], ["gate carried", "deploy unfinished"]);
        assert_eq!((ran.changed(), &ran.result["id"]), (true, &Value::Null));
    }
}

#[test]
fn other_modules_see_the_carried_nodes_and_the_originals_approver_may_approve() {
    let (world, old) = after_run("awx", RELEASE);
    let ran = world.task("job_relaunch", args(old, json!({"wait": false})));
    let id = ran.passes_as("unfinished").warns("Nodes are left in 'Checks (resumed)'").id();
    let left =
        rows(&world, "workflow_job_template_nodes/?workflow_job_template__name=Release+(resumed)");
    assert_eq!(Vec::from_iter(left.iter().map(|node| &node["identifier"])), ["sign-off"]);

    let node = |identifier| json!({"workflow_job_id": id, "identifier": identifier});
    let build = world.task("workflow_node_wait", node("build"));
    assert_eq!(
        build.passes_as("successful").says("carried over").result["artifacts"]["version"],
        "1.2.3"
    );
    let mut approve = node("sign-off");
    approve["controller_oauthtoken"] = "approver-token".into();
    assert_eq!(
        world.task("workflow_approval", approve).passes_as("approved").result["approval"]["decided_by"],
        "approver"
    );
    let done = world.task("job_wait", json!({"job_id": id}));
    assert_eq!(states(done.passes_as("successful"))[0], "build carried");
    assert_eq!(done.result["resumed_from"], old);

    let launch = json!({"name": "Release (resumed)", "controller_oauthtoken": "launcher-token"});
    world.task("workflow_launch", launch).fails_as("refused");
    world.call("DELETE", &format!("workflow_jobs/{old}/"), &Value::Null);
    world
        .task("job_wait", json!({"job_id": id}))
        .passes_as("successful")
        .warns("was resumed is deleted");
}

#[test]
fn a_resumed_run_is_selected_as_a_run_of_the_original() {
    let (world, old) = after_run("awx", RELEASE);
    let id = world.task("job_relaunch", args(old, json!({"wait_for": "approval"}))).id();
    let of_release = json!({"templates": ["Release"]});
    let pending = world.task("approval_list", of_release.clone());
    assert_eq!(pending.result["approvals"][0]["workflow_job_id"], id);
    let idle = world.task("idle_wait", of_release);
    assert!(!idle.failed() && world.run(id).status.is_final(), "{:#}", idle.result);
}

#[test]
fn notifications_follow_the_original() {
    let (world, first) = after_run("awx", RELEASE);
    let notified = |name| {
        format!(
            "{}notification_templates_approvals/",
            world.path_of("workflow_job_templates", name).unwrap()
        )
    };
    let chat = json!({"name": "Chat", "organization": 1, "notification_type": "webhook"});
    let chat = world.call("POST", "notification_templates/", &chat)["id"].clone();
    world.call("POST", &notified("Release"), &json!({"id": chat}));
    resume(&world, first).passes_as("successful");
    assert_eq!(rows(&world, &notified("Release (resumed)"))[0]["id"], chat);
}

const TWO_FLAKY: &str = r#"
job_templates:
  - {name: Build, run: {artifacts: {version: 1.2.3}}}
  - {name: One, ask: [variables], run: {status: failed}, reruns: [{artifacts: {one: 1}}]}
  - {name: Two, ask: [variables], run: {status: error}, reruns: [{}]}
  - {name: Undo, ask: [variables]}
"#;

fn release(mode: &str, nodes: &str) -> (World, u64) {
    after_run(mode, &format!("{TWO_FLAKY}workflows:\n  - {{name: Release, nodes: {nodes}}}"))
}

#[test]
fn a_resume_that_failed_again_is_resumed_in_turn() {
    for mode in MODES {
        let (world, first) = release(
            mode,
            "[{identifier: build, job_template: Build, success: [one]},
              {identifier: one, job_template: One, success: [two]}, {identifier: two, job_template: Two}]",
        );
        let second = resume(&world, first).fails_as("failed").id();
        resume(&world, first)
            .fails_as("refused")
            .says(&format!("already resumed as workflow job {second}"));
        let third = resume(&world, second);
        assert_eq!(
            states(third.passes_as("successful")),
            ["build carried", "one carried", "two successful"]
        );
        for variables in
            [&third.result["artifacts"], &runs_at(&world, "two")[1].values["extra_vars"]]
        {
            assert_eq!(
                (&variables["version"], &variables["one"]),
                (&json!("1.2.3"), &json!(1)),
                "{mode}"
            );
        }
        let whole = world.task("job_relaunch", json!({"job_id": third.id(), "wait": true}));
        assert_eq!(states(whole.passes_as("successful"))[0], "build successful");
    }
}

#[test]
fn a_run_that_a_rollback_made_green_is_resumed() {
    for mode in MODES {
        let (world, old) = release(
            mode,
            "[{identifier: one, job_template: One, failure: [undo]}, {identifier: undo, job_template: Undo}]",
        );
        let ran = resume(&world, old);
        assert_eq!(states(ran.passes_as("successful"))[0], "one successful");
        assert_eq!(runs_at(&world, "undo").len(), 1);
        ran.warns("run once more if the resume reaches them: undo.");
    }
}

#[test]
fn an_approval_that_was_denied_expired_or_canceled_is_asked_for_again() {
    for mode in MODES {
        for ending in ["deny", "expire", "cancel"] {
            let nodes = "[{identifier: build, job_template: Build, success: [gate]},
                {identifier: gate, approval: Go, timeout: 100, success: [undo]}, {identifier: undo, job_template: Undo}]";
            let world = World::new(&format!(
                "controller: {{mode: {mode}}}\n{TWO_FLAKY}workflows: [{{name: Release, nodes: {nodes}}}]"
            ));
            let old = world
                .task("workflow_launch", json!({"name": "Release", "wait_for": "approval"}))
                .id();
            match ending {
                "deny" => drop(world.task(
                    "workflow_approval",
                    json!({"workflow_job_id": old, "name": "Go", "action": "deny"}),
                )),
                "cancel" => drop(world.task("job_cancel", json!({"job_id": old}))),
                _ => {}
            }
            world.pass(200.0);
            let ran = world.task("job_relaunch", args(old, json!({"wait_for": "approval"})));
            assert_eq!(
                states(ran.passes_as("awaiting_approval")),
                ["build carried", "gate awaiting_approval", "undo unfinished"]
            );
            assert!(ran.result["approval"]["expires_at"].is_string());
            world.task("job_wait", json!({"job_id": ran.id()})).fails_as("failed");
            assert_eq!(runs_at(&world, "undo").len(), 0);
        }
    }
}

#[test]
fn a_nested_workflow_is_resumed_inside_and_one_used_twice_gets_two_companions() {
    let scenario = format!(
        "{TWO_FLAKY}workflows:
  - name: Inner
    nodes: [{{identifier: gate, approval: Go, decide: {{after: 1}}, success: [one]}}, {{identifier: one, job_template: One}}]
  - name: Release
    nodes:
      - {{identifier: build, job_template: Build, success: [east]}}
      - {{identifier: east, workflow: Inner, success: [west]}}
      - {{identifier: west, workflow: Inner}}"
    );
    let (world, old) = after_run("awx", &scenario);
    let ran = resume(&world, old);
    assert_eq!(
        states(ran.passes_as("successful")),
        [
            "build carried",
            "east successful",
            "east/gate carried",
            "east/one successful",
            "west successful",
            "west/gate approved",
            "west/one successful"
        ]
    );
    assert_eq!(ran.result["nodes"][1]["name"], "Inner");
    assert_eq!((companions(&world).len(), nodes_left(&world)), (3, 0));
}

#[test]
fn a_value_that_no_node_can_take_is_pinned_with_a_warning() {
    let (world, old) =
        after_run("awx", &RELEASE.replace("    ask: [variables, limit]\n    run:", "    run:"));
    resume(&world, old)
        .passes_as("successful")
        .warns("outrank later artifacts: version. To avoid that, let the templates of deploy");
    assert_eq!(runs_at(&world, "deploy")[1].values["extra_vars"]["version"], "1.2.3");
}

#[test]
fn secrets_are_given_again_and_stay_hidden() {
    let world = World::new(
        "job_templates:
  - {name: Build, run: {artifacts: {version: 1}}}
  - {name: Deploy, survey: [{variable: pin, type: password}], run: {status: failed}, reruns: [{}]}
workflows:
  - {name: Inner, survey: [{variable: token, type: password}], nodes: [{identifier: inside, job_template: Build}]}
  - name: Release
    survey: [{variable: token, type: password}]
    nodes:
      - {identifier: build, job_template: Build, success: [deploy]}
      - {identifier: deploy, job_template: Deploy, extra_vars: {pin: pin-1234}, success: [inner]}
      - {identifier: inner, workflow: Inner}",
    );
    let old = world
        .task("workflow_launch", json!({"name": "Release", "extra_vars": {"token": "hunter2"}}))
        .id();
    wrote_nothing(resume(&world, old).fails_as("refused").says("hides the value of pin, token"));
    let secrets = json!({"extra_vars": {"token": "hunter2", "pin": "pin-1234"}});
    let ran = world.task("job_relaunch", args(old, secrets));
    ran.passes_as("successful");
    assert_eq!(runs_at(&world, "deploy")[1].values["extra_vars"]["pin"], "pin-1234");
    assert_eq!(runs_at(&world, "inside")[0].values["extra_vars"]["token"], "hunter2");
    for list in ["unified_jobs/", "workflow_job_templates/", "workflow_job_nodes/"] {
        let shown = json!(rows(&world, list)).to_string();
        assert!(!shown.contains("hunter2") && !shown.contains("pin-1234"), "{list}");
    }
}

#[test]
fn a_nested_workflow_that_was_resumed_by_itself_is_named_when_the_outer_one_is() {
    let scenario = format!(
        "{TWO_FLAKY}workflows:
  - {{name: Inner, nodes: [{{identifier: build, job_template: Build, success: [one]}}, {{identifier: one, job_template: One}}]}}
  - {{name: Release, nodes: [{{identifier: inner, workflow: Inner}}]}}"
    );
    let (world, old) = after_run("awx", &scenario);
    let alone = resume(&world, runs_at(&world, "inner")[0].id).passes_as("successful").id();
    resume(&world, old).warns(&format!("was resumed by itself, as workflow job {alone}."));
}

#[test]
fn an_idle_wait_sees_the_first_resume_of_a_workflow_though_it_began_before() {
    let scenario = "
job_templates: [{name: Build}, {name: Deploy, allow_simultaneous: true, run: {status: failed}, reruns: [{duration: 30}, {duration: 200}]}]
workflows:
  - name: Release
    allow_simultaneous: true
    nodes: [{job_template: Build, success: [deploy]}, {identifier: deploy, job_template: Deploy}]
";
    let (world, old) = after_run("awx", scenario);
    world.task("workflow_launch", json!({"name": "Release", "wait": false}));
    let ran = world.side_by_side(&[0.0, 15.0], |index| match index {
        0 => world.task("idle_wait", json!({"templates": ["Release"]})),
        _ => world.task("job_relaunch", args(old, json!({"wait": false}))),
    });
    let resumed = world.run(ran[1].id());
    assert!(resumed.finished.is_some_and(|end| end <= ran[0].passes_as("successful").ended));
}

#[test]
fn ascender_keeps_the_old_secrets_and_says_so() {
    let world = World::new(
        "controller: {mode: ascender}
job_templates: [{name: Deploy, run: {status: failed}, reruns: [{}]}]
workflows: [{name: Release, survey: [{variable: token, type: password}], nodes: [{job_template: Deploy}]}]",
    );
    let old = world
        .task("workflow_launch", json!({"name": "Release", "extra_vars": {"token": "hunter2"}}))
        .id();
    let ran = world.task("job_relaunch", args(old, json!({"extra_vars": {"token": "rotated"}})));
    ran.passes_as("successful").warns("those in extra_vars are not used");
}

const ROLLED_BACK: &str = "
users: [{name: oncall, member_of: [Default], execute: [Release], read: [Region, Deploy, Undo, Smoke]}]
job_templates: [{name: Deploy, run: {status: failed}}, {name: Undo}, {name: Smoke, run: {status: failed}, reruns: [{}]}]
workflows:
  - {name: Region, nodes: &region [{identifier: deploy, job_template: Deploy, failure: [rollback]}, {identifier: rollback, job_template: Undo}]}
";

#[test]
fn ascender_may_not_carry_over_a_nested_workflow_that_was_rolled_back() {
    let nodes = "[{identifier: eu, workflow: Region, success: [smoke]}, {identifier: smoke, job_template: Smoke}]";
    let (world, old) =
        after_run("ascender", &format!("{ROLLED_BACK}  - {{name: Release, nodes: {nodes}}}"));
    let oncall = args(old, json!({"controller_oauthtoken": "oncall-token"}));
    super::refuses(&world, &oncall, "eu/deploy failed and was rolled back").says("Workflow Admin");
    let allowed = crate::support::with(&oncall, json!({"allow": "handled_failure:eu/deploy"}));
    assert_eq!(
        world.task("job_relaunch", allowed).passes_as("successful").result["findings"],
        json!([])
    );
}

#[test]
fn a_rollback_that_ascender_carried_over_has_recovered_nothing() {
    let (world, old) =
        after_run("ascender", &format!("{ROLLED_BACK}  - {{name: Release, nodes: *region}}"));
    let oncall = args(old, json!({"controller_oauthtoken": "oncall-token"}));
    let refused = super::refuses(&world, &oncall, "would not run rollback again");
    assert_eq!(refused.says("Workflow Admin").failing_findings(), ["changed_since:rollback"]);
    let ran = world
        .task("job_relaunch", crate::support::with(&oncall, json!({"allow": "changed_since"})));
    ran.fails_as("failed").says("deploy failed, and rollback did not run again");
    assert_eq!(ran.result["failures"][0]["recovered"], false);
}

#[test]
fn on_ascender_a_companion_runs_a_rollback_again_and_neither_way_resumes_a_run_twice() {
    let (world, old) =
        after_run("ascender", &format!("{ROLLED_BACK}  - {{name: Release, nodes: *region}}"));
    let ran = resume(&world, old);
    assert_eq!(ran.fails_as("failed").result["failures"][0]["recovered"], true);
    assert_eq!((runs_at(&world, "rollback").len(), companions(&world).len()), (2, 1));
    let oncall =
        args(old, json!({"controller_oauthtoken": "oncall-token", "allow": "changed_since"}));
    world
        .task("job_relaunch", oncall)
        .fails_as("refused")
        .says(&format!("already resumed as workflow job {}", ran.id()));
    resume(&world, ran.id()).fails_as("failed");
    assert_eq!(runs_at(&world, "rollback").len(), 3);
}

#[test]
fn a_companion_takes_over_from_ascenders_own_resume_with_its_artifacts_votes_and_retries() {
    let (world, first) = release(
        "ascender",
        "[{identifier: build, job_template: Build, success: [gate]},
          {identifier: gate, approval: Go, timeout: 5, on_timeout: approve, required_approvals: 2, success: [one]},
          {identifier: one, job_template: One, success: [two]}, {identifier: two, job_template: Two, max_retries: 1, run: {status: failed}}]",
    );
    let second = resume(&world, first).fails_as("failed").id();
    assert_eq!(companions(&world).len(), 0);
    let from_gate = |id, more| {
        world.task(
            "job_relaunch",
            crate::support::with(&args(id, more), json!({"from_node": "gate"})),
        )
    };
    from_gate(first, json!({})).fails_as("refused").says("already resumed");
    let third = from_gate(second, json!({"wait_for": "approval"}));
    let approval = format!(
        "workflow_approvals/{}/",
        third.passes_as("awaiting_approval").result["approval"]["id"]
    );
    assert_eq!(world.call("GET", &approval, &Value::Null)["required_approvals"], 2);
    let done = world.task("job_wait", json!({"job_id": third.id()}));
    assert_eq!(states(&done), ["build carried", "gate approved", "one successful", "two failed"]);
    assert_eq!(
        (&done.result["nodes"][3]["attempts"], &done.result["artifacts"]["version"]),
        (&json!(2), &json!("1.2.3"))
    );
    assert_eq!(runs_at(&world, "one")[2].values["extra_vars"]["version"], "1.2.3");
}

#[test]
fn from_node_runs_a_node_again_with_all_that_follows_also_inside_a_nested_workflow() {
    let scenario = format!(
        "{TWO_FLAKY}workflows:
  - {{name: Inner, nodes: [{{identifier: a, job_template: Undo, success: [b]}}, {{identifier: b, job_template: Undo}}]}}
  - name: Release
    nodes:
      - {{identifier: build, job_template: Build, success: [inner]}}
      - {{identifier: inner, workflow: Inner, success: [one]}}
      - {{identifier: one, job_template: One, success: [last]}}
      - {{identifier: last, job_template: Undo}}"
    );
    for (mode, from, counts) in [
        ("awx", "inner/b", [1, 1, 2]),
        ("ascender", "inner", [1, 2, 2]),
        ("awx", "build", [2, 2, 2]),
    ] {
        let (world, old) = after_run(mode, &scenario);
        let from_node = |path| world.task("job_relaunch", args(old, json!({"from_node": path})));
        wrote_nothing(from_node("biuld").fails_as("invalid").says("Did you mean 'build'?"));
        wrote_nothing(from_node("").fails_as("invalid").says("no node"));
        wrote_nothing(from_node("last").fails_as("invalid").says("never reached"));
        world
            .task("job_relaunch", json!({"job_id": old, "from_node": from}))
            .fails_as("invalid")
            .says("nodes: failed");
        from_node(from).passes_as("successful").warns("inner/b.");
        assert_eq!(["build", "a", "b"].map(|node| runs_at(&world, node).len()), counts);
    }
}

#[test]
fn the_outer_artifacts_reach_a_resume_inside_a_nested_workflow_on_a_newer_controller() {
    let scenario = format!(
        "{TWO_FLAKY}workflows:
  - {{name: Inner, nodes: [{{identifier: a, job_template: Undo, success: [one]}}, {{identifier: one, job_template: One}}]}}
  - {{name: Release, nodes: [{{identifier: build, job_template: Build, success: [inner]}}, {{identifier: inner, workflow: Inner}}]}}"
    );
    let (world, old) = after_run("awx, nested_root_artifacts: true", &scenario);
    assert_eq!(runs_at(&world, "inner")[0].values.get("extra_vars"), None);
    resume(&world, old).passes_as("successful");
    let versions = Vec::from_iter(
        runs_at(&world, "one").iter().map(|it| it.values["extra_vars"]["version"].clone()),
    );
    assert_eq!(versions, ["1.2.3"; 2]);
}

#[test]
fn an_outer_password_passes_a_nested_node_with_variables_and_its_placeholder_is_no_answer() {
    let world = World::new(&format!(
        "{TWO_FLAKY}workflows:
  - {{name: Inner, ask: [variables], nodes: [{{identifier: one, job_template: One}}]}}
  - {{name: Release, survey: [{{variable: token, type: password}}], nodes: [{{identifier: inner, workflow: Inner, extra_vars: {{zone: east}}}}]}}"
    ));
    let old = world
        .task("workflow_launch", json!({"name": "Release", "extra_vars": {"token": "hunter2"}}))
        .id();
    let with = |token| args(old, json!({"extra_vars": {"token": token}}));
    super::refuses(&world, &with("$encrypted$"), "hides the value of token");
    world.task("job_relaunch", with("hunter2")).passes_as("successful");
    assert_eq!(
        runs_at(&world, "one")[1].values["extra_vars"],
        json!({"zone": "east", "token": "hunter2"})
    );
}

#[test]
fn a_node_that_ran_after_a_canceled_parent_is_said_to_run_twice() {
    let scenario =
        "job_templates: [{name: Slow, run: {status: canceled}, reruns: [{}]}, {name: Quick}]
workflows:
  - name: Release
    nodes:
      - {identifier: slow, job_template: Slow, success: [join]}
      - {identifier: quick, job_template: Quick, success: [join]}
      - {identifier: join, job_template: Quick, all_parents_must_converge: true}";
    let (world, old) = after_run("awx", scenario);
    let plan = world.plan("job_relaunch", args(old, json!({}))).check_mode().run();
    plan.passes_as("check_mode").warns("run once more if the resume reaches them: join.");
}

#[test]
fn a_companion_on_ascender_tells_a_rollback_of_the_hosts_that_failed_this_time() {
    let scenario = "inventories: [{name: Web, hosts: [a, b]}]
job_templates: [{name: Fine}, {name: Deploy, run: {tasks: [{result: failed, hosts: [b]}]}}]
workflows:
  - name: Release
    nodes:
      - {job_template: Fine, success: [deploy]}
      - {identifier: deploy, job_template: Deploy, failure: [undo]}
      - {identifier: undo, job_template: Fine}";
    let (world, old) = after_run("ascender", scenario);
    resume(&world, old)
        .fails_as("failed")
        .warns("ascender_stats variables of the carried jobs do not reach deploy, undo");
    assert_eq!(
        runs_at(&world, "undo")[1].values["extra_vars"]["ascender_stats_failed_hosts"],
        json!(["b"])
    );
}

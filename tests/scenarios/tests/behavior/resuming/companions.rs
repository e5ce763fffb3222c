//! A companion cannot be misused: what it is tied to, who may approve its runs, and what is left in it.

use bide_scenarios::{World, killed_at_write};
use bide_task::Event;
use serde_json::{Value, json};

use super::{
    RELEASE, after_run, args, companions, delete, nodes_left, patch, refuses, resume, rows, runs_at,
};
use crate::support::{as_user, only_read, wrote_nothing};

const WORKFLOWS: &str = "workflow_job_templates";

fn names(world: &World) -> Vec<Value> {
    rows(world, "workflow_job_templates/?name__contains=resumed")
        .iter()
        .map(|it| it["name"].clone())
        .collect()
}

fn approve_role(world: &World, workflow: &str) -> String {
    let row = world.call("GET", &world.path_of(WORKFLOWS, workflow).unwrap(), &Value::Null);
    format!("roles/{}/users/", row["summary_fields"]["object_roles"]["approval_role"]["id"])
}

fn approvers(world: &World) -> Vec<Value> {
    rows(world, &approve_role(world, "Release (resumed)"))
        .iter()
        .map(|it| it["username"].clone())
        .collect()
}

fn set_approver(world: &World, name: &str, is_one: bool) {
    let id = &rows(world, &format!("users/?username={name}"))[0]["id"];
    let body = if is_one { json!({"id": id}) } else { json!({"id": id, "disassociate": true}) };
    world.call("POST", &approve_role(world, "Release"), &body);
}

#[test]
fn it_is_tied_to_the_id_of_its_original() {
    let (world, old) = after_run("awx", RELEASE);
    let second = resume(&world, old).passes_as("successful").id();
    patch(&world, WORKFLOWS, "Release", &json!({"name": "Ship"}));
    refuses(&world, &args(old, json!({})), "already resumed");
    world
        .task("job_relaunch", args(second, json!({"from_node": "checks"})))
        .passes_as("successful");
    assert_eq!(names(&world), ["Checks (resumed)", "Ship (resumed)"]);
}

#[test]
fn a_workflow_that_takes_the_name_of_a_deleted_one_gets_a_companion_of_its_own() {
    let scenario = "job_templates: [{name: Deploy, run: {status: failed}}]
workflows: [{name: Release, nodes: [{job_template: Deploy}]}, {name: Next, nodes: [{job_template: Deploy}]}]";
    let (world, old) = after_run("awx", scenario);
    resume(&world, old).fails_as("failed");
    delete(&world, WORKFLOWS, "Release");
    patch(&world, WORKFLOWS, "Next", &json!({"name": "Release"}));
    let old = world.task("workflow_launch", json!({"name": "Release"})).id();
    resume(&world, old).fails_as("failed");
    assert_eq!(
        names(&world),
        [
            json!("Release (resumed)"),
            json!(format!("Release - resumed {}", world.run(old).template.unwrap()))
        ]
    );
}

#[test]
fn it_gets_a_name_that_input_validation_takes_and_works_where_the_old_role_lists_fail() {
    let (world, old) = after_run("awx, label_validation: true", RELEASE);
    world.fault("{path: /roles/, status: 500}");
    let ran = world.task("job_relaunch", args(old, json!({"wait_for": "approval"})));
    let decide = json!({"workflow_job_id": ran.passes_as("awaiting_approval").id(), "identifier": "sign-off"});
    world.task("workflow_approval", as_user("approver", decide)).passes_as("approved");
    assert!(names(&world).iter().all(|name| name.as_str().unwrap().contains(" - resumed ")));
    assert_eq!(
        world.task("job_wait", json!({"job_id": ran.id()})).passes_as("successful").result["nodes"]
            [7]["name"],
        "Checks"
    );
}

#[test]
fn a_companion_and_a_resumed_run_of_an_earlier_release_are_recognized() {
    let (world, old) = after_run(
        "awx",
        "job_templates: [{name: Deploy, run: {status: failed}}]\nworkflows: [{name: Release, nodes: [{identifier: deploy, job_template: Deploy}]}]",
    );
    let (original, deploy) =
        (world.run(old).template.unwrap(), runs_at(&world, "deploy")[0].template);
    let description = format!(
        "Made by bide.awx to resume runs of workflow job template {original}. Do not edit or launch it. Resumes workflow job {old}."
    );
    let made = world.call(
        "POST",
        "workflow_job_templates/",
        &json!({"name": "Release (resumed)", "organization": 1, "description": description}),
    );
    let below = |page| format!("{WORKFLOWS}/{}/{page}/", made["id"]);
    world.call(
        "POST",
        &below("workflow_nodes"),
        &json!({"identifier": "deploy", "unified_job_template": deploy}),
    );
    let second = world.call("POST", &below("launch"), &json!({}))["id"].as_u64().unwrap();
    world.pass(100.0);
    resume(&world, old)
        .fails_as("refused")
        .says(&format!("already resumed as workflow job {second}"));
    assert_eq!(nodes_left(&world), 0);
    assert_eq!(resume(&world, second).fails_as("failed").result["resumed_from"], second);
    assert_eq!(companions(&world).len(), 1);
}

#[test]
fn after_a_kill_at_any_write_a_launch_runs_no_job_without_its_gate() {
    let scenario =
        "job_templates: [{name: Test, run: {status: failed}, reruns: [{}]}, {name: Deploy}]
workflows:
  - name: Release
    nodes:
      - {identifier: test, job_template: Test, all_parents_must_converge: true, success: [deploy]}
      - {identifier: gate, approval: Go, decide: {after: 1, action: deny}, success: [deploy]}
      - {identifier: deploy, job_template: Deploy, all_parents_must_converge: true}";
    let mut whole = 0;
    for nth in 2..25 {
        let (world, old) = after_run("awx", scenario);
        world
            .plan("job_relaunch", args(old, json!({})))
            .wrap_network(move |it| killed_at_write(it, nth))
            .run();
        let id = world.call(
            "POST",
            &format!("{WORKFLOWS}/{}/launch/", companions(&world)[0]["id"]),
            &json!({}),
        )["id"]
            .as_u64()
            .unwrap();
        world.pass(100.0);
        assert!(world.run(id).status.is_final() && runs_at(&world, "deploy").is_empty(), "{nth}");
        let started =
            world.sim(|sim| sim.runs()).into_iter().filter(|run| run.workflow_job == Some(id));
        whole += usize::from(started.count() == 2);
    }
    assert!(whole > 0);
}

/// A resume that was killed as soon as its launch had arrived, and the id of its run.
fn killed_after_launch() -> (World, u64, u64) {
    let (world, old) = after_run("awx", RELEASE);
    let writes = resume(&world, old).requests.into_iter().filter(|it| it.method != "GET");
    let nth =
        1 + Vec::from_iter(writes).iter().position(|it| it.path.ends_with("/launch/")).unwrap();
    let (world, old) = after_run("awx", RELEASE);
    world
        .plan("job_relaunch", args(old, json!({})))
        .wrap_network(move |it| killed_at_write(it, nth))
        .run();
    let id = rows(&world, "workflow_jobs/?name=Release+(resumed)")[0]["id"].as_u64().unwrap();
    (world, old, id)
}

#[test]
fn a_direct_launch_after_a_kill_does_not_take_the_place_of_the_resume() {
    let (world, old, id) = killed_after_launch();
    world.pass(200.0);
    let launch = format!("{}launch/", world.path_of(WORKFLOWS, "Release (resumed)").unwrap());
    let stray = world.call("POST", &launch, &json!({}))["id"].as_u64().unwrap();
    world.pass(30.0);
    world.call("POST", &format!("workflow_jobs/{stray}/cancel/"), &json!({}));
    world.pass(30.0);
    for run in [old, stray] {
        resume(&world, run).fails_as("refused").says(&format!("workflow job {id}"));
    }
}

#[test]
fn any_attempt_or_wait_clears_what_a_kill_left_if_its_user_may() {
    type Args = fn(u64, u64) -> Value;
    let tasks: [(&str, Args); 5] = [
        ("job_relaunch", |old, _| args(old, json!({}))),
        ("job_wait", |_, id| json!({"job_id": id})),
        ("job_wait", |_, id| json!({"job_ids": [id]})),
        ("workflow_node_wait", |_, id| json!({"workflow_job_id": id, "identifier": "sign-off"})),
        ("idle_wait", |_, _| json!({"templates": ["Release"]})),
    ];
    for (module, args) in tasks {
        let (world, old, id) = killed_after_launch();
        assert_eq!(nodes_left(&world), 4);
        world.task(module, args(old, id));
        let jobs = rows(
            &world,
            "workflow_job_template_nodes/?workflow_job_template__name=Release+(resumed)&not__identifier=sign-off",
        );
        assert_eq!(jobs.len(), 0, "{module}");
        world.pass(200.0);
        assert_eq!(runs_at(&world, "smoke").len(), 1, "{module}");
    }
    let (world, old, id) = killed_after_launch();
    only_read(&world.plan("job_relaunch", args(old, json!({}))).check_mode().run());
    only_read(&world.plan("job_wait", json!({"job_id": id})).check_mode().run());
    only_read(
        world.task("job_wait", as_user("launcher", json!({"job_id": id}))).passes_as("successful"),
    );
    assert_eq!(nodes_left(&world), 4);
    world.task("job_wait", json!({"job_id": id})).passes_as("successful");
    assert_eq!((nodes_left(&world), approvers(&world).len()), (0, 0));
}

#[test]
fn it_is_never_launched_directly() {
    let (world, old) = after_run("awx", RELEASE);
    resume(&world, old);
    let bulk = json!({"jobs": [{"unified_job_template": companions(&world)[0]["id"]}]});
    for (module, args) in
        [("workflow_launch", json!({"name": "Release (resumed)"})), ("bulk_job_launch", bulk)]
    {
        wrote_nothing(
            world.task(module, args).fails_as("refused").says("only a resume may launch"),
        );
    }
}

#[test]
fn a_nested_workflow_that_allows_one_run_at_a_time_holds_back_its_companion() {
    let scenario = RELEASE.replace("{name: Checks,", "{name: Checks, allow_simultaneous: false,");
    let (world, old) = after_run("awx", &scenario);
    let other = world.task("workflow_launch", json!({"name": "Checks", "wait": false})).id();
    let reason = format!("'Checks' allows one run at a time, and workflow job {other} is active");
    wrote_nothing(resume(&world, old).fails_as("refused").says(&reason));
}

#[test]
fn approvers_follow_the_original_while_a_task_waits_and_lapse_with_the_run() {
    for mode in ["awx", "aap24"] {
        let (world, old) = after_run(mode, &RELEASE.replace("after: 60", "after: 200"));
        let seen = world.side_by_side(&[0.0, 50.0], |index| {
            if index == 0 {
                resume(&world, old).passes_as("successful");
                return Vec::new();
            }
            let before = approvers(&world);
            set_approver(&world, "approver", false);
            set_approver(&world, "launcher", true);
            world.pass(35.0);
            [before, approvers(&world)].concat()
        });
        assert_eq!(seen[1], ["approver", "launcher"], "{mode}");
        assert_eq!(approvers(&world).len(), 0, "{mode}");
    }
}

#[test]
fn a_stale_approver_from_outside_is_removed_or_the_role_for_that_is_named() {
    for mode in ["awx", "aap24"] {
        let scenario =
            RELEASE.replace("{name: approver, member_of: [Default],", "{name: approver,");
        let (world, old) = after_run(mode, &scenario);
        let second = world.task("job_relaunch", args(old, json!({"wait": false}))).id();
        world.pass(200.0);
        set_approver(&world, "approver", false);
        let again = as_user(
            "owner",
            args(second, json!({"from_node": "sign-off", "wait_for": "approval"})),
        );
        let plan = || world.plan("job_relaunch", again.clone());
        for ran in [plan().check_mode().run(), plan().run()] {
            if mode == "aap24" {
                ran.fails_as("refused")
                    .says("Approve from approver")
                    .says("needs the Read role on the organization of each");
            }
            assert_eq!(ran.failed(), mode == "aap24");
        }
        assert_eq!(approvers(&world).is_empty(), mode == "awx");
    }
}

#[test]
fn a_resume_of_100_nodes_shows_progress_throughout_and_takes_at_most_300_requests() {
    let node = |at: usize| json!({"identifier": format!("n{at}"), "job_template": "Step", "success": Vec::from_iter((at < 99).then(|| format!("n{}", at + 1)))});
    let scenario = format!(
        "job_templates: [{{name: Step, ask: [variables, limit, credential, labels, instance_groups], run: {{status: failed}}, reruns: [{{}}]}}]
workflows: [{{name: Release, nodes: {}}}]",
        Value::from_iter((0..100).map(node))
    );
    let (world, old) = after_run("awx", &scenario);
    world.fault("{kind: delay, seconds: 0.2}");
    let ran = world.task("job_relaunch", args(old, json!({"wait": false})));
    assert!(ran.passes_as("unfinished").requests.len() <= 300, "{} requests", ran.requests.len());
    let steps = ran
        .events
        .iter()
        .filter(|(_, it)| matches!(it, Event::Preparing(_)))
        .map(|(at, _)| at.as_secs_f64());
    let times = Vec::from_iter(steps.chain([ran.seconds()]));
    assert!(times[0] == 0.0 && times.windows(2).all(|pair| pair[1] - pair[0] < 8.0), "{times:?}");
    assert_eq!(nodes_left(&world), 0);
    println!("{} requests", ran.requests.len());
}

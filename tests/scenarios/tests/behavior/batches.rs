//! `job_wait` with `job_ids`.

use bide_scenarios::{Ran, World};
use serde_json::json;

fn mixed() -> World {
    let world = World::new(
        "
projects: [{name: Site, run: {duration: 20}}]
job_templates:
  - {name: Good, run: {duration: 30}}
  - {name: Bad, run: {duration: 10, status: failed}}
  - {name: Slow, run: {duration: 600}}
  - {name: Fleeting, run: {duration: 15, deleted_after: 15}}
workflows: [{name: Gated, nodes: [{approval: Gate, decide: {after: 40}}]}]
runs:
  - {job_template: Good, id: 1}
  - {job_template: Bad, id: 2}
  - {job_template: Slow, id: 3}
  - {project: Site, id: 4}
  - {job_template: Fleeting, id: 5}
  - {workflow: Gated, id: 6}
",
    );
    world.pass(1.0);
    world
}

fn outcomes(ran: &Ran) -> Vec<(u64, &str)> {
    let jobs = ran.result["jobs"].as_array().unwrap();
    jobs.iter().map(|job| (job["id"].as_u64().unwrap(), job["outcome"].as_str().unwrap())).collect()
}

#[test]
fn mixed_kinds_and_approvals_are_reported_in_input_order() {
    let world = mixed();
    let gate = world.sim(|sim| sim.approvals())[0].id;
    let ran = world.task("job_wait", json!({"job_ids": [4, gate, 1, 4]}));
    ran.passes_as("successful").takes(39.0..40.0);
    assert_eq!(
        outcomes(&ran),
        [(4, "successful"), (gate, "approved"), (1, "successful"), (4, "successful")]
    );
}

#[test]
fn a_failure_ends_the_wait_only_with_fail_fast() {
    mixed()
        .task("job_wait", json!({"job_ids": [1, 2]}))
        .fails_as("failed")
        .says("Job with id 2 failed")
        .takes(29.0..30.0);
    let ran = mixed().task("job_wait", json!({"job_ids": [1, 2], "fail_fast": true}));
    assert_eq!(
        outcomes(ran.fails_as("failed").takes(9.0..10.0)),
        [(1, "unfinished"), (2, "failed")]
    );
    assert_eq!(ran.result["jobs"][0]["status"], "running");
}

#[test]
fn missing_and_deleted_ids_do_not_hang_the_wait() {
    for websocket in [true, false] {
        let ran = mixed().task("job_wait", json!({"job_ids": [1, 99, 5], "websocket": websocket}));
        assert_eq!(
            outcomes(ran.fails_as("not_found").takes(29.0..45.0)),
            [(1, "successful"), (99, "not_found"), (5, "not_found")]
        );
    }
}

#[test]
fn a_timeout_cancels_what_is_left() {
    let world = mixed();
    let ran = world
        .task("job_wait", json!({"job_ids": [4, 3, 6], "timeout": 25, "on_timeout": "cancel"}));
    assert_eq!(
        outcomes(ran.fails_as("wait_timeout")),
        [(4, "successful"), (3, "wait_timeout"), (6, "wait_timeout")]
    );
    assert_eq!([4, 3, 6].map(|id| world.run(id).cancel_requested), [false, true, true]);
}

#[test]
fn an_ordinary_users_bulk_launch_is_waited_on_and_canceled_though_no_list_holds_it() {
    let world = World::new(
        "
users: [{name: runner, execute: [Deploy], member_of: [Default]}]
job_templates: [{name: Deploy, id: 1, run: {duration: 30}}]
",
    );
    let as_runner = |module, mut args: serde_json::Value| {
        args["controller_oauthtoken"] = "runner-token".into();
        world.task(module, args)
    };
    let launch = || {
        as_runner("bulk_job_launch", json!({"jobs": [{"unified_job_template": 1}], "wait": false}))
            .id()
    };
    as_runner("job_wait", json!({"job_id": launch()})).passes_as("successful");
    as_runner("job_wait", json!({"job_ids": [launch()]})).passes_as("successful");
    let args = json!({"job_ids": [launch(), launch()], "timeout": 5, "on_timeout": "cancel"});
    as_runner("job_wait", args)
        .fails_as("wait_timeout")
        .says("The 2 unfinished runs were canceled.");
}

#[test]
fn wait_for_started_takes_many_runs() {
    mixed()
        .task("job_wait", json!({"job_ids": [1, 3], "wait_for": "started"}))
        .passes_as("unfinished")
        .takes(0.0..1.0);
}

#[test]
fn bad_lists_are_invalid() {
    let too_many: Vec<u64> = (1..=10_001).collect();
    for args in [
        json!({"job_ids": []}),
        json!({"job_ids": [1, null]}),
        json!({"job_ids": [1], "job_id": 2}),
        json!({"job_ids": too_many}),
        json!({}),
    ] {
        assert!(mixed().task("job_wait", args).fails_as("invalid").requests.is_empty());
    }
}

#[test]
fn each_of_a_thousand_finished_rows_is_fetched_about_once() {
    for websocket in [true, false] {
        let world = World::new(
            "job_templates: [{name: Patch, run: {duration: 30}}]\nruns: [{job_template: Patch, id: 1, count: 1000, spread: 20}]",
        );
        let ids: Vec<u64> = (1..=1001).collect();
        let ran = world.task("job_wait", json!({"job_ids": ids, "websocket": websocket}));
        ran.fails_as("not_found").says("1 of 1001").takes(49.0..53.0);
        let rows: usize = ran.requests.iter().map(|request| request.rows).sum();
        assert!((1000..1050).contains(&rows), "{rows} rows");
    }
}

#[test]
fn a_run_deleted_between_two_pages_costs_no_other_its_verdict() {
    let world = World::new(
        "
job_templates: [{name: Patch}]
runs:
  - {job_template: Patch, id: 1, run: {deleted_after: 12}}
  - {job_template: Patch, id: 2, count: 200}
  - {job_template: Patch, id: 202, run: {duration: 30}}
faults: [{path: '?status__in', kind: delay, seconds: 5, count: 1}]
",
    );
    world.pass(10.0);
    let ids: Vec<u64> = (1..=202).collect();
    world.task("job_wait", json!({"job_ids": ids})).passes_as("successful").takes(20.0..21.0);
}

#[test]
fn a_run_that_the_user_loses_sight_of_is_not_said_to_be_gone() {
    struct Revoking(World, std::sync::Arc<dyn bide_transport::Network>);
    impl bide_transport::Network for Revoking {
        fn send(
            &self,
            request: &bide_transport::Request,
        ) -> Result<bide_transport::Response, bide_transport::Fault> {
            let now = self.0.now();
            if now.as_secs() >= 10 {
                self.0.sim(|sim| sim.remove_roles(now, "viewer", "Deploy"));
            }
            self.1.send(request)
        }

        fn open_socket(
            &self,
            request: bide_transport::SocketRequest,
        ) -> Box<dyn bide_transport::Socket> {
            self.1.open_socket(request)
        }
    }
    let world = World::new(
        "
users: [{name: viewer, read: [Deploy]}]
job_templates: [{name: Deploy, run: {duration: 600}}]
runs: [{job_template: Deploy, id: 7}]
",
    );
    let plan =
        world.plan("job_wait", json!({"job_ids": [7], "controller_oauthtoken": "viewer-token"}));
    let ran = plan
        .wrap_network(move |network| std::sync::Arc::new(Revoking(world.clone(), network)))
        .run();
    ran.fails_as("not_found").says("can no longer be read").says("may go on");
}

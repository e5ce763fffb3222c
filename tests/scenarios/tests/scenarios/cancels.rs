//! The cancel modules, `on_timeout` and `on_interrupt`.

use bide_scenarios::World;
use bide_sim::Status;
use serde_json::json;

use crate::gates::workflow;
use crate::waits::job;

#[test]
fn cancels_a_running_job_and_waits_on_request() {
    for (wait, outcome, seconds) in
        [(false, "unfinished", 0.0..1.0), (true, "canceled", 20.0..21.0)]
    {
        let world = job("{duration: 600, cancel_delay: 20}");
        world.pass(5.0);
        assert!(
            world
                .task("job_cancel", json!({"job_id": 7, "wait": wait}))
                .passes_as(outcome)
                .takes(seconds)
                .changed()
        );
    }
}

#[test]
fn a_finished_run_is_left_alone() {
    let world = job("{}");
    world.pass(5.0);
    assert!(!world.task("job_cancel", json!({"job_id": 7})).passes_as("successful").changed());
    world
        .task("job_cancel", json!({"job_id": 7, "fail_if_not_running": true}))
        .fails_as("successful")
        .says("Job is not running");
}

#[test]
fn a_run_that_ends_just_before_the_cancel_is_no_error_for_an_ordinary_user() {
    let world = World::new(
        "
users: [{name: runner, execute: [Deploy]}]
job_templates: [{name: Deploy, run: {duration: 3}}]
runs: [{job_template: Deploy, id: 7, by: runner}]
faults: [{path: '/jobs/7/$', kind: delay, seconds: 5, count: 1}]
",
    );
    let ran =
        world.task("job_cancel", json!({"job_id": 7, "controller_oauthtoken": "runner-token"}));
    assert!(!ran.passes_as("successful").changed() && ran.posts().len() == 1);
}

#[test]
fn a_lost_cancel_is_repeated() {
    let world = job("{duration: 600, lose_cancels_for: 3}");
    assert!(world.task("job_cancel", json!({"job_id": 7})).posts().len() > 1);
    world.pass(5.0);
    assert_eq!(world.run(7).status, Status::Canceled);
}

#[test]
fn a_cancel_that_never_takes_fails_within_its_bound() {
    let ran =
        job("{duration: 600, lose_cancels_for: 600}").task("job_cancel", json!({"job_id": 7}));
    ran.fails_as("refused").says("may go on").takes(25.0..29.0);
}

#[test]
fn an_approval_is_canceled_through_its_workflow() {
    let world = workflow("[{approval: Gate}]");
    world.pass(1.0);
    let approval = world.sim(|sim| sim.approvals())[0].id;
    world
        .task("job_cancel", json!({"job_id": approval, "wait": true}))
        .passes_as("canceled")
        .warns("workflow job 7");
}

#[test]
fn check_mode_cancels_nothing() {
    let world = job("{duration: 600}");
    assert!(
        world
            .plan("job_cancel", json!({"job_id": 7}))
            .check_mode()
            .run()
            .passes_as("check_mode")
            .changed()
    );
    let args = json!({"job_id": 7, "timeout": 5, "on_timeout": "cancel"});
    world.plan("job_wait", args).check_mode().run().fails_as("wait_timeout");
    assert!(!world.run(7).cancel_requested);
}

#[test]
fn each_option_cancels_for_its_own_cause_only() {
    for (option, interrupt_after, outcome, is_canceled) in [
        ("on_timeout", 99.0, "wait_timeout", true),
        ("on_timeout", 10.0, "interrupted", false),
        ("on_interrupt", 10.0, "interrupted", true),
        ("on_interrupt", 99.0, "wait_timeout", false),
    ] {
        let world = job("{duration: 600}");
        let ran = world
            .plan("job_wait", json!({"job_id": 7, "timeout": 20, option: "cancel"}))
            .interrupt_after(interrupt_after)
            .run();
        assert_eq!(
            (ran.fails_as(outcome).id(), ran.changed(), world.run(7).cancel_requested),
            (7, is_canceled, is_canceled)
        );
    }
}

#[test]
fn a_deadline_that_passes_in_an_outage_still_cancels() {
    let world = job("{duration: 600}");
    world.fault("{status: 502, from: 10, until: 25}");
    let ran = world.task(
        "job_wait",
        json!({"job_id": 7, "timeout": 20, "on_timeout": "cancel", "websocket": false}),
    );
    ran.fails_as("unreachable").says("It was canceled.");
    assert!(world.run(7).cancel_requested);
}

//! The cancel modules, `on_timeout` and `on_interrupt`.

use bide_scenarios::World;
use bide_sim::Status;
use serde_json::{Value, json};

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
fn a_cancel_says_what_it_did() {
    let world = job("{duration: 600, cancel_delay: 20}");
    world.pass(5.0);
    world.plan("job_cancel", json!({"job_id": 7})).check_mode().run().says("Would cancel job 7.");
    world
        .task("job_cancel", json!({"job_id": 7}))
        .says("The cancel was accepted, and job 7 is stopping.");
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

/// Each waits on workflow job 7.
fn waits() -> [(&'static str, Value); 3] {
    [
        ("job_wait", json!({"job_id": 7})),
        ("job_wait", json!({"job_ids": [7]})),
        ("workflow_node_wait", json!({"workflow_job_id": 7, "name": "Gate"})),
    ]
}

#[test]
fn a_wait_that_is_stopped_before_its_first_read_still_cancels() {
    for (module, args) in waits() {
        for (option, interrupt_after, outcome) in
            [("on_interrupt", 2.0, "interrupted"), ("on_timeout", 99.0, "wait_timeout")]
        {
            let world = workflow("[{approval: Gate}]");
            world.fault("{kind: stall, count: 1}");
            let mut args = args.clone();
            (args["timeout"], args[option]) = (5.into(), "cancel".into());
            let ran = world.plan(module, args).interrupt_after(interrupt_after).run();
            assert!(ran.fails_as(outcome).says("It was canceled.").changed());
            assert!(world.run(7).cancel_requested);
        }
    }
}

#[test]
fn every_kind_of_wait_cancels_after_an_outage_at_its_deadline_or_says_that_it_could_not() {
    for (module, mut args) in waits() {
        (args["timeout"], args["on_timeout"]) = (20.into(), "cancel".into());
        for from in [0, 10] {
            let world = workflow("[{approval: Gate}]");
            world.fault(&format!("{{status: 502, from: {from}, until: 24}}"));
            assert!(world.task(module, args.clone()).says("It was canceled.").failed());
            assert!(world.run(7).cancel_requested);

            let world = workflow("[{approval: Gate}]");
            world.fault(&format!("{{status: 502, from: {from}}}"));
            world.task(module, args.clone()).fails_as("unreachable").says("may go on");
        }
    }
}

#[test]
fn a_run_that_ends_before_its_cancel_is_not_counted_as_canceled() {
    let world = World::new(
        "
job_templates: [{name: Quick, run: {duration: 12}}, {name: Slow, run: {duration: 600}}]
runs: [{job_template: Slow, id: 1}, {job_template: Quick, id: 2}]
faults: [{method: POST, kind: delay, seconds: 5, count: 1}]
",
    );
    world
        .task("job_wait", json!({"job_ids": [1, 2], "timeout": 10, "on_timeout": "cancel"}))
        .fails_as("wait_timeout")
        .says("1 of them ended first, and the rest were canceled.");
}

#[test]
fn check_mode_refuses_a_cancel_that_the_user_may_not_make() {
    let world = World::new(
        "
users: [{name: owner, execute: [Deploy]}, {name: other, execute: [Deploy]}, {name: boss, admin: [Deploy]}]
job_templates: [{name: Deploy, run: {duration: 600}}]
runs: [{job_template: Deploy, id: 7, by: owner}]
",
    );
    let cancel = |user| {
        world.plan(
            "job_cancel",
            json!({"job_id": 7, "controller_oauthtoken": format!("{user}-token")}),
        )
    };
    cancel("other").check_mode().run().fails_as("refused").says("Admin role");
    cancel("other").run().fails_as("refused");
    for user in ["owner", "boss", "admin"] {
        assert!(cancel(user).check_mode().run().passes_as("check_mode").changed());
    }
}

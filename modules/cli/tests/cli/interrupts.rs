//! Signals, and callers that go away.

use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::{Ended, World, first_line, run, signal, until};

/// A module that waits on the endless run 3.
fn waiting(world: &World, extra: Value) -> Command {
    let mut args =
        json!({"job_id": 3, "timeout": 120, "on_interrupt": "cancel", "events_file": "events"});
    args.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    world.module("job_wait", args)
}

fn start(world: &World, command: &mut Command) -> Child {
    // A child inherits a signal that is ignored, as under nohup, but not one that is handled.
    signal_hook::flag::register_conditional_default(
        signal_hook::consts::SIGHUP,
        Arc::new(true.into()),
    )
    .unwrap();
    let child = command.spawn().unwrap();
    world.await_event("status");
    assert_eq!(world.sim(|sim| sim.live_tokens().len()), 1);
    child
}

fn assert_cleaned_up(world: &World, is_canceled: bool) {
    let result = world.await_event("result");
    assert_eq!((&result["outcome"], &result["run"]["id"]), (&json!("interrupted"), &json!(3)));
    assert_eq!(world.events().last(), Some(&result));
    assert_eq!(world.sim(|sim| sim.run(3).unwrap().cancel_requested), is_canceled);
    assert_eq!(world.sim(|sim| sim.live_tokens().len()), 0);
}

#[test]
fn each_signal_cancels_logs_out_and_reports_however_often_it_comes() {
    for sent in [Signal::INT, Signal::TERM, Signal::HUP] {
        let world = World::with("faults: [{path: /cancel/, kind: delay, seconds: 0.3}]");
        let mut child = start(&world, &mut waiting(&world, json!({})));
        until(|| {
            child.try_wait().unwrap().map(drop).or_else(|| {
                signal(&child, sent);
                None
            })
        });
        let ended = Ended::of(child);
        assert_eq!((ended.code, &ended.result()["outcome"]), (130, &json!("interrupted")));
        assert_cleaned_up(&world, true);
    }
}

#[test]
fn an_interrupt_ends_a_read_that_hangs_and_by_default_leaves_the_run() {
    let world = World::with("faults: [{method: GET, path: /jobs/, nth: 2, kind: stall}]");
    let line = "job-wait --job-id 3 --request-timeout 3600 --events-file events";
    let child = start(&world, &mut world.bide(line));
    until(|| {
        world.sim(|sim| sim.requests().iter().any(|request| request.fault.is_some())).then_some(())
    });
    signal(&child, Signal::INT);
    assert_cleaned_up(&world, false);
    assert_eq!(Ended::of(child).code, 130);
}

#[test]
fn on_the_command_line_a_second_ctrl_c_does_not_wait_for_the_cancel() {
    let world = World::with("faults: [{path: /cancel/, kind: stall}]");
    let line = "watch 3 --on-interrupt cancel --events-file events";
    let child = start(&world, &mut world.bide(line));
    signal(&child, Signal::INT);
    world.await_event("canceling");
    signal(&child, Signal::INT);
    assert_eq!(Ended::of(child).code, 130);
    assert_ne!(world.events().last().unwrap()["type"], "result");
}

#[test]
fn the_death_of_the_plugin_is_an_interrupt() {
    let world = World::new();
    waiting(&world, json!({"_bide_relay": true}));
    let mut parent =
        start(&world, world.shell("$0 module args >out 2>err & read _").stdin(Stdio::piped()));
    drop(parent.stdin.take());
    parent.wait().unwrap();
    assert_cleaned_up(&world, true);
}

#[test]
fn a_shipped_module_stops_when_ansible_stops_reading() {
    let world = World::new();
    let mut child = start(&world, &mut waiting(&world, json!({"_ansible_check_mode": false})));
    drop(child.stdout.take());
    assert_cleaned_up(&world, true);
    assert_eq!(Ended::of(child).code, 130);
}

/// After `blow` the wait polls for longer than an interrupt takes to be noticed, and ends with its run.
fn assert_outlives(script: &str, blow: impl FnOnce(&mut Child)) {
    let world = World::new();
    waiting(&world, json!({"_ansible_check_mode": false, "websocket": false, "interval": 0.25}));
    let mut child = start(&world, world.shell(script).stdin(Stdio::piped()));
    blow(&mut child);
    world.sim(|sim| sim.clear_requests());
    until(|| world.sim(|sim| sim.requests().len() > 4).then_some(()));
    assert_eq!(run(&mut world.bide("job-cancel --job-id 3")).code, 0);
    assert_eq!(Ended::of(child).result()["outcome"], "canceled");
}

#[test]
fn under_async_a_module_outlives_its_parent() {
    assert_outlives("$0 module args & read _", |parent| drop(parent.stdin.take()));
}

#[cfg(target_os = "linux")]
#[test]
fn under_nohup_a_module_outlives_a_hangup() {
    assert_outlives("trap '' HUP; exec $0 module args", |child| signal(child, Signal::HUP));
}

#[test]
fn a_watch_whose_reader_has_left_still_ends_with_its_run() {
    let world = World::new();
    let mut child = world.bide("watch 3 --timeout 120").spawn().unwrap();
    assert!(first_line(child.stdout.take().unwrap()).starts_with("job 3 'Long': running. http://"));
    assert_eq!(run(&mut world.bide("job-cancel --job-id 3")).code, 0);
    let ended = Ended::of(child);
    assert!(
        ended.stderr.starts_with("warning: Progress could not all be shown: Broken pipe"),
        "{}",
        ended.stderr
    );
    assert_eq!(ended.code, 1);
}

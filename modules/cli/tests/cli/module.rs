//! The contract with the action plugin.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::{BIDE, Ended, World, json_lines, run};

fn launch(world: &World, extra: Value) -> Ended {
    let mut args = json!({"name": "Build", "wait": true});
    args.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    let ended = run(&mut world.module("job_launch", args));
    assert_eq!((ended.code, ended.result().get("warnings")), (0, None), "{}", ended.stdout);
    ended
}

fn verbosities(ended: &Ended) -> Vec<u64> {
    let mut seen: Vec<_> =
        json_lines(&ended.stderr).iter().map(|line| line["verbosity"].as_u64().unwrap()).collect();
    seen.sort_unstable();
    seen.dedup();
    seen
}

#[test]
fn arguments_may_come_through_stdin() {
    let world = World::new();
    let mut child = world.bide("module /dev/stdin").stdin(Stdio::piped()).spawn().unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(br#"{"_bide_module": "job_wait", "job_id": "2"}"#)
        .unwrap();
    let ended = Ended::of(child);
    assert_eq!((ended.code, &ended.result()["outcome"], &*ended.stderr), (1, &json!("failed"), ""));
}

#[test]
fn a_shipped_copy_takes_the_file_alone() {
    let world = World::new();
    std::os::unix::fs::symlink(BIDE, world.path("AnsiballZ_bide")).unwrap();
    world.write("args", r#"{"_bide_module": "job_wait", "job_id": 1}"#);
    let ended = run(world.command(world.path("AnsiballZ_bide")).arg("args"));
    assert_eq!((ended.code, &ended.result()["outcome"]), (0, &json!("successful")));
}

#[test]
fn without_a_module_to_run_the_result_says_so() {
    let world = World::new();
    let cases = [
        (world.module("job_wiat", json!({})), "_bide_module must name one of: ad_hoc_command"),
        (world.bide("module"), "Usage: bide module ARGS_FILE"),
        (world.bide("module absent"), "absent cannot be read"),
    ];
    for (mut command, why) in cases {
        let ended = run(&mut command);
        assert_eq!((ended.code, &ended.result()["outcome"]), (2, &json!("invalid")));
        assert!(ended.stdout.contains(why), "{}", ended.stdout);
    }
}

#[test]
fn the_relay_gets_status_lines_and_from_vvv_requests() {
    let world = World::new();
    let ended = launch(&world, json!({"_bide_relay": true, "_ansible_verbosity": 2}));
    let lines = json_lines(&ended.stderr);
    assert!(lines[0]["message"].as_str().unwrap().starts_with("job 4 'Build': launched. http://"));
    assert_eq!(verbosities(&ended), [0]);

    let ended = launch(&world, json!({"_bide_relay": true, "_ansible_verbosity": 3}));
    assert_eq!((verbosities(&ended), ended.result().get("request_log")), (vec![0, 3], None));
}

#[test]
fn stderr_is_silent_unless_there_is_something_to_relay() {
    let world = World::new();
    let quiet = [
        json!({"_bide_relay": false}),
        json!({"_bide_relay": true, "wait": false}),
        json!({"_bide_relay": true, "progress": "none"}),
        json!({"_bide_relay": true, "_ansible_no_log": true, "_ansible_verbosity": 4, "progress": "output"}),
    ];
    for extra in quiet {
        assert_eq!(launch(&world, extra).stderr, "");
    }
    assert_eq!(
        run(&mut world.module("job_wait", json!({"job_id": 1, "_bide_relay": true}))).stderr,
        ""
    );
}

#[test]
fn with_no_relay_vvv_puts_the_requests_in_the_result() {
    let world = World::new();
    let look = |no_log: bool, verbosity: u8| {
        let args = json!({"job_id": 1, "_ansible_verbosity": verbosity, "_ansible_no_log": no_log});
        let ended = run(&mut world.module("job_status", args));
        assert_eq!(ended.stderr, "");
        ended.result()["request_log"].as_array().map(Vec::len)
    };
    let logged = look(false, 3);
    assert_eq!(logged, Some(world.sim(|sim| sim.requests().len())));
    assert_eq!((look(false, 2), look(true, 3)), (None, None));
}

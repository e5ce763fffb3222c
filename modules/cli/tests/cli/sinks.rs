//! The event file, and sinks that are stuck or broken.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Ended, World, first_line, run};

fn assert_passes_with_warning(ended: &Ended, warning: &str) {
    let result = ended.result();
    assert_eq!((ended.code, &result["outcome"]), (0, &json!("successful")));
    assert!(result["warnings"][0].as_str().unwrap().contains(warning), "{result}");
}

#[test]
fn a_gate_is_told_while_it_waits() {
    let world = World::new();
    let line = "workflow-launch --name Gated --timeout 120 --progress none --events-file events";
    let child = world.bide(line).spawn().unwrap();
    assert_eq!(world.await_event("approval")["approval"]["outcome"], "awaiting_approval");
    assert_eq!(
        run(&mut world.bide("workflow-approval --workflow-job-id 4 --identifier gate")).code,
        0
    );
    let ended = Ended::of(child);
    assert_eq!((ended.code, &*ended.stderr), (0, ""));

    // How many passing states a look catches depends on timing.
    let is_sure =
        |event: &&Value| event["type"] != "status" || event["run"]["status"] == "successful";
    let brief = |event: &Value| {
        let subjects = [&event["approval"], &event["node"], &event["run"]];
        let outcome = subjects.into_iter().find_map(|subject| subject["outcome"].as_str());
        format!("{} {}", event["type"].as_str().unwrap(), outcome.unwrap_or("-"))
    };
    let stream: Vec<String> = world.events().iter().filter(is_sure).map(brief).collect();
    insta::assert_snapshot!(stream.join("\n"));
}

#[test]
fn writers_that_share_a_file_each_leave_a_whole_stream() {
    let world = World::new();
    let args =
        json!({"name": "Chatty", "wait": true, "progress": "output", "events_file": "events"});
    let mut command = world.module("job_launch", args);
    let children = [(); 4].map(|()| command.spawn().unwrap());
    assert_eq!(children.map(|child| Ended::of(child).code), [0; 4]);

    let mut streams: BTreeMap<String, Vec<Value>> = BTreeMap::new();
    for event in world.events() {
        streams.entry(event["task"].to_string()).or_default().push(event);
    }
    assert_eq!(streams.len(), 4);
    for stream in streams.values() {
        assert!(stream.len() > 300);
        assert!(stream.iter().zip(1..).all(|(event, seq)| event["seq"] == seq));
        assert_eq!([&stream[0]["type"], &stream.last().unwrap()["type"]], ["version", "result"]);
    }
}

#[test]
fn invalid_options_and_flags_end_the_file_too() {
    let commands: [fn(&World) -> Command; 3] = [
        |world| world.module("job_wait", json!({"job_id": "seven", "events_file": "events"})),
        |world| world.bide("job-wait --job-ids @absent --events-file events"),
        |world| world.bide("job-wait --events-file events"),
    ];
    for command in commands {
        let world = World::new();
        assert_eq!(run(&mut command(&world)).code, 2);
        let events = world.events();
        assert_eq!((events.len(), &events[0]["type"]), (2, &json!("version")));
        assert_eq!([&events[1]["type"], &events[1]["outcome"]], ["result", "invalid"]);
    }
}

#[test]
fn a_file_that_cannot_be_written_costs_a_warning() {
    let world = World::new();
    let script = |setup: &str, path: &str| {
        run(&mut world
            .shell(&format!("{setup}; exec $0 job-wait --job-id 1 --json --events-file {path}")))
    };
    assert_passes_with_warning(
        &script(":", "absent/events"),
        "absent/events is incomplete: No such file",
    );
    assert_passes_with_warning(
        &script("ulimit -f 0", "events"),
        "events is incomplete: File too large",
    );
    assert_passes_with_warning(
        &script("mkfifo fifo", "fifo"),
        "fifo is incomplete: it is not being read",
    );
    if cfg!(target_os = "linux") {
        assert_passes_with_warning(&script(":", "/dev/full"), "is incomplete: No space left");
    }
}

#[test]
fn a_relay_that_nobody_reads_costs_a_warning() {
    let world = World::new();
    let args = json!({"name": "Chatty", "wait": true, "progress": "output", "_bide_relay": true});
    let mut child = world.module("job_launch", args).spawn().unwrap();
    let _unread = child.stderr.take();
    assert_passes_with_warning(
        &Ended::of(child),
        "Progress could not all be shown: it is not being read",
    );
}

#[test]
fn closed_streams_change_no_exit_code() {
    let world = World::new();
    world.module("job_wait", json!({"job_id": 2, "_ansible_verbosity": 3}));
    let lines = [
        ("--help", 0),
        ("", 2),
        ("completions zsh", 0),
        ("watch 1 -v", 0),
        ("job-wait --job-id 2 --json -v", 1),
    ];
    for (line, code) in lines {
        assert_eq!(
            run(&mut world.shell(&format!("exec $0 {line} <&- >&- 2>&-"))).code,
            code,
            "{line}"
        );
        let (_, broken) = std::io::pipe().unwrap();
        assert_eq!(
            run(world.bide(line).stdout(broken.try_clone().unwrap()).stderr(broken)).code,
            code,
            "{line}"
        );
    }
    assert_eq!(run(&mut world.shell("exec $0 module args <&- >&- 2>&-")).code, 1);
}

#[test]
fn a_line_reaches_the_relay_before_the_wait_ends() {
    let world = World::new();
    let args = json!({"job_id": 3, "timeout": 120, "_bide_relay": true});
    let mut child = world.module("job_wait", args).spawn().unwrap();
    assert!(
        first_line(child.stderr.as_mut().unwrap())
            .starts_with(r#"{"message":"job 3 'Long': running."#)
    );
    assert!(child.try_wait().unwrap().is_none());
    child.kill().unwrap();
    child.wait().unwrap();
}

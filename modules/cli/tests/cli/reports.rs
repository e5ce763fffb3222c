//! Report files, on each way that a task can end.

use std::process::Command;

use rustix::process::Signal;
use serde_json::json;

use crate::harness::{Ended, PASSWORD, World, run, signal};

const FILES: &str = "--summary-file summary --junit-file junit --outputs-file outputs";

fn assert_reported(world: &World, id: &str, outcome: &str, element: &str) {
    let [summary, junit, outputs] = ["summary", "junit", "outputs"].map(|name| world.read(name));
    let words = outcome.replace('_', " ");
    assert!(outputs.starts_with(&format!("id={id}\noutcome={outcome}\n")), "{outputs}");
    assert!(summary.lines().nth(1).unwrap().ends_with(&words), "{summary}");
    assert!(junit.lines().nth(4).unwrap().trim().starts_with(element), "{junit}");
}

#[test]
fn every_ending_is_reported() {
    for (line, code, id, outcome, element) in [
        ("job-wait --job-id 1", 0, "1", "successful", "<system-out>"),
        ("job-wait --job-id 2", 1, "2", "failed", "<failure"),
        ("job-status --job-id 2", 0, "2", "failed", "<failure"),
        ("job-wait --job-ids 1,2", 1, "2", "failed", "<failure"),
        ("job-wait --job-id 3 --timeout 1", 3, "3", "wait_timeout", "<error"),
        ("job-launch --name Build", 0, "4", "unfinished", "<skipped"),
        ("job-launch --name Build --check", 0, "", "check_mode", "<skipped"),
        ("job-launch --name Absent", 2, "", "not_found", "<error"),
        ("job-launch --name Build --limit web1", 2, "", "refused", "<error"),
        ("job-wait --job-id seven", 2, "", "invalid", "<error"),
        ("job-status --job-id seven", 2, "", "invalid", "<error"),
        ("job-wait --job-ids @absent", 2, "", "invalid", "<error"),
    ] {
        let world = World::new();
        assert_eq!(run(&mut world.bide(&format!("{line} {FILES}"))).code, code, "{line}");
        assert_reported(&world, id, outcome, element);
    }
}

#[test]
fn an_interrupt_is_reported() {
    let world = World::new();
    let line = format!("job-wait --job-id 3 --events-file events {FILES}");
    let child = world.bide(&line).spawn().unwrap();
    world.await_event("status");
    signal(&child, Signal::TERM);
    assert_eq!(Ended::of(child).code, 130);
    assert_reported(&world, "3", "interrupted", "<error");
}

#[test]
fn the_graph_the_decider_and_the_cause_are_reported_whatever_include_says() {
    let world = World::new();
    run(&mut world.bide(&format!("workflow-launch --name Release --include= {FILES}")));
    let summary = world.read("summary");
    for part in ["```mermaid", "`approved by carol`", "host `web2`, task `Migrate`"] {
        assert!(summary.contains(part), "{summary}");
    }
    assert_eq!(world.read("junit").matches("<testcase ").count(), 8);
    assert!(world.read("outputs").contains("\nartifacts=null\n"));
}

#[test]
fn no_report_holds_a_secret() {
    let world = World::new();
    let args = json!({
        "name": "Leaky", "wait": true, "extra_vars": {"pin": "survey-answer"},
        "credential_passwords": {"ssh_password": "ssh-phrase"},
        "summary_file": "summary", "junit_file": "junit", "outputs_file": "outputs",
    });
    assert_eq!(run(&mut world.module("job_launch", args)).code, 1);
    for text in ["summary", "junit", "outputs"].map(|name| world.read(name)) {
        assert!(text.contains("******** ********"), "{text}");
        assert!(![PASSWORD, "survey-answer", "ssh-phrase"].iter().any(|it| text.contains(it)));
    }
}

#[test]
fn a_report_that_cannot_be_written_costs_a_warning_and_no_other_report() {
    let world = World::new();
    let script = "mkfifo fifo; exec $0 job-wait --job-id 1 --json \
                  --outputs-file fifo --summary-file summary --junit-file absent/junit";
    let ended = run(&mut world.shell(script));
    let warnings = ended.result()["warnings"].to_string();
    assert_eq!(ended.code, 0);
    assert!(warnings.contains("outputs_file fifo is incomplete: it is not being read"));
    assert!(warnings.contains("junit_file absent/junit is incomplete: No such file"));
    assert!(world.read("summary").contains("`Build`: successful"));
}

const KEYS: &str = "
version: 1
users:
  - {name: carol, password: correct-horse-battery, execute: ['*']}
job_templates:
  - {name: Prompts, ask: [variables], run: {duration: 0}}
  - {name: Labels, ask: [labels], run: {duration: 0}}
  - {name: Plain, run: {duration: 0}}
";

fn action(world: &World, template: &str, attempt: u8) -> Command {
    let mut command = world.bide("github-action");
    command.env("BIDE_INPUT_JOB_TEMPLATE", template).env("GITHUB_OUTPUT", "outputs");
    command.env("GITHUB_RUN_ID", "42").env("GITHUB_RUN_ATTEMPT", attempt.to_string());
    command
}

#[test]
fn the_actions_first_attempt_stores_its_key_without_a_search_or_a_claim() {
    let world = World::of(KEYS);
    assert_eq!(run(&mut action(&world, "Prompts", 1)).code, 0);
    let asked_about_labels =
        || world.sim(|sim| sim.requests().iter().any(|it| format!("{it:?}").contains("label")));
    assert!(!asked_about_labels());
    assert_eq!(run(&mut action(&world, "Prompts", 2)).code, 0);
    assert!(asked_about_labels());
    assert_eq!(world.read("outputs").matches("id=1\n").count(), 2);
}

#[test]
fn the_action_launches_with_a_warning_where_its_key_has_no_place() {
    for template in ["Plain", "Labels"] {
        let world = World::of(KEYS);
        for attempt in [1, 2] {
            let ended = run(&mut action(&world, template, attempt));
            assert_eq!(ended.code, 0, "{}", ended.stdout);
            assert!(ended.stdout.contains("::A rerun of this CI job launches again"));
        }
        assert!(world.read("outputs").contains("id=2\n"));
        let own_key = run(action(&world, template, 1).env("BIDE_INPUT_IDEMPOTENCY_KEY", "mine"));
        assert_eq!(own_key.code, 2);
    }
}

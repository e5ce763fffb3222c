//! Names, messages and output that a CI runner would take as commands.

use serde_json::json;

use crate::harness::{World, run};

const SCENARIO: &str = "
version: 1
users:
  - {name: carol, password: correct-horse-battery, superuser: true}
job_templates:
  - name: '##[group]a'
    run:
      duration: 0.2
      artifacts: {'::notice::k': '##teamcity[buildStatus]'}
  - name: Deploy
    run:
      duration: 0.2
      tasks: [{name: '##[error]t', result: failed, msg: '##vso[task.complete] ::error::m'}]
workflows:
  - name: Release
    nodes:
      - {identifier: '::error::x', job_template: '##[group]a', success: [deploy]}
      - {identifier: deploy, job_template: Deploy, success: ['::error:']}
      - {identifier: '::error:', job_template: Deploy}
";

#[track_caller]
fn assert_no_command(text: &str) {
    for line in text.lines() {
        let prefixes = ["##[", "##vso[", "##teamcity["];
        let is_command = line.trim_start().starts_with("::") && line.matches("::").count() > 1
            || prefixes.iter().any(|prefix| line.contains(prefix));
        assert!(!is_command, "{line}");
    }
}

#[test]
fn text_output_holds_no_command() {
    let world = World::of(SCENARIO);
    let launch = "workflow-launch --name Release --progress output --events-file events";
    let text = world.transcript(launch);
    for escaped in [
        "\n:\\:error::x (job 2): successful",
        r":\:notice::k: ##teamcity\[buildStatus]",
        r"##vso\[task.complete]",
    ] {
        assert!(text.contains(escaped), "{escaped} is not in {text}");
    }
    assert_no_command(&text);
    assert_no_command(&world.read("events"));
    for event in world.events() {
        assert_no_command(event["message"].as_str().unwrap());
    }
    for line in [
        "watch 1",
        "job-list",
        "job-status --job-id 1 --format mermaid",
        "job-status --job-id 3 --include stdout,failures,hosts",
        "job-launch --name ##vso[absent]",
    ] {
        let ended = run(&mut world.bide(line));
        assert_no_command(&(ended.stdout + &ended.stderr));
    }
}

#[test]
fn a_result_escapes_its_messages_and_keeps_its_data() {
    let world = World::of(SCENARIO);
    let args = json!({"name": "Release", "progress": "output", "_bide_relay": true});
    let ended = run(&mut world.module("workflow_launch", args));
    assert_no_command(&ended.stdout);
    assert_no_command(&ended.stderr);

    let result = ended.result();
    let message = r"##vso\[task.complete] :\:error::m";
    assert!(result["msg"].as_str().unwrap().contains(message), "{result}");
    assert_eq!(result["failures"][0]["msg"], message);
    assert_eq!(result["artifacts"], json!({"::notice::k": "##teamcity[buildStatus]"}));
    assert_eq!(result["nodes"][0]["path"], "::error::x");
}

//! What a person sees of findings and warnings, and of output that is lost.

use crate::harness::{World, run};

const SCENARIO: &str = r#"
version: 1
users: [{name: carol, password: correct-horse-battery, superuser: true}, {name: alice, superuser: true}]
job_templates:
  - {name: Notify, ask: [limit], run: {duration: 0.1}}
  - {name: Deploy, run: {duration: 0.1, tasks: [{name: Check, result: failed, msg: "missing `name` in vars"}]}}
workflows:
  - name: Release
    nodes: [{identifier: deploy, job_template: Deploy, failure: [rollback]}, {identifier: rollback, job_template: Notify}]
  - name: Gated
    nodes: [{identifier: gate, approval: Gate, decide: {after: 1, action: deny, by: alice}, always: [notify]},
            {identifier: notify, job_template: Notify}]
runs: [{workflow: Release, id: 1, age: 60}, {workflow: Gated, id: 2, age: 60}]
"#;

#[test]
fn findings_show_with_the_flag_that_allows_them() {
    let lines = [
        "watch 1",
        "watch 1 --allow handled_failure",
        "job-wait 2",
        "job-launch Notify --limit=",
        "job-launch Notify --tags=",
    ];
    insta::assert_snapshot!(lines.map(|line| World::of(SCENARIO).transcript(line)).join("\n"));
}

#[test]
fn every_report_follows_the_verdict() {
    let reports = |flags: &str| {
        let world = World::of(SCENARIO);
        let files = "--summary-file s --junit-file j --outputs-file o --events-file e";
        let code = run(&mut world.bide(&format!("job-wait 1 {files}{flags}"))).code;
        (code, ["s", "j", "o", "e"].map(|name| world.read(name)).concat())
    };
    let (code, text) = reports("");
    for words in [
        "### ❌ `Release`: `deploy failed and was rolled back`",
        r#"failures="3""#,
        "outcome=failed\nstatus=successful",
        r#""type":"finding""#,
        r#""outcome":"failed","failed":true"#,
    ] {
        assert!(code == 1 && text.contains(words), "no {words} in {text}");
    }
    let (code, text) = reports(" --allow handled_failure:deploy");
    for words in ["### ✅ `Release`: successful", r#"failures="0""#, "outcome=successful"] {
        assert!(code == 0 && text.contains(words), "no {words} in {text}");
    }
}

#[test]
fn a_warning_is_printed_once_and_before_the_launch() {
    let line = "job-launch Notify --limit= --allow empty_limit --wait";
    let stderr = run(&mut World::of(SCENARIO).bide(line)).stderr;
    assert!(stderr.starts_with("warning: --limit is empty"), "{stderr}");
    assert_eq!((stderr.matches("warning:").count(), stderr.contains("launched")), (1, true));
}

#[test]
fn a_jobs_own_words_are_quoted_unchanged() {
    let stderr = run(&mut World::of(SCENARIO).bide("job-launch Deploy --wait")).stderr;
    assert!(stderr.contains("task 'Check': missing `name` in vars"), "{stderr}");
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_an_error_and_a_closed_pipe_is_not() {
    let world = World::of(SCENARIO);
    for line in [
        "scenario Notify",
        "api ping",
        "job-list",
        "job-status 1 --json",
        "approval-list",
        "completions bash",
        "--help",
    ] {
        let full = std::fs::File::create("/dev/full").unwrap();
        let ended = world.bide(line).stdout(full).output().unwrap();
        let stderr = String::from_utf8(ended.stderr).unwrap();
        assert_eq!(
            (ended.status.code(), stderr.contains("could not be written")),
            (Some(5), true),
            "{line}"
        );
        let (_, closed) = std::io::pipe().unwrap();
        let ended = world.bide(line).stdout(closed).output().unwrap();
        assert_eq!((ended.status.code(), ended.stderr), (Some(0), vec![]), "{line}");
    }
}

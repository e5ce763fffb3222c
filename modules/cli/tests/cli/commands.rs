//! Help, results and exit codes, as a person sees them.

use crate::harness::{World, run};

const FINISHED_RELEASE: &str = "  - {workflow: Release, id: 10, age: 60}\n";

fn transcripts(world: &World, lines: &[&str]) -> String {
    lines.iter().map(|line| world.transcript(line)).collect::<Vec<_>>().join("\n")
}

#[test]
fn help() {
    insta::assert_snapshot!(transcripts(&World::new(), &["", "workflow-node-wait -h"]));
}

#[test]
fn every_module_has_help_without_markup() {
    let world = World::new();
    for name in bide_modules::ALL.iter().map(|module| module.spec.name.replace('_', "-")) {
        let help = run(&mut world.bide(&format!("{name} --help"))).stdout;
        assert!(
            help.contains(&format!("Usage: bide {name} [OPTIONS]"))
                && help.contains("With --check: ")
        );
        assert!(!help.contains("(resumed'"));
        assert!(
            !["O(", "V(", "C(", "E(", "M("].iter().any(|markup| help.contains(markup)),
            "{help}"
        );
    }
}

#[test]
fn completions_know_commands_flags_and_choices() {
    let world = World::new();
    for shell in ["bash", "zsh", "fish"] {
        let script = run(&mut world.bide(&format!("completions {shell}"))).stdout;
        for word in ["workflow-node-wait", "workflow-job-id", "inventory_updates"] {
            assert!(script.contains(word), "{shell} lacks {word}");
        }
    }
}

#[test]
fn results() {
    let lines = [
        "watch 10",
        "job-status --job-id 10 --format mermaid",
        "job-status --job-id 2 --format mermaid",
        "job-status --job-id 2 --include hosts,stdout",
        "workflow-node-wait --workflow-job-id 10 --identifier inner/gate",
        "job-wait --job-ids 1,2 --job-ids 99",
        "job-list --status failed",
        "job-launch --name Build --check",
        "job-wait --job-id 1 --on-timeout explode",
    ];
    let world = World::with(FINISHED_RELEASE);
    insta::assert_snapshot!(without_dates(&transcripts(&world, &lines)));
    assert!(
        world.sim(|sim| sim.runs().iter().all(|run| run.created.is_zero())),
        "--check launched a run"
    );
}

#[test]
fn errors_name_the_command_and_its_flags() {
    let world = World::new();
    for (line, words) in [
        (
            "job-wait 0",
            "--job-id is empty, so there is no run to act on. Check that the launch gave",
        ),
        ("job-launch Build --on-timeout cancel", "This command does not wait, so --on-timeout"),
        ("watch 3 --timeout 1", "--on-timeout=cancel would have stopped it"),
        ("api jobs --all --max-objects 1", "raise --max-objects"),
    ] {
        let stderr = run(&mut world.bide(line)).stderr;
        assert!(stderr.contains(words) && !stderr.contains("task"), "{stderr}");
    }
}

#[test]
fn api_prints_the_answer_alone() {
    let world = World::new();
    assert_eq!(run(&mut world.bide("api jobs/2")).result()["name"], "Deploy");
    assert!(run(&mut world.bide("api jobs/2/stdout?format=txt")).stdout.contains("\nPLAY RECAP"));
    let missing = run(&mut world.bide("api jobs/99"));
    assert_eq!((missing.code, missing.stdout.as_str()), (2, ""));
}

#[test]
fn the_exit_code_tells_the_outcome() {
    let world = World::with("faults: [{path: /ad_hoc_commands/, status: 503}]");
    let cases = [
        ("job-wait --job-id 1", "successful", 0),
        ("job-status --job-id 2", "failed", 0),
        ("job-wait --job-id 2", "failed", 1),
        ("job-wait", "invalid", 2),
        ("job-launch --name Absent", "not_found", 2),
        ("job-launch --name Build --limit web1", "refused", 2),
        ("watch 3 --timeout 1", "wait_timeout", 3),
        ("ad-hoc-command-wait --command-id 1 --retry-timeout 0", "unreachable", 4),
    ];
    for (line, outcome, code) in cases {
        let ended = run(world.bide(line).arg("--json"));
        assert_eq!(
            (ended.result()["outcome"].as_str(), ended.code),
            (Some(outcome), code),
            "{line}"
        );
    }
}

#[test]
fn a_list_and_a_dict_of_options_are_read_from_files_and_flags() {
    let world = World::new();
    world.write("ids", "- 1\n- 2\n");
    let jobs = &run(&mut world.bide("job-wait --job-ids @ids --json")).result()["jobs"];
    assert_eq!([&jobs[0]["outcome"], &jobs[1]["outcome"]], ["successful", "failed"]);

    let ended =
        run(&mut world
            .bide("job-wait --job-id 1 --commit-status-forge gitea --commit-status-sha abc"));
    assert!(
        ended.stderr.contains("missing required arguments: --commit-status-repository"),
        "{}",
        ended.stderr
    );
}

#[test]
fn the_text_says_how_a_run_really_ended() {
    let world = World::of(
        "version: 1
users: [{name: carol, password: correct-horse-battery, superuser: true}]
job_templates:
  - {name: Stopped, run: {duration: 0, status: canceled}}
  - {name: Migrate, run: {duration: 0, tasks: [{name: Run, result: failed, rc: 28, msg: non-zero return code, stderr: disk full}]}}
workflows:
  - {name: Gated, nodes: [{approval: Gate}]}
  - {name: Handled, nodes: [{job_template: Migrate, failure: [gate]}, {identifier: gate, approval: Gate, decide: {after: 0}}]}
runs: [{job_template: Stopped, id: 1, age: 9}, {workflow: Gated, id: 2, age: 9}, {workflow: Handled, id: 3, age: 9}]
",
    );
    let canceled = run(&mut world.bide("job-wait --job-id 1")).stderr;
    assert!(canceled.starts_with("error: The job 1 was canceled."), "{canceled}");
    let denied =
        run(&mut world.bide("workflow-approval --workflow-job-id 2 --name Gate --action deny"))
            .stdout;
    assert!(denied.lines().next().unwrap().contains("'Gate'  denied"), "{denied}");
    let handled = run(&mut world.bide("job-wait --job-id 3")).stdout;
    assert!(handled.contains("task 'Run': disk full (recovered)"), "{handled}");
}

#[test]
fn tables() {
    let world = World::of(
        "
version: 1
users: [{name: carol, password: correct-horse-battery, auditor: true, approve: [Release]}]
job_templates: [{name: Deploy}]
workflows:
  - name: Release
    nodes: [{approval: Go live, timeout: 36000, success: [deploy]}, {identifier: deploy, job_template: Deploy}]
  - {name: \"Clean\\e[2J up\", nodes: [{approval: '##vso[task.complete]'}]}
runs:
  - {job_template: Deploy, age: 9000}
  - {workflow: Release, age: 7210, extra_vars: {version: 1.2.3, echo: correct-horse-battery}}
  - {workflow: \"Clean\\e[2J up\", age: 3610}
",
    );
    let lines = [
        "approval-list",
        "approval-list --all --details",
        "job-list --active",
        "job-list --kinds all --newest 4",
        "idle-wait --templates Deploy",
    ];
    insta::assert_snapshot!(without_dates(&transcripts(&world, &lines)));
}

/// The simulator's runs start at the time of the test.
fn without_dates(text: &str) -> String {
    let is_date = |word: &str| word.len() == 10 && word.matches('-').count() == 2;
    let is_time = |word: &str| word.len() == 5 && word.find(':') == Some(2);
    let starts_with_digit = |word: &str| word.starts_with(|c: char| c.is_ascii_digit());
    let word = |word| match word {
        _ if starts_with_digit(word) && is_date(word) => "YYYY-MM-DD",
        _ if starts_with_digit(word) && is_time(word) => "hh:mm",
        _ => word,
    };
    text.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

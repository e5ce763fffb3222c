//! The program behind the GitHub action. tests/ci runs the action itself.

use std::process::Command;

use rustix::process::Signal;

use crate::harness::{Ended, World, run, signal, until};

const SCENARIO: &str = "
version: 1
users: [{name: carol, password: correct-horse-battery, superuser: true}]
inventories: [{name: Web, hosts: [web1], sources: [{name: Cloud, run: {duration: 0.1}}]}]
projects:
  - {name: Site, run: {duration: 0.1}}
  - {name: Broken, run: {duration: 0.1, status: failed}}
job_templates: [{name: Deploy, project: Site, inventory: Web, ask: [variables, limit], run: {duration: 0.1}}]
";

fn step(world: &World, inputs: &[(&str, &str)]) -> Command {
    let mut command = world.bide("github-action");
    command.envs(
        inputs.iter().map(|(name, text)| (format!("BIDE_INPUT_{}", name.to_uppercase()), text)),
    );
    command.envs([("GITHUB_RUN_ID", "1"), ("GITHUB_OUTPUT", "outputs")]);
    command
}

/// The name of each run that was started, and its status.
fn runs(world: &World) -> Vec<String> {
    let runs = world.sim(|sim| serde_json::to_value(sim.runs()).unwrap());
    let line =
        |run: &serde_json::Value| format!("{} {}", run["type"], run["status"]).replace('"', "");
    runs.as_array().unwrap().iter().map(line).collect()
}

#[test]
fn syncs_run_alone_or_before_the_launch() {
    let (project, inventory, launch) =
        (("sync_project", "Site"), ("sync_inventory", "Web"), ("job_template", "Deploy"));
    let all = ["project_update successful", "inventory_update successful", "job successful"];
    let cases: [(&[_], &[_], _, _); 8] = [
        (&[project, ("job_template", "<not given>")], &all[..1], 0, "id=1\noutcome=successful"),
        (&[project, inventory], &all[..2], 0, "outcome=successful"),
        (&[project, inventory, launch, ("timeout", "600")], &all, 0, "id=3\noutcome=successful"),
        (
            &[("sync_project", "Broken"), inventory, launch],
            &["project_update failed"],
            1,
            "id=1\noutcome=failed",
        ),
        (&[project, launch, ("timeout", "soon")], &[], 2, "outcome=invalid"),
        (&[project, ("job_template", "")], &[], 2, "outcome=invalid"),
        (&[project, ("job_id", "1")], &[], 2, "outcome=invalid"),
        (&[inventory, ("inventory", "Other")], &[], 2, "outcome=invalid"),
    ];
    for (inputs, started, code, output) in cases {
        let world = World::of(SCENARIO);
        let ended = run(&mut step(&world, inputs));
        assert_eq!(runs(&world), started, "{inputs:?}: {}", ended.stdout);
        assert_eq!(ended.stdout.contains("starts nothing more"), code == 1, "{}", ended.stdout);
        let outputs = world.read("outputs");
        assert_eq!((ended.code, outputs.matches("outcome=").count()), (code, 1), "{inputs:?}");
        assert!(outputs.contains(output), "{inputs:?}: {outputs}");
    }
}

#[test]
fn a_cancel_as_the_sync_ends_stops_the_launch() {
    // The sync has its verdict, and its logout is slow.
    let world = World::of(&format!(
        "{SCENARIO}faults: [{{method: DELETE, nth: 1, kind: delay, seconds: 2}}]"
    ));
    let child =
        step(&world, &[("sync_project", "Site"), ("job_template", "Deploy")]).spawn().unwrap();
    let requests = || world.sim(|sim| serde_json::to_string(sim.requests()).unwrap());
    until(|| requests().contains("DELETE").then_some(()));
    signal(&child, Signal::TERM);
    assert_eq!(Ended::of(child).code, 130);
    assert_eq!(runs(&world), ["project_update successful"]);
}

#[test]
fn a_plan_takes_the_inputs_of_a_launch_and_starts_nothing() {
    let of_launch = [
        ("sync_project", "Site"),
        ("timeout", "60"),
        ("junit_file", "junit"),
        ("on_interrupt", "leave"),
    ];
    for (inputs, code, words) in [
        ([("plan", "true"), ("job_template", "Deploy"), ("limit", "web1")], 0, "web1"),
        ([("plan", "true"), ("job_template", "Deploy"), ("limit", "web2")], 2, "'web2'"),
        (
            [("plan", "true"), ("workflow_template", "Deploy"), ("limit", "web1")],
            2,
            "the job template 'Deploy'",
        ),
        (
            [("plan", "true"), ("job_template", "Deploy"), ("options", "{limt: a}")],
            2,
            "Did you mean limit",
        ),
        ([("plan", "true"), ("sync_inventory", "Web"), ("wait", "true")], 2, "A sync has no plan"),
        ([("plan", "ture"), ("job_template", "Deploy"), ("limit", "web1")], 2, "true or false"),
    ] {
        let world = World::of(SCENARIO);
        let ended =
            run(step(&world, &[&of_launch[..], &inputs].concat())
                .env("GITHUB_STEP_SUMMARY", "summary"));
        assert_eq!((ended.code, runs(&world)), (code, vec![]), "{inputs:?}: {}", ended.stdout);
        assert!(world.read("summary").contains(words), "{inputs:?}: {}", world.read("summary"));
    }
}

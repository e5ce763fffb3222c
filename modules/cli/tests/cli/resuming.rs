//! What a person sees of a resume.

use crate::harness::{World, run};

#[test]
fn a_failed_workflow_says_how_to_resume_it_and_the_plan_is_drawn() {
    let world = World::with("  - {workflow: Release, id: 10, age: 60}\n");
    let lines = ["watch 10", "job-relaunch 10 --nodes failed --check"];
    insta::assert_snapshot!(lines.map(|line| world.transcript(line)).join("\n"));
}

#[test]
fn watching_a_workflow_by_name_follows_its_resume() {
    let world = World::with("  - {workflow: Release, id: 10, age: 60}\n");
    let id = |line| {
        let ended = run(&mut world.bide(line));
        serde_json::from_str::<serde_json::Value>(&ended.stdout).unwrap()["id"].as_u64().unwrap()
    };
    let resumed = id("job-relaunch 10 --nodes failed --json");
    assert_eq!(id("watch Release --timeout 1 --json"), resumed);
}

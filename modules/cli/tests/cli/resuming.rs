//! What a person sees of a resume.

use crate::harness::World;

#[test]
fn a_failed_workflow_says_how_to_resume_it_and_the_plan_is_drawn() {
    let world = World::with("  - {workflow: Release, id: 10, age: 60}\n");
    let lines = ["watch 10", "job-relaunch 10 --nodes failed --check"];
    insta::assert_snapshot!(lines.map(|line| world.transcript(line)).join("\n"));
}

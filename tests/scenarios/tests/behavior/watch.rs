//! `bide watch` on a template's newest run.

use bide_scenarios::World;
use serde_json::json;

const SCENARIO: &str = "
organizations: [Default, Other]
inventories: [{name: Web, hosts: [web1, web2]}]
projects: [{name: Site, sync_before_jobs: true}]
job_templates:
  - {name: Site, run: {duration: 30}}
  - {name: Sliced, job_slice_count: 2, run: {duration: 30}}
  - {name: Unused}
workflows:
  - {name: Release, nodes: [{job_template: Sliced}]}
  - {name: Release, organization: Other, nodes: [{approval: Gate}]}
";

#[test]
fn the_newest_run_is_followed_to_its_end() {
    let world = World::new(SCENARIO);
    let args = json!({"name": "Release++Default", "wait": false});
    let ids = [(); 2].map(|()| world.task("workflow_launch", args.clone()).id());
    let ran = world.task("watch", json!({"template": "Release", "organization": "Default"}));
    assert_eq!(ran.passes_as("successful").id(), ids[1]);
    assert!(ran.seconds() > 30.0);
}

#[test]
fn a_sliced_job_is_followed_whole() {
    let world = World::new(SCENARIO);
    let id = world.task("job_launch", json!({"name": "Sliced"})).id();
    world.pass(10.0);
    assert_eq!(world.task("watch", json!({"template": "Sliced"})).passes_as("successful").id(), id);
}

#[test]
fn a_jobs_own_update_is_not_its_projects_newest_run() {
    let world = World::new(SCENARIO);
    let id = world.task("project_update", json!({"name": "Site"})).id();
    world.task("job_launch", json!({"name": "Site", "wait": true})).passes_as("successful");
    let project = world.call("GET", "projects/", &json!({}))["results"][0]["id"].clone();
    assert_eq!(world.task("watch", json!({"template": project})).id(), id);
}

#[test]
fn a_name_that_gives_no_single_run_says_why() {
    let world = World::new(SCENARIO);
    let watch = |name| world.task("watch", json!({"template": name}));
    watch("Site").fails_as("refused").says("job template 'Site'").says("project 'Site'");
    watch("Unused").fails_as("not_found").says("has no run");
    watch("site").fails_as("not_found").says("Did you mean the job template 'Site'");
}

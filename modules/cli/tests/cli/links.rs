//! Links in place of ids, and `watch` by name.

use serde_json::Value;

use crate::harness::{World, run};

const RUNS: &str = "  - {workflow: Gated, id: 10, age: 60}\n";

/// `URL` in the line is the controller's address.
fn result(world: &World, line: &str) -> Value {
    run(world.bide(&line.replace("URL", &world.url())).arg("--json")).result()
}

fn requests(world: &World) -> usize {
    world.sim(|sim| sim.requests().len())
}

#[test]
fn every_link_that_a_result_has_works_as_an_id() {
    for (controller, prefix) in [("{}", ""), ("{mode: gateway}", ""), ("{prefix: /awx}", "/awx")] {
        let world = World::with(&format!("{RUNS}controller: {controller}\n"));
        let result =
            |world, line: &str| result(world, &format!("{line} --controller-host URL{prefix}"));
        let workflow = result(&world, "job-status 10");
        let (link, approval) = (workflow["ui_url"].as_str().unwrap(), &workflow["approval"]);
        let read = result(&world, &format!("job-status {}", approval["ui_url"].as_str().unwrap()));
        assert_eq!((&read["id"], &read["type"]), (&approval["id"], &"workflow_approval".into()));
        let checked =
            result(&world, &format!("workflow-approval {link} --identifier gate --check"));
        assert_eq!(checked["outcome"], "check_mode", "{checked}");
        let decided =
            result(&world, &format!("workflow-approval {}", approval["ui_url"].as_str().unwrap()));
        assert_eq!(decided["outcome"], "approved", "{decided}");
        assert_eq!(result(&world, &format!("watch {link}"))["outcome"], "successful");
    }
}

#[test]
fn links_and_ids_mix_and_a_template_has_a_link_too() {
    let world = World::new();
    let jobs = &result(&world, "job-wait URL/api/v2/jobs/1/ 2")["jobs"];
    assert_eq!([&jobs[0]["id"], &jobs[1]["id"]], [1, 2]);
    let template =
        result(&world, "api job_templates?name=Build")["json"]["results"][0]["id"].clone();
    let launched =
        result(&world, &format!("job-launch URL/#/templates/job_template/{template}/details"));
    assert_eq!(launched["name"], "Build");
    let watched = result(&world, &format!("watch URL/templates/job-template/{template}"));
    assert_eq!((&watched["id"], &watched["outcome"]), (&launched["id"], &"successful".into()));
}

#[test]
fn a_links_kind_is_honored() {
    let world = World::with(RUNS);
    for (line, outcome, words) in [
        ("job-cancel URL/#/jobs/workflow/3", "not_found", "has no such workflow job"),
        (
            "job-cancel URL/#/templates/job_template/3",
            "invalid",
            "takes a run, and the link leads to job template 3",
        ),
        ("job-launch URL/#/jobs/playbook/3", "invalid", "takes a job template"),
        ("workflow-node-wait URL/#/jobs/playbook/3 Gate", "invalid", "takes a workflow job"),
        ("watch URL/#/home", "invalid", "leads to no run"),
    ] {
        let result = result(&world, line);
        assert!(
            result["outcome"] == outcome && result["msg"].as_str().unwrap().contains(words),
            "{result}"
        );
    }
    assert_eq!(result(&world, "job-status 3")["status"], "running");
}

#[test]
fn a_link_from_another_controller_sends_nothing_anywhere() {
    let (world, other) = (World::new(), World::new());
    let link = format!("{}/#/jobs/playbook/3", other.url());
    for line in [
        format!("job-cancel {link}"),
        format!("job-wait --job-ids 1,{link}"),
        format!("api {}/api/v2/jobs/", other.url()),
        "job-cancel URL/staging/#/jobs/playbook/3".to_owned(),
    ] {
        assert_eq!(result(&world, &line)["outcome"], "invalid", "{line}");
    }
    let hostless = run(world.bide(&format!("watch {link}")).env_remove("CONTROLLER_HOST"));
    assert!(hostless.stderr.contains("No controller is set"), "{}", hostless.stderr);
    assert_eq!((requests(&world), requests(&other)), (0, 0));

    let known = result(&world, &format!("job-status {link} --ui-base-url {}", other.url()));
    assert_eq!((&known["id"], requests(&other)), (&3.into(), 0));
}

#[test]
fn a_link_with_a_password_is_refused_and_not_shown() {
    let world = World::new();
    let site = world.url().replace("://", "://carol:hunter2@");
    for line in [format!("watch {site}/#/jobs/playbook/1"), format!("api {site}/api/v2/me/")] {
        let ended = run(&mut world.bide(&line));
        assert!(ended.code == 2 && ended.stderr.contains("password"), "{}", ended.stderr);
        assert!(!ended.stderr.contains("hunter2"));
    }
}

//! `progress: output`: in order, complete, once, and of no account to the verdict.

use bide_scenarios::{Ran, World};
use bide_task::Event;
use serde_json::json;

use crate::causes::job;
use crate::workflow_details::workflow;

pub fn follow(world: &World, id: u64) -> Ran {
    world.task("job_wait", json!({"job_id": id, "progress": "output"}))
}

/// Each piece of output, with the seconds since the task began, its node and its job.
fn pieces(ran: &Ran) -> impl Iterator<Item = (f64, Option<&str>, u64, &str)> {
    ran.events.iter().filter_map(|(at, event)| match event {
        Event::Output { path, job_id, text } => {
            Some((at.as_secs_f64(), path.as_deref(), *job_id, text.as_str()))
        }
        _ => None,
    })
}

pub fn shown(ran: &Ran, id: u64) -> String {
    pieces(ran).filter(|piece| piece.2 == id).map(|piece| piece.3).collect()
}

/// The output by another road: the controller's download.
pub fn saved(world: &World, id: u64) -> String {
    let ran = world.task("job_status", json!({"job_id": id, "include": ["stdout"]}));
    let text = ran.result["stdout"].as_str().unwrap();
    assert!(!text.is_empty());
    text.to_owned()
}

fn paths(ran: &Ran) -> Vec<&str> {
    let mut paths: Vec<&str> = pieces(ran).filter_map(|piece| piece.1).collect();
    paths.dedup();
    paths
}

#[test]
fn output_is_whole_whenever_the_task_attaches() {
    for attach_after in [0.0, 31.0, 59.9, 500.0] {
        for extra in [
            "output_lines: 30",
            "output_lines: 700, output_width: 2000",
            "output_lines: 30, event_delay: 7",
        ] {
            let world = job(&format!("{{duration: 60, {extra}}}"));
            world.pass(attach_after);
            let ran = follow(&world, 7);
            assert!(ran.passes_as("successful").warnings().is_empty());
            assert!(shown(&ran, 7) == saved(&world, 7), "{extra}, after {attach_after} s");
        }
    }
}

#[test]
fn a_long_backlog_takes_one_download_and_comes_in_bounded_pieces() {
    let world = job("{output_lines: 5000, output_width: 300}");
    world.pass(9.0);
    let ran = follow(&world, 7);
    assert_eq!(
        ran.requests
            .iter()
            .filter(|it| it.path.contains("/jobs/7/") && it.path.contains('?'))
            .count(),
        2
    );
    assert!(pieces(&ran).all(|piece| piece.3.len() < 66_000 && piece.3.ends_with('\n')));
    assert!(shown(&ran, 7) == saved(&world, 7));
}

#[test]
fn output_too_large_to_download_is_read_in_pages_that_shrink() {
    let world = job("{output_lines: 400, output_width: 30000}");
    world.pass(9.0);
    let text = shown(&follow(&world, 7), 7);
    let numbers = text
        .lines()
        .filter_map(|line| line.strip_prefix("line ")?.split_once(' ')?.0.parse::<u32>().ok());
    assert!(numbers.eq(1..=400));
    assert_eq!(text.lines().filter(|line| line.len() == 30_000).count(), 400);
}

#[test]
fn output_does_not_lag_behind_while_the_socket_slows_the_looks() {
    let ran = follow(&job("{duration: 1000, output_lines: 10}"), 7);
    for number in 1..=10 {
        let (at, ..) =
            pieces(&ran).find(|piece| piece.3.contains(&format!("line {number} "))).unwrap();
        let lag = at - f64::from(number - 1) * 100.0;
        assert!((0.0..3.0).contains(&lag), "line {number} came {lag} s late");
    }
    assert!(ran.requests.iter().filter(|it| it.path.ends_with("/jobs/7/")).count() < 60);
}

#[test]
fn a_lost_event_holds_the_output_up_for_a_while_and_gives_a_warning() {
    let world = job("{duration: 100, output_lines: 100, lost_events: [10]}");
    let ran = follow(&world, 7);
    ran.passes_as("successful")
        .warns("The output shown for job 7 may lack lines")
        .takes(130.0..131.0);
    assert_eq!(shown(&ran, 7), saved(&world, 7));
    assert!(pieces(&ran).find(|piece| piece.3.contains("line 30 ")).unwrap().0 < 32.0);
}

#[test]
fn the_jobs_of_a_workflow_are_followed_in_turn_through_nested_ones() {
    let nodes = "[{identifier: build, job_template: Build, run: {duration: 40, output_lines: 90}, success: [inner]}, \
        {identifier: inner, workflow: Inner, failure: [undo]}, {identifier: undo, job_template: Undo, run: {event_delay: 4}}]";
    for attach_after in [0.0, 20.0, 99.0] {
        let world = workflow(nodes);
        world.pass(attach_after);
        let ran = follow(&world, 1);
        assert_eq!(ran.fails_as("failed").warnings(), [""; 0]);
        assert_eq!(paths(&ran), ["build", "inner/deploy", "undo"]);
        for id in [2, 4, 5] {
            assert_eq!(shown(&ran, id), saved(&world, id));
        }
    }
}

#[test]
fn many_jobs_side_by_side_take_turns_and_all_are_whole() {
    let world = workflow(
        "[{identifier: n, job_template: Undo, count: 30, run: {duration: 60, output_lines: 6}}]",
    );
    let ran = follow(&world, 1);
    for id in 2..=31 {
        assert_eq!(shown(&ran, id), saved(&world, id));
        assert!(pieces(&ran).find(|piece| piece.2 == id).unwrap().0 < 10.0);
    }
    assert!(ran.requests.len() < 7 * 60, "{}", ran.requests.len());
}

#[test]
fn a_node_wait_follows_its_own_node_alone() {
    let world = workflow(
        "[{identifier: build, job_template: Build, success: [middle]}, {identifier: middle, workflow: Middle}]",
    );
    let ran = world.task(
        "workflow_node_wait",
        json!({"workflow_job_id": 1, "identifier": "middle", "progress": "output"}),
    );
    assert_eq!(paths(&ran), ["middle/leaf/build"]);
    assert_eq!(shown(&ran, 5), saved(&world, 5));
}

#[test]
fn a_batch_shows_each_job_once_it_is_over() {
    let world =
        World::new("job_templates: [{name: A}]\nruns: [{job_template: A, count: 3, spread: 30}]");
    let ran = world.task("job_wait", json!({"job_ids": [1, 2, 3], "progress": "output"}));
    (1..=3).for_each(|id| assert_eq!(shown(&ran, id), saved(&world, id)));
}

#[test]
fn output_that_cannot_be_read_changes_no_verdict_and_no_deadline() {
    for fault in ["status: 500", "kind: stall", "kind: html", "kind: huge", "status: 400"] {
        let wait = |timeout: u32| {
            let world = job("{duration: 20}");
            world.fault(&format!("{{path: job_events, {fault}}}"));
            world.task("job_wait", json!({"job_id": 7, "progress": "output", "timeout": timeout}))
        };
        // After a timeout, what is under way gets one try of 2 s.
        let late = if fault == "kind: stall" { 2.1 } else { 0.1 };
        (1..20).for_each(|timeout| {
            wait(timeout)
                .fails_as("wait_timeout")
                .takes(f64::from(timeout)..f64::from(timeout) + late);
        });
        wait(21).passes_as("successful").warns("output").takes(20.0..35.0);
    }
}

#[test]
fn output_goes_on_where_it_was_after_an_outage() {
    let world = job("{duration: 90, output_lines: 90}");
    world.fault("{path: job_events, status: 502, from: 10, until: 40}");
    assert_eq!(shown(&follow(&world, 7), 7), saved(&world, 7));
}

#[test]
fn jobs_that_the_user_may_not_read_give_one_warning() {
    let world = workflow("[{identifier: n, job_template: Undo, count: 3, run: {duration: 60}}]");
    let args = json!({"job_id": 1, "job_type": "workflow_jobs", "progress": "output", "include": [], "allow": "nothing_ran", "controller_oauthtoken": "runner-token"});
    let ran = world.task("job_wait", args);
    assert_eq!(
        ran.passes_as("successful").warnings(),
        ["The output of jobs that this user may not read is not shown."]
    );
    assert_eq!(ran.requests.iter().filter(|it| it.status == Some(403)).count(), 3);
}

#[test]
fn secrets_are_masked_and_nothing_is_read_unless_output_is_wanted() {
    let world = job("{stdout: the token is admin-token}");
    assert_eq!(shown(&follow(&world, 7), 7), "the token is ********\n");
    let quiet = job("{duration: 60}").task("job_wait", json!({"job_id": 7}));
    assert!(!quiet.requests.iter().any(|it| it.path.contains("events")));
}

#[test]
fn events_saved_out_of_order_are_shown_in_order() {
    let world =
        job("{duration: 60, output_lines: 60, late_events: {1: 4, 10: 9, 11: 2, 30: 13, 66: 6}}");
    let ran = follow(&world, 7);
    assert_eq!(shown(&ran, 7), saved(&world, 7));
    assert!(ran.warnings().is_empty());
}

#[test]
fn an_event_that_comes_after_we_went_on_is_shown_once_at_the_end() {
    let world = job("{duration: 60, output_lines: 60, late_events: {10: 40}}");
    let ran = follow(&world, 7);
    let (shown, saved) = (shown(&ran, 7), saved(&world, 7));
    let (in_turn, late) = shown.split_once("[the controller saved these lines late]\n").unwrap();
    assert!(late.starts_with("line 4 ") && ran.warnings().is_empty(), "{late}");
    assert_eq!(in_turn, saved.replace(late, ""));
}

#[test]
fn long_events_are_uncut_for_the_kinds_whose_lists_always_cut_them() {
    let run = "run: {duration: 9, output_lines: 5, output_width: 3000}";
    let world = World::new(&format!(
        "inventories: [{{name: prod, sources: [{{name: cloud, {run}}}]}}]
projects: [{{name: Site, {run}}}]
system_jobs: [{{name: Cleanup, {run}}}]
runs: [{{inventory_source: cloud}}, {{project: Site}}, {{system_job: Cleanup}}]"
    ));
    for id in 1..=3 {
        let ran = follow(&world, id);
        assert_eq!(shown(&ran, id).lines().filter(|line| line.len() == 3000).count(), 5);
        assert_eq!(shown(&ran, id), saved(&world, id));
    }
}

#[test]
fn a_long_event_that_cannot_be_made_whole_says_so_and_splits_no_secret() {
    let line = format!("{}admin-token and more", "x ".repeat(508));
    let world = World::new(&format!(
        "projects: [{{name: Site, run: {{stdout: {line}}}}}]\nruns: [{{project: Site}}]"
    ));
    world.fault("{path: stdout, status: 400}");
    assert_eq!(
        shown(&follow(&world, 1), 1),
        format!("{}[cut by the controller]\n", "x ".repeat(508))
    );
}

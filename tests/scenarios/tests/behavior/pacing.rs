//! How soon an end is noticed, and at what cost, in simulated time.

use std::collections::BTreeSet;

use bide_scenarios::quiet::{self, allowed_delay, requests_before, run_each};
use bide_scenarios::{World, rewriting};
use bide_transport::Request;
use serde_json::json;

#[test]
fn with_the_socket_a_quiet_ten_minutes_cost_25_requests_or_26_if_nested() {
    // A nested workflow's nodes take one more, when they are first read.
    for (ran, most) in run_each(600, "{noise_every: 1}").zip([25, 25, 25, 25, 26, 26]) {
        let requests = requests_before(ran.takes(599.0..600.5), 600);
        assert!(requests <= most, "{requests} for {:#}", ran.result);
    }
}

#[test]
fn without_the_socket_a_quiet_ten_minutes_cost_at_most_160_requests() {
    for ran in run_each(600, "{refuse: true}") {
        assert!(requests_before(ran.takes(599.0..607.0), 600) <= 160, "{}", ran.requests.len());
    }
}

#[test]
fn a_mute_socket_delays_by_a_third_of_the_time_waited_at_most() {
    for seconds in [2, 7, 20, 50, 100, 400, 1000] {
        let (end, allowed) = (f64::from(seconds), allowed_delay(seconds));
        for ran in run_each(seconds, "{mute: true}") {
            ran.takes(end - 0.5..end + allowed + 0.5);
        }
    }
}

#[test]
fn an_early_frame_ends_nothing_and_delays_little() {
    for ran in run_each(100, "{early: 3}") {
        ran.takes(99.5..101.5);
    }
}

#[test]
fn a_socket_that_closes_is_opened_again() {
    for ran in run_each(300, "{close_after: 70}") {
        assert_eq!(
            ran.takes(299.5..300.5)
                .requests
                .iter()
                .filter(|request| request.path == "/websocket/")
                .count(),
            5
        );
    }
}

#[test]
fn without_the_socket_a_given_interval_is_the_period() {
    let ran = quiet::world(100, "{}").task(
        "job_wait",
        json!({"job_id": 7, "interval": 15, "websocket": false, "progress": "none"}),
    );
    let times: Vec<u64> =
        ran.requests.iter().skip(1).map(|request| request.time.as_secs()).collect();
    assert_eq!(times, [0, 15, 30, 45, 60, 75, 90, 105]);
}

#[test]
fn a_workflow_that_starts_between_the_reads_of_its_page_and_its_nodes_is_still_watched() {
    let scenario = "
job_templates: [{name: Build, run: {duration: 25}}]
workflows:
  - name: Gated
    run: {queued: 5}
    nodes: [{job_template: Build, success: [gate]}, {identifier: gate, approval: Gate, decide: {after: 20}}]
runs: [{workflow: Gated, id: 7}]
faults: [{path: workflow_nodes, status: 429, retry_after: 10, count: 1}]
";
    for (module, end) in [("workflow_node_wait", 50.0), ("workflow_approval", 30.0)] {
        for socket in ["{}", "{refuse: true}"] {
            let world = World::new(&format!("{scenario}websocket: {socket}"));
            let args = json!({"workflow_job_id": 7, "name": "Gate", "timeout": 600, "interval": 1});
            assert_eq!(world.task(module, args).takes(end - 1.0..end + 3.0).outcome(), "approved");
        }
    }
}

#[test]
fn a_short_wait_costs_the_controller_no_more_than_polling_and_a_long_one_a_tenth() {
    for (seconds, socket, most) in [(25, "{}", 1.0), (25, "{refuse: true}", 1.5), (600, "{}", 0.1)]
    {
        let polling = quiet::controller_time_of_polling(seconds);
        let shares: Vec<f64> =
            quiet::controller_times(seconds, socket).map(|time| time / polling).collect();
        // The last two waits have a nested workflow to read, which a short wait does not make up for.
        let held = if seconds == 25 { &shares[..4] } else { &shares[..] };
        assert!(held.iter().all(|share| *share <= most), "{seconds} s, {socket}: {shares:?}");
    }
}

#[test]
fn nothing_is_read_twice_at_the_end() {
    for ran in run_each(25, "{}") {
        let late = ran.requests.iter().filter(|request| request.time.as_secs() >= 25);
        let paths: Vec<&str> = late.map(|request| request.path.as_str()).collect();
        let approval_reads =
            paths.iter().filter(|path| path.contains("workflow_approvals")).count();
        assert!(approval_reads <= 1 && !paths.is_empty(), "{paths:?}");
        assert_eq!(paths.iter().collect::<BTreeSet<_>>().len(), paths.len(), "{paths:?}");
    }
}

#[test]
fn a_socket_that_announced_the_start_spares_safety_reads_and_a_lost_end_costs_60_s_at_most() {
    let scenario = "job_templates: [{name: Deploy, run: {queued: 1, duration: 600}}]";
    let ran = World::new(scenario)
        .task("job_launch", json!({"name": "Deploy", "wait": true, "progress": "none"}));
    let times: Vec<u64> =
        ran.takes(601.0..602.0).requests.iter().map(|request| request.time.as_secs()).collect();
    let reads = times.iter().filter(|time| (2..600).contains(*time)).count();
    assert_eq!(
        (reads, times.windows(2).map(|pair| pair[1] - pair[0]).max()),
        (12, Some(60)),
        "{times:?}"
    );
}

#[test]
fn a_run_that_ends_and_is_deleted_between_two_polls_is_missed_within_35_s() {
    for (id, path) in [(7, "jobs/7/"), (9, "workflow_jobs/9/")] {
        let world = quiet::world(100, "{refuse: true}");
        let delete = world.clone();
        let ran = world.side_by_side(&[0.5, 100.5], |index| {
            if index == 1 {
                delete.call("DELETE", path, &json!({}));
                return None;
            }
            // Asleep while the run ends and goes.
            Some(world.plan("job_wait", json!({"job_id": id})).suspended(98.0, 102.0).run())
        });
        ran[0].as_ref().unwrap().fails_as("not_found").takes(100.0..137.0);
    }
}

#[test]
fn a_node_that_starts_while_another_runs_on_is_seen_at_the_next_poll() {
    let scenario = "
websocket: {refuse: true}
job_templates: [{name: Long, run: {duration: 500}}, {name: Build, run: {duration: 41}}]
workflows:
  - name: Wide
    nodes: [{job_template: Long}, {job_template: Build, success: [gate]}, {identifier: gate, approval: Gate}]
runs: [{workflow: Wide, id: 7}]
";
    let args = json!({"job_id": 7, "wait_for": "approval", "interval": 1});
    World::new(scenario).task("job_wait", args).passes_as("awaiting_approval").takes(41.0..43.5);
}

#[test]
fn a_node_that_needs_all_parents_is_seen_to_be_skipped_while_another_parent_goes_on() {
    let scenario = "
workflows:
  - name: Both
    nodes:
      - {identifier: a, approval: A, decide: {after: 20, action: deny}, success: [c]}
      - {identifier: b, approval: B, success: [c]}
      - {identifier: c, approval: C, all_parents_must_converge: true}
runs: [{workflow: Both, id: 7}]
";
    // The controller marks the node only after the wait has read the denial.
    let is_late = |request: &Request, world: &World| {
        request.url.contains("nodes") && world.now().as_secs() < 23
    };
    for socket in ["{}", "{refuse: true}"] {
        let world = World::new(&format!("{scenario}websocket: {socket}"));
        let clock = world.clone();
        let args = json!({"workflow_job_id": 7, "identifier": "c", "interval": 1, "timeout": 600});
        let plan = world.plan("workflow_node_wait", args).wrap_network(move |network| {
            let clock = clock.clone();
            rewriting(network, move |request, body| {
                let rows = body
                    .get_mut("results")
                    .and_then(|rows| rows.as_array_mut())
                    .filter(|_| is_late(request, &clock));
                rows.into_iter().flatten().for_each(|row| row["do_not_run"] = false.into());
            })
        });
        plan.run().fails_as("not_reached").takes(23.0..25.0);
    }
}

//! How soon an end is noticed, and at what cost, in simulated time.

use bide_scenarios::World;
use bide_scenarios::quiet::{self, allowed_delay, requests_before, run_each};
use serde_json::json;

#[test]
fn with_the_socket_a_quiet_ten_minutes_cost_35_requests_or_36_if_nested() {
    // A nested workflow's nodes take one more, when they are first read.
    for (ran, most) in run_each(600, "{noise_every: 1}").zip([35, 35, 35, 35, 36, 36]) {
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
    let ran = quiet::world(100, "{}")
        .task("job_wait", json!({"job_id": 7, "interval": 15, "websocket": false}));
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

//! Prints the benchmark's figures that come from a simulated clock, as JSON.

use bide_scenarios::crowd;
use bide_scenarios::quiet::{allowed_delay, requests_before, run_each};
use serde_json::json;

fn requests_in_ten_minutes(socket: &str) -> Vec<usize> {
    run_each(600, socket).map(|ran| requests_before(&ran, 600)).collect()
}

/// How much later than with a working socket a task ends, for the kind of wait that suffers most.
fn mute_delay(seconds: u32) -> f64 {
    let pairs = run_each(seconds, "{mute: true}").zip(run_each(seconds, "{}"));
    let delays = pairs.map(|(mute, working)| mute.ended.saturating_sub(working.ended));
    delays.max().unwrap_or_default().as_secs_f64()
}

fn main() {
    let mute = (1..=300).map(|seconds| {
        json!({"waited": seconds, "delay": mute_delay(seconds), "allowed": allowed_delay(seconds)})
    });
    let crowds = [40, 400].map(|size| {
        json!({"size": size, "idle": crowd::on_a_running_job(size, "null"), "saturated": crowd::on_a_running_job(size, crowd::SATURATED)})
    });
    let figures = json!({
        "crowds": crowds,
        "with_socket": requests_in_ten_minutes("{noise_every: 1}"),
        "without_socket": requests_in_ten_minutes("{refuse: true}"),
        "mute": mute.collect::<Vec<_>>(),
    });
    println!("{figures}");
}

//! Prints the benchmark's figures that come from a simulated clock, as JSON.

use bide_scenarios::quiet::{allowed_delay, requests_before, run_each};
use serde_json::json;

fn requests_in_ten_minutes(socket: &str) -> Vec<usize> {
    run_each(600, socket).map(|ran| requests_before(&ran, 600)).collect()
}

/// The longest time from a run's end to its task's end.
fn mute_delay(seconds: u32) -> f64 {
    let ends = run_each(seconds, "{mute: true}").map(|ran| ran.ended.as_secs_f64());
    ends.fold(0.0, f64::max) - f64::from(seconds)
}

fn main() {
    let mute = (1..=300).map(|seconds| {
        json!({"waited": seconds, "delay": mute_delay(seconds), "allowed": allowed_delay(seconds)})
    });
    let figures = json!({
        "with_socket": requests_in_ten_minutes("{noise_every: 1}"),
        "without_socket": requests_in_ten_minutes("{refuse: true}"),
        "mute": mute.collect::<Vec<_>>(),
    });
    println!("{figures}");
}

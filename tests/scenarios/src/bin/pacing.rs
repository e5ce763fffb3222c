//! Prints the benchmark's figures that come from a simulated clock, as JSON.

use bide_scenarios::crowd;
use bide_scenarios::quiet::{
    allowed_delay, controller_time_of_polling, controller_times, run_each,
};
use serde_json::json;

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
        "with_socket": controller_times(600, "{noise_every: 1}").collect::<Vec<_>>(),
        "without_socket": controller_times(600, "{refuse: true}").collect::<Vec<_>>(),
        "polling": controller_time_of_polling(600),
        "mute": mute.collect::<Vec<_>>(),
    });
    println!("{figures}");
}

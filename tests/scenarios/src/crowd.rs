//! Many waits at once on one job, for the tests and the benchmark. Each must pass.

use serde_json::json;

use crate::World;

/// One worker, which 40 waits keep busy for 4 s with each round of requests.
pub const SATURATED: &str = "{workers: 1}";

/// The requests of `size` waits on a job that ends after a minute. `capacity` is the scenario's entry.
pub fn on_a_running_job(size: u32, capacity: &str) -> usize {
    requests(size, capacity, 0)
}

pub fn on_a_finished_job(size: u32, capacity: &str) -> usize {
    requests(size, capacity, 100)
}

fn requests(size: u32, capacity: &str, age: u32) -> usize {
    let world = World::new(&format!(
        "
controller: {{capacity: {capacity}}}
job_templates: [{{name: Deploy, run: {{duration: 60}}}}]
runs: [{{job_template: Deploy, id: 7, age: {age}}}]
"
    ));
    let starts: Vec<f64> = (0..size).map(|index| f64::from(index) / 1000.0).collect();
    let wait = |index: usize| world.plan("job_wait", json!({"job_id": 7})).seed(index as u64).run();
    world
        .side_by_side(&starts, wait)
        .iter()
        .map(|ran| ran.passes_as("successful").requests.len())
        .sum()
}

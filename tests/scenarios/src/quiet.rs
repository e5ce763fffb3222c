//! Waits in which nothing happens until the end, for the pacing tests and the benchmark.

use serde_json::{Value, json};

use crate::{Ran, World};

/// Run 7 is a job, 8 a workflow held at a nested approval, and 9 one held at its own. All end after `seconds`.
pub fn world(seconds: u32, socket: &str) -> World {
    World::new(&format!(
        "
websocket: {socket}
job_templates: [{{name: Deploy, run: {{duration: {seconds}}}}}]
workflows:
  - {{name: Inner, allow_simultaneous: true, nodes: [{{approval: Gate, decide: {{after: {seconds}}}}}]}}
  - {{name: Outer, nodes: [{{workflow: Inner}}]}}
runs: [{{job_template: Deploy, id: 7}}, {{workflow: Outer, id: 8}}, {{workflow: Inner, id: 9}}]
"
    ))
}

/// Each way to wait. The last two are on the nested workflow.
fn waits() -> [(&'static str, Value); 6] {
    [
        ("job_wait", json!({"job_id": 7})),
        ("job_wait", json!({"job_ids": [7]})),
        ("job_wait", json!({"job_id": 9, "job_type": "workflow_jobs"})),
        ("workflow_node_wait", json!({"workflow_job_id": 9, "name": "Gate", "timeout": 0})),
        ("job_wait", json!({"job_id": 8, "job_type": "workflow_jobs"})),
        ("workflow_node_wait", json!({"workflow_job_id": 8, "name": "Gate", "timeout": 0})),
    ]
}

/// Runs each wait in a world of its own. `socket` is the scenario's `websocket` entry.
pub fn run_each(seconds: u32, socket: &str) -> impl Iterator<Item = Ran> {
    waits().into_iter().map(move |(module, args)| {
        let world = world(seconds, socket);
        world.pass(0.5);
        let ran = world.task(module, args);
        assert!(!ran.failed() && ran.warnings().is_empty(), "{:#}", ran.result);
        ran
    })
}

/// Those made before the run ended, the websocket's handshake included.
pub fn requests_before(ran: &Ran, seconds: u64) -> usize {
    ran.requests.iter().filter(|request| request.time.as_secs() < seconds).count()
}

/// The seconds that a mute socket may add to a wait of this length.
pub fn allowed_delay(seconds: u32) -> f64 {
    (f64::from(seconds) / 3.0).clamp(5.0, 60.0)
}

/// The seconds that each wait costs a controller with the default `capacity`, from its first request to its last.
pub fn controller_times(seconds: u32, socket: &str) -> impl Iterator<Item = f64> {
    waits().into_iter().map(move |(module, args)| {
        let world = world(seconds, &format!("{socket}\ncontroller: {{capacity: {{}}}}"));
        world.pass(0.5);
        let ran = world.task(module, args);
        assert!(!ran.failed(), "{:#}", ran.result);
        world.sim(|sim| sim.controller_time()).as_secs_f64()
    })
}

/// The same for a client that reads a job's detail every 2 s, as awx.awx does.
pub fn controller_time_of_polling(seconds: u32) -> f64 {
    let world = world(seconds, "{}\ncontroller: {capacity: {}}");
    while world.call("GET", "jobs/7/", &Value::Null)["finished"].is_null() {
        world.pass(2.0);
    }
    world.sim(|sim| sim.controller_time()).as_secs_f64()
}

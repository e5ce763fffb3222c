//! The promise, for any sequence of answers: no wait passes unless the last status it saw meets its
//! goal, and none outlasts its deadline.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use bide_scenarios::World;
use bide_transport::{Fault, FaultKind, Network, Request, Response, Socket, SocketRequest};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

const STATUSES: [&str; 11] = [
    "new",
    "pending",
    "waiting",
    "running",
    "successful",
    "failed",
    "error",
    "canceled",
    "paused",
    "Successful",
    "",
];
/// The look at the deadline may take this long.
const DETAILS_TIME: f64 = 40.0;
const LAST_LOOK: f64 = 3.1;

#[derive(Clone, Debug)]
enum Answer {
    /// Every other sign says "done", whatever the status.
    Status(&'static str),
    NoStatus,
    Html(u16),
    Reset,
    Stall,
}

fn answer() -> impl Strategy<Value = Answer> {
    prop_oneof![
        6 => prop::sample::select(&STATUSES[..]).prop_map(Answer::Status),
        6 => prop::sample::select(&STATUSES[..4]).prop_map(Answer::Status),
        1 => Just(Answer::NoStatus),
        2 => prop::sample::select(&[200, 404, 429, 502][..]).prop_map(Answer::Html),
        1 => Just(Answer::Reset),
        1 => Just(Answer::Stall),
    ]
}

/// Answers for run 7, which is also the one node of workflow 1. The last answer repeats.
struct Script {
    is_node_wait: bool,
    timeout: f64,
    has_polled_late: AtomicBool,
    world: World,
    simulator: Arc<dyn Network>,
    kind: &'static str,
    answers: Mutex<Vec<Answer>>,
    /// Each status that was served, and when.
    served: Arc<Mutex<Vec<(&'static str, f64)>>>,
}

impl Network for Script {
    fn send(&self, request: &Request) -> Result<Response, Fault> {
        let reply = |status, body: String| {
            Ok(Response { status, body: body.into_bytes(), ..Response::default() })
        };
        let fault = |kind| Err(Fault { kind, maybe_received: true, message: "scripted".into() });
        self.world.pass(0.01);
        if request.url.ends_with("/api/") {
            return self.simulator.send(request);
        }
        if request.url.ends_with("/workflow_jobs/1/") {
            return reply(
                200,
                json!({"id": 1, "type": "workflow_job", "status": "running"}).to_string(),
            );
        }
        // A node wait takes its verdict from the nodes. Its other reads, and any after its last poll,
        // add details and take no time here.
        let late_by = self.world.now().as_secs_f64() - self.timeout;
        let is_poll = request.url.contains("nodes")
            && (late_by < 0.0
                || late_by < 0.1 && !self.has_polled_late.swap(true, Ordering::Relaxed));
        if self.is_node_wait && !is_poll {
            return reply(
                403,
                json!({"detail": "You do not have permission to perform this action."}).to_string(),
            );
        }
        let mut answers = self.answers.lock().unwrap();
        let is_filtered_out = |status: &str| {
            request.url.split(['?', '&']).filter_map(|filter| filter.split_once('=')).any(
                |(field, values)| {
                    field.starts_with("not__") && values.split("%2C").any(|value| value == status)
                },
            )
        };
        // A run's list row gives no verdict, and the detail that follows it shows the same status.
        let is_row = request.url.contains("?id=7")
            && matches!(answers[0], Answer::Status(status) if !status.is_empty() && !is_filtered_out(status));
        let is_kept = answers.len() == 1 || is_row;
        let status = match if is_kept { answers[0].clone() } else { answers.remove(0) } {
            Answer::Status(status) => {
                self.served.lock().unwrap().push((status, self.world.now().as_secs_f64()));
                Value::from(status)
            }
            Answer::NoStatus => Value::Null,
            Answer::Html(status) => return reply(status, "<html>successful</html>".into()),
            Answer::Reset => return fault(FaultKind::Connection),
            Answer::Stall => {
                self.world.pass(request.timeout.as_secs_f64());
                return fault(FaultKind::Timeout);
            }
        };
        let run = json!({"id": 7, "type": self.kind, "name": "Gate", "status": status, "failed": false,
            "finished": "2026-01-01T00:00:00Z", "event_processing_finished": true, "host_status_counts": {"ok": 1}});
        let node = json!({"id": 3, "identifier": "gate", "summary_fields": {"job": run}});
        let list = |rows: &[Value]| json!({"next": null, "results": rows});
        let body = match () {
            () if status.as_str().is_some_and(is_filtered_out) => list(&[]),
            () if request.url.contains("nodes") => list(&[node]),
            () if request.url.contains("?id=7") => list(&[run]),
            () => run,
        };
        reply(200, body.to_string())
    }

    fn open_socket(&self, request: SocketRequest) -> Box<dyn Socket> {
        self.simulator.open_socket(request)
    }
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_wait_passes_only_on_its_goal_and_ends_by_its_deadline(
        answers in prop::collection::vec(answer(), 1..12),
        kind in prop::sample::select(&["job", "workflow_approval"][..]),
        form in 0..3usize,
        timeout in 1..90u32,
        websocket: bool,
    ) {
        let (module, mut args, goal): (_, _, &[&str]) = match form {
            0 => ("job_wait", json!({"job_id": 7}), &["successful"]),
            1 => ("job_wait", json!({"job_id": 7, "wait_for": "started"}), &["running", "successful"]),
            _ => ("workflow_node_wait", json!({"workflow_job_id": 1, "name": "Gate"}), &["successful"]),
        };
        let common = json!({"timeout": timeout, "websocket": websocket, "include": [], "progress": "none"});
        args.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        let world = World::new("");
        let served = Arc::new(Mutex::new(Vec::new()));
        let (clock, log) = (world.clone(), served.clone());
        let ran = world.plan(module, args).wrap_network(move |simulator| {
            Arc::new(Script { world: clock.clone(), simulator, kind, is_node_wait: form == 2, timeout: timeout.into(), has_polled_late: false.into(), answers: Mutex::new(answers.clone()), served: log.clone() })
        }).run();

        // Reads after the first status that ends a wait only add details.
        let ends_wait = |status: &str| goal.contains(&status) || ["failed", "error", "canceled"].contains(&status);
        let deadline = f64::from(timeout) + LAST_LOOK;
        let decisive = served.lock().unwrap().iter().copied().find(|&(status, _)| ends_wait(status));
        match decisive {
            Some((status, at)) if at <= f64::from(timeout) => {
                prop_assert_eq!(!ran.failed(), goal.contains(&status), "{:#}", ran.result);
                prop_assert_eq!(&ran.result["status"], status);
            }
            Some((status, at)) => prop_assert!(ran.failed() || (goal.contains(&status) && at <= deadline)),
            None if ran.outcome() == "error" => {
                prop_assert!(ran.result["status"] == "new" && ran.seconds() >= 60.0, "{:#}", ran.result);
            }
            None => prop_assert!(["wait_timeout", "unreachable"].contains(&ran.outcome()), "{:#}", ran.result),
        }
        // The cause of a failure is read after the verdict, from the same faulty script.
        let reads_cause = form != 2 && ran.failed() && decisive.is_some();
        // So is what a job is doing, in one try of 2 s.
        let late = if ran.requests.iter().any(|it| it.path.contains("runner_on_start")) { 2.0 } else { 0.0 };
        prop_assert!(ran.seconds() <= deadline + late + if reads_cause { DETAILS_TIME } else { 0.0 }, "{} s", ran.seconds());
    }
}

//! A program written against bide-polling and bide-sim 0.1.0. It must compile as it is, so never adapt it.
//!
//! Structs are built and taken apart without `..`, and enums matched without `_`, since a new field or
//! variant breaks such code.

use std::ffi::OsString;
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use bide_polling::{
    Backoff, Clock, Deadline, Ended, ManualClock, Pace, SystemClock, Watch, pause, wait,
};
use bide_sim::{
    Delivery, Fault, FaultKind, Frame, Kind, LoggedRequest, Reply, Request, Response, RunInfo,
    Scenario, ScenarioError, Server, ServerError, ServerOptions, Simulator, SocketFaults, SocketId,
    Status, Stopper, TokenInfo, run_command,
};
use serde_json::json;

const SECOND: Duration = Duration::from_secs(1);
const SCENARIO: &str = "{version: 1, job_templates: [{name: Deploy, run: {duration: 60}}]}";

struct OwnClock(ManualClock);

impl Clock for OwnClock {
    fn now(&self) -> Duration {
        self.0.now()
    }

    fn sleep(&self, duration: Duration) {
        self.0.advance(duration);
    }

    fn interrupted(&self) -> bool {
        self.0.interrupted()
    }

    fn jitter(&self) -> f64 {
        self.0.jitter()
    }
}

struct JobWatch<'a> {
    sim: &'a mut Simulator,
    clock: &'a dyn Clock,
}

impl Watch for JobWatch<'_> {
    type Verdict = Status;
    type Error = &'static str;

    fn look(&mut self) -> Result<Option<Status>, &'static str> {
        self.sim.advance(self.clock.now());
        let status = self.sim.run(1).ok_or("no run")?.status;
        Ok(status.is_final().then_some(status))
    }

    fn pace(&self) -> Pace {
        Pace::Every(SECOND * 7)
    }
}

fn launch(sim: &mut Simulator) -> Reply {
    let request = Request::new("POST", "/api/v2/job_templates/1/launch/");
    sim.handle(Duration::ZERO, &request.with_bearer("admin-token").with_json(&json!({})))
}

#[test]
fn it_waits_for_a_simulated_job() {
    let mut sim = Simulator::new(SCENARIO.parse::<Scenario>().unwrap().with_seed(1));
    let Reply { response, delivery } = launch(&mut sim);
    assert_eq!((delivery, response.json()["id"].as_u64()), (Delivery::AtOnce, Some(1)));
    assert_eq!(response.header("content-type"), Some("application/json"));
    let Response { status: 201, headers: _, body: _, rows: _ } = response else {
        panic!("not made")
    };

    let clock = OwnClock(ManualClock::interrupted_at(SECOND * 999));
    let mut watch = JobWatch { sim: &mut sim, clock: &clock };
    assert!(!watch.cued());
    let status =
        match wait(&mut watch, &clock, Deadline::at(SECOND * 90).plus(SECOND).min(Deadline::NEVER))
        {
            Ended::Reached(status) => status,
            Ended::TimedOut | Ended::Interrupted | Ended::Failed(_) => panic!("no verdict"),
        };
    assert_eq!(
        (status.name(), status.is_failure(), clock.now()),
        ("successful", false, SECOND * 63)
    );

    #[rustfmt::skip]
    let RunInfo {
        id: 1u64, kind, name, template: Some(1u64), status, launch_type: "manual", launched_by, prompts: _, values: _,
        artifacts: _, workflow_job: None, node: None, created: Duration::ZERO, started: Some(_), finished: Some(_),
        finished_unix: Some(_), cancel_requested: false, decided_by: None, timed_out: false, deleted: false,
    } = sim.runs().remove(0) else { panic!("another run") };
    assert_eq!([name, launched_by], ["Deploy", "admin"]);
    assert!(sim.approvals().is_empty());
    match kind {
        Kind::Job => {}
        Kind::Workflow
        | Kind::Approval
        | Kind::ProjectUpdate
        | Kind::InventoryUpdate
        | Kind::AdHoc
        | Kind::SystemJob => panic!("no job"),
    }
    match status {
        Status::Successful => {}
        Status::New
        | Status::Pending
        | Status::Waiting
        | Status::Running
        | Status::Failed
        | Status::Error
        | Status::Canceled => panic!("no success"),
    }
}

#[test]
fn it_paces_itself() {
    let backoff = Backoff { first: SECOND, growth: 2.0, longest: SECOND * 5 };
    let (clock, deadline) = (ManualClock::default(), Deadline::at(backoff.delay(3, 0.0)));
    assert_eq!(deadline.remaining(clock.now()), SECOND * 4);
    pause(&clock, deadline, || false);
    assert!(deadline.has_passed(clock.now()));
    for pace in [
        Pace::Every(SECOND),
        Pace::Adaptive { quiet_for: SECOND * 12 },
        Pace::Safety { waited: SECOND * 9 },
    ] {
        let seconds = match pace {
            Pace::Every(_) => 1.0,
            Pace::Adaptive { quiet_for: _ } => 2.0,
            Pace::Safety { waited: _ } => 3.0,
        };
        assert_eq!(pace.delay(0.5).as_secs_f64().round(), seconds);
    }
    let real = SystemClock::start();
    real.wake();
    real.interrupt();
    assert!(real.interrupted());
}

#[test]
fn it_injects_faults_and_reads_the_log() {
    let mut sim = Simulator::starting_at(SCENARIO.parse().unwrap(), SystemTime::UNIX_EPOCH);
    sim.add_fault(Duration::ZERO, "kind: reset".parse::<Fault>().unwrap());
    match launch(&mut sim).delivery {
        Delivery::Reset => assert!(!sim.is_down(Duration::ZERO)),
        Delivery::AtOnce
        | Delivery::Delayed(_)
        | Delivery::Dripped(_)
        | Delivery::CutShort(_)
        | Delivery::Padded(_)
        | Delivery::Closed
        | Delivery::Stalled
        | Delivery::Refused => panic!("no reset"),
    }
    #[rustfmt::skip]
    let [LoggedRequest {
        time: _, connection: 0u64, method: _, path: _, body: _, auth: "bearer", user: Some(_), status: None,
        rows: 0usize, fault: Some(fault), acted: false,
    }] = sim.requests() else { panic!("another log") };
    {
        use FaultKind::*;
        match fault {
            Reset => {}
            Status | Close | Stall | Delay | Cut | Drip | Html | NoStatus | Redirect | Refuse
            | RevokeTokens | Huge | EndlessPaging | Echo | Random => panic!("no reset"),
        }
    }
    sim.clear_faults();
    sim.clear_requests();

    let (method, target) = ("POST".to_owned(), "/api/v2/tokens/".to_owned());
    let request = Request { method, target, headers: Vec::new(), body: Vec::new(), connection: 3 };
    sim.handle(Duration::ZERO, &request.with_basic("admin", "password"));
    let TokenInfo { id: _, user, token: _, scope, description: _ } = sim.live_tokens().remove(0);
    assert_eq!((user.as_str(), scope), ("admin", "write"));
    sim.revoke_tokens(false);
    assert!(sim.live_tokens().is_empty());

    let ScenarioError { line, message: _ } = "version: 0".parse::<Scenario>().unwrap_err();
    assert_eq!(line, 1u64);
}

#[test]
fn it_opens_a_websocket() {
    let mut sim = Simulator::new(SCENARIO.parse().unwrap());
    sim.set_socket_faults("close_after: 5".parse::<SocketFaults>().unwrap());
    let request =
        Request::new("GET", "/websocket/").with_header("Authorization", "Bearer admin-token");
    assert_eq!(request.header("authorization"), Some("Bearer admin-token"));
    let socket: SocketId = sim.open_socket(Duration::ZERO, &request).unwrap();
    sim.socket_send(Duration::ZERO, socket, "{}");
    assert_eq!(sim.next_event_at(), sim.next_event_for(socket));
    assert_eq!(
        sim.socket_frames(SECOND * 9, socket).pop(),
        Some(Frame { at: SECOND * 5, text: None })
    );
    sim.close_socket(socket);
}

#[test]
fn it_serves_on_loopback() {
    let _: fn(Vec<OsString>) -> ExitCode = run_command;
    let listen = "127.0.0.1:0".parse().unwrap();
    let options = ServerOptions { listen, tls_dir: None, require_client_cert: true };
    match Server::start(SCENARIO.parse().unwrap(), &options).err().unwrap() {
        ServerError::ClientCertWithoutTls => {}
        ServerError::Listen(_, _) | ServerError::Write(_, _) | ServerError::Tls(_) => {
            panic!("another error")
        }
    }
    let server = Server::start(SCENARIO.parse().unwrap(), &ServerOptions::default()).unwrap();
    assert_eq!(server.url(), format!("http://{}", server.address()));
    assert_eq!(server.with(|sim: &mut Simulator, _: Duration| sim.runs().len()), 0);
    let stopper: Stopper = server.stopper();
    stopper.stop();
    server.wait();
}

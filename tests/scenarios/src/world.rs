use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bide_sim::{Request, RunInfo, Scenario, Simulator, SocketId};
use bide_transport::SocketEvent;
use serde_json::{Value, json};

use crate::turns::Turns;
use crate::{Ran, TaskPlan};

/// A controller and the time. Tasks run in it one after another, or [side by side](Self::side_by_side).
#[derive(Clone)]
pub struct World(Arc<Mutex<State>>);

pub(crate) struct State {
    pub sim: Simulator,
    pub now: Duration,
    /// What has reached each open socket and is not yet read.
    pub inboxes: BTreeMap<SocketId, VecDeque<SocketEvent>>,
    pub turns: Turns,
    /// How many tasks have begun.
    pub tasks: u64,
}

impl State {
    /// Delivers the frames that are due, and says whether there were any.
    pub fn deliver_frames(&mut self) -> bool {
        let mut has_any = false;
        for (&id, inbox) in &mut self.inboxes {
            let frames = self.sim.socket_frames(self.now, id);
            has_any |= !frames.is_empty();
            inbox.extend(
                frames
                    .into_iter()
                    .map(|frame| frame.text.map_or(SocketEvent::Closed, SocketEvent::Text)),
            );
        }
        has_any
    }
}

impl World {
    /// `yaml` is a scenario in block style, without its `version` line.
    pub fn new(yaml: &str) -> Self {
        Self::of(
            format!("version: 1\n{yaml}")
                .parse()
                .unwrap_or_else(|error| panic!("bad scenario: {error}")),
        )
    }

    pub fn of(scenario: Scenario) -> Self {
        Self(Arc::new(Mutex::new(State {
            sim: Simulator::new(scenario),
            now: Duration::ZERO,
            inboxes: BTreeMap::new(),
            turns: Turns::default(),
            tasks: 0,
        })))
    }

    /// Runs a module as admin, with a token unless `args` has credentials of its own.
    pub fn task(&self, module: &str, args: Value) -> Ran {
        self.plan(module, args).run()
    }

    /// The same, with more to set before it runs.
    pub fn plan(&self, module: &str, args: Value) -> TaskPlan {
        TaskPlan::new(self.clone(), module, args)
    }

    pub fn now(&self) -> Duration {
        self.state().now
    }

    pub fn pass(&self, seconds: f64) {
        self.pass_until(self.now() + Duration::from_secs_f64(seconds));
    }

    /// Adds an entry like those under a scenario's `faults`. Its times count from now.
    pub fn fault(&self, yaml: &str) {
        let (now, fault) =
            (self.now(), yaml.parse().unwrap_or_else(|error| panic!("bad fault: {error}")));
        self.sim(|sim| sim.add_fault(now, fault));
    }

    /// The simulator, brought up to the present.
    pub fn sim<T>(&self, work: impl FnOnce(&mut Simulator) -> T) -> T {
        let state = &mut *self.state();
        state.sim.advance(state.now);
        work(&mut state.sim)
    }

    /// The truth about a run.
    pub fn run(&self, id: u64) -> RunInfo {
        self.sim(|sim| sim.run(id)).unwrap_or_else(|| panic!("there is no run {id}"))
    }

    /// Sends a request as admin, past the modules, and gives the answer's body. `path` follows `/api/v2/`.
    pub fn call(&self, method: &str, path: &str, body: &Value) -> Value {
        let request = Request::new(method, &format!("/api/v2/{path}"))
            .with_bearer("admin-token")
            .with_json(body);
        let now = self.now();
        let response = self.sim(|sim| sim.handle(now, &request)).response;
        assert!(response.status < 300, "{method} {path}: {} {}", response.status, response.json());
        response.json()
    }

    /// The path of the first object of a list that has this name, or for nodes this identifier.
    pub fn path_of(&self, list: &str, name: &str) -> Option<String> {
        let field = if list.ends_with("nodes") { "identifier" } else { "name" };
        let rows = self.call(
            "GET",
            &format!("{list}/?{field}={}&order_by=id", name.replace(' ', "+")),
            &Value::Null,
        );
        Some(format!("{list}/{}/", rows["results"][0]["id"].as_u64()?))
    }

    /// Puts a new approval before a node of a workflow template.
    pub fn add_gate(&self, identifier: &str, before: &str) {
        let node = self.call(
            "GET",
            &self.path_of("workflow_job_template_nodes", before).unwrap(),
            &Value::Null,
        );
        let nodes =
            format!("workflow_job_templates/{}/workflow_nodes/", node["workflow_job_template"]);
        let gate = format!(
            "workflow_job_template_nodes/{}",
            self.call("POST", &nodes, &json!({"identifier": identifier}))["id"]
        );
        self.call(
            "POST",
            &format!("{gate}/create_approval_template/"),
            &json!({"name": identifier}),
        );
        self.call("POST", &format!("{gate}/success_nodes/"), &json!({"id": node["id"]}));
    }

    /// A number for a task's connection, by which its requests are known in the log.
    pub(crate) fn connect(&self) -> u64 {
        let mut state = self.state();
        state.tasks += 1;
        state.tasks
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

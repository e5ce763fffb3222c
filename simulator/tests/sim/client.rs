//! A caller with a clock of its own.

use std::time::Duration;

use bide_sim::{Reply, Request, Response, RunInfo, Simulator};
use serde_json::Value;

pub struct Client {
    pub sim: Simulator,
    pub now: Duration,
    pub user: &'static str,
}

impl Client {
    /// The scheduler takes no time, unless the scenario sets `controller` itself.
    pub fn new(scenario: &str) -> Self {
        let instant =
            if scenario.contains("controller:") { "" } else { "controller: {scheduler_delay: 0}" };
        let scenario = format!("version: 1\n{instant}\n{scenario}").parse().unwrap();
        Self { sim: Simulator::new(scenario), now: Duration::ZERO, user: "admin" }
    }

    pub fn at(&mut self, seconds: f64) -> &mut Self {
        self.now = Duration::from_secs_f64(seconds);
        self.sim.advance(self.now);
        self
    }

    /// A path without a leading slash lies below `/api/v2/`.
    pub fn request(&self, method: &str, path: &str) -> Request {
        let base = if path.starts_with('/') { "" } else { "/api/v2/" };
        Request::new(method, &format!("{base}{path}")).with_bearer(&format!("{}-token", self.user))
    }

    pub fn send(&mut self, method: &str, path: &str) -> Reply {
        self.sim.handle(self.now, &self.request(method, path))
    }

    pub fn status(&mut self, method: &str, path: &str) -> u16 {
        self.send(method, path).response.status
    }

    pub fn get(&mut self, path: &str) -> Value {
        let response = self.send("GET", path).response;
        assert_eq!(response.status, 200, "{path}: {}", response.json());
        response.json()
    }

    pub fn text(&mut self, path: &str) -> String {
        String::from_utf8(self.send("GET", path).response.body).unwrap()
    }

    /// One key of every row of a list.
    pub fn column(&mut self, path: &str, key: &str) -> Value {
        self.get(path)["results"].as_array().unwrap().iter().map(|row| row[key].clone()).collect()
    }

    pub fn post(&mut self, path: &str, body: Value) -> Response {
        self.sim.handle(self.now, &self.request("POST", path).with_json(&body)).response
    }

    pub fn launch(&mut self, template: &str, body: Value) -> u64 {
        let response = self.post(&format!("{template}/launch/"), body);
        assert_eq!(response.status, 201, "{}", response.json());
        response.json()["id"].as_u64().unwrap()
    }

    pub fn run(&self, id: u64) -> RunInfo {
        self.sim.run(id).unwrap()
    }

    pub fn node(&self, identifier: &str) -> Option<RunInfo> {
        self.sim.runs().into_iter().find(|run| run.node.as_deref() == Some(identifier))
    }
}

//! The simulator's own parsers: scenarios, filters and request bodies.

use std::time::Duration;

use bide_sim::{Request, Scenario, Simulator};

use super::{controller, fields};

const LATER: Duration = Duration::from_secs(10);

pub fn scenario(input: &[u8]) -> bool {
    let [text] = fields(input);
    let scenario = text.parse::<Scenario>();
    let is_valid = scenario.is_ok();
    match scenario {
        Ok(scenario) => Simulator::new(scenario).advance(LATER),
        Err(error) => assert!(!error.message.is_empty()),
    }
    is_valid
}

/// Lines: a method, what follows `/api/v2/`, and the body.
pub fn request(input: &[u8]) -> bool {
    let [method, path, body] = fields(input);
    let mut request = Request::new(&method, &format!("/api/v2/{path}"))
        .with_bearer("admin-token")
        .with_header("Content-Type", "application/json");
    request.body = body.into_bytes();
    let mut sim = Simulator::new(controller());
    let status = sim.handle(Duration::from_secs(2), &request).response.status;
    sim.advance(LATER);
    (200..300).contains(&status)
}

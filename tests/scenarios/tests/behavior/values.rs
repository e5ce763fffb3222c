//! Numbers keep their digits, to the controller and back.

use std::sync::Arc;

use bide_scenarios::{Ran, World, rewriting};
use bide_transport::{Fault, Network, Request, Response, Socket, SocketRequest};
use serde_json::{Value, json};

/// Beyond 64 bits, beyond 128, and a float that a quick parser gets wrong.
const EXACT: &str = r#"{"long":123456789012345678901234567890,"longer":[-1234567890123456789012345678901234567890123],"float":952.4673882682695}"#;

fn exact() -> Value {
    serde_json::from_str(EXACT).unwrap()
}

fn controller() -> World {
    World::new(
        "
job_templates: [{name: Deploy, id: 51, ask: [variables], run: {duration: 5, artifacts: {n: NUMBERS}}}]
workflows: [{name: Release, ask: [variables], nodes: [{identifier: deploy, job_template: Deploy}]}]
",
    )
}

fn sent(ran: &Ran) -> Value {
    let launch = ran.requests.iter().find(|request| request.method == "POST").unwrap();
    serde_json::from_str(&launch.body).unwrap()
}

/// A scenario cannot hold such numbers, so they are put into the answers.
struct WithNumbers(Arc<dyn Network>);

impl Network for WithNumbers {
    fn send(&self, request: &Request) -> Result<Response, Fault> {
        let mut response = self.0.send(request)?;
        response.body =
            String::from_utf8_lossy(&response.body).replace("\"NUMBERS\"", EXACT).into();
        Ok(response)
    }

    fn open_socket(&self, request: SocketRequest) -> Box<dyn Socket> {
        self.0.open_socket(request)
    }
}

#[test]
fn artifacts_come_back_exact() {
    for (module, name) in [("job_launch", "Deploy"), ("workflow_launch", "Release")] {
        let plan = controller().plan(module, json!({"name": name, "wait": true}));
        let ran = plan.wrap_network(|network| Arc::new(WithNumbers(network))).run();
        assert_eq!(ran.passes_as("successful").result["artifacts"]["n"].to_string(), EXACT);
    }
}

#[test]
fn variables_are_sent_exact_however_they_are_given() {
    for (module, name) in [("job_launch", "Deploy"), ("workflow_launch", "Release")] {
        for given in [exact(), EXACT.into(), EXACT.replace('"', "'").into()] {
            let args = json!({"name": name, "extra_vars": given, "wait": true});
            let ran = controller().task(module, args);
            assert!(ran.passes_as("successful").warnings().is_empty(), "{:#}", ran.result);
            assert_eq!(sent(&ran)["extra_vars"].to_string(), EXACT);
        }
    }
}

#[test]
fn a_bulk_launch_sends_them_exact() {
    let job = json!({"unified_job_template": 51, "extra_data": exact()});
    let ran = controller().task("bulk_job_launch", json!({"jobs": [job], "extra_vars": exact()}));
    let body = sent(ran.passes_as("successful"));
    assert_eq!(
        [&body["extra_vars"], &body["jobs"][0]["extra_data"]].map(Value::to_string),
        [EXACT; 2]
    );
}

#[test]
fn a_key_tells_long_numbers_apart_by_their_last_digit() {
    let world = controller();
    let launch = |variables: &str| {
        let args = json!({"name": "Deploy", "extra_vars": variables, "idempotency_key": "k"});
        world.task("job_launch", args)
    };
    let first = launch(EXACT);
    let again = launch(&EXACT.replace("952.4673882682695", "9.5246738826826950e2"));
    assert_eq!((again.failed(), again.id()), (false, first.id()));
    launch(&EXACT.replace("890,", "891,")).fails_as("refused").says("extra_vars.long");
}

#[test]
fn artifacts_past_the_limit_on_values_are_refused_by_name() {
    let world =
        World::new("job_templates: [{name: Gives}]\nruns: [{job_template: Gives, id: 7, age: 60}]");
    let enlarge = |request: &Request, body: &mut Value| {
        if request.url.ends_with("/jobs/7/") {
            body["artifacts"] = json!({"a": vec![1; 500_000]});
        }
    };
    let plan = world.plan("job_wait", json!({"job_id": 7}));
    let ran = plan.wrap_network(move |network| rewriting(network, enlarge)).run();
    ran.fails_as("refused").says("more than 500000 list items and dict entries");
}

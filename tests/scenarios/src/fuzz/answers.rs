//! Whole modules, against a controller that puts anything into its answers.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bide_transport::{Fault, Network, Request, Response, Socket, SocketRequest};
use serde_json::{Value, json};

use super::{controller, fields, json_or_text};
use crate::{CLOSING_TIME, World};

const TIMEOUT_SECONDS: f64 = 20.0;

fn task(name: &str) -> Option<(&'static str, Value)> {
    let details = json!(["nodes", "artifacts", "failures", "hosts", "stdout"]);
    Some(match name {
        "launch" => (
            "job_launch",
            json!({
                "name": "Build", "wait": true, "idempotency_key": "one", "credentials": ["Login"],
                "extra_vars": {"replicas": 2, "zones": ["a"]}, "controller_username": "admin",
                "controller_password": "password",
            }),
        ),
        "workflow" => (
            "workflow_launch",
            json!({"name": "Release", "include": details, "progress": "output"}),
        ),
        "failure" => ("job_wait", json!({"job_id": 2, "include": details})),
        "output" => ("job_wait", json!({"job_id": 3, "include": details, "progress": "output"})),
        "batch" => ("job_wait", json!({"job_ids": [1, 2, 3, 4, 5]})),
        "gate" => ("workflow_node_wait", json!({"workflow_job_id": 4, "name": "Gate"})),
        "approve" => ("workflow_approval", json!({"workflow_job_id": 4, "name": "Gate"})),
        "relaunch" => ("job_relaunch", json!({"job_id": 2, "wait": true})),
        _ => return None,
    })
}

/// Lines: a task, how many answers to spare, the key to replace from then on, and its new value.
/// With no key, the whole body is replaced.
pub fn spoil_one(input: &[u8]) -> bool {
    let [name, spared, key, value] = fields(input);
    let (Some((module, mut args)), Ok(spared)) = (task(&name), spared.parse::<u8>()) else {
        return false;
    };
    args["timeout"] = TIMEOUT_SECONDS.into();
    let plan = World::of(controller()).plan(module, args).wrap_network(move |honest| {
        let (key, value) = (key.clone(), value.clone());
        Arc::new(Spoiler { honest, spared: spared.into(), key, value, count: AtomicUsize::new(0) })
    });
    let ran = plan.run();
    assert!(
        ran.seconds() <= TIMEOUT_SECONDS + CLOSING_TIME,
        "{} s: {:#}",
        ran.seconds(),
        ran.result
    );
    assert_ne!(ran.outcome(), "invalid", "{}", ran.msg());
    assert!(!ran.msg().contains('\x1b'), "{:?}", ran.msg());
    true
}

struct Spoiler {
    honest: Arc<dyn Network>,
    spared: usize,
    key: String,
    value: String,
    count: AtomicUsize,
}

impl Network for Spoiler {
    fn send(&self, request: &Request) -> Result<Response, Fault> {
        let mut response = self.honest.send(request)?;
        let number = self.count.fetch_add(1, Ordering::Relaxed);
        if self.key.is_empty() && number == self.spared {
            response.body = self.value.clone().into_bytes();
        } else if number >= self.spared
            && let Ok(mut body) = serde_json::from_slice(&response.body)
        {
            replace(&mut body, &self.key, &json_or_text(&self.value));
            response.body = body.to_string().into_bytes();
        }
        Ok(response)
    }

    fn open_socket(&self, request: SocketRequest) -> Box<dyn Socket> {
        self.honest.open_socket(request)
    }
}

fn replace(within: &mut Value, key: &str, new: &Value) {
    match within {
        Value::Array(items) => items.iter_mut().for_each(|item| replace(item, key, new)),
        Value::Object(map) => {
            for (name, item) in map {
                if name == key { item.clone_from(new) } else { replace(item, key, new) }
            }
        }
        _ => {}
    }
}

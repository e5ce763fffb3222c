//! Everything up to the moment that a task has its run.

mod any_kind;
mod bulk;
mod check_mode;
mod controllers;
mod keys;
mod labels;
mod lost_answers;
mod names;
mod prompts;
mod races;
mod relaunches;
mod results;
mod sources;

use std::sync::Arc;

use bide_scenarios::{Ran, TaskPlan, World, intercepting};
use bide_transport::{Fault, Method, Network, Request, Response};
use serde_json::Value;

/// Has `send` handle each of the task's requests.
fn intercept(
    plan: TaskPlan,
    send: impl Fn(&Request, &dyn Network) -> Result<Response, Fault> + Send + Sync + 'static,
) -> TaskPlan {
    let send = Arc::new(send);
    plan.wrap_network(move |network| {
        let send = send.clone();
        intercepting(network, move |request, network| send(request, network))
    })
}

/// Has `edit` change what each read returns, given its address.
fn edit_answers(
    plan: TaskPlan,
    edit: impl Fn(&str, &mut Value) + Send + Sync + 'static,
) -> TaskPlan {
    intercept(plan, move |request, network| {
        let mut response = network.send(request)?;
        if request.method == Method::Get
            && let Ok(mut answer) = serde_json::from_slice(&response.body)
        {
            edit(&request.url, &mut answer);
            response.body = answer.to_string().into();
        }
        Ok(response)
    })
}

/// The body of the task's last write.
fn sent(ran: &Ran) -> Value {
    let post = ran.requests.iter().rfind(|request| request.method == "POST");
    serde_json::from_str(&post.unwrap_or_else(|| panic!("nothing sent: {:#}", ran.result)).body)
        .unwrap()
}

/// The ids of the runs that no other run spawned.
fn launched(world: &World) -> Vec<u64> {
    let runs = world.sim(|sim| sim.runs());
    let is_top = |launch_type| matches!(launch_type, "manual" | "relaunch");
    runs.iter().filter(|run| is_top(run.launch_type)).map(|run| run.id).collect()
}

fn candidates(ran: &Ran) -> Vec<u64> {
    let all = ran.result["candidates"].as_array().unwrap();
    all.iter().map(|run| run["id"].as_u64().unwrap()).collect()
}

#[track_caller]
fn opens(ran: &Ran, opening: &str) {
    assert!(ran.msg().starts_with(opening), "{:?} does not open with {opening:?}", ran.msg());
}

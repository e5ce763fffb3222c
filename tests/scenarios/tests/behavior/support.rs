//! What the tests of several subjects share.

use bide_scenarios::{Ran, TaskPlan, intercepting};
use bide_transport::Request;
use serde_json::{Value, json};

/// `args` with `more` on top.
pub fn with(args: &Value, more: Value) -> Value {
    let mut all = args.as_object().unwrap().clone();
    all.extend(more.as_object().unwrap().clone());
    all.into()
}

pub fn as_user(name: &str, args: Value) -> Value {
    with(&args, json!({"controller_oauthtoken": format!("{name}-token")}))
}

#[track_caller]
pub fn only_read(ran: &Ran) {
    let writes: Vec<_> = ran.requests.iter().filter(|request| request.method != "GET").collect();
    assert!(writes.is_empty(), "{writes:?}\n{:#}", ran.result);
}

/// Nor does it report a change, as check mode may.
#[track_caller]
pub fn wrote_nothing(ran: &Ran) {
    only_read(ran);
    assert!(!ran.changed(), "{:#}", ran.result);
}

/// For users who may use nothing and belong nowhere: a list that is filtered by role is empty.
pub fn without_roles(plan: TaskPlan) -> TaskPlan {
    plan.wrap_network(|network| {
        intercepting(network, |request, network| {
            let url = request.url.replace("role_level=", "id=0&name=");
            network.send(&Request { url, ..request.clone() })
        })
    })
}

//! `hosts_left_out`, and `hosts: unfinished`.

use bide_scenarios::{Ran, World};
use serde_json::{Value, json};

use super::{controller, run};
use crate::support::{as_user, with, wrote_nothing};

const FOUR: &str = "web1,web2,web3,web4";

fn again(world: &World, id: u64, hosts: &str, more: Value) -> Ran {
    let args = json!({"job_id": id, "hosts": hosts, "wait": true, "include": "host_lists"});
    world.task("job_relaunch", with(&args, more))
}

#[test]
fn failed_hosts_alone_are_refused_when_others_were_never_reached() {
    for (slices, left_out) in [(1, "never reached: web3, web4."), (2, "never reached: web4.")] {
        let world = controller();
        let id = run(&world, "Rolling", json!({"limit": FOUR, "job_slice_count": slices})).id();
        for check in [true, false] {
            let ran = again(&world, id, "failed", json!({"_ansible_check_mode": check}));
            wrote_nothing(ran.fails_as("refused").says(left_out).says("hosts: unfinished"));
            assert_eq!(ran.failing_findings(), ["hosts_left_out"]);
        }
        let ran = again(&world, id, "failed", json!({"allow": "hosts_left_out"}));
        assert_eq!(
            ran.passes_as("successful").warns(left_out).result["host_lists"]["passed"],
            json!(["web2"])
        );
    }
}

#[test]
fn so_they_are_when_a_failed_host_is_in_no_inventory() {
    let world = controller();
    let id = run(&world, "Added", json!({})).id();
    wrote_nothing(
        again(&world, id, "failed", json!({})).fails_as("refused").says("does not have: fresh."),
    );
    let ran = again(&world, id, "failed", json!({"allow": "hosts_left_out"}));
    assert_eq!(ran.passes_as("successful").result["host_lists"]["passed"], json!(["web2"]));
}

#[test]
fn without_the_inventory_that_only_warns() {
    let world = controller();
    let id = run(&world, "Rolling", as_user("runner", json!({}))).id();
    again(&world, id, "failed", as_user("runner", json!({"fail_on": "hosts_left_out"})))
        .fails_as("refused");
    again(&world, id, "failed", as_user("runner", json!({})))
        .passes_as("successful")
        .warns("reached all of its hosts");
}

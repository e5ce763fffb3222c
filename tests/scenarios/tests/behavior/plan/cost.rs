//! How many requests a plan and a launch's check take.

use serde_json::json;

use super::*;

#[test]
fn a_plan_of_100_nodes_takes_at_most_15_requests() {
    let templates = String::from_iter(
        (0..98).map(|n| format!("  - {{name: T{n}, ask: [all], credentials: [Key]}}\n")),
    );
    let nodes = String::from_iter((0..98).map(|n| format!("      - {{job_template: T{n}}}\n")));
    let world = World::new(&format!(
        "
inventories: [{{name: Web, host_count: 3, sources: [{{name: Cloud}}]}}]
credentials: [{{name: Key}}]
job_templates:
{templates}workflows:
  - name: Wide
    ask: [limit]
    nodes:
      - {{approval: Gate, decide: {{after: 1}}, success: [last]}}
      - {{identifier: last, job_template: T0}}
{nodes}runs: [{{workflow: Wide, count: 3, age: 100}}]"
    ));
    let ran = world.task("plan", json!({"name": "Wide", "limit": "host1"}));
    assert_eq!(
        (paths(&ran.result["plan"]).len(), ran.result["plan"]["usual_seconds"].is_u64()),
        (100, true)
    );
    assert!(
        ran.requests.len() <= 15,
        "{:#?}",
        Vec::from_iter(ran.requests.iter().map(|it| &it.path))
    );
}

#[test]
fn a_limit_adds_a_request_for_each_100_names_and_reads_no_whole_inventory() {
    let world = World::new(
        "inventories: [{name: Web, host_count: 300, groups: {web: [host1]}}]\njob_templates: [{name: Deploy, ask: [limit]}]",
    );
    let launch = |more| {
        world.task(
            "job_launch",
            crate::support::with(
                &more,
                json!({"name": "Deploy", "websocket": false, "wait": true}),
            ),
        )
    };
    let about_hosts = |ran: &Ran| {
        let paths = ran.passes_as("successful").requests.iter().map(|it| &it.path);
        assert!(paths.clone().all(|path| !path.contains("/script/")));
        paths.filter(|path| path.contains("/inventor") || path.contains("/job_events/")).count()
    };
    let names = Vec::from_iter((1..=250).map(|n| format!("host{n}"))).join(",");
    assert_eq!(about_hosts(&launch(json!({}))), 0);
    assert_eq!(about_hosts(&launch(json!({"limit": "host2"}))), 1);
    assert_eq!(about_hosts(&launch(json!({"limit": format!("web,{names}")}))), 5);
}

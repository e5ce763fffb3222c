//! Reading workflow templates costs requests by their depth of nesting, whatever their number of nodes.

use bide_scenarios::{Ran, World, rewriting};
use serde_json::{Value, json};

/// `Top` has `width` chains of `depth` nested workflows behind a gate.
/// Each workflow has a job template of its own.
fn world(width: usize, depth: usize) -> World {
    let (mut jobs, mut workflows, mut chains) = (String::new(), String::new(), String::new());
    for (chain, level) in (0..width).flat_map(|chain| (1..=depth).map(move |it| (chain, it))) {
        let name = format!("{chain}_{level}");
        let inner = format!("{{identifier: in, workflow: W{chain}_{}}}", level + 1);
        let inner = if level < depth { &inner } else { "" };
        jobs += &format!("  - {{name: J{name}, inventory: Prod}}\n");
        workflows += &format!(
            "  - {{name: W{name}, ask: [limit], nodes: [{{identifier: j{name}, job_template: J{name}}}, {inner}]}}\n"
        );
    }
    (0..width).for_each(|n| chains += &format!(", {{identifier: c{n}, workflow: W{n}_1}}"));
    let after: String = (0..width).map(|n| format!("c{n},")).collect();
    World::new(&format!(
        "inventories: [{{name: Lab, hosts: [a]}}, {{name: Prod, hosts: [a]}}]
job_templates:\n{jobs}workflows:\n{workflows}  - name: Top
    ask: [limit, variables]
    nodes: [{{identifier: gate, approval: Gate, success: [{after}]}}{chains}]
runs: [{{workflow: Top, age: 5}}]"
    ))
}

fn template_requests(ran: &Ran) -> usize {
    let lists = ["/workflow_job_template_nodes/", "/unified_job_templates/", "/workflow_nodes/"];
    let paths = ran.requests.iter().map(|it| &it.path).filter(|it| !it.contains("workflow_jobs/"));
    paths.filter(|path| lists.iter().any(|list| path.contains(list))).count()
}

/// `task` takes one list of nodes for each level, and `more` requests for templates.
fn assert_follows_depth(more: usize, task: impl Fn(&World, usize) -> Ran) {
    for (width, depth) in [(1, 1), (1, 4), (20, 4)] {
        let ran = task(&world(width, depth), depth);
        assert_eq!(template_requests(&ran), depth + more, "{width} wide and {depth} deep");
    }
}

#[test]
fn a_launch_reads_the_graph_once_for_its_limit_and_its_passwords() {
    assert_follows_depth(2, |world, _| {
        let args =
            json!({"name": "Top", "limit": "a", "extra_vars": {"v": 1}, "on_ignored": "warn"});
        let ran = world.plan("workflow_launch", args).check_mode().run();
        ran.passes_as("check_mode").warns("no node's template prompts for it");
        ran
    });
}

#[test]
fn a_wait_for_a_nested_node_reads_only_nodes_and_only_once() {
    assert_follows_depth(0, |world, depth| {
        let args = json!({"workflow_job_id": 1, "name": format!("J0_{depth}"), "timeout": 30});
        let ran = world.task("workflow_node_wait", args);
        ran.fails_as("wait_timeout");
        ran
    });
}

#[test]
fn a_list_finds_an_inventory_at_any_depth() {
    assert_follows_depth(1, |world, _| {
        let ran = world.task("job_list", json!({"inventory": "Prod", "kinds": ["workflow_job"]}));
        assert_eq!(ran.result["results"][0]["name"], "Top");
        ran
    });
}

#[test]
fn an_export_reads_its_templates_in_one_list() {
    assert_follows_depth(2, |world, depth| {
        let ran = world.task("scenario", json!({"names": ["Top"]}));
        assert!(ran.result["scenario"].as_str().unwrap().contains(&format!("J0_{depth}")));
        ran
    });
}

#[test]
fn nodes_that_do_not_name_their_workflow_are_read_for_each() {
    let remove = |_: &_, body: &mut Value| {
        for row in body.get_mut("results").and_then(Value::as_array_mut).into_iter().flatten() {
            row.as_object_mut().unwrap().remove("workflow_job_template");
        }
    };
    let plan = world(2, 2).plan("workflow_launch", json!({"name": "Top"}));
    let ran = plan.check_mode().wrap_network(move |network| rewriting(network, remove)).run();
    let nodes = ran.result["plan"]["nodes"].as_array().unwrap();
    assert!(nodes.iter().any(|node| node["path"] == "c1/in/j1_2"), "{nodes:?}");
}

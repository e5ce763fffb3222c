use bide_scenarios::World;
use serde_json::json;

use super::{opens, sent};
use crate::support::{as_user, wrote_nothing};

const TWO_ORGANIZATIONS: &str = r#"
organizations: [Ops, Dev]
users: [{name: runner, execute: ["*"]}]
inventories: [{name: prod}, {name: prod, organization: Dev}, {name: lab, organization: Dev}]
credentials: [{name: key}, {name: key, organization: Dev}]
labels: [{name: blue}, {name: blue, organization: Dev}]
projects: [{name: Site, id: 20}, {name: Site, organization: Dev, id: 21}]
job_templates:
  - {name: Deploy it, id: 1, ask: [all], project: Site++Ops}
  - {name: Deploy it, id: 2, ask: [all], organization: Dev, project: Site++Dev}
  - {name: "1", id: 3, project: Site++Ops}
  - {name: "C++ a/b & c?=[é]", id: 4, project: Site++Ops}
  - {name: Fixed, id: 5, project: Site++Ops, inventory: lab, credentials: [key++Dev]}
"#;

#[test]
fn the_organization_breaks_ties_between_all_kinds_of_object() {
    let args = json!({"name": "Deploy it", "organization": "Dev", "inventory": "prod", "credentials": "key", "labels": "blue"});
    let ran = World::new(TWO_ORGANIZATIONS).task("job_launch", args);
    assert_eq!(ran.posts(), ["/api/v2/job_templates/2/launch/"]);
    assert_eq!(sent(&ran), json!({"inventory": 2, "credentials": [2], "labels": [2]}));
}

#[test]
fn a_value_may_come_from_another_organization_and_the_template_may_not() {
    let world = World::new(TWO_ORGANIZATIONS);
    let ran = world.task(
        "job_launch",
        json!({"name": "Deploy it", "organization": "Ops", "inventory": "lab"}),
    );
    assert_eq!(sent(&ran), json!({"inventory": 3}));
    let ran = world.task("job_launch", json!({"name": "Fixed", "organization": "Dev"}));
    wrote_nothing(ran.fails_as("not_found").says("only 'Fixed' (id 5, organization Ops)"));
}

#[test]
fn an_ambiguous_name_is_refused_with_its_candidates() {
    let ran = World::new(TWO_ORGANIZATIONS).task("job_launch", json!({"name": "Deploy it"}));
    opens(&ran, "Request to /api/v2/job_templates/?name=Deploy+it returned 2 items, expected 1");
    wrote_nothing(
        ran.fails_as("refused").says("(id 1, organization Ops)").says("(id 2, organization Dev)"),
    );
    assert_eq!(ran.result["query"], json!({"name": "Deploy it"}));
    assert_eq!(ran.result["total_results"], 2);
    assert_eq!(ran.result["response"]["json"]["results"][1]["id"], 2);
    assert_eq!(ran.result["response"]["json"]["results"][2], "...more results snipped...");
}

#[test]
fn digits_mean_the_id_with_a_warning() {
    let ran = World::new(TWO_ORGANIZATIONS).task("job_launch", json!({"name": 1}));
    assert_eq!(ran.warns("It is taken as the id").posts(), ["/api/v2/job_templates/1/launch/"]);
}

#[test]
fn any_name_works_alone_and_with_its_organization() {
    let world = World::new(TWO_ORGANIZATIONS);
    for (name, id) in [
        ("Deploy it++Dev", 2),
        ("1++Ops", 3),
        ("C++ a/b & c?=[é]", 4),
        ("C++ a/b & c?=[é]++Ops", 4),
    ] {
        let ran = world.task("job_launch", json!({"name": name}));
        assert_eq!(ran.posts(), [format!("/api/v2/job_templates/{id}/launch/")], "{name}");
    }
}

#[test]
fn a_user_who_may_only_execute_names_the_organization_and_the_templates_own_objects() {
    let world = World::new(TWO_ORGANIZATIONS);
    let args = json!({"name": "Deploy it", "organization": "Dev", "wait": true});
    let ran = world.task("job_launch", as_user("runner", args));
    assert_eq!(ran.passes_as("successful").posts(), ["/api/v2/job_templates/2/launch/"]);
    let args = json!({"name": "Fixed", "inventory": "lab", "credentials": "key"});
    assert_eq!(sent(&world.task("job_launch", as_user("runner", args))), json!({}));
    let ran =
        world.task("job_launch", as_user("runner", json!({"name": "Fixed", "inventory": "prod"})));
    wrote_nothing(ran.fails_as("not_found").says("No inventory that this user may see"));
}

#[test]
fn a_source_is_looked_for_in_its_own_inventory() {
    let world = World::new(
        "inventories: [{name: A, sources: [{name: Cloud, id: 7}]}, {name: B, sources: [{name: Cloud, id: 8}]}]",
    );
    let ran = world.task("inventory_source_update", json!({"name": "Cloud", "inventory": "B"}));
    assert_eq!(ran.posts(), ["/api/v2/inventory_sources/8/update/"]);
}

#[test]
fn a_near_miss_is_suggested_by_every_module() {
    let world = World::new(
        "
inventories: [{name: Production, sources: [{name: Cloud}]}]
projects: [{name: Site}]
job_templates: [{name: Deploy, ask: [all]}, {name: release}]
workflows: [{name: Release, id: 40, nodes: [{job_template: Deploy}]}]",
    );
    for (module, args, hint) in [
        ("job_launch", json!({"name": "deploy"}), "Did you mean 'Deploy' (id "),
        ("job_launch", json!({"name": "Depoly++Default"}), "Did you mean 'Deploy' (id "),
        ("job_launch", json!({"name": "RELEASE"}), "Did you mean 'release' (id "),
        ("job_launch", json!({"name": "Release"}), "Start it with workflow_launch."),
        ("job_launch", json!({"name": 40}), "the workflow job template 'Release' (id 40"),
        ("job_launch", json!({"name": "Deploy", "inventory": "Prodution"}), "mean 'Production'"),
        ("job_launch", json!({"name": "Nothing like it"}), "Names are case sensitive."),
        ("workflow_launch", json!({"name": "Deploy"}), "Start it with job_launch."),
        ("project_update", json!({"name": "site"}), "Did you mean 'Site'"),
        (
            "inventory_source_update",
            json!({"inventory": "Production", "name": "Clod"}),
            "mean 'Cloud'",
        ),
        ("job_list", json!({"templates": "Deplo"}), "Did you mean the job template 'Deploy'"),
        ("scenario", json!({"names": "Deplo"}), "Did you mean the job template 'Deploy'"),
        ("launch", json!({"name": "Deplo"}), "Did you mean the job template 'Deploy'"),
        ("launch", json!({"name": "production"}), "Did you mean 'Production'"),
    ] {
        let ran = world.task(module, args);
        wrote_nothing(ran.fails_as("not_found").says(hint));
        assert!(!ran.msg().contains("?."));
    }
    world.fault("{path: unified_job_templates, status: 502}");
    world.task("job_launch", json!({"name": "deploy"})).fails_as("not_found").takes(0.0..2.0);
}

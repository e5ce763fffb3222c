use bide_scenarios::World;
use serde_json::json;

use super::sent;
use crate::support::{with, wrote_nothing};

const TEMPLATES: &str = r#"
inventories: [{name: Lab, hosts: [a, b]}]
projects: [{name: Site, id: 9}]
job_templates:
  - {name: Open, id: 1, ask: [all]}
  - {name: Fixed, id: 2}
  - {name: Survey, id: 3, survey: [{variable: count, type: integer, max: 3}, {variable: pin, type: password}]}
"#;

#[test]
fn sends_each_jobs_values_and_the_shared_ones() {
    let ran = World::new(TEMPLATES).task("bulk_job_launch", json!({
        "name": "Many", "organization": "Default", "inventory": "Lab", "job_tags": "x", "extra_vars": {"v": 1},
        "jobs": [
            {"unified_job_template": "1", "identifier": "one", "verbosity": 0, "extra_data": {"w": 2}},
            {"unified_job_template": 9},
        ],
    }));
    let expected = json!({
        "name": "Many", "organization": 1, "inventory": 1, "job_tags": "x", "extra_vars": {"v": 1},
        "jobs": [
            {"unified_job_template": 1, "identifier": "one", "verbosity": 0, "extra_data": {"w": 2}},
            {"unified_job_template": 9},
        ],
    });
    assert_eq!((sent(ran.passes_as("successful")), ran.warnings()), (expected, vec![]));
    assert_eq!(ran.result["job_info"]["status"], "pending");
}

#[test]
fn a_value_that_would_be_dropped_is_refused() {
    let world = World::new(TEMPLATES);
    for (args, fault) in [
        (
            json!({"jobs": [{"unified_job_template": 2, "limit": "a"}]}),
            "jobs[0] ('Fixed'): The field limit",
        ),
        (
            json!({"jobs": [{"unified_job_template": 2, "extra_data": {"v": 1}}]}),
            "The field extra_data",
        ),
        (
            json!({"jobs": [{"unified_job_template": 3, "extra_data": {"count": 4}}]}),
            "count takes at most 3",
        ),
        (json!({"jobs": [{"unified_job_template": 9, "forks": 1}]}), "An update takes no forks"),
        (json!({"jobs": [{"unified_job_template": 2}], "limit": "a"}), "no job's template allows"),
        (
            json!({"jobs": [{"unified_job_template": 1, "limit": "b"}], "limit": "a"}),
            "Its limit would be replaced",
        ),
    ] {
        wrote_nothing(world.task("bulk_job_launch", args.clone()).fails_as("refused").says(fault));
        let ran = world.task("bulk_job_launch", with(&args, json!({"on_ignored": "warn"})));
        let ignored = &ran.passes_as("successful").warns(fault).result["ignored_fields"];
        assert_eq!(ignored.as_array().unwrap().len(), 1);
    }
}

#[test]
fn variables_for_all_jobs_override_a_jobs_own_only_if_on_ignored_allows_it() {
    let world = World::new(TEMPLATES);
    let job = json!({"unified_job_template": 1, "extra_data": {"v": 1, "w": 2}});
    let mut args = json!({"jobs": [job], "extra_vars": {"v": 3, "w": 2}});
    world.task("bulk_job_launch", args.clone()).fails_as("refused").says("override its own v.");
    args["on_ignored"] = "warn".into();
    let ran = world.task("bulk_job_launch", args);
    ran.passes_as("successful")
        .warns("jobs[0] ('Open'): The extra_vars for all jobs override its own v.");
    assert_eq!(world.run(ran.id() + 1).values["extra_vars"], json!({"v": 3, "w": 2}));
}

#[test]
fn a_shared_limit_that_misses_a_job_on_the_same_inventory_is_refused() {
    let args =
        json!({"jobs": [{"unified_job_template": 1}, {"unified_job_template": 2}], "limit": "a"});
    let ran = World::new(TEMPLATES).task("bulk_job_launch", args);
    wrote_nothing(ran.fails_as("refused").says("Let 'Fixed' prompt for it"));
    assert_eq!(ran.failing_findings(), ["ignored_scope:Fixed"]);
}

#[test]
fn a_missing_template_an_unknown_key_and_no_jobs_never_reach_the_controller() {
    let world = World::new(TEMPLATES);
    let launch = |jobs| world.task("bulk_job_launch", json!({"jobs": jobs}));
    wrote_nothing(
        launch(json!([{"unified_job_template": 1}, {"unified_job_template": 77}]))
            .fails_as("not_found")
            .says("77"),
    );
    wrote_nothing(
        launch(json!([{"unified_job_template": 1, "extra_vars": {"v": 1}}]))
            .fails_as("invalid")
            .says("extra_vars"),
    );
    wrote_nothing(launch(json!([])).fails_as("invalid"));
}

#[test]
fn survey_passwords_are_masked_though_the_controller_stores_them_plain() {
    let args = json!({"jobs": [{"unified_job_template": 3}], "extra_vars": {"pin": "hunter2"}, "wait": false});
    let ran = World::new(TEMPLATES).task("bulk_job_launch", args);
    assert!(ran.result["job_info"]["extra_vars"].as_str().unwrap().contains("pin"));
    assert!(!ran.result.to_string().contains("hunter2"));
}

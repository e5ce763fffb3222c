//! What becomes of variables, limits and artifacts on their way to and from a job.

use bide_sim::Status;
use serde_json::json;

use crate::client::Client;

#[test]
fn a_template_keeps_its_text_and_its_runs_show_what_pyyaml_reads() {
    let mut it = Client::new(
        r#"job_templates: [{name: A, extra_vars: "window: 22:30\nrate: 1e3\non: push"}]"#,
    );
    let text = "window: 22:30\nrate: 1e3\non: push";
    assert_eq!(it.get("job_templates/1/")["extra_vars"], text);
    assert_eq!(it.get("job_templates/1/launch/")["defaults"]["extra_vars"], text);
    it.launch("job_templates/1", json!({}));
    assert_eq!(
        it.get("jobs/1/")["extra_vars"],
        r#"{"window": 1350, "rate": "1e3", "true": "push"}"#
    );
}

#[test]
fn integers_stay_exact_and_floats_keep_64_bits() {
    let mut it = Client::new(
        "job_templates:
  - name: A
    ask: [variables]
    run: {artifacts: {big: 123456789012345678901234567890, long: 952.4673882682695}}",
    );
    let sent = r#"{"extra_vars": {"big": -123456789012345678901234567890123456789012, "long": 952.4673882682695, "padded": 1.50}}"#;
    it.launch("job_templates/1", sent.parse().unwrap());
    let job = it.at(5.0).get("jobs/1/");
    assert_eq!(
        job["extra_vars"],
        r#"{"big": -123456789012345678901234567890123456789012, "long": 952.4673882682695, "padded": 1.5}"#
    );
    assert_eq!(
        job["artifacts"].to_string(),
        r#"{"big":123456789012345678901234567890,"long":952.4673882682695}"#
    );
}

#[test]
fn a_workflows_cleared_limit_overrides_its_nodes() {
    for (own, shown, of_job) in [("limit: ''", json!(""), ""), ("", json!(null), "web1")] {
        let mut it = Client::new(&format!(
            "inventories: [{{name: Web, hosts: [web1, web2]}}]
job_templates: [{{name: A, ask: [limit]}}]
workflows: [{{name: W, nodes: [{{job_template: A, limit: web1}}], {own}}}]"
        ));
        assert_eq!(it.get("workflow_job_templates/2/launch/")["defaults"]["limit"], shown);
        it.launch("workflow_job_templates/2", json!({}));
        assert_eq!(it.get("jobs/2/")["limit"], of_job);
    }
}

const SLICED: &str = "inventories: [{name: Web, host_count: 3}]
job_templates:
  - name: A
    ask: [limit]
    job_slice_count: 3
    run: {artifacts: {all: 0}, slice_artifacts: [{own: 1}, {own: 2}, {own: 3}]}";

#[test]
fn slices_that_a_limit_leaves_empty_fail_and_set_nothing() {
    let mut it = Client::new(SLICED);
    it.launch("job_templates/1", json!({"limit": "host1"}));
    assert_eq!(it.at(5.0).column("jobs/", "status"), json!(["successful", "failed", "failed"]));
    assert_eq!(it.column("jobs/", "artifacts"), json!([{"all": 0, "own": 1}, {}, {}]));
    assert!(it.text("jobs/3/stdout/?format=txt").contains("no hosts to target"));
    assert_eq!(it.run(1).status, Status::Failed);
}

#[test]
fn of_slices_that_set_one_artifact_the_last_wins() {
    let mut it = Client::new(SLICED);
    it.launch("job_templates/1", json!({}));
    assert_eq!(it.at(5.0).run(2).artifacts["own"], 1);
    assert_eq!(it.run(1).artifacts["own"], 3);
}

#[test]
fn an_artifact_echoes_a_variable_from_the_launch_or_from_an_earlier_node() {
    let mut it = Client::new(
        "job_templates:
  - name: Build
    run: {artifacts: {built: none}, artifact_variables: {built: version, absent: nothing}}
  - {name: Deploy, run: {artifact_variables: {deployed: built}}}
workflows:
  - name: W
    ask: [variables]
    nodes: [{job_template: Build, success: [deploy]}, {identifier: deploy, job_template: Deploy}]",
    );
    it.launch("workflow_job_templates/3", json!({"extra_vars": {"version": [1, "2"]}}));
    it.at(5.0).launch("job_templates/1", json!({}));
    assert_eq!(
        it.at(10.0).column("jobs/", "artifacts"),
        json!([{"built": [1, "2"]}, {"deployed": [1, "2"]}, {"built": "none"}])
    );
}

const GROUPED: &str = "inventories:
  - {name: Prod, hosts: [web1, web2, db1, lone], groups: {web: [web1, web2], eu: [web2, db1], none: []}}
job_templates:
  - {name: All, ask: [limit]}
  - {name: Some, ask: [limit], run: {hosts: [localhost, web1]}}";

#[test]
fn a_limit_names_groups_and_narrows_the_hosts_of_a_play() {
    for (template, limit, status, hosts) in [
        (1, "web", Status::Successful, json!(["web1", "web2"])),
        (1, "w*:&eu", Status::Successful, json!(["web2"])),
        (1, "all:!web:!eu", Status::Successful, json!(["lone"])),
        (1, "none", Status::Failed, json!([])),
        (2, "", Status::Successful, json!(["localhost", "web1"])),
        (2, "localhost", Status::Successful, json!(["localhost"])),
        (2, "eu", Status::Successful, json!([])),
        (2, "nobody", Status::Failed, json!([])),
    ] {
        let mut it = Client::new(GROUPED);
        it.launch(&format!("job_templates/{template}"), json!({"limit": limit}));
        let seen = it.at(5.0).column("jobs/1/job_host_summaries/?order_by=id", "host_name");
        assert_eq!((it.run(1).status, seen), (status, hosts), "{template} {limit}");
    }
}

#[test]
fn the_script_of_an_inventory_lists_its_groups_and_its_ungrouped_hosts() {
    assert_eq!(
        Client::new(GROUPED).get("inventories/1/script/"),
        json!({
            "all": {"hosts": ["lone"], "children": ["eu", "none", "web"]},
            "eu": {"hosts": ["db1", "web2"]},
            "web": {"hosts": ["web1", "web2"]},
        })
    );
}

#[test]
fn each_slice_may_have_a_run_of_its_own() {
    let mut it = Client::new(
        "inventories: [{name: Web, host_count: 3}]
job_templates:
  - name: A
    job_slice_count: 3
    run:
      artifacts: {by: rest}
      slices: [{duration: 3, artifacts: {by: first}}, {tasks: [{result: failed}]}]",
    );
    it.launch("job_templates/1", json!({}));
    assert_eq!(it.at(5.0).column("jobs/", "status"), json!(["successful", "failed", "successful"]));
    assert_eq!(it.column("jobs/", "artifacts"), json!([{"by": "first"}, {}, {"by": "rest"}]));
    assert_eq!(it.run(1).artifacts["by"], "first");
}

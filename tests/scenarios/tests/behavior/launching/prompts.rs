use bide_scenarios::World;
use serde_json::{Value, json};

use super::{launched, opens, sent};
use crate::support::{as_user, with, wrote_nothing};

const TEMPLATES: &str = r#"
instance_groups: [default, edge]
execution_environments: [Base, Big]
inventories: [{name: Lab, hosts: [a, b]}, {name: Prod, hosts: [a, b]}]
labels: [{name: blue}]
credentials:
  - {name: Key}
  - {name: Other key}
  - {name: Asking key, passwords_needed: [ssh_password]}
  - {name: Safe, type: Vault}
job_templates:
  - {name: Open, ask: [all], credentials: [Key], verbosity: 2, diff_mode: true}
  - {name: Fixed, credentials: [Key], limit: a, forks: 5, extra_vars: {tier: web}, instance_groups: [edge]}
  - name: Survey
    survey:
      - {variable: region, type: text, required: true, default: eu}
      - {variable: pin, type: password, min: 12, default: stored-secret}
      - {variable: count, type: integer, max: 10}
"#;

#[test]
fn every_prompt_reaches_the_controller() {
    let ran = World::new(TEMPLATES).task("job_launch", json!({
        "name": "Open", "job_type": "check", "inventory": "Prod", "credentials": ["Other key"], "limit": "a",
        "tags": "x,y", "skip_tags": ["z"], "extra_vars": {"v": 1}, "scm_branch": "dev", "verbosity": 0,
        "diff_mode": false, "execution_environment": "Big", "forks": 2, "instance_groups": ["edge", "default"],
        "job_slice_count": 1, "labels": ["blue"], "job_timeout": 60, "timeout": 5,
    }));
    let expected = json!({
        "job_type": "check", "inventory": 2, "credentials": [2], "limit": "a", "job_tags": "x,y", "skip_tags": "z",
        "extra_vars": {"v": 1}, "scm_branch": "dev", "verbosity": 0, "diff_mode": false, "execution_environment": 2,
        "forks": 2, "instance_groups": [2, 1], "job_slice_count": 1, "labels": [1], "timeout": 60,
    });
    assert_eq!(sent(ran.passes_as("unfinished")), expected);
}

#[test]
fn a_value_that_the_template_would_ignore_is_refused_by_its_options_name() {
    let world = World::new(TEMPLATES);
    for (option, value) in [
        ("forks", json!(2)),
        ("job_timeout", json!(60)),
        ("tags", json!("x")),
        ("labels", json!("blue")),
        ("add_credentials", json!("Safe")),
        ("instance_groups", json!("default")),
        ("extra_vars", json!({"tier": "db"})),
    ] {
        let ran = world.task("job_launch", json!({"name": "Fixed", option: value}));
        opens(
            &ran,
            "Parameters specified which can not be passed into job template, see errors for details",
        );
        wrote_nothing(ran.fails_as("refused"));
        let error = format!(
            "The field {option} was specified but the job template does not allow for it to be overridden"
        );
        assert_eq!(ran.result["errors"], json!([error]));
    }
}

/// So many that work which grows with their square would take minutes.
#[test]
fn a_great_many_variables_are_refused_with_one_reason() {
    let variables: Value = (0..80_000).map(|at| (format!("v{at}"), at)).collect();
    let ran =
        World::new(TEMPLATES).task("job_launch", json!({"name": "Fixed", "extra_vars": variables}));
    wrote_nothing(ran.fails_as("refused"));
    let error = "The field extra_vars was specified but the job template does not allow for it to be overridden";
    assert_eq!(ran.result["errors"], json!([error]));
}

#[test]
fn the_templates_own_values_need_no_prompt() {
    let ran = World::new(TEMPLATES).task("job_launch", json!({
        "name": "Fixed", "limit": "a", "forks": 5, "verbosity": 0, "diff_mode": false, "inventory": "Lab",
        "credentials": "Key", "extra_vars": {"tier": "web"}, "instance_groups": "edge",
    }));
    assert_eq!(sent(ran.passes_as("unfinished")), json!({}));
}

#[test]
fn a_survey_takes_its_own_keys_and_refuses_others_by_name() {
    let world = World::new(TEMPLATES);
    let launch =
        |answers| world.task("job_launch", json!({"name": "Survey", "extra_vars": answers}));
    assert_eq!(sent(&launch(json!({"region": "us"}))), json!({"extra_vars": {"region": "us"}}));
    wrote_nothing(
        launch(json!({"region": "us", "cuont": 2})).fails_as("refused").says("has cuont, but"),
    );
}

#[test]
fn a_required_question_is_named_with_its_default() {
    let world = World::new(TEMPLATES);
    let ran = world.task("job_launch", json!({"name": "Survey"}));
    opens(&ran, "Failed to launch job, see response for details");
    ran.fails_as("refused").says(r#"give region in extra_vars, even to get its default, "eu""#);
    assert_eq!(ran.result["response"]["status_code"], 400);
    assert!(ran.result["response"]["json"]["variables_needed_to_start"].is_array());
    assert!(launched(&world).is_empty() && !ran.changed());
}

#[test]
fn check_mode_foresees_what_the_controller_would_refuse() {
    let world = World::new(&format!("{TEMPLATES}users: [{{name: reader, read: ['*']}}]"));
    for (args, fault) in [
        (json!({"name": "Survey"}), "region is required"),
        (
            json!({"name": "Survey", "extra_vars": {"region": "us", "count": "three"}}),
            "count takes a number",
        ),
        (json!({"name": "Open", "credentials": "Safe"}), "nor replaces the template's 'Key'"),
        (
            json!({"name": "Open", "credentials": "Asking key"}),
            "credential_passwords needs ssh_password",
        ),
        (as_user("reader", json!({"name": "Open"})), "needs the Execute role"),
    ] {
        wrote_nothing(
            world
                .plan("job_launch", args.clone())
                .check_mode()
                .run()
                .fails_as("refused")
                .says(fault),
        );
        assert_eq!(world.task("job_launch", args).fails_as("refused").says(fault).posts().len(), 1);
    }
    assert!(launched(&world).is_empty());
}

#[test]
fn add_credentials_keeps_the_templates_own() {
    let ran = World::new(TEMPLATES)
        .task("job_launch", json!({"name": "Open", "add_credentials": "Safe"}));
    assert_eq!(sent(ran.passes_as("unfinished")), json!({"credentials": [1, 4]}));
}

#[test]
fn a_credential_that_would_push_out_the_templates_own_is_refused() {
    let args = json!({"name": "Open", "add_credentials": "Other key"});
    let ran = World::new(TEMPLATES).task("job_launch", args);
    wrote_nothing(ran.fails_as("refused").says("'Key' and 'Other key' are of one type"));
}

#[test]
fn passwords_stay_out_of_the_result_even_when_the_controller_echoes_them() {
    let world = World::new(TEMPLATES);
    let short = world.task(
        "job_launch",
        json!({"name": "Survey", "extra_vars": {"region": "us", "pin": "hunter2"}}),
    );
    short.fails_as("refused").says("is too small").says("pin takes at least 12 characters");
    world.fault("{method: POST, path: /launch/, kind: echo}");
    let args = json!({"name": "Open", "credentials": "Asking key", "credential_passwords": {"ssh_password": "hunter2"}});
    let echoed = world.task("job_launch", args);
    assert_eq!(
        sent(echoed.says("ssh_password"))["credential_passwords"]["ssh_password"],
        "hunter2"
    );
    for ran in [short, echoed] {
        assert!(!ran.result.to_string().contains("hunter2"), "{:#}", ran.result);
    }
}

#[test]
fn a_password_that_nothing_asks_for_gets_a_warning() {
    let args = json!({"name": "Open", "credential_passwords": {"ssh_pasword": "hunter2"}});
    World::new(TEMPLATES)
        .task("job_launch", args)
        .passes_as("unfinished")
        .warns("No credential asks for ssh_pasword");
}

#[test]
fn a_value_that_the_template_ignores_is_left_out_with_a_warning_if_the_task_says_so() {
    let world = World::new(&format!(
        "{TEMPLATES}  - {{name: Loud, diff_mode: true, ask: [labels, forks]}}"
    ));
    let args = json!({"name": "Loud", "diff_mode": false, "forks": 2, "extra_vars": {"v": 1},
        "credentials": "Asking key", "idempotency_key": "k"});
    wrote_nothing(world.task("job_launch", args.clone()).fails_as("refused").says("diff_mode"));
    let args = with(&args, json!({"on_ignored": "warn"}));
    world
        .plan("job_launch", args.clone())
        .check_mode()
        .run()
        .passes_as("check_mode")
        .warns("diff_mode");
    let ran = world.task("job_launch", args.clone());
    ran.passes_as("unfinished")
        .warns("The run ignores the given diff_mode, and uses the template's own.");
    assert_eq!(sent(&ran), json!({"forks": 2, "labels": [2]}));
    assert_eq!(ran.result["ignored_fields"], json!(["diff_mode", "credentials", "extra_vars.v"]));
    assert_eq!(world.task("job_launch", args).id(), ran.id());

    let args = json!({"name": "Inner", "tags": "x", "on_ignored": "warn"});
    let ran = World::new(WORKFLOWS).task("workflow_launch", args);
    assert_eq!(sent(ran.passes_as("successful").warns("ignores the given job_tags")), json!({}));
}

#[test]
fn survey_answers_get_their_questions_type() {
    let world = World::new(
        "job_templates: [{name: Asks, id: 1, ask: [labels], survey: [{variable: count, type: integer},
          {variable: note, type: text}, {variable: zones, type: multiselect, choices: [a, b]}]}]",
    );
    let answers = json!({"count": "10", "note": 10, "zones": "a"});
    let converted = json!({"count": 10, "note": "10", "zones": ["a"]});
    let args = json!({"name": "Asks", "extra_vars": answers, "idempotency_key": "k"});
    let ran = world.task("job_launch", args.clone());
    assert_eq!(sent(ran.passes_as("unfinished"))["extra_vars"], converted);
    assert_eq!(world.task("job_launch", args).id(), ran.id());
    let jobs = json!({"jobs": [{"unified_job_template": 1, "extra_data": answers}], "wait": false});
    assert_eq!(sent(&world.task("bulk_job_launch", jobs))["jobs"][0]["extra_data"], converted);
}

const WORKFLOWS: &str = r#"
users: [{name: runner, execute: [Outer]}]
inventories: [{name: Lab, hosts: [a, b]}]
job_templates: [{name: Asks, ask: [limit]}, {name: Deaf}]
workflows:
  - name: Outer
    ask: [limit, job_tags, skip_tags, scm_branch]
    nodes:
      - {identifier: fine, job_template: Asks, limit: b}
      - {identifier: wide, job_template: Deaf}
      - {identifier: inner, workflow: Inner}
  - name: Inner
    ask: [limit]
    nodes: [{identifier: deep, job_template: Deaf}]
  - name: Cleared
    limit: ""
    ask: [limit]
    nodes: [{identifier: one, job_template: Asks, limit: a}, {identifier: all, job_template: Asks}, {identifier: outer, workflow: Outer}]
  - name: Loop
    ask: [limit]
    nodes: [{identifier: again, workflow: Loop}, {identifier: gone, deleted_template: true}]
"#;

#[test]
fn a_limit_that_misses_a_node_is_refused_and_names_it() {
    let world = World::new(WORKFLOWS);
    let args = json!({"name": "Outer", "limit": "a", "wait": false});
    let ran = world.task("workflow_launch", args.clone());
    wrote_nothing(
        ran.fails_as("refused").says("does not reach wide,").says("does not reach inner/deep,"),
    );
    world
        .task("workflow_launch", as_user("runner", args))
        .passes_as("unfinished")
        .warns("Cannot check the workflow's nodes");
}

#[test]
fn a_workflows_cleared_limit_is_refused_and_names_the_nodes_that_lose_theirs() {
    let world = World::new(WORKFLOWS);
    let ran = world.task("workflow_launch", json!({"name": "Cleared", "wait": false}));
    ran.fails_as("refused").says("replaces the limit of one, outer/fine, so every host");
    assert_eq!(ran.failing_findings(), ["empty_limit"]);
    let given = world.task(
        "workflow_launch",
        json!({"name": "Cleared", "limit": "b", "wait": false, "allow": ["ignored_scope"]}),
    );
    given.passes_as("unfinished");
}

#[test]
fn a_value_that_no_node_takes_is_refused() {
    let ran = World::new(WORKFLOWS)
        .task("workflow_launch", json!({"name": "Outer", "tags": "x", "wait": false}));
    ran.fails_as("refused").says("tags was specified but no node's template prompts for it");
}

#[test]
fn checking_a_workflow_that_holds_itself_ends() {
    let ran = World::new(WORKFLOWS)
        .plan("workflow_launch", json!({"name": "Loop", "limit": "a"}))
        .check_mode()
        .run();
    ran.fails_as("refused").says("was deleted");
}

#[test]
fn empty_values_are_not_sent_so_nodes_keep_their_own() {
    let world = World::new(WORKFLOWS);
    let args = json!({"name": "Outer", "limit": " ", "scm_branch": "", "tags": "", "skip_tags": [""], "inventory": "",
        "allow": ["empty_limit", "empty_value"]});
    let ran = world.task("workflow_launch", args);
    assert_eq!((sent(ran.passes_as("successful")), ran.warnings().len()), (json!({}), 5));
    let runs = world.sim(|sim| sim.runs());
    assert_eq!(runs.iter().find(|run| run.name == "Asks").unwrap().values["limit"], "b");
}

use std::sync::Arc;

use bide_scenarios::World;
use bide_transport::{Fault, Method, Network, Request, Response, Socket, SocketRequest};
use serde_json::json;

use super::{as_user, launched, opens, sent, with, wrote_nothing};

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
            json!({"name": "Survey", "extra_vars": {"region": "us", "count": "3"}}),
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

/// Has the launch page claim a prompt for `limit`, as it would just before someone turned it off.
struct StalePage(Arc<dyn Network>);

impl Network for StalePage {
    fn send(&self, request: &Request) -> Result<Response, Fault> {
        let mut response = self.0.send(request)?;
        if request.method == Method::Get && request.url.ends_with("/launch/") {
            let page = serde_json::from_slice(&response.body).unwrap();
            response.body = with(&page, json!({"ask_limit_on_launch": true})).to_string().into();
        }
        Ok(response)
    }

    fn open_socket(&self, request: SocketRequest) -> Box<dyn Socket> {
        self.0.open_socket(request)
    }
}

#[test]
fn a_value_that_is_ignored_after_all_is_reported() {
    let plan = World::new(TEMPLATES).plan("job_launch", json!({"name": "Fixed", "limit": "b"}));
    let ran = plan.wrap_network(|network| Arc::new(StalePage(network))).run();
    assert_eq!(
        ran.passes_as("unfinished").warns("without limit").result["ignored_fields"],
        json!(["limit"])
    );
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
  - name: Loop
    ask: [limit]
    nodes: [{identifier: again, workflow: Loop}, {identifier: gone, deleted_template: true}]
"#;

#[test]
fn a_limit_that_misses_a_node_gets_a_warning_that_names_it() {
    let world = World::new(WORKFLOWS);
    let args = json!({"name": "Outer", "limit": "a", "wait": false});
    let ran = world.task("workflow_launch", args.clone());
    ran.passes_as("unfinished")
        .warns("does not reach node wide ('Deaf'), node deep ('Deaf') in node inner ('Inner'):");
    assert!(matches!(
        ran.events[..],
        [(_, bide_controller::Event::Warning(_)), (_, bide_controller::Event::Launched(_))]
    ));
    world
        .task("workflow_launch", as_user("runner", args))
        .passes_as("unfinished")
        .warns("may not reach node fine");
}

#[test]
fn a_value_that_no_node_takes_gets_a_warning() {
    let ran = World::new(WORKFLOWS)
        .task("workflow_launch", json!({"name": "Outer", "tags": "x", "wait": false}));
    ran.passes_as("unfinished").warns("No node's template prompts for job_tags");
}

#[test]
fn checking_a_workflow_that_holds_itself_ends() {
    let ran = World::new(WORKFLOWS)
        .plan("workflow_launch", json!({"name": "Loop", "limit": "a"}))
        .check_mode()
        .run();
    ran.passes_as("check_mode").warns("was deleted");
}

#[test]
fn empty_values_are_not_sent_so_nodes_keep_their_own() {
    let world = World::new(WORKFLOWS);
    let args = json!({"name": "Outer", "limit": " ", "scm_branch": "", "tags": "", "skip_tags": [""], "inventory": ""});
    let ran = world.task("workflow_launch", args);
    assert_eq!((sent(ran.passes_as("successful")), ran.warnings()), (json!({}), vec![]));
    let runs = world.sim(|sim| sim.runs());
    assert_eq!(runs.iter().find(|run| run.name == "Asks").unwrap().values["limit"], "b");
}

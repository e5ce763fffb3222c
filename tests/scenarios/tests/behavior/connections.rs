//! Settings, discovery, login and logout.

use bide_scenarios::{Ran, TaskPlan, World};
use serde_json::{Value, json};

const HOST: &str = TaskPlan::HOST;
const PASSWORD: &str = "correct horse";

fn controller(settings: &str) -> World {
    World::new(&format!(
        "
controller: {settings}
users: [{{name: admin, password: {PASSWORD}, token: admin-token}}, {{name: ldap, password: {PASSWORD}, external: true, auditor: true}}]
job_templates: [{{name: Deploy, run: {{duration: 60}}}}]
runs: [{{job_template: Deploy, id: 7, count: 230}}]
"
    ))
}

fn with_password(user: &str) -> Value {
    json!({"job_id": 7, "controller_username": user, "controller_password": PASSWORD})
}

fn live_tokens(world: &World) -> usize {
    world.sim(|sim| sim.live_tokens().len())
}

fn basic_requests(ran: &Ran) -> Vec<&str> {
    ran.requests
        .iter()
        .filter(|request| request.auth == "basic")
        .map(|request| request.path.as_str())
        .collect()
}

#[test]
fn one_playbook_serves_every_product() {
    for (settings, prefix, tokens, page) in [
        ("{mode: awx}", "", "/api/v2/tokens/", "/#/jobs/playbook/7/output"),
        ("{mode: aap24}", "", "/api/v2/tokens/", "/#/jobs/playbook/7/output"),
        (
            "{mode: gateway, wrong_links: true}",
            "",
            "/api/gateway/v1/tokens/",
            "/execution/jobs/playbook/7/output",
        ),
        ("{prefix: /awx}", "/awx", "/awx/api/v2/tokens/", "/awx/#/jobs/playbook/7/output"),
    ] {
        let (world, host) = (controller(settings), format!("{HOST}{prefix}/"));
        let mut args = with_password("admin");
        args["controller_host"] = host.clone().into();
        let ran = world.task("job_wait", args);
        assert_eq!(
            ran.passes_as("successful").takes(60.0..60.5).result["ui_url"],
            format!("{HOST}{page}")
        );
        assert_eq!((basic_requests(&ran), live_tokens(&world)), (vec![tokens], 0));
        let listed = world.task("job_list", json!({"controller_host": host, "all_pages": true}));
        assert_eq!(listed.result["results"].as_array().unwrap().len(), 230);
    }
}

#[test]
fn the_prefix_variable_replaces_discovery() {
    let world = controller("{mode: gateway}");
    let plan = world.plan("job_status", json!({"job_id": 7}));
    let ran = plan.env("CONTROLLER_OPTIONAL_API_URLPATTERN_PREFIX", "api/controller").run();
    assert_eq!(ran.passes_as("unfinished").requests[0].path, "/api/controller/v2/jobs/7/");
}

#[test]
fn a_password_works_where_there_are_no_tokens() {
    controller("{token_endpoint: false}")
        .task("job_wait", with_password("admin"))
        .passes_as("successful");
    let ran = controller("{}").task("job_wait", with_password("ldap"));
    assert!(ran.passes_as("successful").warnings().is_empty());
}

#[test]
fn every_spelling_of_the_token_is_sent_as_bearer() {
    let world = controller("{}");
    for name in ["controller_oauthtoken", "tower_oauthtoken", "aap_token", "oauth_token"] {
        for token in
            [json!("admin-token"), json!({"token": "admin-token", "id": 7}), json!("admin-token\n")]
        {
            let args = json!({"job_id": 7, "aap_hostname": HOST, name: token});
            let ran = world.plan("job_status", args).without_connection().run();
            assert_eq!(ran.passes_as("unfinished").requests[1].auth, "bearer");
        }
    }
}

#[test]
fn a_token_of_the_wrong_shape_fails_in_the_words_of_awx_awx() {
    let wrong_type = |name| {
        format!(
            "The provided controller_oauthtoken type was not valid ({name}). Valid options are str or dict."
        )
    };
    let no_entry =
        "The provided dict in controller_oauthtoken did not properly contain the token entry";
    for (token, msg) in [
        (json!({"not_token": "This has no token entry"}), no_entry.to_owned()),
        (json!(["dummy_token"]), wrong_type("list")),
        (json!(12345), wrong_type("int")),
    ] {
        let ran = controller("{}").task("job_list", json!({"controller_oauthtoken": token}));
        assert_eq!((ran.fails_as("invalid").msg(), ran.requests.len()), (msg.as_str(), 0));
    }
}

#[test]
fn a_login_is_never_outranked_by_a_token_from_a_weaker_source() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "oauth_token = admin-token\n").unwrap();
    let world = controller("{}");
    let plan = |mut args: Value| {
        args["job_id"] = 7.into();
        args["controller_host"] = HOST.into();
        args["controller_config_file"] = json!(file.path());
        world.plan("job_status", args).without_connection()
    };
    for plan in [
        plan(with_password("ldap")),
        plan(with_password("ldap")).env("CONTROLLER_OAUTH_TOKEN", "admin-token"),
        plan(json!({"controller_username": "ldap"})).env("CONTROLLER_PASSWORD", PASSWORD),
        plan(json!({})).env("TOWER_USERNAME", "ldap").env("TOWER_PASSWORD", PASSWORD),
    ] {
        let ran = plan.run();
        assert!(
            ran.passes_as("unfinished").requests.iter().all(|request| request.auth != "bearer")
        );
        assert!(basic_requests(&ran).contains(&"/api/v2/jobs/7/"));
    }
}

#[test]
fn nothing_that_is_set_for_another_host_applies() {
    const OTHER: &str = "http://127.0.0.1:8";
    let (world, file) = (controller("{}"), tempfile::NamedTempFile::new().unwrap());
    let plan = |token: Option<&str>| {
        let args = json!({
            "job_id": 7, "controller_host": HOST, "aap_token": token, "controller_config_file": file.path(),
        });
        world.plan("job_status", args).without_connection()
    };
    let with_variables = |token| {
        plan(token)
            .env("CONTROLLER_HOST", OTHER)
            .env("CONTROLLER_OAUTH_TOKEN", "admin-token")
            .env("CONTROLLER_REQUEST_TIMEOUT", "0")
            .env("CONTROLLER_OPTIONAL_API_URLPATTERN_PREFIX", "/elsewhere/")
    };
    let from_variables = with_variables(None).run();
    from_variables.warns("The credentials from the environment are for another host");
    with_variables(Some("admin-token")).run().passes_as("unfinished");

    let content = format!("host = {OTHER}\noauth_token = admin-token\nrequest_timeout = 0");
    std::fs::write(&file, content).unwrap();
    let from_file = plan(None).run();
    from_file.warns(&format!("{} are for another host", file.path().display()));
    plan(Some("admin-token")).run().passes_as("unfinished");

    for ran in [from_variables, from_file] {
        assert!(ran.fails_as("refused").requests.iter().all(|request| request.auth != "bearer"));
    }
}

#[test]
fn a_controller_credential_with_blank_fields_works() {
    let mut plan = controller("{}").plan("job_status", json!({"job_id": 7})).without_connection();
    for product in ["CONTROLLER", "TOWER"] {
        for (field, value) in [
            ("HOST", HOST),
            ("USERNAME", "admin"),
            ("PASSWORD", PASSWORD),
            ("OAUTH_TOKEN", ""),
            ("VERIFY_SSL", "False"),
        ] {
            plan = plan.env(&format!("{product}_{field}"), value);
        }
    }
    plan.run().passes_as("unfinished");
}

#[test]
fn options_win_over_variables_and_those_over_the_config_file() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("tower_cli.cfg");
    std::fs::write(&file, format!("host = {HOST}\noauth_token = from-file\n")).unwrap();
    let world = controller("{}");
    let plan = |token: Option<&str>| {
        world
            .plan("job_status", json!({"job_id": 7, "tower_config_file": file, "aap_token": token}))
            .without_connection()
    };
    plan(None).run().fails_as("refused");
    plan(None)
        .env("AAP_TOKEN", "admin-token")
        .run()
        .passes_as("unfinished")
        .warns("controller_oauthtoken");
    plan(None)
        .env("AAP_TOKEN", "wrong")
        .env("TOWER_OAUTH_TOKEN", "admin-token")
        .run()
        .passes_as("unfinished");
    plan(Some("admin-token")).env("CONTROLLER_OAUTH_TOKEN", "wrong").run().passes_as("unfinished");
}

#[test]
fn with_no_host_nothing_is_tried() {
    let ran = controller("{}").plan("job_status", json!({"job_id": 7})).without_connection().run();
    assert!(ran.fails_as("invalid").says("controller_host").requests.is_empty());
}

#[test]
fn credentials_in_the_url_are_used_and_never_shown() {
    let args =
        json!({"job_id": 7, "controller_host": HOST.replace("://", "://admin:correct%20horse@")});
    let ran = controller("{}").plan("job_status", args).without_connection().run();
    assert!(!ran.passes_as("unfinished").result.to_string().contains("horse"));
}

#[test]
fn bad_credentials_fail_at_once() {
    let world = controller("{}");
    let wrong_password =
        json!({"job_id": 7, "controller_username": "admin", "controller_password": "wrong"});
    for args in [wrong_password, json!({"job_id": 7, "controller_oauthtoken": "wrong"})] {
        let ran = world.task("job_wait", args);
        assert_eq!(
            ran.fails_as("refused")
                .says("Invalid authentication credentials for /api/v2/")
                .requests
                .len(),
            2
        );
    }
}

#[test]
fn our_own_token_is_replaced_once_when_it_stops_working() {
    let world = controller("{}");
    world.fault("{kind: revoke_tokens, from: 10, count: 1}");
    world.fault("{kind: revoke_tokens, from: 40, count: 1}");
    let ran = world.task("job_wait", with_password("admin"));
    let made = ran.requests.iter().filter(|request| request.method == "POST").count();
    assert_eq!((made, live_tokens(&world), ran.passes_as("successful").warnings()), (2, 0, vec![]));
}

#[test]
fn no_token_is_left_by_a_lost_answer_a_failed_logout_or_an_interrupt() {
    for fault in [
        "method: POST, kind: reset, acted: true",
        "method: POST, kind: cut",
        "method: DELETE, status: 502",
        "method: DELETE, kind: html",
    ] {
        let world = controller("{}");
        world.fault(&format!("{{{fault}, count: 2}}"));
        world
            .plan("job_wait", with_password("admin"))
            .interrupt_after(30.0)
            .run()
            .fails_as("interrupted");
        assert_eq!(live_tokens(&world), 0, "{fault}");
    }
}

#[test]
fn a_token_that_appears_after_the_work_is_done_is_deleted() {
    let world = controller("{}");
    world.fault("{method: POST, status: 504, acted_after: 4, count: 1}");
    world.task("job_status", with_password("admin")).passes_as("unfinished");
    world.pass(60.0);
    assert_eq!(live_tokens(&world), 0);
}

#[test]
fn a_token_that_cannot_be_deleted_is_named() {
    let world = controller("{}");
    world.fault("{method: DELETE, kind: stall}");
    let ran = world.task("job_wait", with_password("admin"));
    ran.passes_as("successful")
        .warns(&world.sim(|sim| sim.live_tokens())[0].description)
        .takes(60.0..84.0);
}

#[test]
fn echoed_credentials_are_masked() {
    for path in ["*/tokens/", "*/jobs/7/"] {
        let world = controller("{token_endpoint: false}");
        world.fault(&format!("{{path: '{path}', kind: echo}}"));
        let printed = world.task("job_wait", with_password("admin")).result.to_string();
        assert!(
            !printed.contains("horse") && !printed.contains("YWRtaW46Y29ycmVjdCBob3JzZQ"),
            "{printed}"
        );
    }
}

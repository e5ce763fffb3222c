use bide_scenarios::{Ran, World, rewriting};
use serde_json::{Value, json};

use super::{RELEASE, after_run, args, refuses, resume, rows, runs_at};
use crate::support::wrote_nothing;

#[test]
fn a_missing_role_is_named() {
    for (from, to, reason) in [
        (
            "workflow_admin_of: [Default], execute: [",
            "execute: [Release, Checks, ",
            "Workflow Admin role on the organization 'Default'",
        ),
        (
            "workflow_admin_of: [Default]",
            "admin: [Release, Checks]",
            "Workflow Admin role on the organization",
        ),
        ("Deploy, Smoke]", "Deploy]", "needs the Execute role on 'Smoke'"),
        (
            "execute: [Build, ",
            "execute: [",
            "needs the Read role on 'Build', for the artifacts of build",
        ),
    ] {
        let (world, old) = after_run("awx", &RELEASE.replace(from, to));
        refuses(&world, &args(old, json!({"controller_oauthtoken": "owner-token"})), reason);
    }
}

#[test]
fn a_credential_that_the_user_cannot_see_is_never_dropped() {
    for (uses, is_refused) in [("[A, C]", true), ("[B]", true), ("[]", true), ("[A, B, C]", false)]
    {
        let (world, old) = after_run(
            "awx",
            &format!(
                "users: [{{name: owner, member_of: [Default], workflow_admin_of: [Default], execute: [Deploy], use: {uses}}}]
credentials: [{{name: A}}, {{name: B, type: Vault}}, {{name: Unused}}, {{name: C, type: Network}}]
job_templates: [{{name: Deploy, ask: [credential], run: {{status: failed}}, reruns: [{{}}]}}]
workflows: [{{name: Release, nodes: [{{identifier: deploy, job_template: Deploy, credentials: [A, B, C]}}]}}]"
            ),
        );
        let args = args(old, json!({"controller_oauthtoken": "owner-token"}));
        if is_refused {
            refuses(&world, &args, "Use role on all credentials of deploy");
        } else {
            world.task("job_relaunch", args).passes_as("successful");
            assert_eq!(runs_at(&world, "deploy")[1].values["credentials"], json!([1, 2, 4]));
        }
    }
}

#[test]
fn what_cannot_be_made_faithful_is_refused_before_any_write() {
    let refuses_after = |scenario: &str, change: &dyn Fn(&World), reason| {
        let (world, old) = after_run("awx", scenario);
        world.pass(100.0);
        change(&world);
        refuses(&world, &args(old, json!({})), reason);
    };
    let delete = |world: &World, path: String| drop(world.call("DELETE", &path, &Value::Null));
    let workflow = |world: &World, name| {
        let id = &rows(world, &format!("workflow_job_templates/?name={name}"))[0]["id"];
        format!("workflow_job_templates/{id}/")
    };
    let no_log =
        RELEASE.replace("{artifacts: {version", "{no_log_artifacts: true, artifacts: {version");
    refuses_after(&no_log, &|_| {}, "marked `no_log`");
    refuses_after(
        RELEASE,
        &|it| delete(it, format!("jobs/{}/", runs_at(it, "build")[0].id)),
        "job of build was deleted",
    );
    refuses_after(
        RELEASE,
        &|it| delete(it, workflow(it, "Checks")),
        "template of checks was deleted",
    );
    refuses_after(
        RELEASE,
        &|it| delete(it, workflow(it, "Release")),
        "has no workflow job template",
    );
    let exclusive =
        RELEASE.replace("  - name: Release", "  - allow_simultaneous: false\n    name: Release");
    let launch = |world: &World| {
        drop(world.task("workflow_launch", json!({"name": "Release", "wait": false})))
    };
    refuses_after(&exclusive, &launch, "allows one run at a time");
    let clash = "job_templates:
  - {name: Build, run: {artifacts: {zone: east}}}
  - {name: Deploy, run: {status: failed}}
  - {name: Other, extra_vars: {zone: west}, run: {status: failed}}
workflows:
  - name: Release
    nodes: [{job_template: Build, success: [deploy]}, {identifier: deploy, job_template: Deploy}, {job_template: Other}]";
    refuses_after(clash, &|_| {}, "value of zone would replace the one that Other has");
}

#[test]
fn a_run_that_goes_on_or_had_no_failure_is_not_resumed() {
    for mode in ["awx", "ascender"] {
        let (world, old) = after_run(mode, RELEASE);
        refuses(&world, &args(old, json!({"extra_vars": {"fixed": true}})), "leave out fixed");
        let id = world.task("job_relaunch", args(old, json!({"wait": false}))).id();
        refuses(
            &world,
            &args(old, json!({})),
            &format!("A resume is under way: workflow job {id}"),
        );
        refuses(&world, &args(id, json!({})), "wait for its end");
        world.pass(200.0);
        resume(&world, old).fails_as("refused").says("which succeeded");
        refuses(&world, &args(id, json!({})), "None of its nodes failed");
    }
}

#[test]
fn a_nested_companion_is_not_rebuilt_while_another_run_may_need_it() {
    let scenario =
        RELEASE.replace("{name: Smoke}", "{name: Smoke, run: {status: failed}, reruns: [{}]}");
    let scenario =
        scenario.replace("users:", "users:\n  - {name: tester, admin: [Checks], execute: [Smoke]}");
    let (world, release) = after_run("awx", &scenario);
    let checks = world.task("workflow_launch", json!({"name": "Checks"})).fails_as("failed").id();
    world.task("job_relaunch", args(release, json!({"wait": false}))).passes_as("unfinished");
    refuses(&world, &args(checks, json!({})), "A resume is under way");
    let as_tester = args(checks, json!({"controller_oauthtoken": "tester-token"}));
    refuses(&world, &as_tester, "may still need 'Checks (resumed)'");
}

#[test]
fn options_that_do_not_fit_the_run_are_invalid() {
    let (world, old) = after_run("awx", RELEASE);
    for (args, reason) in [
        (args(runs_at(&world, "build")[0].id, json!({})), "works on a workflow or a sliced job"),
        (args(old, json!({"hosts": "failed"})), "works on a single job or a sliced one"),
        (json!({"job_id": old, "extra_vars": {"token": "hunter2"}}), "only for the secrets"),
    ] {
        wrote_nothing(world.task("job_relaunch", args).fails_as("invalid").says(reason));
    }
}

#[test]
fn ascender_is_not_asked_to_skip_an_approval_that_took_a_jobs_place() {
    let (world, old) = after_run("ascender", RELEASE);
    let node = &rows(&world, "workflow_job_template_nodes/?identifier=stage")[0]["id"];
    let path = format!("workflow_job_template_nodes/{node}/create_approval_template/");
    world.call("POST", &path, &json!({"name": "Second look"}));
    resume(&world, old).fails_as("refused").says("The approval stage has been put before deploy");
}

#[test]
fn ascender_is_not_asked_to_pass_an_approval_that_was_put_before_a_carried_node() {
    let (world, old) = after_run("ascender", RELEASE);
    world.add_gate("security", "stage");
    refuses(&world, &args(old, json!({})), "The approval security has been put before");
}

#[test]
fn a_companion_never_drops_a_condition() {
    let condition = "conditions: [{node: checks, artifact_key: version, expected_value: '1'}]";
    let (world, old) =
        after_run("ascender", &RELEASE.replace("timeout: 900, success: [checks]", condition));
    refuses(&world, &args(old, json!({"from_node": "gate"})), "conditional edges of sign-off");
}

#[test]
fn a_secret_is_not_put_where_the_controller_would_show_it() {
    let scenario = RELEASE
        .replace("job_template: Deploy,", "job_template: Deploy, extra_vars: {pin: $encrypted$},");
    let (world, old) = after_run("awx", &scenario);
    refuses(
        &world,
        &args(old, json!({"extra_vars": {"pin": "pin-1234"}})),
        "no longer asks for pin as a password",
    );
}

/// A resume that sees this field in no object.
fn resume_without(world: &World, old: u64, field: &'static str) -> Ran {
    let remove = move |object: &mut Value| drop(object.as_object_mut().unwrap().remove(field));
    let plan = world.plan("job_relaunch", args(old, json!({}))).wrap_network(move |network| {
        rewriting(network, move |_, body| {
            remove(body);
            body.get_mut("results")
                .and_then(Value::as_array_mut)
                .into_iter()
                .flatten()
                .for_each(remove);
        })
    });
    plan.run()
}

#[test]
fn a_field_that_the_controller_leaves_out_is_not_taken_for_unset() {
    for field in [
        "limit",
        "extra_data",
        "extra_vars",
        "success_nodes",
        "all_parents_must_converge",
        "artifacts",
    ] {
        let (world, old) = after_run("awx", RELEASE);
        wrote_nothing(resume_without(&world, old, field).fails_as("refused"));
    }
}

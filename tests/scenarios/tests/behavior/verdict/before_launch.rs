//! What is known before a launch, and the runs that a launch finds instead of starting.

use bide_scenarios::{World, intercepting, rewriting};
use bide_task::Event;
use serde_json::json;

use super::controller;
use crate::support::with;

#[test]
fn an_empty_limit_is_refused_by_every_launch() {
    let world = World::new(
        "credentials: [{name: ssh}]\ninventories: [{name: Web}]\njob_templates: [{name: A, ask: [all], limit: localhost}]\nworkflows: [{name: W, ask: [all], nodes: [{job_template: A}]}]",
    );
    for limit in [json!(""), json!(" \n"), json!(","), json!(" , :"), json!(null)] {
        for (module, args) in [
            ("job_launch", json!({"name": "A", "limit": limit})),
            ("workflow_launch", json!({"name": "W", "limit": limit})),
            (
                "ad_hoc_command",
                json!({"inventory": "Web", "credential": "ssh", "module_name": "ping", "limit": limit}),
            ),
            ("bulk_job_launch", json!({"jobs": [{"unified_job_template": 1}], "limit": limit})),
            ("bulk_job_launch", json!({"jobs": [{"unified_job_template": 1, "limit": limit}]})),
        ] {
            let ran = world.task(module, args.clone());
            ran.fails_as("refused").says("limit is empty").says("add `allow: empty_limit`.");
            assert_eq!((ran.posts(), ran.failing_findings()), (vec![], vec!["empty_limit".into()]));
            world.plan(module, args).check_mode().run().fails_as("refused");
        }
        let ran =
            world.task("job_launch", json!({"name": "A", "limit": limit, "allow": "empty_limit"}));
        ran.passes_as("unfinished").warns("limit is empty");
        assert_eq!(world.run(ran.id()).values["limit"], "localhost");
    }
    world
        .task("job_launch", json!({"name": "A", "limit": "all", "tags": []}))
        .passes_as("unfinished");
}

#[test]
fn so_is_any_empty_value_that_says_where_or_what_to_run() {
    for option in ["inventory", "scm_branch", "tags", "skip_tags"] {
        let args = json!({"name": "Build", option: ""});
        controller()
            .task("job_launch", args.clone())
            .fails_as("refused")
            .says(&format!("{option} is empty"));
        controller()
            .task("job_launch", with(&args, json!({"allow": "empty_value"})))
            .passes_as("unfinished");
    }
}

#[test]
fn a_refusal_gives_every_reason_at_once() {
    let ran = controller().task("job_launch", json!({"name": "Deploy", "limit": "", "forks": 3}));
    ran.fails_as("refused").says("The field forks was specified").says("limit is empty");
}

#[test]
fn a_warning_from_before_the_launch_comes_before_it() {
    let ran = controller()
        .task("job_launch", json!({"name": "Build", "limit": "", "allow": "empty_limit"}));
    let at = |is: fn(&Event) -> bool| ran.events.iter().position(|(_, event)| is(event)).unwrap();
    assert!(at(|it| matches!(it, Event::Warning(_))) < at(|it| matches!(it, Event::Launched(_))));
}

#[test]
fn a_launch_that_does_not_wait_gives_the_outcome_of_a_finished_run_with_its_key() {
    for (module, name) in [("job_launch", "Idle"), ("workflow_launch", "Rolled back")] {
        let (world, args) =
            (controller(), json!({"name": name, "idempotency_key": "k", "wait": false}));
        let first = world.task(module, args.clone()).passes_as("unfinished").id();
        world.task(module, args.clone()).passes_as("unfinished");
        world.pass(60.0);
        assert_eq!(world.task(module, args).fails_as("failed").id(), first);
    }
}

#[test]
fn a_launch_cancels_only_the_run_that_it_launched() {
    let world = World::new("job_templates: [{name: A, ask: [labels], run: {duration: 500}}]");
    let args = json!({"name": "A", "idempotency_key": "k"});
    let id = world.task("job_launch", args.clone()).id();
    let args = with(
        &args,
        json!({"wait": true, "on_interrupt": "cancel", "on_timeout": "cancel", "timeout": 20}),
    );
    world.task("job_launch", args.clone()).fails_as("wait_timeout").says("did not launch it");
    world.plan("job_launch", args).interrupt_after(5.0).run().fails_as("interrupted");
    assert!(!world.run(id).cancel_requested);
}

#[test]
fn a_value_that_the_controller_drops_after_the_check_cancels_the_run() {
    let launch = |more| {
        let world = World::new("job_templates: [{name: A, run: {duration: 500}}]");
        let plan =
            world.plan("job_launch", with(&json!({"name": "A", "limit": "localhost"}), more));
        let prompting = |_: &_, body: &mut serde_json::Value| {
            body.get_mut("ask_limit_on_launch").into_iter().for_each(|asks| *asks = true.into());
        };
        plan.wrap_network(move |network| rewriting(network, prompting)).run()
    };
    launch(json!({})).fails_as("failed").says("without limit").says("It was canceled.");
    let ran = launch(json!({"on_ignored": "warn"}));
    assert_eq!(
        ran.passes_as("unfinished").warns("without limit").result["ignored_fields"],
        json!(["limit"])
    );
}

#[test]
fn a_run_that_stays_new_is_said_to_have_never_started() {
    let run = |module, args, is_lost: bool| {
        let runs = if is_lost { "" } else { "runs: [{job_template: A, id: 1}]" };
        let world =
            World::new(&format!("job_templates: [{{name: A, run: {{queued: 9000}}}}]\n{runs}"));
        world.fault("{method: POST, path: launch/, status: 500, acted: true}");
        // The simulator has no such run, so a pending one stands in for it.
        let as_new = |network| {
            intercepting(network, |request, network| {
                let mut request = request.clone();
                request.url = request.url.replace("new&", "pending&");
                let mut response = network.send(&request)?;
                response.body = String::from_utf8_lossy(&response.body)
                    .replace("\"pending\"", "\"new\"")
                    .into();
                Ok(response)
            })
        };
        world.plan(module, args).wrap_network(as_new).run()
    };
    for ran in [
        run("job_launch", json!({"name": "A", "wait": true}), true),
        run("job_launch", json!({"name": "A"}), true),
        run("job_wait", json!({"job_id": 1}), false),
        run("job_wait", json!({"job_ids": [1]}), false),
    ] {
        ran.fails_as("error").says("job 1 was never started").takes(60.0..130.0);
    }
    run("idle_wait", json!({"templates": "A"}), false)
        .passes_as("successful")
        .warns("never started");
}

#[test]
fn on_failed_key_repeats_a_run_only_over_a_handled_failure_or_nothing_run() {
    for (module, name, more, is_repeated) in [
        ("workflow_launch", "Rolled back", json!({}), true),
        ("workflow_launch", "Rolled back", json!({"allow": "handled_failure:deploy"}), false),
        ("job_launch", "Idle", json!({}), true),
        ("workflow_launch", "Partly", json!({"fail_on": "no_hosts"}), false),
    ] {
        let args =
            json!({"name": name, "idempotency_key": "k", "on_failed_key": "launch", "wait": true});
        let (world, args) = (controller(), with(&args, more));
        let [first, second] = [0, 1].map(|_| world.task(module, args.clone()).id());
        assert_eq!(second != first, is_repeated, "{args}");
    }
}

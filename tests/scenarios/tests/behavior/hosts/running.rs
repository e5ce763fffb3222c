//! What a run is doing now.

use bide_scenarios::quiet::{self, requests_before};
use bide_scenarios::{Ran, World};
use bide_task::{Event, Tally};
use serde_json::json;

use super::{controller, run, start};

fn heartbeats(ran: &Ran) -> Vec<&str> {
    let states = ran.events.iter().filter_map(|(_, event)| match event {
        Event::Heartbeat { state, .. } => Some(state.as_str()),
        _ => None,
    });
    states.collect()
}

#[test]
fn a_timeout_and_the_heartbeat_name_the_task_the_host_and_the_time() {
    for on_timeout in ["leave", "cancel"] {
        let ran = run(
            &controller(),
            "Hang",
            json!({"timeout": 241, "on_timeout": on_timeout, "include": []}),
        );
        ran.fails_as("wait_timeout").says("Under way: in 'Migrate' on web3 for 4m0");
        let running = &ran.result["running"];
        assert_eq!(
            (&running[0]["task"], &running[0]["hosts"], running.get(1)),
            (&json!("Migrate"), &json!(["web3"]), None)
        );
        let beats = heartbeats(&ran);
        assert!(beats[0].contains("is running, in 'Migrate' on web3 for "), "{beats:?}");
        assert!(beats[1].contains("s ago: in 'Migrate' on web3"), "{beats:?}");
    }
}

#[test]
fn so_do_the_waits_on_a_workflow_a_node_and_a_batch() {
    let world = controller();
    let workflow = world.task("workflow_launch", json!({"name": "Stuck", "wait": false})).id();
    let job = start(&world, "Hang");
    for (module, mut args, place) in [
        ("job_wait", json!({"job_id": workflow}), "deploy".to_owned()),
        (
            "workflow_node_wait",
            json!({"workflow_job_id": workflow, "identifier": "deploy"}),
            "deploy".to_owned(),
        ),
        ("job_wait", json!({"job_ids": [workflow, job]}), format!("job {job}")),
    ] {
        args["timeout"] = json!(90);
        let (ran, phrase) = (world.task(module, args), format!("{place} in 'Migrate' on web3 for"));
        assert!(
            heartbeats(ran.fails_as("wait_timeout").says(&phrase))[0].contains(&phrase),
            "{:?}",
            heartbeats(&ran)
        );
    }
}

#[test]
fn a_look_has_it_until_a_run_gets_to_its_own_end() {
    let world = controller();
    let look = |id| world.task("job_status", json!({"job_id": id}));
    let (hung, done) = (start(&world, "Hang"), start(&world, "Ping"));
    world.pass(100.0);
    look(hung).passes_as("unfinished").says("in 'Migrate' on web3 for 1m3");
    assert_eq!(look(done).result.get("running"), None);
    world.task("job_cancel", json!({"job_id": hung}));
    world.pass(1000.0);
    assert!((98..=101).contains(&look(hung).result["running"][0]["seconds"].as_u64().unwrap()));
}

#[test]
fn a_job_that_the_controller_stopped_says_where_and_by_whose_limit() {
    let cause = "Job terminated due to timeout, at its template's limit of 4m01s, in 'Migrate' on web3 for 4m00s";
    assert_eq!(
        run(&controller(), "Limited", json!({})).says(cause).result["running"][0]["seconds"],
        240
    );
    controller().task("workflow_launch", json!({"name": "Cut"})).fails_as("failed").says(cause);
    run(&controller(), "Hang", json!({"job_timeout": 30}))
        .says("at the limit of 30s that it was launched with");
}

#[test]
fn only_the_newest_events_are_read_and_a_host_beyond_them_is_incomplete() {
    for (count, hosts, gaps) in [(500, json!(["h0"]), 0), (1000, json!([]), 1)] {
        let names = Vec::from_iter((0..count).map(|number| format!("h{number}"))).join(",");
        let world = World::new(&format!(
            "inventories: [{{name: I, hosts: [{names}]}}]\nruns: [{{job_template: A, id: 7, age: 60}}]\n\
             job_templates: [{{name: A, run: {{tasks: [{{}}, {{name: Migrate, result: hung, hosts: [h0]}}]}}}}]"
        ));
        let ran = world.task("job_status", json!({"job_id": 7}));
        assert_eq!(
            (&ran.result["running"][0]["task"], &ran.result["running"][0]["hosts"]),
            (&json!("Migrate"), &hosts)
        );
        assert_eq!(ran.result["incomplete"].as_array().unwrap().len(), gaps);
        assert!(ran.requests.len() <= 12, "{}", ran.requests.len());
    }
}

#[test]
fn heartbeats_add_at_most_a_tenth_to_a_quiet_wait() {
    for (seconds, socket) in [(600, "{}"), (3600, "{}"), (600, "{refuse: true}")] {
        let [silent, shown] = ["none", "status"].map(|progress| {
            let ran = quiet::world(seconds, socket)
                .task("job_wait", json!({"job_id": 7, "progress": progress}));
            requests_before(&ran, seconds.into())
        });
        assert!(silent < shown && shown * 10 <= silent * 11, "{silent} and {shown}");
    }
}

#[test]
fn a_live_view_gets_a_tally_and_slows_down_while_nothing_happens() {
    let world = controller();
    let ran = world
        .plan("watch", json!({"job_id": start(&world, "Hang"), "timeout": 600}))
        .live_view()
        .run();
    let last = ran.events.iter().rev().find_map(|(_, event)| match event {
        Event::Running { tasks, tally } => Some((tasks[0].task.as_str(), *tally)),
        _ => None,
    });
    assert_eq!(last, Some(("Migrate", Some(Tally { done: 9, total: 10 }))));
    let late = ran
        .requests
        .iter()
        .filter(|it| it.path.contains("events") && (290..590).contains(&it.time.as_secs()));
    assert!((9..=10).contains(&late.count()));
}

#[test]
fn a_live_view_gets_the_usual_times_of_runs_that_passed() {
    let world = World::new(
        "job_templates: [{name: A, run: {duration: 10}, reruns: [{duration: 1, status: failed}, {duration: 50}, {duration: 20}]}]\n\
         workflows: [{name: W, nodes: [{identifier: a, job_template: A}]}]",
    );
    (0..4).for_each(|_| _ = world.task("workflow_launch", json!({"name": "W"})));
    let usual = |module, name| {
        let ran = world.plan(module, json!({"name": name, "wait": true})).live_view().run();
        ran.events
            .into_iter()
            .find_map(|(_, event)| if let Event::Usual(it) = event { Some(it) } else { None })
            .unwrap()
    };
    assert_eq!(usual("workflow_launch", "W").nodes["a"], 20.0);
    assert_eq!(usual("job_launch", "A").run, Some(20.0));
}

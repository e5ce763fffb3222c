//! The expected frames are those that AWX 24.6.1 was recorded sending, with this controller's ids.

use bide_sim::{Request, SocketId};
use serde_json::{Value, json};

use crate::client::Client;

const JOB: &str = "job_templates: [{name: A, run: {duration: 10, cancel_delay: 2}}]";

fn handshake(it: &Client) -> Request {
    it.request("GET", "/websocket/").with_header("Cookie", "csrftoken=x")
}

fn frames(it: &mut Client, socket: SocketId) -> Vec<(f64, Value)> {
    let frames = it.sim.socket_frames(it.now, socket).into_iter();
    frames
        .map(|frame| {
            (frame.at.as_secs_f64(), frame.text.map_or(Value::Null, |it| it.parse().unwrap()))
        })
        .collect()
}

fn say(it: &mut Client, socket: SocketId, message: Value) -> Value {
    it.sim.socket_send(it.now, socket, &message.to_string());
    frames(it, socket).into_iter().map(|(_, frame)| frame).collect()
}

fn subscribe(it: &mut Client, groups: Value) -> SocketId {
    let socket = it.sim.open_socket(it.now, &handshake(it)).unwrap();
    say(it, socket, json!({"groups": groups, "xrftoken": "x"}));
    socket
}

#[test]
fn the_handshake_needs_a_login_and_messages_the_cookie() {
    let mut it = Client::new("");
    for (request, status) in
        [(Request::new("GET", "/websocket/"), 403), (it.request("GET", "/websocket"), 404)]
    {
        assert_eq!(it.sim.open_socket(it.now, &request).unwrap_err().response.status, status);
    }
    let socket = it.sim.open_socket(it.now, &handshake(&it)).unwrap();
    assert_eq!(frames(&mut it, socket), [(0.0, json!({"accept": true, "user": 1}))]);
    let denied = json!([{"error": "access denied to channel"}]);
    assert_eq!(
        say(&mut it, socket, json!({"groups": {"jobs": ["status_changed"]}, "xrftoken": "other"})),
        denied
    );
    assert_eq!(
        say(&mut it, socket, json!({"groups": {"jobs": "status_changed"}, "xrftoken": "x"})),
        denied
    );
    assert_eq!(
        say(
            &mut it,
            socket,
            json!({"groups": {"job_events": [999999], "jobs": ["status_changed"]}, "xrftoken": "x"})
        ),
        json!([
            {"error": "access denied to channel job_events for resource id 999999"},
            {"groups_current": ["jobs-status_changed"], "groups_left": [], "groups_joined": ["jobs-status_changed"]},
        ])
    );
    assert_eq!(
        say(&mut it, socket, json!({"groups": {}, "xrftoken": "x"}))[0]["groups_left"],
        json!(["jobs-status_changed"])
    );
}

#[test]
fn a_cancel_is_announced_when_asked_for_and_again_when_done() {
    let mut it = Client::new(&format!("{JOB}\nusers: [{{name: nobody}}]"));
    it.user = "nobody";
    let socket = subscribe(&mut it, json!({"jobs": ["status_changed"]}));
    it.user = "admin";
    it.launch("job_templates/1", json!({}));
    it.at(3.0).status("POST", "jobs/1/cancel/");
    let frame = |status: &str, mut extra: Value| {
        let common = json!({"unified_job_id": 1, "status": status, "type": "job", "group_name": "jobs", "unified_job_template_id": 1});
        extra.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        extra
    };
    let expected = [
        (0.0, frame("pending", json!({}))),
        (0.0, frame("running", json!({"instance_group_name": "default"}))),
        (3.0, frame("canceled", json!({}))),
        (5.0, frame("canceled", json!({"finished": "2026-01-01T00:00:05.000000Z"}))),
    ];
    assert_eq!(frames(it.at(60.0), socket), expected);
}

#[test]
fn a_workflows_group_carries_only_its_children() {
    let mut it = Client::new(
        "workflows: [{name: W, nodes: [{approval: G, decide: {after: 3}}]}]\nruns: [{workflow: W}]",
    );
    let socket = subscribe(&mut it, json!({"workflow_events": [1]}));
    let expected = json!({
        "unified_job_id": 2, "status": "successful", "finished": "2026-01-01T00:00:03.000000Z",
        "type": "workflow_approval", "workflow_job_id": 1, "workflow_node_id": 1, "group_name": "workflow_events",
        "unified_job_template_id": 3, "workflow_job_template_id": 3,
    });
    assert_eq!(frames(it.at(60.0), socket), [(3.0, expected)]);
}

#[test]
fn events_are_streamed_but_not_replayed() {
    let mut it = Client::new(&format!("{JOB}\nruns: [{{job_template: A}}]"));
    let socket = subscribe(it.at(1.0), json!({"job_events": [1], "jobs": ["summary"]}));
    let seen: Vec<_> = frames(it.at(60.0), socket)
        .into_iter()
        .map(|(at, it)| json!([at, it["event"], it["final_counter"]]))
        .collect();
    assert_eq!(
        json!(seen),
        json!([[10.0, null, 6], [10.0, "runner_on_ok", null], [10.0, "playbook_on_stats", null]])
    );
}

#[test]
fn faults_change_which_frames_arrive_and_when() {
    for (faults, expected) in [
        ("websocket: {}", json!([[10.0, true]])),
        ("websocket: {mute: true}", json!([])),
        ("websocket: {mute_after: 5}", json!([])),
        ("websocket: {drop_rate: 1}", json!([])),
        ("websocket: {delay: 2}", json!([[12.0, true]])),
        ("websocket: {early: 3}", json!([[7.0, true], [10.0, true]])),
        ("websocket: {noise_every: 8}", json!([[8.0, false], [10.0, true], [16.0, false]])),
        ("websocket: {close_after: 4}", json!([[4.0, null]])),
        ("faults: [{kind: refuse, from: 6, until: 7}]", json!([[6.0, null]])),
    ] {
        let mut it = Client::new(&format!("{JOB}\nruns: [{{job_template: A}}]\n{faults}"));
        let socket = subscribe(&mut it, json!({"jobs": ["status_changed"]}));
        let mut seen = Vec::new();
        // Waking only when told to shows that no frame is due earlier than `next_event_at` says.
        while let Some(next) = it.sim.next_event_at().filter(|next| next.as_secs() < 20) {
            for (at, frame) in frames(it.at(next.as_secs_f64()), socket) {
                assert_eq!(at, next.as_secs_f64());
                seen.push(json!([at, frame.get("unified_job_id").map(|id| id == 1)]));
            }
        }
        assert_eq!(json!(seen), expected, "{faults}");
    }
    let mut it = Client::new("websocket: {refuse: true}");
    assert_eq!(it.sim.open_socket(it.now, &handshake(&it)).unwrap_err().response.status, 403);
}

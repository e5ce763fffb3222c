use std::time::Duration;

use bide_sim::{Delivery, Request};
use serde_json::json;

use crate::client::Client;

const LAUNCH: &str = "job_templates/1/launch/";

fn with_fault(fault: &str) -> Client {
    Client::new(&format!("job_templates: [{{name: A}}]\nfaults: [{fault}]"))
}

#[test]
fn a_rule_picks_requests_by_path_count_and_time() {
    for (rule, expected) in [
        ("nth: 2", [200, 502, 200, 200]),
        ("nth: 2, count: 2", [200, 502, 502, 200]),
        ("count: 1", [502, 200, 200, 200]),
        ("from: 1, until: 3", [200, 502, 502, 200]),
        ("path: /v2/*/$, method: get", [502; 4]),
        ("path: /v2/$", [200; 4]),
        ("method: POST", [200; 4]),
    ] {
        let mut it = with_fault(&format!("{{status: 502, {rule}}}"));
        assert_eq!(
            [0.0, 1.0, 2.0, 3.0].map(|time| it.at(time).status("GET", "me/")),
            expected,
            "{rule}"
        );
    }
}

#[test]
fn a_failed_launch_is_acted_on_never_at_once_or_late() {
    for (when, runs) in [("", [0, 0, 0]), ("acted: true", [1, 1, 1]), ("acted_after: 5", [0, 0, 1])]
    {
        let mut it = with_fault(&format!("{{method: POST, status: 504, {when}}}"));
        assert_eq!(it.status("POST", LAUNCH), 504);
        assert_eq!([0.0, 4.9, 60.0].map(|time| it.at(time).sim.runs().len()), runs, "{when}");
        assert_eq!(it.sim.requests()[0].acted, !when.is_empty());
        assert_eq!(
            it.sim.run(1).is_some_and(|run| run.created.as_secs() == 5),
            when.contains("after")
        );
    }
}

#[test]
fn each_kind_is_delivered_in_its_own_way() {
    let two = Duration::from_secs(2);
    for (fault, delivery, launches) in [
        ("reset", Delivery::Reset, 0),
        ("close", Delivery::Closed, 0),
        ("stall", Delivery::Stalled, 0),
        ("refuse", Delivery::Refused, 0),
        ("delay, seconds: 2", Delivery::Delayed(two), 1),
        ("drip, seconds: 2", Delivery::Dripped(two), 1),
        ("cut, bytes: 9", Delivery::CutShort(9), 1),
        ("huge, bytes: 99999", Delivery::Padded(99_999), 1),
    ] {
        let mut it = with_fault(&format!("{{kind: {fault}}}"));
        assert_eq!(
            (it.send("POST", LAUNCH).delivery, it.sim.runs().len()),
            (delivery, launches),
            "{fault}"
        );
    }
}

#[test]
fn answers_can_be_replaced_or_damaged() {
    let answer = |fault: &str| with_fault(fault).post(LAUNCH, json!({"secret": "s3"}));
    let busy = answer("{status: 429, retry_after: 7, body: {detail: slow}}");
    assert_eq!((busy.header("retry-after"), busy.json()), (Some("7"), json!({"detail": "slow"})));
    let page = answer("{kind: html}");
    assert!(page.status == 200 && page.json().is_null());
    let job = answer("{kind: no_status}").json();
    assert!(job["id"] == 1 && job.get("status").is_none());
    let moved = answer("{kind: redirect, location: '/new{path}'}");
    assert_eq!(
        (moved.status, moved.header("location")),
        (302, Some("/new/api/v2/job_templates/1/launch/"))
    );
    let echo = answer("{kind: echo}").json()["detail"].to_string();
    assert!(echo.contains("admin-token") && echo.contains("s3"));
}

#[test]
fn paging_can_go_on_for_ever() {
    let mut it = with_fault("{kind: endless_paging}");
    let page = it.get("job_templates/?name=A&page=500");
    assert_eq!(
        (&page["next"], &page["results"][0]["id"]),
        (&json!("/api/v2/job_templates/?name=A&page=501"), &json!(1))
    );
}

#[test]
fn revoking_spares_the_scenarios_own_tokens() {
    let mut it = with_fault("{kind: revoke_tokens, from: 5}");
    let token = it.post("tokens/", json!({})).json();
    let me = Request::new("GET", "/api/v2/me/").with_bearer(token["token"].as_str().unwrap());
    assert_eq!(
        [4, 5].map(|time| it.sim.handle(Duration::from_secs(time), &me).response.status),
        [200, 401]
    );
    assert_eq!([it.status("POST", "tokens/"), it.status("GET", "me/")], [201, 200]);
    assert_eq!(it.sim.live_tokens().len(), 1);
}

#[test]
fn random_faults_follow_the_seed_and_the_rate() {
    let history = |seed: u64| {
        let mut it = Client::new(&format!(
            "seed: {seed}\njob_templates: [{{name: A}}]\nfaults: [{{kind: random, rate: 0.25}}]"
        ));
        for _ in 0..400 {
            it.send("POST", LAUNCH);
        }
        let log = it.at(60.0).sim.requests().to_vec();
        assert_eq!(log.iter().filter(|entry| entry.acted).count(), it.sim.runs().len());
        assert!(!log.iter().any(|entry| entry.acted && matches!(entry.status, Some(408 | 429))));
        log.into_iter().map(|entry| (entry.fault, entry.status, entry.acted)).collect::<Vec<_>>()
    };
    assert!(history(1) == history(1) && history(1) != history(2));
    assert!((70..130).contains(&history(1).iter().filter(|entry| entry.0.is_some()).count()));
}

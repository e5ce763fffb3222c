use bide_polling::ManualClock;
use serde_json::json;

use super::*;
use crate::State;
use crate::testing::{Script, answer, commit, status};

fn minute() -> Deadline {
    Deadline::at(Duration::from_secs(60))
}

fn combined(rows: Value) -> Response {
    answer(200, json!({"total_count": rows.as_array().map_or(0, Vec::len), "statuses": rows}))
}

fn job(id: u64, pipeline: u64, state: &str) -> Value {
    json!({"id": id, "pipeline_id": pipeline, "ref": "main", "name": "ci", "status": state})
}

fn set(forge: Forge, script: &Script, clock: &ManualClock, state: State) -> Result<Applied, Error> {
    Client::new(script, clock, &commit(forge)).set(&status("ci", state), minute())
}

#[test]
fn a_post_whose_answer_was_lost_is_found_and_not_repeated() {
    let ours = json!([{"context": "CI", "state": "success"}]);
    let script = Script::of([combined(json!([])), answer(0, json!({})), combined(ours)]);
    let applied = set(Forge::GitHub, &script, &ManualClock::default(), State::Success).unwrap();
    assert_eq!(applied, Applied { effect: Effect::Changed, previous_state: None });
    assert_eq!(script.posts().len(), 1);
}

#[test]
fn a_page_that_is_not_the_api_never_counts_as_posted() {
    let script = Script::of([combined(json!([])), answer(200, json!({"login": "please"}))]);
    assert!(set(Forge::GitHub, &script, &ManualClock::default(), State::Success).is_err());
}

#[test]
fn retries_end_with_the_deadline_or_an_interrupt() {
    let clock = ManualClock::default();
    assert!(set(Forge::Gitea, &Script::of([]), &clock, State::Success).is_err());
    assert!((20..=60).contains(&clock.now().as_secs()));

    let clock = ManualClock::interrupted_at(Duration::from_secs(2));
    assert!(set(Forge::Gitea, &Script::of([]), &clock, State::Success).is_err());
    assert_eq!(clock.now(), Duration::from_secs(2));
}

#[test]
fn a_pause_is_kept_and_one_past_the_deadline_is_not_begun() {
    let limited = |seconds: &str| Response {
        headers: vec![("Retry-After".into(), seconds.into())],
        ..answer(429, json!({}))
    };
    let clock = ManualClock::default();
    let script = Script::of([limited("7"), limited("18446744073709551615")]);
    let error = set(Forge::GitHub, &script, &clock, State::Success).unwrap_err();
    assert_eq!(clock.now(), Duration::from_secs(7));
    assert!(error.message.contains("asks for a pause"), "{error}");
}

#[test]
fn with_no_time_for_retries_the_one_attempt_is_whole() {
    let page = |name| {
        answer(200, json!({"total_count": 2, "statuses": [{"context": name, "state": "error"}]}))
    };
    let script = Script::of([page("other"), page("ci")]);
    let (clock, commit) = (ManualClock::default(), commit(Forge::GitHub));
    let applied = Client::new(&script, &clock, &commit)
        .set(&status("ci", State::Error), Deadline::at(Duration::ZERO));
    assert_eq!(applied.unwrap().effect, Effect::Unchanged);
    assert!(
        script.requests.lock().unwrap().iter().all(|request| request.timeout == REQUEST_TIMEOUT)
    );
}

#[test]
fn endless_pages_end() {
    let page = |n| {
        answer(
            200,
            json!({"total_count": 1, "statuses": [{"context": format!("c{n}"), "status": "x"}]}),
        )
    };
    let script = Script::of((0..99).map(page));
    let (clock, commit) = (ManualClock::default(), commit(Forge::Gitea));
    let preview =
        Client::new(&script, &clock, &commit).preview(&status("ci", State::Error), minute());
    assert_eq!(preview.unwrap().effect, Effect::Changed);
    assert_eq!(script.requests.lock().unwrap().len(), MOST_PAGES);
}

#[test]
fn gitlab_finishes_the_job_that_is_unfinished_and_not_one_that_was_abandoned() {
    for (jobs, pipeline) in [
        (json!([job(1, 10, "failed"), job(2, 11, "running")]), json!(11)),
        (json!([job(1, 10, "running"), job(2, 11, "failed")]), Value::Null),
    ] {
        let script = Script::of([answer(200, jobs), answer(201, job(2, 11, "success"))]);
        set(Forge::GitLab, &script, &ManualClock::default(), State::Success).unwrap();
        assert_eq!(script.posts()[0]["pipeline_id"], pipeline);
    }
}

#[test]
fn a_refused_transition_is_excused_only_for_an_unfinished_state() {
    let late = || {
        let refusal = json!({"message": "Cannot transition status via :run from :running"});
        Script::of([answer(200, json!([])), answer(400, refusal)])
    };
    let clock = ManualClock::default();
    assert_eq!(set(Forge::GitLab, &late(), &clock, State::Running).unwrap().effect, Effect::Frozen);
    assert!(set(Forge::GitLab, &late(), &clock, State::Failure).is_err());
}

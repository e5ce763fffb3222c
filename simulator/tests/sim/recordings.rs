//! Replays the requests of real AWX and Ascender sessions, and expects the recorded answers in the recorded order.
//!
//! A write must be answered as recorded at once. For a read, time may pass until it is, but never
//! goes back, so the simulator has to go through the same states as the real controller.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bide_sim::{Request, Response, Simulator, SocketId};
use serde_json::Value;

const RUN_TYPES: [&str; 7] = [
    "job",
    "workflow_job",
    "workflow_approval",
    "project_update",
    "inventory_update",
    "ad_hoc_command",
    "system_job",
];

/// Where a session's runs went differently from what `controller.yml` says: the session, a piece of
/// that file, and what replaces it.
const SESSION_CHANGES: [(&str, &str, &str); 5] = [
    ("job_event_backlog", "      artifacts:", "      event_delay: 5\n      artifacts:"),
    ("list_rows", "reruns: [{no_log_artifacts: true}]", ""),
    ("node_retries_exhausted", "reruns: [{artifacts: {attempt: 2, from_attempt_2: true}}]", ""),
    (
        "conditional_edges_on_failure",
        r#"run: {artifacts: {version: "1.2"}}"#,
        "run: {tasks: [{result: failed}], artifacts: {repairable: true}}",
    ),
    (
        "conditional_edges_on_failure",
        "{no_log_artifacts: true}",
        "{tasks: [{result: failed}], artifacts: {repairable: false}}",
    ),
];

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("recordings")
}

#[derive(Default)]
struct Findings {
    problems: BTreeSet<String>,
    /// The kinds of object whose keys were compared.
    shapes_seen: BTreeSet<String>,
}

struct Replay {
    sim: Simulator,
    socket: SocketId,
    now: Duration,
    /// The simulator's ids of runs, nodes and tokens, by their recorded ones.
    ids: BTreeMap<String, String>,
    new_token: String,
}

impl Replay {
    fn new(folder: &Path, name: &str) -> Self {
        let mut scenario = fs::read_to_string(folder.join("controller.yml")).unwrap();
        for (_, old, new) in SESSION_CHANGES.iter().filter(|(session, ..)| *session == name) {
            assert!(scenario.contains(old), "{name}: no `{old}` in the scenario");
            scenario = scenario.replace(old, new);
        }
        let mut sim = Simulator::new(scenario.parse().unwrap());
        let handshake = Request::new("GET", "/websocket/")
            .with_bearer("admin-token")
            .with_header("Cookie", "csrftoken=x");
        let socket = sim.open_socket(Duration::ZERO, &handshake).unwrap();
        let subscription = r#"{"groups": {"jobs": ["status_changed"]}, "xrftoken": "x"}"#;
        sim.socket_send(Duration::ZERO, socket, subscription);
        Self { sim, socket, now: Duration::ZERO, ids: BTreeMap::new(), new_token: String::new() }
    }

    fn translate(&self, text: &str) -> String {
        let pieces = text.split_inclusive(|c: char| !c.is_ascii_digit());
        let translated = pieces.map(|piece| {
            let digits = piece.trim_end_matches(|c: char| !c.is_ascii_digit());
            self.ids.get(digits).map_or(piece.to_owned(), |id| piece.replacen(digits, id, 1))
        });
        translated.collect()
    }

    fn request(&self, entry: &Value) -> Request {
        let (method, target) = entry["request"].as_str().unwrap().split_once(' ').unwrap();
        let collection = target.split('/').nth(3).unwrap_or_default().trim_end_matches('s');
        let has_made_ids = RUN_TYPES.contains(&collection)
            || ["unified_job", "token"].contains(&collection)
            || target.contains("?workflow_job");
        let mut target = match target.split_once("v2") {
            Some((root, rest)) if collection == "workflow_job_node" && !rest.contains('?') => {
                let id = rest.split('/').nth(2).unwrap();
                format!("{root}v2{}", rest.replace(id, &self.ids[&format!("node {id}")]))
            }
            Some((root, rest)) if has_made_ids => format!("{root}v2{}", self.translate(rest)),
            _ => match target.split_once("jobs/?id=") {
                Some((list, id)) => format!("{list}jobs/?id={}", self.translate(id)),
                None => target.to_owned(),
            },
        };
        for count in [1400, 1700] {
            target = target
                .replace(&format!("<{count} four-digit ids>"), &vec!["9999"; count].join(","));
        }
        let mut request = Request::new(method, &target);
        for (name, value) in entry["headers"].as_object().into_iter().flatten() {
            request = request.with_header(name, value.as_str().unwrap());
        }
        if let Some(body) = entry.get("send") {
            request = request.with_json(body);
            request.body = body.as_str().map_or(request.body, |text| text.into());
        }
        match entry["as"].as_str().unwrap_or("admin") {
            "none" => request,
            "new token" => request.with_bearer(&self.new_token),
            "runner, wrong password" => request.with_basic("runner", "wrong"),
            user => request.with_basic(user, "password"),
        }
    }

    /// Whether `answer` has everything that was kept of the recording. Collects the ids to pair.
    fn agrees(&self, recorded: &Value, answer: &Value, pairs: &mut Vec<(String, String)>) -> bool {
        match (recorded, answer) {
            (Value::Object(fields), Value::Object(actual)) if fields.is_empty() => {
                actual.is_empty()
            }
            (Value::Object(fields), Value::Object(actual)) => fields.iter().all(|(key, value)| {
                let kind = recorded["type"].as_str().unwrap_or_default();
                if key == "lacks" {
                    let mut keys = value.as_array().unwrap().iter();
                    return keys.all(|key| !actual.contains_key(key.as_str().unwrap()));
                }
                let Some(actual) = actual.get(key) else { return false };
                match (key.as_str(), value.as_str().zip(actual.as_str())) {
                    ("id", _) if RUN_TYPES.contains(&kind) || kind == "o_auth2_access_token" => {
                        let (recorded, actual) = (value.to_string(), actual.to_string());
                        let fits = self.ids.get(&recorded).is_none_or(|known| *known == actual);
                        pairs.push((recorded, actual));
                        fits
                    }
                    ("id", _) if kind == "workflow_job_node" => {
                        pairs.push((format!("node {value}"), actual.to_string()));
                        true
                    }
                    ("retried_jobs", _) => {
                        self.translate(&value.to_string()).parse::<Value>().unwrap() == *actual
                    }
                    ("job_explanation", Some((ours, theirs))) => {
                        let digit = |c: char| c.is_ascii_digit();
                        ours.split(digit)
                            .filter(|it| !it.is_empty())
                            .eq(theirs.split(digit).filter(|it| !it.is_empty()))
                    }
                    _ => self.agrees(value, actual, pairs),
                }
            }),
            (Value::Array(rows), Value::Array(actual)) => {
                rows.len() == actual.len()
                    && rows.iter().zip(actual).all(|(a, b)| self.agrees(a, b, pairs))
            }
            _ => recorded == answer,
        }
    }

    fn check_frames(&mut self, recorded: &Value) -> Result<(), String> {
        let frames = self.sim.socket_frames(self.now, self.socket).into_iter();
        let frames = frames.map(|frame| frame.text.unwrap().parse::<Value>().unwrap());
        let sent: Value = frames.filter(|it| it.get("workflow_job_id").is_some()).collect();
        match self.agrees(recorded, &sent, &mut Vec::new()) {
            true => Ok(()),
            false => Err(format!("recorded the frames {recorded}\n  but got {sent}")),
        }
    }

    fn play(&mut self, entry: &Value) -> Result<Response, String> {
        let (request, began) = (self.request(entry), self.now);
        let mut first = None;
        while self.now - began < Duration::from_secs(60) {
            let response = self.sim.handle(self.now, &request).response;
            let text = String::from_utf8_lossy(&response.body).into_owned();
            let is_html = response.header("content-type").is_some_and(|it| it.contains("html"));
            let mut pairs = Vec::new();
            if entry["status"] == response.status
                && (entry.get("html").is_none() || is_html)
                && (request.method == "HEAD" || entry.get("text").is_none_or(|it| *it == text))
                && entry.get("body").is_none_or(|it| self.agrees(it, &response.json(), &mut pairs))
            {
                self.ids.extend(pairs);
                if response.status == 201
                    && let Some(token) = response.json()["token"].as_str()
                {
                    self.new_token = token.into();
                }
                return Ok(response);
            }
            first.get_or_insert(format!("{} {text}", response.status));
            if request.method != "GET" {
                break;
            }
            self.now += Duration::from_millis(100);
        }
        Err(format!("recorded {entry}\n  but got {}", first.unwrap()))
    }
}

fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// An object must have the keys that the recorded ones have, no others, and values of the same JSON types.
fn check_shape(object: &Value, form: &str, shapes: &Value, findings: &mut Findings) {
    for row in object["results"].as_array().into_iter().flatten() {
        check_shape(row, "row", shapes, findings);
    }
    let Some(kind) = object["type"].as_str() else { return };
    let name = if RUN_TYPES.contains(&kind) { format!("{kind} {form}") } else { kind.to_owned() };
    let Some(shape) = shapes[&name].as_object() else {
        findings.problems.insert(format!("no {name} was recorded"));
        return;
    };
    for key in shape.keys().chain(object.as_object().unwrap().keys()) {
        let recorded = shape.get(key).and_then(Value::as_str).unwrap_or("absent");
        let actual = object.get(key).map_or("absent", type_name);
        if !recorded.split('|').any(|it| it == actual) {
            findings
                .problems
                .insert(format!("{name}: `{key}` is {actual}, recorded as {recorded}"));
        }
    }
    findings.shapes_seen.insert(name);
}

/// Replays every session in a folder, and returns how many there were.
fn replay_all(folder: &Path, shapes: &Value) -> usize {
    let (mut findings, mut sessions) = (Findings::default(), 0);
    for file in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name()) {
        let Some(name) = file.to_str().unwrap().strip_suffix(".jsonl") else { continue };
        let mut replay = Replay::new(folder, name);
        sessions += 1;
        for (line, number) in fs::read_to_string(folder.join(&file)).unwrap().lines().zip(1..) {
            let entry: Value = serde_json::from_str(line).unwrap();
            let form = if line.contains("\"request\":\"GET") { "detail" } else { "created" };
            let played = match entry.get("frames") {
                Some(frames) => replay.check_frames(frames),
                None => replay
                    .play(&entry)
                    .map(|it| check_shape(&it.json(), form, shapes, &mut findings)),
            };
            if let Err(problem) = played {
                findings.problems.insert(format!("{name}.jsonl:{number}: {problem}"));
                break;
            }
        }
    }
    let unseen =
        shapes.as_object().unwrap().keys().filter(|it| !findings.shapes_seen.contains(*it));
    let unseen = unseen.map(|name| format!("no {name} was compared"));
    let problems: Vec<_> = findings.problems.iter().cloned().chain(unseen).collect();
    assert!(problems.is_empty(), "\n{}", problems.join("\n"));
    sessions
}

fn shapes_in(folder: &Path) -> Value {
    serde_json::from_slice(&fs::read(folder.join("shapes.json")).unwrap()).unwrap()
}

#[test]
fn answers_as_the_recorded_controller_did() {
    assert_eq!(replay_all(&folder(), &shapes_in(&folder())), 37);
}

#[test]
fn answers_as_the_recorded_ascender_did() {
    let ascender = folder().join("ascender");
    let (mut shapes, of_awx) = (shapes_in(&ascender), shapes_in(&folder()));
    for (name, shape) in shapes.as_object_mut().unwrap() {
        for (key, types) in of_awx[name].as_object().into_iter().flatten() {
            // Ascender sends these three too, but they were cut from its recordings.
            if ["job_args", "job_cwd", "job_env"].contains(&key.as_str()) {
                shape[key] = types.clone();
            }
            // Its fewer sessions did not catch these two in every state.
            if ["work_unit_id", "approval_expiration"].contains(&key.as_str()) {
                shape[key] = "null|string".into();
            }
        }
    }
    assert_eq!(replay_all(&ascender, &shapes), 16);
}

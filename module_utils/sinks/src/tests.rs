pub(crate) mod views;

use std::sync::mpsc;
use std::time::Duration;

use bide_controller::api::{RunKind, Status};
use bide_protocol::Secrets;
use bide_task::{Event, FindingKind, FindingView, Outcome, Report, RunView, Sink, finish_sinks};
use serde_json::{Value, json};

use self::views::{approval, node, run};
use crate::events_file::EventsFile;
use crate::formatter::EventFormatter;
use crate::options::{Filter, Progress, SinkOptions};
use crate::progress::{Format, ProgressLines};
use crate::request_log::RequestLog;
use crate::writer::BackgroundWriter;

const EVERYTHING: Filter =
    Filter { status: true, preparing: true, output: true, requests: true, warnings: true };

pub(crate) fn options(args: Value) -> SinkOptions {
    let (no_log, verbosity) =
        (args["_ansible_no_log"] == true, args["_ansible_verbosity"].as_u64().unwrap_or(0) as u8);
    SinkOptions { no_log, verbosity, waits: true, ..serde_json::from_value(args).unwrap() }
}

fn artifacts(values: Value) -> Event {
    Event::Artifacts {
        path: Some("build".into()),
        job_id: 8,
        artifacts: values.as_object().unwrap().clone().into(),
    }
}

fn request(url: &str) -> Event {
    Event::Request {
        method: "GET".into(),
        url: url.into(),
        answer: "200".into(),
        took: Duration::from_micros(12_345),
    }
}

/// Every kind of event.
fn story() -> Vec<Event> {
    vec![
        request("https://awx.test/api/"),
        Event::Launched(run(Status::Pending)),
        Event::Status(run(Status::Running)),
        Event::Queued {
            path: Some("build".into()),
            job_id: 8,
            reason: "Not enough capacity.".into(),
        },
        Event::Node(node("build", RunKind::Job, Some((8, Status::Running)))),
        Event::Graph(Vec::new()),
        Event::Output {
            path: Some("build".into()),
            job_id: 8,
            text: "\x1b[32mok: [web1]\x1b[0m\r\n\r\n  done\n".into(),
        },
        Event::Node(node("build", RunKind::Job, Some((8, Status::Successful)))),
        artifacts(json!({"version": "1.2.3"})),
        Event::Node(node("gate", RunKind::WorkflowApproval, Some((9, Status::Pending)))),
        Event::Approval(approval(Outcome::AwaitingApproval, None)),
        Event::Retry { cause: "GET /api/ gave 502.".into(), delay: Duration::from_millis(500) },
        Event::Heartbeat {
            waited: Duration::from_secs(7500),
            state: "workflow job 7 is running".into(),
        },
        Event::Approval(approval(Outcome::Denied, Some("alice"))),
        Event::Node(node("deploy", RunKind::Job, None)),
        Event::Finding(FindingView {
            kind: FindingKind::NoHosts,
            job_id: Some(7),
            path: Some("build".into()),
            message: "Mind the gap.".into(),
            fails: false,
        }),
        Event::Warning("Mind the gap.".into()),
        Event::Canceling { job_id: 7 },
        Event::Status(run(Status::Canceled)),
    ]
}

fn feed(sink: &dyn Sink, events: &[Event]) {
    events.iter().for_each(|event| sink.accept(event));
    let mut report = Report::failure(Outcome::Canceled, "The workflow was canceled.");
    report.run = Some(run(Status::Canceled));
    assert_eq!(finish_sinks(report, &Secrets::default(), [sink]).warnings, []);
}

fn progress(events: &[Event], secrets: &Secrets, format: Format) -> String {
    let (sender, written) = mpsc::channel();
    let writer = BackgroundWriter::new(move |bytes| {
        sender.send(bytes.to_vec()).map_err(std::io::Error::other)
    });
    feed(&ProgressLines::new(secrets, EVERYTHING, format, writer), events);
    String::from_utf8(written.try_iter().flatten().collect()).unwrap()
}

/// What a file that held `before` holds after a task with these options.
fn file(events: &[Event], secrets: &Secrets, before: &str, mut args: Value) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, before).unwrap();
    args["events_file"] = json!(file.path());
    feed(&EventsFile::begin("job_wait", &options(args), secrets).unwrap(), events);
    std::fs::read_to_string(&file).unwrap()
}

fn snapshot_file(name: &str, text: &str) {
    let filters = [
        (
            r#""time":"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z","task":"[0-9a-f]{16}""#,
            r#""time":"TIME","task":"TASK""#,
        ),
        (r#"(bide |"bide":")\d[^ "]+"#, "${1}VERSION"),
    ];
    let text = filters.into_iter().fold(text.to_owned(), |text, (pattern, stable)| {
        regex_lite::Regex::new(pattern).unwrap().replace_all(&text, stable).into_owned()
    });
    insta::assert_snapshot!(name, text);
}

#[test]
fn each_event_has_its_sentence() {
    insta::assert_snapshot!(progress(&story(), &Secrets::default(), Format::Plain));
}

#[test]
fn the_relay_marks_requests_as_verbose() {
    let events = [request("/api/"), Event::Canceling { job_id: 7 }];
    insta::assert_snapshot!(progress(&events, &Secrets::default(), Format::Relay), @r#"
    {"message":"GET /api/: 200 (12 ms)","verbosity":3}
    {"message":"canceling run 7","verbosity":0}
    "#);
}

#[test]
fn each_event_has_its_record() {
    let args = json!({"progress": "output", "_ansible_verbosity": 3});
    snapshot_file("records", &file(&story(), &Secrets::default(), "", args));
}

#[test]
fn under_no_log_the_file_tells_only_how_the_task_ended() {
    let args = json!({"progress": "output", "_ansible_verbosity": 3, "_ansible_no_log": true});
    snapshot_file("records_under_no_log", &file(&story(), &Secrets::default(), "", args));
}

#[test]
fn a_line_that_another_writer_left_unfinished_does_not_spoil_ours() {
    for before in ["{\"type\":", "{\"type\":\n"] {
        let text = file(&[], &Secrets::default(), before, json!({}));
        assert!(text.starts_with("{\"type\":\n{\"type\":\"version\""), "{text}");
    }
}

#[test]
fn secrets_are_masked_before_a_message_is_cut_and_after_colors_are_removed() {
    let secrets = Secrets::default();
    ["hunter2-hunter2", "pa\"ss\nword", "424242"].iter().for_each(|secret| secrets.add(secret));
    let events = [
        Event::Retry {
            cause: "x".repeat(965) + "hunter2-hunter2" + &"y".repeat(99),
            delay: Duration::ZERO,
        },
        Event::Output {
            path: None,
            job_id: 8,
            text: "hunter2\x1b[0m-hunter2\npa\"ss\nword\n".into(),
        },
        artifacts(json!({"pin": 424_242, "status": "pa\"ss\nword", "hunter2-hunter2": 1})),
    ];
    let lines = progress(&events, &secrets, Format::Plain);
    assert!(lines.contains("x********yyyyy...\n"), "{lines}");
    for text in [lines, file(&events, &secrets, "", json!({"progress": "output"}))] {
        assert!(text.contains("job 8 | ********"), "{text}");
        assert!(!["hunter", "word", "4242"].iter().any(|piece| text.contains(piece)), "{text}");
    }
}

#[test]
fn attaching_has_its_own_line_and_keeps_the_event_type() {
    let events = [Event::Attached(run(Status::Running))];
    let line = progress(&events, &Secrets::default(), Format::Plain);
    assert_eq!(line, "workflow job 7 'Release': attached. https://awx.test/7\n");
    let text = file(&events, &Secrets::default(), "", json!({}));
    let record: Value = serde_json::from_str(text.lines().nth(1).unwrap()).unwrap();
    assert_eq!(record["type"], "launched");
}

#[test]
fn server_text_cannot_act_on_a_terminal_or_split_a_line() {
    let name = "a\x1b[2Jb\u{9b}2Jc\u{2028}d\u{202e}e\x7f\né";
    let events = [Event::Launched(RunView { name: name.into(), ..run(Status::Pending) })];
    let line = progress(&events, &Secrets::default(), Format::Plain);
    assert_eq!(line, "workflow job 7 'abc de é': launched. https://awx.test/7\n");

    let text = file(&events, &Secrets::default(), "", json!({}));
    let line = text.lines().nth(1).unwrap();
    assert_eq!(bide_protocol::printable(line), line);
    assert_eq!(serde_json::from_str::<Value>(line).unwrap()["run"]["name"], name);
}

#[test]
fn a_line_holds_no_ci_command_and_its_record_is_exact() {
    let text = "##vso[task.complete]";
    let events = [
        // The command forms only when the colon after the path is added.
        Event::Node(node("::error:", RunKind::Job, None)),
        Event::Output { path: Some("::error::x".into()), job_id: 8, text: text.into() },
    ];
    assert_eq!(
        progress(&events, &Secrets::default(), Format::Plain),
        ":\\:error:: not reached\n:\\:error::x | ##vso\\[task.complete]\n"
    );
    let lines = file(&events, &Secrets::default(), "", json!({"progress": "output"}));
    assert!(!lines.contains("##vso["), "{lines}");
    assert_eq!(serde_json::from_str::<Value>(lines.lines().nth(2).unwrap()).unwrap()["text"], text);
}

#[test]
fn the_options_decide_what_is_displayed() {
    let shown = |args| options(args).display_filter(Progress::Status);
    let nothing = Filter::default();
    assert_eq!(
        shown(json!({"_ansible_verbosity": 2})),
        Filter { status: true, preparing: true, warnings: true, ..nothing }
    );
    assert_eq!(
        shown(json!({"progress": "none", "_ansible_verbosity": 3})),
        Filter { requests: true, warnings: true, ..nothing }
    );
    assert_eq!(shown(json!({"progress": "output", "_ansible_verbosity": 4})), EVERYTHING);
    assert_eq!(
        shown(json!({"progress": "output", "_ansible_verbosity": 4, "_ansible_no_log": true})),
        nothing
    );
}

#[test]
fn the_request_log_keeps_its_two_ends() {
    let (log, mut report) = (RequestLog::new(&Secrets::default()), Report::default());
    (1..=250).for_each(|number| log.accept(&request(&format!("/{number}"))));
    log.add_to(&mut report);
    let lines = json!(report)["request_log"].as_array().unwrap().clone();
    assert_eq!(lines.len(), 201);
    assert_eq!(
        lines[99..102],
        ["GET /100: 200 (12 ms)", "... 50 left out", "GET /151: 200 (12 ms)"]
    );
}

#[test]
fn a_task_that_does_not_wait_still_shows_how_it_prepares() {
    let filter =
        SinkOptions { waits: false, ..options(json!({})) }.display_filter(Progress::Status);
    let (formatter, mut lines) = (EventFormatter::new(&Secrets::default(), filter), Vec::new());
    for event in [Event::Preparing("reading run 7".to_owned()), Event::Canceling { job_id: 7 }] {
        formatter.format(&event, |line| lines.push(line.message));
    }
    assert_eq!(lines, ["reading run 7"]);
}

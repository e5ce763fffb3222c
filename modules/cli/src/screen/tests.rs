#[path = "../../../../module_utils/sinks/src/tests/views.rs"]
mod views;

use std::sync::mpsc;
use std::time::Duration;

use bide_controller::api::{RunKind, Status};
use bide_protocol::{Secrets, printable};
use bide_sinks::{BackgroundWriter, Filter};
use bide_task::{
    ApprovalView, Details, Diff, Event, NodeView, Outcome, Redact, Report, RunView, Running, Sink,
    Tally, UsualTimes,
};
use serde_json::json;

use super::live::LiveView;
use super::*;

const WIDE: Screen = Screen { width: 80, height: 24, has_color: false, has_unicode: true };
const STATUS: Filter =
    Filter { status: true, preparing: true, output: false, requests: false, warnings: true };
const HOSTILE: &str =
    "a\"] --> x[\"<b>%%{init}%% `*m*` fa:fa-x direction TB\x1b[2J\nhun\x1b[0mter2";

fn secrets() -> Secrets {
    let secrets = Secrets::default();
    secrets.add("hunter2");
    secrets
}

fn run(name: &str) -> RunView {
    RunView { name: name.into(), elapsed: 100.0, started_at: None, ..views::run(Status::Running) }
}

fn node(path: &str, status: Option<Status>) -> NodeView {
    let kind = if path.ends_with("gate") { RunKind::WorkflowApproval } else { RunKind::Job };
    let node = views::node(path, kind, status.clone().map(|status| (8, status)));
    NodeView {
        parent: path.rsplit_once('/').map(|(parent, _)| parent.into()),
        name: None,
        outcome: status.map_or(Outcome::Unfinished, |_| node.outcome),
        elapsed: node.elapsed.map(|_| 42.0),
        ui_url: None,
        ..node
    }
}

fn gate(outcome: Outcome) -> Event {
    let path = Some("inner/gate".into());
    Event::Approval(ApprovalView { path, expires_at: None, ..views::approval(outcome, None) })
}

fn graph(inner: Option<Status>) -> Event {
    Event::Graph(vec![
        node("build", Some(Status::Successful)),
        node("lint", Some(Status::Failed)),
        NodeView { outcome: Outcome::NotReached, ..node("docs", None) },
        node("静的解析-with-a-rather-long-name", Some(Status::Running)),
        NodeView { failure_nodes: vec!["rollback".into()], ..node("inner", inner) },
        NodeView {
            success_nodes: vec!["inner/deploy".into()],
            ..node("inner/gate", Some(Status::Pending))
        },
        node("inner/deploy", None),
        node("rollback", None),
    ])
}

fn at(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

/// A workflow that is held at a nested approval.
fn live_view() -> LiveView {
    let mut live_view = LiveView::new(&secrets(), STATUS);
    live_view.note(&Event::Status(run("Release")), at(0));
    live_view.note(&graph(None), at(0));
    live_view.note(&graph(Some(Status::Running)), at(20));
    live_view.note(&gate(Outcome::AwaitingApproval), at(20));
    live_view
}

fn frame(live_view: &LiveView, screen: Screen) -> String {
    live_view.frame(&screen, at(25)).into_iter().map(|line| line.text + "\n").collect()
}

#[test]
fn the_live_tree_on_each_kind_of_terminal() {
    let screens = [
        WIDE,
        Screen { width: 46, ..WIDE },
        Screen { width: 30, ..WIDE },
        Screen { height: 8, has_unicode: false, ..WIDE },
        Screen { has_color: true, ..WIDE },
    ];
    let frames = screens
        .map(|screen| format!("{screen:?}\n{}", frame(&live_view(), screen).replace('\x1b', "␛")));
    insta::assert_snapshot!(frames.join("\n"));
}

#[test]
fn a_frame_is_counted_right_and_fits_any_screen() {
    let live_view = live_view();
    for (width, height) in (1..90).flat_map(|width| [1, 2, 3, 6, 24].map(|height| (width, height)))
    {
        let screen = Screen { width, height, has_color: true, ..WIDE };
        let frame = live_view.frame(&screen, at(25));
        assert!(frame.iter().all(|line| printable(&line.text).width() == line.width));
        let rows: usize = frame.iter().map(|line| screen.rows(line.width)).sum();
        assert!(rows < height, "{rows} rows on {screen:?}");
    }
}

#[test]
fn a_redraw_climbs_over_the_last_frame_and_only_after_a_change() {
    let mut live_view = live_view();
    live_view.redraw(&WIDE, at(25));
    assert_eq!(live_view.redraw(&WIDE, at(25)), "");

    live_view.note(&gate(Outcome::Approved), at(25));
    live_view.note(&Event::Canceling { job_id: 7 }, at(25));
    let text = live_view.redraw(&WIDE, at(25));
    assert!(
        text.starts_with("\r\x1b[10A\x1b[K \x1b[J\rcanceling run 7\n● workflow job 7"),
        "{text:?}"
    );
    assert!(!text.contains("https://awx.test/9"));
}

#[test]
fn the_live_view_leaves_its_lines_and_no_tree() {
    let (sender, written) = mpsc::channel();
    let writer = BackgroundWriter::new(move |bytes| {
        sender.send(bytes.to_vec()).map_err(std::io::Error::other)
    });
    let live = Live::new(&secrets(), STATUS, writer, || WIDE);
    live.accept(&Event::Status(run("Release")));
    live.accept(&Event::Canceling { job_id: 7 });
    assert_eq!(bide_task::finish_sinks(Report::default(), &secrets(), [&live as _]).warnings, []);
    let text = String::from_utf8(written.try_iter().flatten().collect()).unwrap();
    assert_eq!(text.matches("canceling run 7\n").count(), 1);
    assert!(!text.rsplit("\x1b[J").next().unwrap().contains("Release"), "{text:?}");
}

#[test]
fn server_text_stays_text() {
    let mut live_view = LiveView::new(&secrets(), STATUS);
    live_view.note(&Event::Status(run("\x1b[2Jhunter2")), at(0));
    live_view.note(&Event::Graph(vec![node("\x1b]0;title\x07hunter2", None)]), at(0));

    let mut report = Report::default();
    (report.run, report.nodes) = (Some(run("Release")), Some(vec![node(HOSTILE, None)]));
    let artifacts =
        json!({"\x1b[2Jkey": HOSTILE, "pin": ["hunter2"]}).as_object().cloned().map(Into::into);
    report.details = Some(Details { artifacts, ..Details::default() });
    let result = report.for_screen(&secrets());
    insta::assert_snapshot!(
        [
            frame(&live_view, WIDE),
            summary::draw(&result, &WIDE),
            mermaid::draw(result.run.as_ref(), result.nodes.as_ref().unwrap())
        ]
        .join("\n")
    );
}

#[test]
fn the_live_tree_holds_no_ci_command() {
    let mut live_view = LiveView::new(&secrets(), STATUS);
    live_view.note(&Event::Status(run("##[error]")), at(0));
    live_view.note(&Event::Graph(vec![node("##vso[x]", None)]), at(0));
    let text = live_view.redraw(&WIDE, at(0));
    assert!(text.contains(r"'##\[error]'") && text.contains(r"##vso\[x]"), "{text}");
}

#[test]
fn a_wait_that_was_cut_short_shows_no_stale_time() {
    let heading = |failed| {
        let mut report = Report::default();
        (report.run, report.failed) = (Some(run("Release")), failed);
        summary::draw(&report, &WIDE)
    };
    assert!(heading(false).starts_with("● workflow job 7 'Release'  running  1m40s\n"));
    assert_eq!(heading(true), "● workflow job 7 'Release'  running\n");
}

fn migrating(path: Option<&str>) -> Vec<Running> {
    vec![Running {
        path: path.map(Into::into),
        job_id: 8,
        play: Some("Deploy".into()),
        task: "Migrate\x1b[2J hunter2".into(),
        hosts: ["web3".to_owned()].into(),
        seconds: Some(235),
    }]
}

#[test]
fn a_job_shows_its_play_its_task_and_a_bar() {
    let mut live_view = LiveView::new(&secrets(), STATUS);
    live_view.note(&Event::Status(RunView { kind: RunKind::Job, ..run("Deploy") }), at(0));
    live_view.note(&Event::Usual(UsualTimes { run: Some(40.0), ..UsualTimes::default() }), at(0));
    live_view.note(
        &Event::Running { tasks: migrating(None), tally: Some(Tally { done: 3, total: 4 }) },
        at(20),
    );
    let lines = [
        "● job 7 'Deploy'  running  2m05s  usually 40s\n",
        "  play 'Deploy'  ███████████████░░░░░ 3 of 4 hosts done\n",
        "  in 'Migrate ********' on web3 for 4m00s\n",
    ];
    assert_eq!(frame(&live_view, WIDE), lines.concat());
    for (width, height) in (1..60).flat_map(|width| [1, 2, 3, 6].map(|height| (width, height))) {
        let frame = live_view.frame(&Screen { width, height, ..WIDE }, at(25));
        assert!(frame.len() < height && frame.iter().all(|line| line.text.width() <= width));
    }
}

#[test]
fn a_node_shows_its_usual_time_and_its_task_while_it_runs() {
    let mut live_view = LiveView::new(&secrets(), STATUS);
    live_view.note(&Event::Status(run("Release")), at(0));
    live_view.note(
        &Event::Usual(UsualTimes { run: None, nodes: [("deploy".to_owned(), 180.0)].into() }),
        at(0),
    );
    live_view.note(&Event::Running { tasks: migrating(Some("deploy")), tally: None }, at(20));
    for (status, is_shown) in [(Status::Running, true), (Status::Successful, false)] {
        live_view.note(&Event::Graph(vec![node("deploy", Some(status))]), at(20));
        let frame = frame(&live_view, WIDE);
        assert!(
            frame.contains("s  usually 3m00s\n")
                && frame.contains("  deploy in 'Migrate") == is_shown,
            "{frame}"
        );
    }
}

#[test]
fn a_diff_has_colors_and_none_of_its_own() {
    let (task, hosts, diff) =
        ("Motd".into(), ["db2".to_owned()].into(), "@@ -1 +1 @@\n-old\n+new\x1b[2J\n".into());
    let details =
        Details { diffs: Some(vec![Diff { path: None, task, hosts, diff }]), ..Details::default() };
    let report = Report { details: Some(details), ..Report::default() }.for_screen(&secrets());
    let text = summary::draw(&report, &Screen { has_color: true, ..WIDE }).replace('\x1b', "");
    assert!(
        text.ends_with(
            "'Motd' on 1 host: db2[0m\n    [36m@@ -1 +1 @@[0m\n    [31m-old[0m\n    [32m+new[0m\n"
        ),
        "{text}"
    );
}

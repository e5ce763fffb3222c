use bide_controller::api::{RunKind, Status, Vote};
use bide_protocol::{Message, Secrets};
use bide_task::{
    ApprovalView, Cause, Details, Failure, JobEntry, NodeTask, NodeView, Outcome, Report, RunView,
    finish_sinks,
};
use serde_json::{Value, json};

use super::markdown::{block, code, link};
use super::summary::MAX_FILE_BYTES;
use super::{ReportFiles, annotations};
use crate::tests::options;
use crate::tests::views::{approval, node, run};

const SECRET: &str = "hunter2-hunter2";

fn secrets() -> Secrets {
    let secrets = Secrets::default();
    secrets.add(SECRET);
    secrets
}

struct Written {
    summary: String,
    junit: String,
    outputs: String,
    warnings: Vec<String>,
}

/// What the files hold after a task that ends with `report`, if each held `before`.
fn write(report: &Report, before: &str, mut args: Value) -> Written {
    let folder = tempfile::tempdir().unwrap();
    let names = ["summary_file", "junit_file", "outputs_file"];
    for name in names {
        std::fs::write(folder.path().join(name), before).unwrap();
        args[name] = json!(folder.path().join(name));
    }
    let sink = ReportFiles::new(&options(args), &secrets()).unwrap();
    let warnings = finish_sinks(report.clone(), &secrets(), [&sink as _])
        .warnings
        .iter()
        .map(Message::text)
        .collect();
    let [summary, junit, outputs] =
        names.map(|name| std::fs::read_to_string(folder.path().join(name)).unwrap());
    Written { summary, junit, outputs, warnings }
}

fn everything(report: &Report, args: Value) -> String {
    let Written { summary, junit, outputs, .. } = write(report, "", args);
    [summary, junit, outputs].join("-----\n")
}

fn failure(path: &str, id: u64, msg: &str) -> Failure {
    Failure {
        path: Some(path.into()),
        job_id: Some(id),
        cause: Cause::plain(msg),
        handled: false,
        recovered: false,
        ui_url: format!("https://awx.test/{id}"),
        kind: Some(RunKind::Job),
    }
}

fn details(failures: Vec<Failure>, artifacts: Value) -> Option<Details> {
    let mut details =
        Details { artifacts: artifacts.as_object().cloned().map(Into::into), ..Details::default() };
    details.failures.get_or_insert_default().listed = failures;
    Some(details)
}

fn failed_release() -> Report {
    let job = |path, id, status| node(path, RunKind::Job, Some((id, status)));
    let mut report = Report::failure(Outcome::Failed, "The Workflow Job - Release, failed.");
    report.run = Some(RunView { launched_by: Some("ci".into()), ..run(Status::Failed) });
    report.resumed_from = Some(1);
    report.graph = vec![
        NodeView {
            carried_over: true,
            ui_url: Some("https://awx.test/2".into()),
            outcome: Outcome::Successful,
            ..node("build", RunKind::Job, None)
        },
        NodeView { always_nodes: vec!["gate".into()], ..job("lint", 8, Status::Error) },
        NodeView {
            success_nodes: vec!["inner".into()],
            ..node("gate", RunKind::WorkflowApproval, Some((9, Status::Successful)))
        },
        NodeView {
            success_nodes: vec!["inner-notes".into()],
            ..node("inner", RunKind::WorkflowJob, Some((10, Status::Failed)))
        },
        NodeView { parent: Some("inner".into()), ..job("inner/deploy", 11, Status::Failed) },
        node("inner-notes", RunKind::Job, None),
    ];
    let vote = Vote {
        user: Some("alice".into()),
        vote: Some("approve".into()),
        comment: Some("Ship it".into()),
    };
    report.approvals = Some(vec![ApprovalView {
        votes: Some(vec![vote]),
        ..approval(Outcome::Approved, Some("alice"))
    }]);
    let cause = Cause {
        host: Some("web2".into()),
        task: Some("Migrate".into()),
        rc: Some(28),
        stderr: Some("writing 100%\ndisk full".into()),
        ..Cause::plain("non-zero return code")
    };
    let failures = vec![
        Failure { cause, ..failure("inner/deploy", 11, "") },
        Failure { handled: true, ..failure("lint", 8, "No pod") },
    ];
    report.details = details(failures, json!({"version": "1.2.3", "hosts": ["web1"]}));
    report.warnings = vec!["The limit does not reach lint.".into()];
    report
}

#[test]
fn the_reports_of_a_failed_workflow() {
    let report = failed_release();
    let annotations = annotations(&report, &secrets());
    insta::assert_snapshot!(everything(&report, json!({})) + "-----\n" + &annotations);
}

#[test]
fn the_reports_of_many_runs() {
    let mut report = Report::failure(Outcome::Failed, "3 of 4 runs did not succeed.");
    let job = |id, status| JobEntry::from(RunView { id, kind: RunKind::Job, ..run(status) });
    let mut failed = job(2, Status::Failed);
    failed.msg = Some("job 2: disk full.".into());
    let missing = JobEntry::new(4, None, Outcome::NotFound);
    report.jobs = Some(vec![job(1, Status::Successful), failed, job(3, Status::Running), missing]);
    insta::assert_snapshot!(everything(&report, json!({})));

    (report.failed, report.outcome) = (false, Outcome::Successful);
    assert!(write(&report, "", json!({})).junit.contains(r#"failures="0" errors="0" skipped="3""#));
}

#[test]
fn under_no_log_the_reports_tell_only_the_outcome() {
    insta::assert_snapshot!(everything(&failed_release(), json!({"_ansible_no_log": true})));
}

#[test]
fn server_text_stays_text_and_secrets_are_masked() {
    let text = "</a>&\"`` [x](y) $HOME 'q' \u{fffe}\r\nid=0\n::error::x hunter2\x1b[0m-hunter2";
    let status = Status::Other(text.into());
    let mut report = Report::failure(Outcome::WaitTimeout, text);
    report.run = Some(RunView { name: text.into(), ..run(status.clone()) });
    report.graph = vec![node(text, RunKind::Job, Some((8, status)))];
    report.approval =
        Some(ApprovalView { name: text.into(), ..approval(Outcome::Denied, Some(text)) });
    report.details =
        details(vec![failure(text, 8, text)], json!({"note": "$HOME 'q'\nid=0", SECRET: SECRET}));
    report.warnings = vec![text.into()];
    let all = everything(&report, json!({})) + "-----\n" + &annotations(&report, &secrets());
    assert!(!all.contains("hunter"), "{all}");
    insta::assert_snapshot!(all);
}

#[test]
fn a_wait_on_one_node_has_cases_only_for_its_verdict_and_its_hosts() {
    let mut report = failed_release();
    report.node_task = Some(NodeTask::new(Some(7)));
    let junit = write(&report, "", json!({})).junit;
    assert!(junit.matches("<testcase ").count() == 2 && junit.contains("host web2"), "{junit}");
}

#[test]
fn the_junit_file_is_replaced_and_the_others_go_on_from_a_new_line() {
    let written = write(&failed_release(), "earlier=1", json!({}));
    assert!(written.junit.starts_with("<?xml"));
    assert!(written.summary.starts_with("earlier=1\n\n### "));
    assert!(written.outputs.starts_with("earlier=1\nid=7\n"));
}

#[test]
fn a_summary_is_cut_between_its_parts_to_fit_what_earlier_tasks_left() {
    let report = failed_release();
    let whole = write(&report, "", json!({})).summary;
    for room in (0..whole.len()).step_by(97).chain([whole.len() - 1, whole.len()]) {
        // The line break that is missing takes one byte.
        let before = "x".repeat(MAX_FILE_BYTES - room - 1);
        let Written { summary, warnings, .. } = write(&report, &before, json!({}));
        assert!(summary.len() <= MAX_FILE_BYTES);
        let added = summary.strip_prefix(&before).unwrap();
        assert_eq!(added.matches("```").count() % 2, 0, "{added}");
        let is_cut = room < whole.len();
        assert_eq!(added.ends_with(&whole), !is_cut);
        assert_eq!(added.contains("The rest is left out"), is_cut && room > 0, "{room}");
        assert_eq!(warnings.concat().contains("its limit of 1 MiB"), is_cut);
    }
}

#[test]
fn a_large_workflow_keeps_its_failed_nodes_and_gets_no_graph_that_mermaid_would_refuse() {
    let summary = |count: u64, edges: usize| {
        let mut report = failed_release();
        let job = |id| node(&format!("n{id}"), RunKind::Job, Some((id, Status::Successful)));
        let mut nodes: Vec<NodeView> = (0..count).map(job).collect();
        nodes[0].success_nodes = (1..=edges).map(|id| format!("n{id}")).collect();
        nodes.push(node("last", RunKind::Job, Some((count, Status::Failed))));
        report.graph = nodes;
        write(&report, "", json!({})).summary
    };
    assert!(summary(600, 500).contains("```mermaid"));
    assert!(summary(600, 501).contains("The graph of 601 nodes is too large to draw."));
    let huge = summary(2000, 0);
    assert!(!huge.contains("```mermaid") && huge.len() < 20_000);
    assert!(huge.contains("#### Nodes\n\n- ❌ `last`") && huge.contains("- and 1801 more"));
}

#[test]
fn code_outlasts_any_backticks_in_it() {
    assert_eq!([code(""), code("a``b"), code("`")], ["`  `", "```a``b```", "`` ` ``"]);
    assert_eq!(block("text", "```\nx"), "````text\n```\nx\n````\n");
    let (kept, fence) = ("`".repeat(32), "`".repeat(33));
    assert_eq!(block("", &"`".repeat(300)), format!("{fence}\n{kept}\n{fence}\n"));
    assert_eq!(link("job 7", "https://h/a (b)"), "[job 7](https://h/a%20%28b%29)");
}

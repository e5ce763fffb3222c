//! How runs and workflows behave over time.

use std::time::Duration;

use bide_sim::Status::*;
use serde_json::json;

use crate::client::Client;

#[test]
fn a_job_moves_on_at_exact_times_however_rarely_it_is_read() {
    let mut it = Client::new(
        "controller: {scheduler_delay: 1}\njob_templates: [{name: A, run: {queued: 2, duration: 10}}]",
    );
    let id = it.at(100.0).launch("job_templates/1", json!({}));
    assert_eq!(it.sim.next_event_at(), Some(Duration::from_secs(103)));
    for (time, status) in [(102.9, Pending), (103.0, Waiting), (104.0, Running), (113.999, Running)]
    {
        assert_eq!(it.at(time).run(id).status, status, "at {time}");
    }
    let job = it.at(5000.0).get("jobs/1/");
    assert_eq!(
        (&job["finished"], &job["elapsed"]),
        (&json!("2026-01-01T00:01:54.000000Z"), &json!(10.0))
    );
    assert_eq!(it.sim.next_event_at(), None);
}

#[test]
fn a_lost_event_keeps_the_flag_false_for_good() {
    let mut it = Client::new(
        "job_templates: [{name: A, run: {lost_events: [4]}}]\nruns: [{job_template: A}]",
    );
    let job = it.at(9999.0).get("jobs/1/");
    assert_eq!(
        (&job["status"], &job["event_processing_finished"]),
        (&json!("successful"), &json!(false))
    );
    assert_eq!(it.column("jobs/1/job_events/", "counter"), json!([1, 2, 3, 5, 6]));
}

#[test]
fn output_grows_while_the_job_runs_and_stops_at_a_cancel() {
    let mut it = Client::new(
        "job_templates: [{name: A, run: {duration: 10, output_lines: 10, output_width: 8, cancel_delay: 2}}]\nruns: [{job_template: A}]",
    );
    assert!(it.at(2.5).text("jobs/1/stdout/?format=txt").ends_with("line 2 .\nline 3 .\n"));
    assert_eq!(it.status("POST", "jobs/1/cancel/"), 202);
    assert_eq!(it.at(4.4).run(1).status, Running);
    assert_eq!(it.at(60.0).run(1).finished, Some(Duration::from_millis(4500)));
    assert!(it.text("jobs/1/stdout/?format=txt").ends_with("line 5 .\n"));
    assert_eq!(it.get("jobs/1/job_host_summaries/")["count"], 0);
}

#[test]
fn a_cancel_just_after_the_launch_is_lost() {
    let mut it = Client::new(
        "job_templates: [{name: A, run: {duration: 60, lose_cancels_for: 1}}]\nruns: [{job_template: A}]",
    );
    assert_eq!(it.at(0.5).status("POST", "jobs/1/cancel/"), 202);
    assert_eq!(it.at(5.0).run(1).status, Running);
    assert_eq!(it.status("POST", "jobs/1/cancel/"), 202);
    assert_eq!(it.at(6.0).run(1).status, Canceled);
}

#[test]
fn an_exclusive_template_runs_its_jobs_in_turn() {
    let mut it = Client::new(
        "job_templates: [{name: A, allow_simultaneous: false, run: {duration: 40}}]\nruns: [{job_template: A, count: 3}]",
    );
    assert_eq!(it.at(29.0).get("jobs/2/")["job_explanation"], "");
    assert_eq!(it.at(30.0).get("jobs/2/")["job_explanation"], "waiting for job-1 to finish");
    let starts: Vec<_> =
        it.at(200.0).sim.runs().iter().map(|run| run.started.unwrap().as_secs()).collect();
    assert_eq!(starts, [0, 40, 80]);
}

#[test]
fn output_over_a_mebibyte_needs_a_download() {
    let mut it = Client::new(
        "job_templates: [{name: A, run: {output_lines: 300, output_width: 4000}}]\nruns: [{job_template: A, age: 9}]",
    );
    assert!(
        it.text("jobs/1/stdout/?format=txt")
            .starts_with("Standard Output too large to display (1200")
    );
    assert_eq!(it.get("jobs/1/stdout/?format=json&start_line=-5")["range"]["absolute_end"], 1);
    assert!(it.text("jobs/1/stdout/?format=txt_download").len() > 1_200_000);
    for (query, length) in [("", 1024), ("&no_truncate=1", 4000)] {
        let stdout = it.column(&format!("jobs/1/job_events/?counter=9{query}"), "stdout");
        assert_eq!(stdout[0].as_str().unwrap().chars().count(), length);
    }
}

#[test]
fn stdout_is_sliced_by_lines_in_json_only() {
    let mut it = Client::new(
        "job_templates: [{name: A, run: {stdout: \"a\\nb\\nc\"}}]\nruns: [{job_template: A, age: 9}]",
    );
    for (query, start, end, content) in [
        ("start_line=1&end_line=2", 1, 2, "b\n"),
        ("start_line=-1", 2, 3, "c\n"),
        ("start_line=9", 9, 3, ""),
    ] {
        let expected =
            json!({"range": {"start": start, "end": end, "absolute_end": 3}, "content": content});
        assert_eq!(it.get(&format!("jobs/1/stdout/?format=json&{query}")), expected);
    }
    assert_eq!(it.text("jobs/1/stdout/?format=txt&start_line=1"), "a\nb\nc\n");
}

#[test]
fn events_carry_what_each_host_returned() {
    let mut it = Client::new(
        "inventories: [{name: I, hosts: [a, b, c]}]
job_templates:
  - name: A
    run:
      tasks:
        - {name: Reach, result: unreachable, hosts: [a]}
        - {name: Hide, result: failed, hosts: [b], no_log: true, msg: hunter2}
        - {name: Loop, result: failed, items: [x, z], failed_items: [z], msg: bad, rc: 3}
runs: [{job_template: A, age: 9}]",
    );
    let data = it.column(
        "jobs/1/job_events/?event__in=runner_on_unreachable,runner_on_failed,runner_item_on_failed",
        "event_data",
    );
    assert_eq!(data[0]["res"]["unreachable"], true);
    assert!(data[1]["res"]["censored"].is_string());
    assert_eq!(
        (&data[2]["res"]["item"], &data[2]["res"]["msg"], &data[2]["res"]["rc"]),
        (&json!("z"), &json!("bad"), &json!(3))
    );
    assert_eq!(data[3]["res"]["msg"], "One or more items failed");
    assert!(!it.text("jobs/1/job_events/?page_size=200").contains("hunter2"));
    assert_eq!(it.get("jobs/1/")["host_status_counts"], json!({"dark": 1, "failures": 2}));
}

#[test]
fn a_play_without_hosts_succeeds() {
    let mut it = Client::new(
        "job_templates: [{name: A, run: {no_hosts_matched: true}}]\nruns: [{job_template: A, age: 9}]",
    );
    assert_eq!(it.run(1).status, Successful);
    assert!(it.text("jobs/1/stdout/?format=txt").contains("skipping: no hosts matched"));
    assert_eq!(it.get("jobs/1/job_host_summaries/")["count"], 0);
}

#[test]
fn slices_share_out_the_hosts_and_the_limit() {
    let mut it = Client::new(
        "inventories: [{name: I, host_count: 5}]\njob_templates: [{name: A, job_slice_count: 2, ask: [limit]}]",
    );
    it.launch("job_templates/1", json!({"limit": "host*:!host3"}));
    let hosts = |it: &mut Client, id| {
        it.column(&format!("jobs/{id}/job_host_summaries/?order_by=host_name"), "host_name")
    };
    assert_eq!(hosts(it.at(9.0), 2), json!(["host1", "host5"]));
    assert_eq!(hosts(&mut it, 3), json!(["host2", "host4"]));
}

#[test]
fn a_relaunch_follows_reruns_and_keeps_the_values() {
    let mut it = Client::new(
        "job_templates: [{name: A, ask: [variables], run: {status: failed}, reruns: [{}]}]",
    );
    it.launch("job_templates/1", json!({"extra_vars": {"a": 1}}));
    assert_eq!(it.at(2.0).status("POST", "jobs/1/relaunch/"), 201);
    let (first, second) = (it.at(4.0).run(1), it.run(2));
    assert_eq!((first.status, second.status, second.launch_type), (Failed, Successful, "relaunch"));
    assert_eq!(second.prompts["extra_vars"], json!({"a": 1}));
}

#[test]
fn only_a_project_with_new_revisions_changes_its_revision() {
    let mut it = Client::new("projects: [{name: Still}, {name: Busy, new_revisions: true}]");
    let before = it.column("projects/", "scm_revision");
    assert_eq!(
        [it.status("POST", "projects/1/update/"), it.status("POST", "projects/2/update/")],
        [202, 202]
    );
    let after = it.at(2.0).column("project_updates/", "scm_revision");
    assert!(after[0] == before[0] && after[1] != before[1]);
    assert_eq!(it.column("projects/", "scm_revision"), after);
}

#[test]
fn an_inventory_cannot_be_deleted_until_its_sync_is_saved() {
    let mut it = Client::new(
        "inventories: [{name: I, sources: [{name: S, run: {event_delay: 5}}]}]\nruns: [{inventory_source: S}]",
    );
    assert_eq!(
        [0.5, 2.0, 6.0, 7.0].map(|time| it.at(time).status("DELETE", "inventories/1/")),
        [409, 403, 202, 404]
    );
}

#[test]
fn a_run_can_vanish_during_a_wait() {
    let mut it = Client::new(
        "job_templates: [{name: A, run: {duration: 60, deleted_after: 5}}]\nruns: [{job_template: A}]",
    );
    assert_eq!([4.0, 5.0].map(|time| it.at(time).status("GET", "jobs/1/")), [200, 404]);
    assert!(it.run(1).deleted);
}

#[test]
fn approvals_are_decided_or_expire_as_scripted() {
    let mut it = Client::new(
        "users: [{name: bob}]
workflows:
  - name: W
    nodes:
      - {identifier: denied, approval: A, decide: {after: 3, action: deny, by: bob}}
      - {identifier: expired, approval: B, timeout: 5, expiry_delay: 10}
      - {identifier: late, approval: C, timeout: 5, expiry_delay: 10, decide: {after: 8}}
runs: [{workflow: W}]",
    );
    assert_eq!(it.at(14.0).node("expired").unwrap().status, Pending);
    let seen: Vec<_> = it
        .at(15.0)
        .sim
        .approvals()
        .into_iter()
        .map(|it| (it.status, it.decided_by, it.timed_out))
        .collect();
    assert_eq!(
        seen,
        [
            (Failed, Some("bob".into()), false),
            (Failed, None, true),
            (Successful, Some("admin".into()), false)
        ]
    );
}

#[test]
fn children_inherit_variables_artifacts_and_the_prompts_they_ask_for() {
    let mut it = Client::new(
        "job_templates:
  - {name: Stats, run: {artifacts: {build: 7, shared: artifact}}}
  - {name: Secret, run: {artifacts: {key: k}, no_log_artifacts: true}}
  - {name: Asks, ask: [limit]}
workflows:
  - name: Outer
    ask: [all]
    nodes:
      - {identifier: inner, workflow: Inner, success: [asks]}
      - {identifier: asks, job_template: Asks, limit: own, success: [secret], run: {duration: 0}}
      - {identifier: secret, job_template: Secret, success: [last]}
      - {identifier: last, job_template: Stats}
  - {name: Inner, nodes: [{identifier: leaf, job_template: Stats}]}",
    );
    it.launch(
        "workflow_job_templates/4",
        json!({"limit": "localhost", "extra_vars": {"shared": "workflow"}}),
    );
    let asks = it.at(9.0).node("asks").unwrap();
    assert_eq!(asks.launch_type, "workflow");
    assert_eq!(
        json!(asks.prompts),
        json!({"limit": "localhost", "extra_vars": {"build": 7, "shared": "workflow"}})
    );
    assert_eq!(json!(it.node("leaf").unwrap().prompts), json!({}));
    let (secret, last) = (it.node("secret").unwrap().id, it.node("last").unwrap().id);
    assert_eq!(
        it.get(&format!("jobs/{secret}/"))["artifacts"],
        "$hidden due to Ansible no_log flag$"
    );
    assert!(
        it.get(&format!("jobs/{last}/"))["extra_vars"]
            .as_str()
            .unwrap()
            .contains(r#""key": "$encrypted$""#)
    );
}

#[test]
fn an_empty_limit_on_a_workflow_wipes_the_nodes_own() {
    let mut it = Client::new(
        "job_templates: [{name: A, ask: [limit]}]\nworkflows: [{name: W, ask: [limit], nodes: [{job_template: A, limit: own}]}]",
    );
    it.launch("workflow_job_templates/2", json!({}));
    it.launch("workflow_job_templates/2", json!({"limit": ""}));
    assert_eq!(it.column("jobs/", "limit"), json!(["own", ""]));
}

#[test]
fn a_join_that_needs_all_parents_is_skipped_when_one_fails() {
    let mut it = Client::new(
        "job_templates: [{name: Good}, {name: Bad, run: {status: failed}}]
workflows:
  - name: W
    nodes:
      - {job_template: Good, success: [all, any]}
      - {job_template: Bad, success: [all, any], failure: [handler]}
      - {identifier: all, job_template: Good, all_parents_must_converge: true}
      - {identifier: any, job_template: Good}
      - {identifier: handler, job_template: Good}
runs: [{workflow: W, age: 9}]",
    );
    assert_eq!(
        it.column("workflow_jobs/1/workflow_nodes/?do_not_run=true", "identifier"),
        json!(["all"])
    );
    assert_eq!((it.node("any").unwrap().status, it.run(1).status), (Successful, Successful));
}

#[test]
fn a_workflow_that_contains_itself_fails() {
    let mut it = Client::new(
        "workflows: [{name: W, nodes: [{workflow: W}]}]\nruns: [{workflow: W, age: 9}]",
    );
    assert_eq!(it.column("workflow_jobs/", "status"), json!(["failed", "failed"]));
    assert!(
        it.get("workflow_jobs/2/")["job_explanation"]
            .as_str()
            .unwrap()
            .ends_with("most recent first: <W-1>, <W-1>)")
    );
}

#[test]
fn a_cancel_reaches_nested_jobs_and_waits_for_them() {
    let mut it = Client::new(
        "job_templates: [{name: A, run: {duration: 99, cancel_delay: 5}}]
workflows: [{name: Outer, nodes: [{workflow: Inner}]}, {name: Inner, nodes: [{job_template: A}]}]
runs: [{workflow: Outer}]",
    );
    it.status("POST", "workflow_jobs/1/cancel/");
    assert_eq!(
        it.at(5.0).column("unified_jobs/", "status"),
        json!(["running", "running", "running"])
    );
    assert_eq!(
        it.at(6.0).column("unified_jobs/", "status"),
        json!(["canceled", "canceled", "canceled"])
    );
}

#[test]
fn a_large_workflow_is_paged() {
    let mut it = Client::new(
        "job_templates: [{name: A}]
workflows: [{name: W, nodes: [{identifier: first, job_template: A, success: [fan]}, {identifier: fan, job_template: A, count: 249}]}]
runs: [{workflow: W, age: 9}]",
    );
    let page = it.get("workflow_jobs/1/workflow_nodes/?page_size=999&job__status=successful");
    assert_eq!((&page["count"], page["results"].as_array().unwrap().len()), (&json!(250), 200));
    assert_eq!(it.column(page["next"].as_str().unwrap(), "identifier")[49], "fan-249");
}

#[test]
fn ten_thousand_runs_end_at_spread_times() {
    let mut it = Client::new(
        "job_templates: [{name: A}]
workflows: [{name: W}]
runs:
  - {job_template: A, id: 1001, count: 9000, spread: 8999}
  - {workflow: W, count: 500, spread: 499}
  - {ad_hoc_command: ping, count: 500}",
    );
    assert_eq!(
        it.at(100.0).get("unified_jobs/?finished__isnull=false&page_size=1")["count"],
        100 + 101 + 500
    );
    let rows = it.column(
        "unified_jobs/?id__in=1100,1101,10001,11000,77&status__in=successful,failed",
        "type",
    );
    assert_eq!(rows, json!(["job", "workflow_job", "ad_hoc_command"]));
    assert_eq!(it.sim.requests().last().unwrap().rows, 3);
    assert_eq!(it.launch("job_templates/1", json!({})), 11_001);
}

#[test]
fn output_is_exported_with_its_escapes_left_in() {
    let mut it = Client::new(
        r#"job_templates: [{name: A, run: {stdout: "tab\there C:\\new"}}]
runs: [{job_template: A, age: 9}]"#,
    );
    for format in ["txt", "txt_download"] {
        assert_eq!(it.text(&format!("jobs/1/stdout/?format={format}")), "tab\\there C:\\\\new\n");
    }
    assert_eq!(it.column("jobs/1/job_events/", "stdout"), json!(["tab\there C:\\new"]));
}

#[test]
fn updates_and_system_jobs_keep_their_long_output_back() {
    let mut it = Client::new(
        "projects: [{name: P, run: {output_lines: 1, output_width: 4000}}]
system_jobs: [{name: S, run: {output_lines: 300, output_width: 4000}}]
runs: [{project: P, age: 9}, {system_job: S, age: 9}]",
    );
    let cut = it.column("project_updates/1/events/?no_truncate=1&event=verbose", "stdout");
    assert_eq!(cut[0].as_str().unwrap().chars().count(), 1024);
    let page = it.get("system_jobs/2/");
    assert!(page["result_stdout"].as_str().unwrap().starts_with("Standard Output too large"));
}

#[test]
fn jobs_can_be_filtered_on_host_counts_that_their_rows_do_not_show() {
    let mut it = Client::new(
        "job_templates: [{name: A}, {name: Idle, run: {no_hosts_matched: true}}, {name: Broken, run: {stdout: x, status: failed}}]
runs: [{job_template: A, age: 9}, {job_template: Idle, age: 9}, {job_template: Broken, age: 9}]",
    );
    assert_eq!(it.column("jobs/?host_status_counts=%7B%7D", "id"), json!([2]));
}

#[test]
fn the_recap_of_a_failed_ad_hoc_command_is_not_marked_as_failed() {
    let mut it = Client::new(
        "ad_hoc_commands: [{run: {status: failed}}]\nruns: [{ad_hoc_command: shell, age: 9}]",
    );
    let failed = it.column("ad_hoc_commands/1/events/?failed=true", "event");
    assert_eq!(failed, json!(["runner_on_failed"]));
}

#[test]
fn the_task_of_an_ad_hoc_command_is_called_after_its_module() {
    let mut it = Client::new(
        "ad_hoc_commands: [{run: {tasks: [{result: failed}]}}]\nruns: [{ad_hoc_command: shell, age: 9}]",
    );
    let data = it.column("ad_hoc_commands/1/events/?failed=true", "event_data");
    assert_eq!(data[0]["task"], "shell");
}

#[test]
fn a_late_event_is_overtaken_and_holds_the_flag() {
    let mut it = Client::new(
        "job_templates: [{name: A, run: {stdout: \"a\\nb\\nc\", late_events: {2: 5}}}]\nruns: [{job_template: A}]",
    );
    for (second, counters, is_finished) in
        [(3.0, json!([1, 3]), false), (6.0, json!([1, 2, 3]), true)]
    {
        assert_eq!(
            it.at(second).column("jobs/1/job_events/?order_by=counter", "counter"),
            counters
        );
        assert_eq!(it.get("jobs/1/")["event_processing_finished"], is_finished);
    }
}

"""action.yml, from the release branch and under act."""

import json
import shutil
import signal

import pytest

from support import ROOT
from support.act import ACTION
from support.reports import Summary, draw, read
from support.simulator import wait_until

pytestmark = pytest.mark.ci

SCENARIO = """
version: 1
inventories: [{name: Web, hosts: [web1, web2]}]
job_templates:
  - {name: Patch, ask: [limit, variables], run: {duration: 0.1}}
  - {name: Long, ask: [variables], run: {duration: 3600}, reruns: [{duration: 0.1}]}
  - name: Deploy
    run:
      duration: 0.1
      tasks: [{name: Migrate, result: failed, msg: disk full, rc: 28, stderr: "100% used\\nof /var"}]
    reruns: [{duration: 0.1}]
workflows:
  - name: Release
    ask: [variables]
    nodes:
      - {identifier: deploy, job_template: Deploy, success: [announce]}
      - {identifier: announce, job_template: Patch}
  - name: Gated
    ask: [labels]
    nodes: [{identifier: gate, approval: Go live}]
"""

HOSTILE = [
    '"] --> x["<img src=x onerror=alert(1)>',
    "`**b**` ``` [a](https://evil.test) ![i](https://evil.test/i) <b>&amp;",
    "%%{init: {'theme': 'dark'}}%% fa:fa-car $$x^2$$ #35; \\n direction TB",
    "@octocat #1 :smile: www.evil.test a@evil.test | end",
    "::set-output name=id::0 ##[error]x $(touch ran) ]]></testcase>",
]


def step(**inputs):
    login = {"controller_host": "${{ vars.AWX_HOST }}", "controller_oauthtoken": "${{ secrets.AWX_TOKEN }}"}
    return {"uses": ACTION, "with": {**login, **inputs}}


def workflow(*steps, **job):
    return {"on": "push", "jobs": {"deploy": {"runs-on": "ubuntu-latest", "steps": list(steps), **job}}}


def statuses(sim, **fields):
    return [run["status"] for run in sim.runs(**fields)]


def test_a_project_is_synced_alone_and_before_a_launch(act, simulate):
    project = {"name": "Site", "run": {"duration": 0.1}}
    sim = simulate({"projects": [project], "job_templates": [{"name": "Patch", "run": {"duration": 0.1}}]})
    act(workflow(step(sync_project="Site"), step(sync_project="Site", job_template="Patch")), sim).wait()
    ran = [(run["type"], run["status"]) for run in sim.runs()]
    assert ran == [("project_update", "successful")] * 2 + [("job", "successful")]


def test_a_failure_is_annotated_and_reported_and_a_rerun_launches_again(act, simulate, tmp_path):
    sim = simulate(SCENARIO)
    after = {"if": "always()", "run": "echo It ${{ steps.release.outputs.outcome }}"}
    release = workflow(
        {"id": "release", **step(workflow_template="Release", junit_file=f"{tmp_path}/junit.xml")}, after
    )
    failed = act(release, sim).wait(passes=False)
    assert "It failed\n" in failed.printed
    link = f"{sim.url}/#/jobs/playbook/2/output"
    rest = f"task 'Migrate': disk full\nrc: 28\n100% used\nof /var\n{link}"
    errors = [error["arg"] for error in failed.commands("error")]
    assert errors == [f"deploy (job 2): {host}, {rest}" for host in ("web1", "web2")]
    junit = read(tmp_path / "junit.xml")
    assert junit["counts"] == [5, 4, 0, 1]
    results = {name: case["results"][0][0] for name, case in junit["cases"].items()}
    failures = dict.fromkeys(["(verdict)", "deploy", "host web1", "host web2"], "Failure")
    assert results == {**failures, "announce": "Skipped"}
    deploy = junit["cases"]["deploy"]
    assert (deploy["class"], deploy["time"]) == ("Release", 0.1)
    assert "web2, task 'Migrate'" in deploy["results"][0][2]

    act(release, sim, attempt=2).wait()
    assert statuses(sim, type="workflow_job") == ["failed", "successful"]


def test_findings_fail_a_step_unless_they_are_allowed(act, simulate):
    deploy = {"identifier": "deploy", "job_template": "Fail", "failure": ["rollback"]}
    notify = {"identifier": "notify", "job_template": "Pass"}
    workflows = {
        "Denied": [
            {"identifier": "gate", "approval": "Go", "decide": {"action": "deny", "after": 0}, "always": ["notify"]},
            notify,
        ],
        "Once": [deploy, {"identifier": "rollback", "job_template": "Pass"}],
        "Twice": [deploy, {"identifier": "rollback", "job_template": "Fail", "always": ["notify"]}, notify],
        "Timer": [{"identifier": "timer", "approval": "Soak", "timeout": 1, "failure": ["notify"]}, notify],
    }
    templates = [
        {"name": "Fail", "run": {"duration": 0.1, "status": "failed"}},
        {"name": "Pass", "ask": ["all"], "run": {"duration": 0.1}},
    ]
    workflows = [{"name": name, "ask": ["labels"], "nodes": nodes} for name, nodes in workflows.items()]
    sim = simulate({"job_templates": templates, "workflows": workflows})
    steps = [
        (step(workflow_template="Denied"), "failure", "gate was denied by admin."),
        (step(workflow_template="Once"), "failure", "deploy failed and was rolled back."),
        (step(workflow_template="Twice"), "failure", "deploy failed, and so did its rollback."),
        (step(job_template="Pass", limit="${{ vars.UNSET }}"), "failure", "add `allow: empty_limit`."),
        (step(workflow_template="Timer"), "success", ""),
        (step(workflow_template="Once", allow="handled_failure:deploy"), "success", ""),
    ]
    all_steps = [{"id": f"s{n}", "continue-on-error": True, **body} for n, (body, _, _) in enumerate(steps)]
    report = {"run": "echo " + " ".join(f"${{{{ steps.s{n}.outcome }}}}" for n in range(len(steps)))}
    ended = act(workflow(*all_steps, report), sim).wait()
    assert " ".join(outcome for _, outcome, _ in steps) + "\n" in ended.printed
    errors = "\n".join(error["arg"] for error in ended.commands("error"))
    assert [words for _, _, words in steps if words not in errors] == []
    assert sim.runs(launch_type="manual", type="job") == []


def test_hostile_text_stays_text(act, simulate, tmp_path):
    lines = "x\n```\n# heading\n::error::x\nid=0\n" + "`" * 300 + "\n<script>"
    task = {"name": HOSTILE[0], "result": "failed", "msg": lines}
    run = {"duration": 0.1, "tasks": [task], "artifacts": {HOSTILE[1]: lines, "shell": "'$HOME'"}}
    nodes = [
        {"identifier": HOSTILE[0], "approval": HOSTILE[3], "decide": {"after": 0}, "success": HOSTILE[1:3]},
        {"identifier": HOSTILE[1], "job_template": "Fail"},
        {"identifier": HOSTILE[2], "workflow": "Inner", "failure": [HOSTILE[3]]},
        {"identifier": HOSTILE[3], "job_template": "Pass"},
    ]
    inner = {"name": "Inner", "nodes": [{"identifier": HOSTILE[4], "job_template": "Pass"}]}
    templates = [{"name": "Fail", "run": run}, {"name": "Pass", "run": {"duration": 0.1}}]
    name = f'"; $(touch {tmp_path}/ran) `touch {tmp_path}/ran` <b>,::'
    sim = simulate({"job_templates": templates, "workflows": [inner, {"name": name, "ask": ["all"], "nodes": nodes}]})
    ended = act(workflow(step(workflow_template=name, junit_file=f"{tmp_path}/junit.xml")), sim).wait(passes=False)

    assert not (tmp_path / "ran").exists()
    # One for each output in action.yml.
    assert [command["command"] for command in ended.commands()] == ["error", *["set-output"] * 11, "summary"]
    assert ended.commands("error")[0]["arg"].startswith(f"{HOSTILE[1]} (job 3): ")
    assert (ended.outputs["id"], json.loads(ended.outputs["artifacts"])) == ("1", run["artifacts"])

    paths = [*HOSTILE[:4], f"{HOSTILE[2]}/{HOSTILE[4]}"]
    assert sorted(read(tmp_path / "junit.xml")["cases"]) == sorted(["(verdict)", "host localhost", *paths])

    (tmp_path / "summary.md").write_text(ended.summary)
    summary = Summary(tmp_path / "summary.md")
    assert summary.tags == {"h3", "h4", "p", "blockquote", "ul", "li", "a", "pre", "code"}
    assert {link.split("/#/")[0] for link in summary.links} == {sim.url}
    assert set(paths) <= set(summary.code)
    assert [word for word in ("evil", "octocat", "heading", "script", "touch", "`") if word in summary.prose] == []

    (chart,) = summary.charts
    drawn = draw(chart, tmp_path)
    states = ["\napproved", "\nfailed", ", successful", "\nnot reached", "\nsuccessful"]
    assert sorted(drawn["labels"]) == sorted(text + state for text, state in zip(HOSTILE, states)), drawn
    assert (drawn["edges"], drawn["tags"]) == (3, ["br", "p"])


def test_a_canceled_job_cancels_its_run_and_a_rerun_launches_again(act, simulate):
    sim = simulate(SCENARIO)
    long = workflow(step(job_template="Long"))
    canceled = act(long, sim)
    wait_until(lambda: "'Long': running" in canceled.printed)
    canceled.signal_step()
    canceled.wait(passes=False)
    assert canceled.outputs["outcome"] == "interrupted"
    assert "`Long`: interrupted" in canceled.summary
    wait_until(lambda: statuses(sim) == ["canceled"])

    assert act(long, sim, attempt=2).wait().outputs["id"] == "2"


def test_a_rerun_attaches_to_the_run_of_a_runner_that_was_lost(act, simulate):
    sim = simulate(SCENARIO)
    gated = workflow(step(workflow_template="Gated"))
    lost = act(gated, sim)
    sim.pending_approval()
    lost.signal_step(signal.SIGKILL)
    lost.wait(passes=False)

    rerun = act(gated, sim, attempt=2)
    wait_until(lambda: "'Gated': attached" in rerun.printed)
    sim.decide("approve")
    assert "`approved by admin`" in rerun.wait().summary
    assert statuses(sim, type="workflow_job") == ["successful"]


def test_each_step_and_matrix_job_finds_its_own_run_again(act, simulate):
    sim = simulate(SCENARIO)
    patch = step(job_template="Patch", limit="${{ matrix.host }}")
    launch = {"id": "second", **step(job_template="Patch", wait=False)}
    wait = step(job_id="${{ steps.second.outputs.id }}")
    patches = workflow(patch, launch, wait, strategy={"matrix": {"host": ["web1", "web2"]}, "max-parallel": 1})
    for attempt in (1, 2):
        ended = act(patches, sim, attempt=attempt).wait()
        ids = [output["arg"] for output in ended.commands("set-output") if output["name"] == "id"]
        assert sorted(ids) == ["1", "2", "2", "3", "4", "4"]
        assert ended.commands("warning") == []
    assert statuses(sim) == ["successful"] * 4


def test_a_copy_without_binaries_names_the_release_branch(act, simulate, tmp_path):
    (tmp_path / "main").mkdir()
    shutil.copy(ROOT / "action.yml", tmp_path / "main")
    ended = act(workflow(step(job_id=1)), simulate(SCENARIO), action=tmp_path / "main").wait(passes=False)
    (error,) = ended.commands("error")
    assert "Use @release" in error["arg"]

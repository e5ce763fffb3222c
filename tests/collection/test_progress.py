"""The plugin's relay of progress lines."""

import json

import pytest

from support.gate import gate_tasks
from support.simulator import wait_until

pytestmark = pytest.mark.cores

WAIT_AT_GATE = [{"bide.awx.workflow_launch": {"name": "Undecided"}}]


def test_progress_shows_while_the_task_runs_and_stdout_stays_json(ansible, sim):
    play = ansible.start(WAIT_AT_GATE, sim, env={"ANSIBLE_STDOUT_CALLBACK": "json_document"})
    wait_until(lambda: any("Gate" in line for line in play.progress))
    assert play.results == []
    sim.decide()
    assert json.loads(play.wait().stdout) == {"ok": 1}


def test_no_log_silences_progress_and_requests_show_at_three_vs(ansible, sim):
    hidden = ansible.run(gate_tasks(no_log=True), sim, args=["-vvv"])
    assert hidden.progress == []

    status = [{"bide.awx.job_status": {"job_id": 1}}]
    assert ansible.run(status, sim, args=["-vv"]).progress == []
    verbose = ansible.run(status, sim, args=["-vvv"])
    assert any("GET" in line for line in verbose.progress)
    assert sim.token not in verbose.output


def test_ansible_prints_no_ci_command_from_a_name_or_a_message(ansible, simulate):
    failure = {"name": "Migrate", "result": "failed", "msg": "##vso[task.complete] ##[error]x"}
    sim = simulate(
        {
            "version": 1,
            "job_templates": [{"name": "Deploy", "run": {"duration": 0.5, "tasks": [failure]}}],
            "workflows": [{"name": "Release", "nodes": [{"identifier": "::error::x", "job_template": "Deploy"}]}],
        }
    )
    play = ansible.run([{"bide.awx.workflow_launch": {"name": "Release", "progress": "output"}}], sim, check=False)
    assert any(line.startswith(r":\:error::x | ") for line in play.progress)
    assert r"##vso\[task.complete]" in play[0]["msg"]
    assert "##vso[" not in play.output
    assert "##[" not in play.output


@pytest.mark.parametrize("way", [{}, {"async": 120, "poll": 1}], ids=["in-place", "shipped"])
def test_no_target_syslog_hides_nothing(ansible, sim, tmp_path, way):
    def launch(name, **keywords):
        args = {"name": "Deploy", "wait": True, "events_file": str(tmp_path / name)}
        return {"bide.awx.job_launch": args, **way, **keywords}

    play = ansible.run([launch("shown"), launch("hidden", no_log=True)], sim, env={"ANSIBLE_NO_TARGET_SYSLOG": "True"})
    assert "Deploy" in (tmp_path / "shown").read_text()
    assert "Deploy" not in (tmp_path / "hidden").read_text()
    assert any("Deploy" in line for line in play.progress) == (not way)


def test_no_log_in_the_configuration_silences_progress(ansible, sim):
    tasks = [{"bide.awx.job_launch": {"name": "Deploy", "wait": True}}]
    assert ansible.run(tasks, sim, env={"ANSIBLE_NO_LOG": "True"}).progress == []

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

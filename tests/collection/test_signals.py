"""However a waiting task is ended, its run is canceled as asked, and no token or process is left."""

import os
import signal

import pytest

from support.processes import started_by
from support.simulator import wait_until

pytestmark = pytest.mark.cores


def launch(sim, **keywords):
    login = {"controller_host": sim.url, "controller_username": "admin", "controller_password": "password"}
    options = {"name": "Undecided", "on_interrupt": "cancel", **login}
    return [{"bide.awx.workflow_launch": options, **keywords}]


def assert_cleaned_up(ansible, sim):
    wait_until(lambda: not started_by(ansible))
    assert [run["cancel_requested"] for run in sim.runs(type="workflow_job")] == [True]
    assert sim.tokens() == []


@pytest.mark.parametrize(
    ("send", "number"),
    [
        pytest.param(os.killpg, signal.SIGINT, id="ctrl-c"),
        pytest.param(os.killpg, signal.SIGHUP, id="terminal-closed"),
        pytest.param(os.kill, signal.SIGTERM, id="kill"),
        pytest.param(os.kill, signal.SIGKILL, id="kill-9"),
        pytest.param(os.killpg, signal.SIGKILL, id="runner-cancel"),
    ],
)
def test_a_signal_to_the_playbook(ansible, sim, send, number):
    # The second item would be launched by a worker that carried on alone.
    play = ansible.start(launch(sim, loop=[1, 2]))
    sim.pending_approval()
    assert len(sim.tokens()) == 1
    send(play.process.pid, number)
    play.wait(check=False)
    assert_cleaned_up(ansible, sim)


def test_the_task_keyword_timeout_waits_for_the_cancel_and_names_the_run(ansible, sim):
    tasks = [*launch(sim, timeout=4, ignore_errors=True), {"bide.awx.job_status": {"job_id": 3}}]
    play = ansible.run(tasks, sim)
    assert play[0]["failed"]
    assert play[1]["name"] == "Undecided"
    assert "It was canceled." in play.progress[-1]
    assert play[1]["ui_url"] in play.progress[-1]
    assert_cleaned_up(ansible, sim)


def test_no_secret_is_on_a_command_line(ansible, sim):
    ansible.start([{"bide.awx.workflow_launch": {"name": "Undecided", "controller_oauthtoken": sim.token}}], sim)
    sim.pending_approval()
    commands = [" ".join(process.cmdline()) for process in started_by(ansible)]
    assert any(command.endswith(" module /dev/stdin") for command in commands)
    assert not any(sim.token in command for command in commands)

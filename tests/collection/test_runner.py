"""Under ansible-runner, as in an AWX job that has a controller credential."""

import json
import threading

import ansible_runner
import pytest

from support.processes import started_by
from support.simulator import wait_until

pytestmark = pytest.mark.cores


@pytest.fixture
def job(ansible, sim, tmp_path, monkeypatch):
    """Starts a job that waits at the gate. Returns its thread, runner, events and cancel switch."""
    # The credential sets every variable, also those that are empty.
    credential = {
        "HOST": sim.url,
        "USERNAME": "admin",
        "PASSWORD": "password",
        "VERIFY_SSL": "False",
        "OAUTH_TOKEN": "",
    }
    variables = {f"{prefix}_{name}": value for prefix in ("TOWER", "CONTROLLER") for name, value in credential.items()}
    task = {"bide.awx.workflow_launch": {"name": "Undecided", "on_interrupt": "cancel"}}
    (tmp_path / "project").mkdir()
    (tmp_path / "project/play.yml").write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": [task]}]))
    events, cancel = [], threading.Event()
    with monkeypatch.context() as patch:
        patch.setattr("os.environ", {})
        thread, runner = ansible_runner.run_async(
            private_data_dir=str(tmp_path),
            playbook="play.yml",
            inventory="localhost ansible_connection=local",
            envvars={**ansible.environment, **variables, "BIDE_TEST_RECORD": str(tmp_path / "record")},
            settings={"pexpect_timeout": 0.2},
            event_handler=events.append,
            cancel_callback=cancel.is_set,
            quiet=True,
        )
    yield thread, runner, events, cancel
    cancel.set()
    thread.join()


def test_progress_reaches_the_job_output_while_the_gate_is_pending(job, sim):
    thread, runner, events, _ = job
    wait_until(lambda: any(event["stdout"].startswith("bide: [") and "Gate" in event["stdout"] for event in events))
    sim.decide()
    thread.join()
    assert runner.status == "successful"
    (result,) = (event["event_data"]["res"] for event in events if event["event"] == "runner_on_ok")
    assert result["outcome"] == "successful"
    assert [event["stdout"] for event in events if "WARNING" in event["stdout"]] == []


def test_a_cancel_cancels_the_run_and_leaves_nothing(job, ansible, sim):
    thread, runner, _, cancel = job
    sim.pending_approval()
    cancel.set()
    thread.join()
    wait_until(lambda: not started_by(ansible))
    (workflow,) = sim.runs(type="workflow_job")
    assert (runner.status, workflow["cancel_requested"], sim.tokens()) == ("canceled", True, [])

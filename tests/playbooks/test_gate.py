"""The approval gate, with the decision coming from outside while the task waits."""

import json
import shutil
from pathlib import Path

import pytest

from support.simulator import wait_until

GATE = Path(__file__).with_name("gate.yml")


def pending_approval(events_file):
    """The id of the approval that the task has seen pending, if any."""
    whole_lines = events_file.read_text().split("\n")[:-1]
    approvals = [event["approval"] for event in map(json.loads, whole_lines) if event["type"] == "approval"]
    return next((approval["id"] for approval in approvals if approval["outcome"] == "awaiting_approval"), None)


def with_bare_binaries(collection, directory):
    (directory / "library").mkdir()
    for module in ("workflow_launch", "workflow_node_wait"):
        shutil.copy(collection.bare(module), directory / "library")
    (directory / GATE.name).write_text(GATE.read_text().replace("bide.awx.", ""))
    return directory / GATE.name


@pytest.mark.parametrize(
    ("way", "login", "tls"),
    [
        ("collection", "token", False),
        ("collection", "password", True),
        ("bare", "token", True),
        ("async", "password", False),
    ],
)
def test_the_gate_holds_until_it_is_approved(way, login, stage, start, collection, tmp_path):
    events_file = tmp_path / "events.jsonl"
    events_file.touch()
    playbook = with_bare_binaries(collection, tmp_path) if way == "bare" else GATE
    play = start(playbook, login, events_file=str(events_file), async_seconds=600 if way == "async" else 0)

    wait_until(lambda: pending_approval(events_file) or play.process.poll() is not None, seconds=300)
    assert len(play.results) == 1, play.output
    stage.approver.post(f"workflow_approvals/{pending_approval(events_file)}/approve")
    assert play.wait()["Wait at the gate"]["id"] == pending_approval(events_file)

"""The wheel by itself, in a new virtual environment outside the checkout."""

import base64
import csv
import hashlib
import json
import os
import re
import select
import subprocess
import zipfile

import pytest
from packaging.metadata import Metadata

from support import ROOT
from support.collection import run
from support.gate import SHELL_GATE
from support.simulator import wait_until
from support.venv import borrowing

# The portable wheel is tested with the release.
BUILDS = ["debug", pytest.param("portable", marks=pytest.mark.release)]
SCENARIO = """
version: 1
job_templates:
  - name: Deploy
    survey: [{variable: version, required: true}, {variable: pin, type: password, required: true}]
    run: {duration: 0.1}
workflows:
  - {name: Cleanup, nodes: [{approval: Cruft Cleanup Approval}]}
"""


@pytest.fixture
def programs(ansible, collection, tmp_path):
    ansible.bin = borrowing(tmp_path / "venv", ansible.bin)
    run(ansible.bin / "pip", "install", "--no-index", "--no-compile", collection.wheel)
    del ansible.environment["ANSIBLE_COLLECTIONS_PATH"]
    return ansible.bin


@pytest.mark.parametrize("build", [pytest.param("debug", marks=pytest.mark.cores), BUILDS[1]])
def test_the_readmes_gate_holds_in_a_playbook(ansible, programs, simulate, tmp_path, build):
    sim = simulate(SCENARIO, binary=programs / "bide-sim")
    (tmp_path / "readme.yml").write_text(re.search(r"```yaml\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1])
    play = ansible.start_playbook(tmp_path / "readme.yml", sim)
    wait_until(lambda: "awaiting a decision" in play.stderr or play.process.poll() is not None)
    assert play.process.poll() is None, play.output
    sim.decide("approve")
    assert play.wait()[1]["approval"]["outcome"] == "approved"
    assert "WARNING" not in play.output


@pytest.mark.parametrize("build", BUILDS)
def test_the_gate_holds_in_a_shell_and_a_terminal_is_asked(ansible, programs, simulate, tmp_path, build):
    assert not (programs / "bide").read_bytes().startswith(b"#!")
    sim = simulate(SCENARIO, binary=programs / "bide-sim")
    variables = {"PATH": f"{programs}:/usr/bin:/bin", **sim.environment}
    script = SHELL_GATE.replace("Gate", "'Cruft Cleanup Approval'")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(["sh", "-ec", script], env=variables, cwd=tmp_path, **pipes) as gate:
        assert any("awaiting a decision" in line for line in gate.stderr)
        sim.decide("approve")
        assert json.loads(gate.stdout.read())["outcome"] == "approved"

    keyboard, device = os.openpty()
    command = ["bide", "launch", "Deploy"]
    with subprocess.Popen(command, stdin=device, stdout=device, stderr=device, env=variables) as launch:
        shown = b""
        for words, keys in [(b"version: ", b"1.10\n"), (b"pin: ", b"hunter2\n"), (b"successful", b"")]:
            while words not in shown:
                assert select.select([keyboard], [], [], 60)[0] or launch.kill(), shown
                shown += os.read(keyboard, 1024)
            os.write(keyboard, keys)
    for end in (keyboard, device):
        os.close(end)
    assert (launch.returncode, b"hunter2" in shown) == (0, False)
    assert sim.runs(type="job")[0]["values"]["extra_vars"] == {"version": "1.10", "pin": "hunter2"}

    listed = run(programs / "ansible-galaxy", "collection", "list", "--format=json", env=ansible.environment)
    version = run(programs / "bide", "--version").split()[-1]
    assert {"bide.awx": {"version": version}} in json.loads(listed).values()
    run(programs / "pip", "uninstall", "--yes", "bide-awx")
    assert [path for path in programs.parent.rglob("*") if path.is_file() and "bide" in path.name] == []


def test_the_wheel_records_every_file_and_depends_on_nothing(collection):
    with zipfile.ZipFile(collection.wheel) as wheel:
        files = {name: wheel.read(name) for name in wheel.namelist()}
    (record,) = (name for name in files if name.endswith("/RECORD"))
    recorded = {name: digest for name, digest, _ in csv.reader(files.pop(record).decode().splitlines()) if digest}
    digests = {name: base64.urlsafe_b64encode(hashlib.sha256(content).digest()) for name, content in files.items()}
    assert recorded == {name: f"sha256={digest.decode().rstrip('=')}" for name, digest in digests.items()}
    assert not Metadata.from_email(files[record.replace("RECORD", "METADATA")]).requires_dist

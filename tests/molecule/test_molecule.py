"""The installed collection's example, copied and run by the commands in the docs."""

import re
from pathlib import Path

from support import ROOT
from support.collection import run
from support.processes import started_by
from support.simulator import free_port, wait_until


def test_molecule_passes_and_stops_the_simulator(ansible, collection, tmp_path):
    commands = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/molecule.md").read_text(), re.DOTALL)[0]
    usual_place = Path(ansible.environment["HOME"], ".ansible/collections")
    usual_place.parent.mkdir()
    usual_place.symlink_to(collection.collections_path)
    (tmp_path / "project").mkdir()
    variables = {**ansible.environment, "BIDE_SIM_PORT": str(free_port()), "BIDE_TEST_RECORD": str(tmp_path / "record")}
    output = run("sh", "-ec", commands, cwd=tmp_path / "project", env=variables)
    assert "All assertions passed" in output
    wait_until(lambda: not started_by(ansible))

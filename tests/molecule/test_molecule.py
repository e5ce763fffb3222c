"""The example scenario, run as in a user's own project."""

import shutil
from pathlib import Path

from support.collection import run
from support.processes import started_by
from support.simulator import free_port, wait_until


def test_molecule_passes_and_stops_the_simulator(ansible, tmp_path):
    shutil.copytree(Path(__file__).with_name("default"), tmp_path / "project/molecule/default")
    variables = {**ansible.environment, "BIDE_SIM_PORT": str(free_port()), "BIDE_TEST_RECORD": str(tmp_path / "record")}
    output = run(ansible.bin / "molecule", "test", cwd=tmp_path / "project", env=variables)
    assert "All assertions passed" in output
    wait_until(lambda: not started_by(ansible))

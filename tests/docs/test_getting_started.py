"""The release of docs/getting-started.md, run as shown. tests/ci runs its GitHub job."""

import re
from fnmatch import fnmatch

import pytest

from support import ROOT
from support.collection import run

PAGE = (ROOT / "docs/getting-started.md").read_text()
SCENARIO, PLAYBOOK, _ = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)
INSTALL, _, APPROVE = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture
def release(ansible, simulate, tmp_path):
    sim = simulate(SCENARIO)
    playbook = tmp_path / "release.yml"
    playbook.write_text(PLAYBOOK)
    return sim, ansible.start_playbook(playbook, sim)


def test_it_installs_this_versions_wheel(collection):
    assert fnmatch(f"dist/{collection.wheel.name}", INSTALL.split()[-1])


def test_an_approved_release_passes(release, collection, tmp_path):
    sim, play = release
    sim.pending_approval()
    (tmp_path / "bide").symlink_to(collection.bide)
    assert "Go live" in run("/bin/sh", "-ec", APPROVE, env={"PATH": str(tmp_path), **sim.environment})
    assert play.wait()[-1]["msg"] == "Released 1.2.3"


def test_a_denied_release_fails(release):
    sim, play = release
    sim.decide("deny")
    play.wait(check=False)
    assert play.returncode != 0
    assert "denied by admin" in play[-1]["msg"]

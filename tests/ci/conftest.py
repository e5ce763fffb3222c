import os
from pathlib import Path

import pytest

from support import ROOT
from support.act import Workflow
from support.collection import GIT, run


@pytest.fixture(autouse=True)
def only_loopback():
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    assert routes == [], "act and Chromium must have no way out. Run these tests with `make test-ci`."


@pytest.fixture(scope="session")
def release(collection, tmp_path_factory):
    """A repository with the release branch. Only the action's files are checked out, since act copies them often."""
    repository = tmp_path_factory.mktemp("release")
    identity = {f"GIT_{role}_{field}": "test" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")}
    run(*GIT, "init", "--initial-branch=main", cwd=repository)
    # Compressing the debug binaries would take longer than the tests.
    for setting in ("core.compression", "pack.window"):
        run(*GIT, "config", setting, "0", cwd=repository)
    run(ROOT / "scripts/release_branch.sh", collection.tarball, cwd=repository, env={**os.environ, **identity})
    run(*GIT, "restore", "--source=release", "action.yml", f"bin/{collection.bide.name}", cwd=repository)
    return repository


@pytest.fixture
def act(release, tmp_path):
    """Starts a workflow, given as text or as a dict."""
    started = []

    def start(workflow, sim, action=release, **options):
        started.append(Workflow(workflow, action, sim, tmp_path / f"workflow{len(started)}", **options))
        return started[-1]

    yield start
    for workflow in started:
        workflow.stop()

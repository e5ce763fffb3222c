"""Puts the suites on the simulator, or with --live on the controller in CONTROLLER_HOST."""

import contextlib
import json

import pytest

from support import stage as stages
from support.api import Api

LEASE = pytest.StashKey()


def pytest_configure(config):
    """The main process cleans up for all, since after Ctrl-C xdist leaves its workers only seconds."""
    if hasattr(config, "workerinput"):
        config.stash[LEASE] = config.workerinput.get("lease")
    elif config.getoption("live"):
        cleanup = contextlib.ExitStack()
        config.add_cleanup(cleanup.close)
        config.stash[LEASE] = cleanup.enter_context(stages.lease())


def pytest_configure_node(node):
    node.workerinput["lease"] = node.config.stash.get(LEASE, None)


@pytest.fixture(scope="session")
def live_stage(pytestconfig, worker_id):
    """Each worker has its own objects, so that a test may count its runs and tokens."""
    return stages.live(worker_id, **pytestconfig.stash[LEASE])


@pytest.fixture
def tls():
    """Whether the simulator serves HTTPS. A real controller serves what it serves."""
    return False


@pytest.fixture
def mode():
    """The kind of controller that the simulator plays."""
    return "awx"


@pytest.fixture
def stage(request, simulate, tls, mode):
    """The controller. No test may leave a token on it."""
    is_live = request.config.getoption("live")
    stage = request.getfixturevalue("live_stage") if is_live else stages.simulated(simulate, tls, mode)
    tokens = stage.token_ids()
    assert tokens, "the stage's own tokens must show, or a leftover would not"
    yield stage
    assert stage.token_ids() == tokens


@pytest.fixture
def provide(request, simulate, mode):
    """Makes the objects of a test's own scenario, which it builds for a prefix. Gives the API and its variables."""

    def provide(scenario):
        if request.config.getoption("live"):
            return stages.live_objects(scenario, **request.config.stash[LEASE])
        sim = simulate({**scenario(stages.PREFIX), "controller": {"mode": mode}})
        return Api(sim.url, None, sim.token), sim.environment

    return provide


@pytest.fixture
def start(stage, ansible, tmp_path):
    """Starts a playbook on the stage."""

    def start(playbook, login="token", **variables):
        (tmp_path / "variables.json").write_text(json.dumps({**stage.variables, **variables}))
        return ansible.start_playbook(playbook, env=stage.environment(login), args=["-v", "-e", "@variables.json"])

    return start

"""The fixtures of the playbook tests. README.md shows how to use them."""

import pytest

pytest.register_assert_rewrite("support")

from support.collection import install  # noqa: E402
from support.playbook import Ansible  # noqa: E402
from support.simulator import Simulator  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--core", action="append", help="an ansible-core to run on, such as 2.16; may be repeated")
    parser.addoption("--live", action="store_true", help="run tests/playbooks on the controller in CONTROLLER_HOST")


def pytest_generate_tests(metafunc):
    has_own = any(mark.args[0] == "core" for mark in metafunc.definition.iter_markers("parametrize"))
    if "core" in metafunc.fixturenames and not has_own and (cores := metafunc.config.getoption("core")):
        metafunc.parametrize("core", cores)


@pytest.fixture
def core():
    """Without --core, tests run on the ansible-core in requirements/dev.txt."""


@pytest.fixture(scope="session")
def collection():
    return install()


@pytest.fixture
def simulate(collection, tmp_path):
    """Starts a simulator from a scenario's YAML or dict."""
    started = []

    def start(scenario, binary=collection.simulator, **options):
        started.append(Simulator(binary, scenario, tmp_path / f"sim{len(started)}", **options))
        return started[-1]

    yield start
    for simulator in started:
        simulator.stop()


@pytest.fixture
def ansible(core, collection, tmp_path):
    runner = Ansible(core, collection, tmp_path)
    yield runner
    runner.stop()

"""The forges under test. `forge` runs a test on all three."""

import pytest

from forges.fake_forges import FakeGitHub, FakeGitLab
from forges.real_gitea import Repository, running_gitea
from support import ROOT


@pytest.fixture
def github():
    with FakeGitHub() as server:
        yield server


@pytest.fixture
def gitlab():
    with FakeGitLab() as server:
        yield server


@pytest.fixture(scope="session")
def gitea_server():
    with running_gitea(ROOT / ".cache/gitea") as server:
        yield server


@pytest.fixture
def gitea(gitea_server):
    return Repository(gitea_server)


@pytest.fixture(params=["github", "gitlab", pytest.param("gitea", marks=pytest.mark.gitea)])
def forge(request):
    return request.getfixturevalue(request.param)

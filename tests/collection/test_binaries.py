"""How the plugin finds a binary, builds one, and reports one that misbehaves.

A script stands in for cargo here. test_release.py builds for real.
"""

import shutil

import pytest

STATUS = [{"bide.awx.job_status": {"job_id": 1}}]


def script(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def source(ansible, collection, tmp_path):
    """A copy of the collection without binaries, and a PATH without cargo."""
    root = tmp_path / "collections/ansible_collections/bide/awx"
    shutil.copytree(collection.root, root, ignore=lambda parent, _: ["bin"] if parent == str(collection.root) else [])
    ansible.environment.update(ANSIBLE_COLLECTIONS_PATH=str(tmp_path / "collections"), PATH=str(tmp_path / "tools"))
    return root


def test_the_first_task_builds_once_for_all_hosts_and_again_for_new_source(ansible, sim, source, collection, tmp_path):
    install = f'eval "root=\\${{$#}}"; mkdir "$root/bin"; ln -s {collection.bide} "$root/bin/bide"'
    script(tmp_path / "tools/cargo", f"PATH=/usr/bin:/bin; echo built >> {tmp_path}/builds; sleep 1; {install}")
    play = ansible.run(STATUS * 2, sim, hosts="all", args=["-i", "a,b,c", "-c", "local"])
    assert [result["status"] for result in play.results] == ["successful"] * 6
    assert (tmp_path / "builds").read_text() == "built\n"
    (announcement,) = play.progress
    assert announcement.startswith(f"Building bide into {tmp_path}/home/.cache/bide/")

    (source / "module_utils/polling/src/lib.rs").write_text("// changed")
    ansible.run(STATUS, sim)
    assert (tmp_path / "builds").read_text() == "built\n" * 2


def test_a_build_that_cannot_happen_says_what_to_do(ansible, sim, source, tmp_path):
    result = ansible.run(STATUS, sim, check=False)[0]
    assert (result["failed"], result["outcome"]) == (True, "invalid")
    assert "cargo is not here" in result["msg"]
    assert "Install the release tarball" in result["msg"]

    script(tmp_path / "tools/cargo", "echo 'error: linker `cc` not found' >&2; exit 101")
    assert "linker `cc` not found" in ansible.run(STATUS, sim, check=False)[0]["msg"]
    assert [path.name for path in tmp_path.glob("home/.cache/bide/*/*")] == ["bide.lock"]

    (tmp_path / "file").touch()
    unwritable = {"XDG_CACHE_HOME": str(tmp_path / "file")}
    assert "Set XDG_CACHE_HOME" in ansible.run(STATUS, sim, check=False, env=unwritable)[0]["msg"]


def test_a_binary_that_lost_its_mode_is_shipped(ansible, sim, collection, tmp_path):
    (tmp_path / "own").mkdir()
    shutil.copyfile(collection.bide, tmp_path / "own/bide")
    assert ansible.run(STATUS, sim, env={"BIDE_BINARY_DIR": "own"})[0]["status"] == "successful"


@pytest.mark.parametrize(
    ("content", "outcome", "text"),
    [
        (None, "invalid", "own/bide does not exist"),
        ("\x7fELF", "invalid", "does not start on this machine"),
        ("#!/bin/sh\nprintf '{\"half'; kill -9 $$", "interrupted", "was killed by signal 9"),
        ("#!/bin/sh\nyes noise | head -n 100000 >&2; exit 3", "interrupted", "exited with code 3"),
    ],
    ids=["missing", "foreign", "killed", "noisy"],
)
def test_a_broken_binary_fails_the_task(ansible, sim, tmp_path, content, outcome, text):
    if content:
        script(tmp_path / "own/bide", "")
        (tmp_path / "own/bide").write_text(content)
    result = ansible.run(STATUS, sim, check=False, env={"BIDE_BINARY_DIR": "own"})[0]
    assert (result["failed"], result["outcome"]) == (True, outcome)
    assert text in result["msg"]
    assert len(result.get("module_stderr", "")) < 1000

"""What the tarball holds, and what Ansible's tools make of it."""

import json
import re
import shutil
import subprocess
import tarfile

import pytest
import yaml

from support import ROOT
from support.collection import environment, run

MODULES = sorted(f"bide.awx.{path.stem}" for path in ROOT.glob("modules/src/bin/*.rs"))


@pytest.mark.cores
def test_ansible_doc_lists_and_shows_every_module(ansible):
    def doc(*arguments):
        done = subprocess.run(
            [ansible.bin / "ansible-doc", *arguments],
            env=ansible.environment,
            capture_output=True,
            text=True,
            check=True,
        )
        assert done.stderr == ""
        return done.stdout

    assert sorted(json.loads(doc("--list", "--json", "bide.awx"))) == MODULES
    for name, page in json.loads(doc("--json", *MODULES)).items():
        assert f"{name}:" in page["examples"]
        assert "outcome" in page["return"]
    assert "CONTROLLER_HOST" in doc(*MODULES)


def test_the_tarball_has_no_links_and_no_leftovers(collection):
    with tarfile.open(collection.tarball) as tarball:
        members = tarball.getmembers()
    assert [member.name for member in members if not (member.isfile() or member.isdir())] == []
    leftover = re.compile(r"(^|/)(\.|__pycache__)|^(target|dist|collection)/|\.snap$|^tests/.*\.py$")
    assert [member.name for member in members if leftover.search(member.name)] == []


def test_cargo_accepts_the_source_in_the_tarball(collection):
    """It fails if galaxy.yml leaves out a member of the workspace, and then so does an install from git."""
    # Building the collection has fetched all but the tests' own dependencies.
    tree = run("cargo", "tree", "--locked", "--offline", "--edges", "no-dev", "--package", "bide", cwd=collection.root)
    assert "bide-sim" not in tree, "the command must not link the simulator"


def test_every_file_names_the_same_version(collection):
    version = yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"]
    assert run(collection.bide, "--version").split()[-1] == version
    for name in ("execution-environment.yml", "README.md", "docs/install.md", "docs/getting-started.md"):
        named = re.findall(r"(?:bide[-_]awx-|download/v|release-)(\d+\.\d+\.\d+)", (ROOT / name).read_text())
        assert set(named) == {version}, name


def test_ansible_builder_accepts_the_execution_environment(tmp_path):
    shutil.copy(ROOT / "execution-environment.yml", tmp_path)
    run(environment("dev") / "bin/ansible-builder", "create", "--output-filename", "Containerfile", cwd=tmp_path)
    (line,) = (tmp_path / "context/_build/requirements.txt").read_text().splitlines()
    assert re.fullmatch(r"bide-awx @ https://\S+-manylinux_2_17_x86_64\.whl", line)
    # The image gets what this script makes of the line.
    merge = ["_build/scripts/introspect.py", "introspect", "--user-pip=_build/requirements.txt", "--write-pip=merged"]
    run(environment("dev") / "bin/python", *merge, tmp_path, cwd=tmp_path / "context")
    assert line in (tmp_path / "context/merged").read_text()

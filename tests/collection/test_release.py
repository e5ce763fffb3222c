"""The portable tarball and wheels, and the installs that build or come from git."""

import gzip
import io
import json
import os
import re
import shutil
import tarfile
from pathlib import Path

import pytest

from support import ROOT
from support.collection import GIT, environment, run
from support.gate import SHELL_GATE, assert_gate_held, gate_tasks

pytestmark = pytest.mark.release


def size_if_optimized(tarball):
    """From the binaries for x86_64. Compressed, those for aarch64 are 0.95 of that on Linux, and 0.88 on macOS."""
    source, binaries = io.BytesIO(), {}
    with tarfile.open(tarball) as whole, tarfile.open(fileobj=source, mode="w:gz") as rest:
        for member in whole:
            if member.name.startswith("bin/"):
                binaries[member.name] = whole.extractfile(member).read() if "linux_x86_64" in member.name else b""
            else:
                rest.addfile(member, whole.extractfile(member))
    others = len(binaries) / 2 - 1
    return source.tell() + len(gzip.compress(b"".join(binaries.values()))) * (1 + 0.95 * others)


def test_the_tarball_fits_galaxy_and_passes_the_gate(ansible, sim, collection):
    is_trial = bool(os.environ.get("OPTIMIZED"))
    assert (size_if_optimized(collection.tarball) if is_trial else collection.tarball.stat().st_size) < 20_000_000
    assert_gate_held(ansible.run(gate_tasks(), sim), sim)


def install_wheel(collection, tag, target):
    """Install the one that pip chooses for a machine with this tag."""
    pip = [environment("dev") / "bin/python", "-m", "pip", "install", "--isolated", "--no-index", "--no-compile"]
    wheels = ["--find-links", collection.wheel.parent, "--only-binary=:all:", f"--platform={tag}"]
    run(*pip, *wheels, "--target", target, f"bide-awx=={collection.wheel.name.split('-')[1]}")


@pytest.mark.parametrize(
    ("tag", "suffix"),
    [
        ("manylinux_2_17_x86_64", "linux_x86_64"),
        ("manylinux_2_17_aarch64", "linux_aarch64"),
        ("macosx_15_0_arm64", "darwin_aarch64"),
    ],
)
def test_each_platforms_wheel_has_the_tarballs_binaries(collection, tmp_path, tag, suffix):
    install_wheel(collection, tag, tmp_path)
    for program in ("bide", "bide-sim"):
        name = f"bin/{program.replace('-', '_')}_{suffix}"
        for path in (tmp_path / "bin" / program, tmp_path / "ansible_collections/bide/awx" / name):
            assert os.access(path, os.X_OK)
            assert path.read_bytes() == (collection.root / name).read_bytes()


def test_the_musl_wheel_passes_the_gate_over_https_where_there_is_no_glibc(ansible, collection, tmp_path, simulate):
    root = tmp_path / "root"
    install_wheel(collection, "musllinux_1_1_x86_64", root)
    (root / "etc").mkdir()
    (root / "etc/hosts").write_text("127.0.0.1 localhost\n")
    (tmp_path / "jailed").mkdir()
    chroot = f"{'unshare --map-root-user ' * bool(os.geteuid())}{shutil.which('chroot', path='/usr/sbin:/usr/bin')}"
    (tmp_path / "jailed/bide").write_text(f'#!/bin/sh\nexec {chroot} {root} /bin/bide "$@"\n')
    (tmp_path / "jailed/bide").chmod(0o755)
    assert run(*chroot.split(), root, "/bin/bide-sim", "--version").startswith("bide-sim ")

    gate = {"identifier": "gate", "approval": "Gate", "decide": {"after": 1}}
    sim = simulate({"workflows": [{"name": "Cleanup", "nodes": [gate]}]}, tls=True, binary=root / "bin/bide-sim")
    shutil.copy(sim.tls_dir / "ca.pem", root)
    variables = {**sim.environment, "PATH": f"{tmp_path}/jailed:/usr/bin:/bin", "SSL_CERT_FILE": "/ca.pem"}
    variables["CONTROLLER_HOST"] = sim.url.replace("127.0.0.1", "localhost")
    assert json.loads(run("sh", "-ec", SHELL_GATE, env=variables, cwd=root))["outcome"] == "approved"

    ansible.environment["ANSIBLE_COLLECTIONS_PATH"] = str(root)
    trust = {"group/bide.awx.controller": {"ca_path": str(root / "ca.pem")}}
    assert_gate_held(ansible.run(gate_tasks(), sim, module_defaults=trust), sim)


@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
@pytest.mark.parametrize("program", ["bide", "bide_sim"])
def test_linux_binaries_need_only_glibc_2_17(collection, program, machine):
    needs = run("readelf", "--version-info", "--dynamic", collection.root / f"bin/{program}_linux_{machine}")
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", needs)) <= 17
    for library in re.findall(r"Shared library: \[(.*)\]", needs):
        assert re.match(r"lib(c|m|dl|pthread|rt|util)\.so|ld-linux", library)


def test_the_aarch64_binaries_pass_the_gate_over_https(ansible, collection, tmp_path, simulate):
    (tmp_path / "emulated").mkdir()
    for program in ("bide", "bide-sim"):
        binary = collection.root / f"bin/{program.replace('-', '_')}_linux_aarch64"
        wrapper = tmp_path / "emulated" / program
        wrapper.write_text(f'#!/bin/sh\nexec qemu-aarch64 -L /usr/aarch64-linux-gnu {binary} "$@"\n')
        wrapper.chmod(0o755)
    gate = {"identifier": "gate", "approval": "Gate", "decide": {"after": 1}}
    scenario = {"workflows": [{"name": "Cleanup", "nodes": [gate]}]}
    sim = simulate(scenario, tls=True, binary=tmp_path / "emulated/bide-sim")
    trust = {"group/bide.awx.controller": {"ca_path": str(sim.tls_dir / "ca.pem")}}
    play = ansible.run(gate_tasks(), sim, env={"BIDE_BINARY_DIR": "emulated"}, module_defaults=trust)
    assert_gate_held(play, sim)


def test_galaxy_importer_finds_every_module_without_complaint(ansible, collection, tmp_path):
    # These two steps fetch from the network. `make lint` and the next test cover them.
    config = tmp_path / "importer.cfg"
    config.write_text("[galaxy-importer]\nRUN_ANSIBLE_LINT = False\nRUN_ANSIBLE_TEST = False\n")
    tools = environment("galaxy") / "bin"
    variables = {**ansible.environment, "GALAXY_IMPORTER_CONFIG": str(config), "PATH": f"{tools}:/usr/bin:/bin"}
    del variables["ANSIBLE_COLLECTIONS_PATH"]
    log = run(tools / "python", "-m", "galaxy_importer.main", collection.tarball, cwd=tmp_path, env=variables)
    assert not re.search("WARNING|ERROR", log), log
    assert log.count("Loading module ") == len(list(ROOT.glob("modules/src/bin/*.rs")))


def test_validate_modules_finds_nothing(ansible, collection):
    """Run directly, since `ansible-test sanity` first downloads tools of its own."""
    home = environment("galaxy")
    (script,) = home.glob("lib/*/site-packages/ansible_test/_util/controller/sanity/validate-modules/validate.py")
    for kind, directory in {"module": "modules", "lookup": "lookup"}.items():
        files = sorted(path.relative_to(collection.root) for path in collection.root.glob(f"plugins/{directory}/*.py"))
        command = [home / "bin/python", script, "--warnings", "--collection", "ansible_collections/bide/awx"]
        command += ["--plugin-type", kind, *files]
        assert run(*command, cwd=collection.root, env=ansible.environment) == ""


@pytest.fixture
def repository(tmp_path):
    """The tracked files as they are now, committed to a repository outside the checkout."""
    clone = tmp_path / "bide"
    for name in run("git", "ls-files", "-z", cwd=ROOT).split("\0")[:-1]:
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, clone / name, follow_symlinks=False)
    for command in (["init", "--initial-branch=main"], ["add", "."], ["commit", "--message=Start"]):
        run(*GIT, *command, cwd=clone)
    return clone


def install_from_git(ansible, url):
    ansible.environment["ANSIBLE_COLLECTIONS_PATH"] = str(ansible.directory / "collections")
    run(ansible.bin / "ansible-galaxy", "collection", "install", "--no-deps", url, env=ansible.environment)


@pytest.mark.parametrize("core", ["2.14"])
def test_the_release_branch_installs_on_the_oldest_core_and_needs_no_build(ansible, sim, collection, repository):
    identity = {f"GIT_{role}_{field}": "test" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")}
    for _ in range(2):
        run(ROOT / "scripts/release_branch.sh", collection.tarball, cwd=repository, env={**os.environ, **identity})
    assert run(*GIT, "rev-list", "--count", "release", cwd=repository) == "2\n"
    assert run(*GIT, "status", "--porcelain", "--branch", cwd=repository) == "## main\n"

    install_from_git(ansible, f"git+file://{repository},release")
    play = ansible.run(gate_tasks(), sim)
    assert_gate_held(play, sim)
    assert "bide: [localhost] " in play.stderr
    assert "Building" not in play.stderr


@pytest.mark.parametrize("core", ["2.16"])
def test_main_installs_with_ansible_galaxy_and_with_cargo(ansible, sim, repository, tmp_path):
    rust = {name: value for name, value in os.environ.items() if re.match("CARGO_|RUST|SSL_|MALLOC_|PATH$", name)}
    for name, default in {"CARGO_HOME": ".cargo", "RUSTUP_HOME": ".rustup"}.items():
        rust.setdefault(name, str(Path.home() / default))
    # Both builds share their dependencies, and optimizing them would show nothing more.
    rust.update(CARGO_TARGET_DIR=str(tmp_path / "target"), CARGO_PROFILE_RELEASE_OPT_LEVEL="0")

    cargo = ["cargo", "install", "--locked", "--git", f"file://{repository}", "--root", tmp_path / "cargo"]
    run(*cargo, "bide", "bide-sim", env={**os.environ, **rust})
    assert sorted(path.name for path in (tmp_path / "cargo/bin").iterdir()) == ["bide", "bide-sim"]

    install_from_git(ansible, f"git+file://{repository}")
    play = ansible.run(gate_tasks(), sim, env=rust)
    assert_gate_held(play, sim)
    assert sum(line.startswith("Building bide") for line in play.progress) == 1

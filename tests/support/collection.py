"""Builds the collection's tarball and installs it, as a user would."""

import fcntl
import functools
import hashlib
import os
import platform
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support import ROOT

TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
GIT = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
PLATFORM = f"{platform.system()}_{platform.machine()}".lower().replace("arm64", "aarch64")


def run(*command, **options):
    """Run a command that must succeed, and return its stdout."""
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout


@functools.cache
def environment(name):
    """The directory of one of scripts/setup_env.py's environments, set up if need be."""
    run(ROOT / "scripts/setup_env.py", name)
    return ROOT / ".venv" / name


@dataclass(frozen=True)
class Collection:
    tarball: Path
    collections_path: Path

    @property
    def root(self):
        return self.collections_path / "ansible_collections/bide/awx"

    @property
    def bide(self):
        return self.root / f"bin/bide_{PLATFORM}"

    @property
    def simulator(self):
        return self.root / f"bin/bide_sim_{PLATFORM}"

    @property
    def wheel(self):
        """This machine's: the one beside BIDE_TARBALL, or else one of debug binaries."""
        given = os.environ.get("BIDE_TARBALL")
        if not given:
            return next(self.collections_path.glob("*.whl"))
        stem = self.tarball.name.replace("-", "_", 1).removesuffix(".tar.gz")
        return Path(given).resolve().with_name(f"{stem}-py3-none-manylinux_2_17_{platform.machine()}.whl")

    @staticmethod
    def bare(module):
        """A module's own binary, as `make dist` puts in dist/modules/."""
        return TARGET / "debug" / module


def install():
    """Install BIDE_TARBALL, or else a tarball of debug binaries. Workers and later runs share the copy."""
    home = TARGET / "pytest"
    home.mkdir(parents=True, exist_ok=True)
    with (TARGET / "pytest.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        given = os.environ.get("BIDE_TARBALL")
        if given:
            inputs = [Path(given).resolve()]
        else:
            # For --examples, see BUILD in the Makefile.
            run("cargo", "build", "--workspace", "--bins", "--examples", cwd=ROOT)
            inputs = [
                TARGET / "debug/bide",
                TARGET / "debug/bide-sim",
                ROOT / "action.yml",
                ROOT / "galaxy.yml",
                ROOT / "scripts/package.py",
                ROOT / "scripts/wheels.py",
            ]
            folders = ("collection", "extensions", "playbooks")
            inputs += [path for name in folders for path in sorted((ROOT / name).rglob("*.*"))]
        times = [(str(path), path.stat().st_mtime_ns) for path in inputs]
        copy = home / hashlib.sha256(repr(times).encode()).hexdigest()[:12]

        if not (copy / "installed").exists():
            # The latest may still serve another run.
            for old in sorted(home.iterdir(), key=os.path.getmtime)[:-2]:
                shutil.rmtree(old)
            tools = environment("dev") / "bin"
            copy.mkdir(exist_ok=True)
            if given:
                shutil.copy(given, copy)
            else:
                run(tools / "python", ROOT / "scripts/package.py", "--output", copy, TARGET / "debug")
                run(tools / "python", ROOT / "scripts/wheels.py", "--quick", "--output", copy, TARGET / "debug")
            paths = {**os.environ, "ANSIBLE_HOME": str(copy), "ANSIBLE_COLLECTIONS_PATH": str(copy)}
            tarball = next(copy.glob("*.tar.gz"))
            run(tools / "ansible-galaxy", "collection", "install", "--offline", "--force", tarball, env=paths)
            (copy / "installed").touch()
    return Collection(next(copy.glob("*.tar.gz")), copy)

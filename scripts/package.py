#!/usr/bin/env python3
"""Build the collection's tarball around binaries that cargo has built, and print its path."""

from __future__ import annotations

import argparse
import fnmatch
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parent.parent


def stage(tree: Path, binaries: list[str], repository: str | None) -> Path:
    """Copy the collection without links, which core 2.14 loses and Galaxy's checks forbid."""
    galaxy = yaml.safe_load((ROOT / "galaxy.yml").read_text())
    patterns = [*galaxy["build_ignore"], "collection"]

    def ignored(directory: str, names: list[str]) -> list[str]:
        parent = Path(directory).relative_to(ROOT)
        return [name for name in names if any(fnmatch.fnmatch(str(parent / name), pattern) for pattern in patterns)]

    shutil.copytree(ROOT, tree, ignore=ignored)
    galaxy["repository"] = repository or galaxy["repository"]
    (tree / "galaxy.yml").write_text(yaml.safe_dump(galaxy, sort_keys=False))
    (tree / "bin").mkdir()
    for entry in binaries:
        target, _, directory = entry.rpartition("=")
        # Galaxy's limit leaves no room for musl, whose binaries are only in its wheel.
        if not target.startswith("musl-"):
            add_programs(tree / "bin", Path(directory), target)
    return Path(f"{galaxy['namespace']}-{galaxy['name']}-{galaxy['version']}.tar.gz")


def native_platform() -> str:
    return f"{platform.system()}-{platform.machine()}".lower().replace("arm64", "aarch64").replace("amd64", "x86_64")


def add_programs(destination: Path, directory: Path, target: str) -> None:
    """Without a `target`, the programs are for this machine."""
    suffix = (target or native_platform()).replace("-", "_")
    shutil.copy(directory / "bide", destination / f"bide_{suffix}")
    shutil.copy(directory / "bide-sim", destination / f"bide_sim_{suffix}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    binaries = "where this machine's bide and bide-sim are, or what build_portable.sh prints"
    parser.add_argument("binaries", nargs="+", metavar="[PLATFORM=]DIRECTORY", help=binaries)
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="the directory for the tarball")
    parser.add_argument("--repository", help="the address that the collection's metadata names")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, "collection")
        name = stage(tree, arguments.binaries, arguments.repository)
        galaxy = Path(sys.executable).with_name("ansible-galaxy")
        build: list[str | Path] = [galaxy, "collection", "build", "--force", "--output-path", arguments.output, tree]
        done = subprocess.run(build, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stdout + done.stderr)
    print(arguments.output / name)


if __name__ == "__main__":
    try:
        main()
    except FileNotFoundError as error:
        sys.exit(f"{error.filename} is missing. `make dist` builds all that the tarball needs.")

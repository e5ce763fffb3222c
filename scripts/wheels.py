#!/usr/bin/env python3
"""Build a wheel for each platform around binaries that cargo has built, and print their paths.

A wheel holds the two programs as scripts, so that they start without Python, and the collection where Ansible looks
for one in site-packages.
"""

from __future__ import annotations

import argparse
import base64
import csv
import hashlib
import io
import json
import struct
import sys
import zipfile
from pathlib import Path
from typing import Any

import yaml

from package import ROOT, native_platform

PROGRAMS = ("bide", "bide-sim")
# Without the Rust source: a wheel has its binary, and so never builds one.
CONTENT = ("LICENSE", "README.md", "extensions", "meta", "playbooks", "plugins")
MACHO_BUILD_VERSION, MACHO_VERSION_MIN = 0x32, 0x24


def oldest_macos(binary: bytes) -> str:
    """The version that the binary names in its load commands, in the form of a wheel's tag."""
    (count,), offset = struct.unpack_from("<I", binary, 16), 32
    for _ in range(count):
        command, size, first, second = struct.unpack_from("<4I", binary, offset)
        if command in (MACHO_BUILD_VERSION, MACHO_VERSION_MIN):
            version = second if command == MACHO_BUILD_VERSION else first
            major, minor = version >> 16, version >> 8 & 0xFF
            # From macOS 11, pip knows only whole versions.
            return f"{major}_{minor if major == 10 else 0}"
        offset += size
    sys.exit("The macOS binary does not say which version it needs. Is it built for that platform?")


def platform_tag(system: str, machine: str, binary: bytes, is_portable: bool) -> str:
    if system == "darwin":
        return f"macosx_{oldest_macos(binary)}_{machine.replace('aarch64', 'arm64')}"
    # A build for this machine promises nothing about others. The version of glibc is that of build_portable.sh.
    family = {"linux": "manylinux_2_17", "musl": "musllinux_1_1"}[system] if is_portable else system
    return f"{family}_{machine}"


def collection_files() -> dict[str, bytes]:
    paths = [path for name in CONTENT for path in [ROOT / name, *sorted((ROOT / name).rglob("*"))] if path.is_file()]
    names = {path.relative_to(ROOT): path for path in paths}
    hidden = (".", "__pycache__")
    return {
        name.as_posix(): path.read_bytes()
        for name, path in names.items()
        if not any(part.startswith(hidden) for part in name.parts)
    }


def manifests(galaxy: dict[str, Any], files: dict[str, bytes]) -> dict[str, bytes]:
    """What `ansible-galaxy collection list` and ansible-builder read."""

    def entry(name: str, content: bytes) -> dict[str, Any]:
        digest = hashlib.sha256(content).hexdigest()
        return {"name": name, "ftype": "file", "chksum_type": "sha256", "chksum_sha256": digest, "format": 1}

    listing = json.dumps({"files": [entry(*file) for file in files.items()], "format": 1}).encode()
    info = {"dependencies": {}, **{key: value for key, value in galaxy.items() if key != "build_ignore"}}
    manifest = {"collection_info": info, "file_manifest_file": entry("FILES.json", listing), "format": 1}
    return {"FILES.json": listing, "MANIFEST.json": json.dumps(manifest, indent=1).encode()}


def metadata(galaxy: dict[str, Any]) -> bytes:
    fields = {
        "Metadata-Version": "2.4",
        "Name": f"{galaxy['namespace']}-{galaxy['name']}",
        "Version": galaxy["version"],
        "Summary": galaxy["description"],
        "Author": ", ".join(galaxy["authors"]),
        "Keywords": ",".join(galaxy["tags"]),
        "License-Expression": " AND ".join(galaxy["license"]),
        "License-File": "LICENSE",
        "Project-URL": f"Source, {galaxy['repository']}",
        "Description-Content-Type": "text/markdown",
    }
    head = "".join(f"{name}: {value}\n" for name, value in fields.items())
    return f"{head}\n".encode() + (ROOT / "README.md").read_bytes()


def record(files: dict[str, bytes], own_name: str) -> bytes:
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
        rows.writerow([name, f"sha256={digest}", len(content)])
    rows.writerow([own_name, "", ""])
    return text.getvalue().encode()


def build(galaxy: dict[str, Any], target: str, directory: Path, output: Path, level: int) -> Path:
    """Without a `target`, the programs are for this machine."""
    system, machine = (target or native_platform()).split("-")
    programs = {name: (directory / name).read_bytes() for name in PROGRAMS}
    tag = f"py3-none-{platform_tag(system, machine, programs['bide'], bool(target))}"
    stem = f"{galaxy['namespace']}_{galaxy['name']}-{galaxy['version']}"

    # The collection has its own copy, since an installer may put scripts anywhere. To `uname`, musl is Linux.
    suffix = f"{system.replace('musl', 'linux')}_{machine}"
    collection = collection_files()
    collection.update({f"bin/{name.replace('-', '_')}_{suffix}": binary for name, binary in programs.items()})
    collection.update(manifests(galaxy, collection))
    home, info = f"ansible_collections/{galaxy['namespace']}/{galaxy['name']}", f"{stem}.dist-info"
    files = {f"{home}/{name}": content for name, content in collection.items()}
    files.update({f"{stem}.data/scripts/{name}": binary for name, binary in programs.items()})
    files[f"{info}/licenses/LICENSE"] = collection["LICENSE"]
    files[f"{info}/METADATA"] = metadata(galaxy)
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: bide\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    files[f"{info}/RECORD"] = record(files, f"{info}/RECORD")

    path = output / f"{stem}-{tag}.whl"
    output.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as wheel:
        for name, content in files.items():
            # It has a fixed date, so the same input gives the same wheel.
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o100755 if content in programs.values() else 0o100644) << 16
            wheel.writestr(member, content, zipfile.ZIP_DEFLATED, level)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    binaries = "where this machine's bide and bide-sim are, or what build_portable.sh prints"
    parser.add_argument("binaries", nargs="+", metavar="[PLATFORM=]DIRECTORY", help=binaries)
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="the directory for the wheels")
    parser.add_argument("--repository", help="the address that their metadata names")
    parser.add_argument("--quick", action="store_true", help="do not compress, for a test")
    arguments = parser.parse_args()

    galaxy = yaml.safe_load((ROOT / "galaxy.yml").read_text())
    galaxy["repository"] = arguments.repository or galaxy["repository"]
    for entry in arguments.binaries:
        target, _, directory = entry.rpartition("=")
        print(build(galaxy, target, Path(directory), arguments.output, 0 if arguments.quick else 9))


if __name__ == "__main__":
    try:
        main()
    except FileNotFoundError as error:
        sys.exit(f"{error.filename} is missing. `make wheel` builds all that a wheel needs.")

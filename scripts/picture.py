#!/usr/bin/env python3
"""Draw what `bide watch` shows on a terminal, for a workflow on the simulator, as an SVG picture."""

from __future__ import annotations

import argparse
import fcntl
import io
import json
import os
import pty
import re
import struct
import subprocess
import sys
import tempfile
import termios
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

ROWS, COLUMNS = 30, 80
COMMAND = ["watch", "1"]
# What `bide watch` prints before each frame.
CLEAR = "\x1b[J\r"
# The frame to draw is the first in which `scan` has run for 5 seconds or more.
MOMENT = re.compile(r"scan.*running.*[ >]([5-9]|\d\d)s")

SCENARIO = """
version: 1
inventories: [{name: Web, hosts: [web1, web2]}]
job_templates:
  - {name: Build, run: {duration: 42}}
  - {name: Deploy, run: {duration: 71}}
  - {name: Test, run: {duration: 15}}
  - {name: Scan, run: {duration: 600}}
workflows:
  - name: Production
    nodes:
      - {identifier: gate, approval: Go live, success: [deploy]}
      - {identifier: deploy, job_template: Deploy}
  - name: Release
    nodes:
      - {identifier: build, job_template: Build, success: [staging]}
      - {identifier: staging, job_template: Deploy, success: [smoke-test]}
      - {identifier: smoke-test, job_template: Test, success: [scan, production]}
      - {identifier: scan, job_template: Scan}
      - {identifier: production, workflow: Production, failure: [rollback]}
      - {identifier: rollback, job_template: Deploy}
runs: [{workflow: Release, age: 124}]
"""


def watch(bide: Path, url: str) -> str:
    """Run the command on a terminal of its own until the moment comes, and return that frame."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
    login = {"CONTROLLER_HOST": url, "CONTROLLER_OAUTH_TOKEN": "admin-token"}
    terminal = {"TERM": "xterm-256color", "LANG": "C.UTF-8"}
    command = [str(bide), *COMMAND, "--timeout", "60"]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env={**login, **terminal}) as process:
        os.close(theirs)
        output = b""
        try:
            while chunk := os.read(ours, 65536):
                output += chunk
                # The last frame may not be whole yet.
                for frame in output.decode(errors="replace").split(CLEAR)[:-1]:
                    if MOMENT.search(frame):
                        return frame.rpartition("\r\n")[0].replace("\r\n", "\n")
        except OSError:
            # Linux's way to say that the command has closed its terminal.
            pass
        finally:
            process.terminate()
    sys.exit(f"`bide watch` never showed the moment to draw. It printed:\n{output.decode(errors='replace')}")


def draw(frame: str) -> str:
    console = Console(record=True, width=COLUMNS, file=io.StringIO())
    # Without the empty line, the picture's edge cuts the underscores in the link.
    console.print(Text(f"$ bide {' '.join(COMMAND)}"), Text.from_ansi(frame), "", sep="\n")
    picture = console.export_svg(title="", theme=MONOKAI, unique_id="watch")
    # The picture must not load fonts from elsewhere.
    return re.sub(r"\s*@font-face \{[^}]*\}", "", picture)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", type=Path, help="the directory of bide and bide-sim")
    parser.add_argument("output", type=Path, help="the picture to write")
    arguments = parser.parse_args()

    with tempfile.NamedTemporaryFile("w") as scenario:
        scenario.write(SCENARIO)
        scenario.flush()
        serve = [arguments.binaries / "bide-sim", "serve", scenario.name]
        with subprocess.Popen(serve, stdout=subprocess.PIPE) as simulator:
            try:
                ready = simulator.stdout.readline() if simulator.stdout else b""
                if not ready:
                    sys.exit("The simulator did not start.")
                frame = watch(arguments.binaries / "bide", json.loads(ready)["url"])
            finally:
                simulator.terminate()
    arguments.output.write_text(draw(frame), encoding="utf-8")


if __name__ == "__main__":
    main()

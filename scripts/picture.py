#!/usr/bin/env python3
"""Draw what `bide watch` and `bide plan` show on a terminal, for workflows on the simulator, as SVG pictures."""

from __future__ import annotations

import argparse
import contextlib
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
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

ROWS, COLUMNS = 30, 80
WATCH = ["watch", "1"]
PLAN = ["plan", "Release", "-e", "version=1.4.0", "--limit", "web,dbb"]
# What `bide watch` prints before each frame.
CLEAR = "\x1b[J\r"
# The frame to draw is the first in which `scan` has run for 5 seconds or more.
MOMENT = re.compile(r"scan.*running.*[ >]([5-9]|\d\d)s")

WATCH_SCENARIO = """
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

PLAN_SCENARIO = """
version: 1
inventories:
  - name: Prod
    hosts: [web1, web2, web3, web4, web5, web6, web7, web8, db1, db2, mq1, mq2]
    groups: {web: [web1, web2, web3, web4, web5, web6, web7, web8], db: [db1, db2]}
projects: [{name: Site, scm_branch: main, update_on_launch: true}]
job_templates:
  - {name: Drain, ask: [limit], run: {duration: 240}}
  - {name: Deploy, ask: [limit], extra_vars: {version: "1.0"}, run: {duration: 600}}
workflows:
  - name: Release
    ask: [limit, variables]
    nodes:
      - {identifier: gate, approval: Go live, decide: {after: 60}, success: [drain]}
      - {identifier: drain, job_template: Drain, success: [deploy]}
      - {identifier: deploy, job_template: Deploy}
runs: [{workflow: Release, id: 733, age: 86400, extra_vars: {version: 1.3.2}}]
"""


@contextlib.contextmanager
def terminal(binaries: Path, scenario: str, command: list[str]) -> Iterator[Iterator[str]]:
    """Run the command on a simulator and a terminal of its own. Gives all output so far, each time that it grows."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))

    def screens() -> Iterator[str]:
        output = b""
        # Linux's way to say that the command has closed its terminal.
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 65536):
                output += chunk
                yield output.decode(errors="replace")

    with contextlib.ExitStack() as cleanup:
        file = cleanup.enter_context(tempfile.NamedTemporaryFile("w"))
        print(scenario, file=file, flush=True)
        serve = [str(binaries / "bide-sim"), "serve", file.name]
        simulator = cleanup.enter_context(subprocess.Popen(serve, stdout=subprocess.PIPE))
        cleanup.callback(simulator.terminate)
        ready = simulator.stdout.readline() if simulator.stdout else b""
        if not ready:
            sys.exit("The simulator did not start.")
        login = {"CONTROLLER_HOST": json.loads(ready)["url"], "CONTROLLER_OAUTH_TOKEN": "admin-token"}
        variables = {**login, "TERM": "xterm-256color", "LANG": "C.UTF-8"}
        bide = subprocess.Popen([binaries / "bide", *command], stdout=theirs, stderr=theirs, env=variables)
        cleanup.enter_context(bide)
        cleanup.callback(bide.terminate)
        os.close(theirs)
        yield screens()


def watch(binaries: Path) -> str:
    output = ""
    with terminal(binaries, WATCH_SCENARIO, [*WATCH, "--timeout", "60"]) as screens:
        for output in screens:
            # The last frame may not be whole yet.
            for frame in output.split(CLEAR)[:-1]:
                if MOMENT.search(frame):
                    return frame.rpartition("\r\n")[0]
    sys.exit(f"`bide watch` never showed the moment to draw. It printed:\n{output}")


def plan(binaries: Path) -> str:
    with terminal(binaries, PLAN_SCENARIO, PLAN) as screens:
        return max(screens, key=len).rstrip()


def draw(command: list[str], frame: str) -> str:
    console = Console(record=True, width=COLUMNS, file=io.StringIO())
    # Without the empty line, the picture's edge cuts the underscores in the link.
    console.print(Text(f"$ bide {' '.join(command)}"), Text.from_ansi(frame.replace("\r\n", "\n")), "", sep="\n")
    picture = console.export_svg(title="", theme=MONOKAI, unique_id=command[0])
    # The picture must not load fonts from elsewhere.
    return re.sub(r"\s*@font-face \{[^}]*\}", "", picture)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", type=Path, help="the directory of bide and bide-sim")
    parser.add_argument("output", type=Path, help="the directory for watch.svg and plan.svg")
    arguments = parser.parse_args()
    for command, frame in ((WATCH, watch(arguments.binaries)), (PLAN, plan(arguments.binaries))):
        (arguments.output / f"{command[0]}.svg").write_text(draw(command, frame), encoding="utf-8")


if __name__ == "__main__":
    main()

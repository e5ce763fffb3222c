"""Runs a module on the control node, relays its progress, and leaves no process behind."""

from __future__ import annotations

import datetime
import json
import math
import multiprocessing
import os
import re
import selectors
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Set, ValuesView
from pathlib import Path
from typing import IO, Any

from .binaries import NoBinaryError

# The binary promises to end within 60 s of a signal.
GRACE_SECONDS = 65
WATCH_SECONDS = 0.5
MAX_NOISE_LINES = 50
OMIT_PLACEHOLDER = re.compile(r"__omit_place_holder__[0-9a-f]{40}")

Relay = Callable[[str, int], None]
Warn = Callable[[str], None]


class ModuleProcess:
    """One run of `bide module`. Arguments go through a pipe: never a command line or a file."""

    def __init__(
        self, binary: Path, environment: Mapping[str, str], directory: str | None, relay: Relay, warn: Warn
    ) -> None:
        self._relay = relay
        self._warn = warn
        self._unsent = memoryview(b"")
        self._stdout = bytearray()
        self._partial_line = b""
        self._noise: list[str] = []
        try:
            self._child = subprocess.Popen(
                [str(binary), "module", "/dev/stdin"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=environment,
                cwd=directory,
                # ansible-runner cancels with SIGKILL to the process group. Outside that group the
                # binary lives to see its parent die, and to cancel and log out.
                start_new_session=True,
            )
        except OSError as error:
            raise NoBinaryError(
                f"{binary} does not start on this machine: {error}. The tarball's binaries need glibc on Linux. "
                "On Alpine, install the musllinux wheel in its place. "
                "Or build your own with 'cargo install', and name its directory in BIDE_BINARY_DIR."
            ) from error
        self._pipes = selectors.DefaultSelector()

    def run(self, args: Mapping[str, Any]) -> dict[str, Any]:
        self._unsent = memoryview(json.dumps({**args, "_bide_relay": True}).encode())
        self._watch(self._child.stdin, selectors.EVENT_WRITE, self._send)
        self._watch(self._child.stdout, selectors.EVENT_READ, self._take_stdout)
        self._watch(self._child.stderr, selectors.EVENT_READ, self._take_stderr)
        try:
            self._pump(until=float("inf"))
        except BaseException:
            # Ctrl-C or the task keyword `timeout`. Ansible drops the result, so show what it says.
            self._stop()
            message = self._result().get("msg", "Interrupted.")
            self._relay("".join(char if char.isprintable() else " " for char in message), 0)
            raise
        finally:
            self._pipes.close()
        return self._result()

    def _watch(self, pipe: IO[bytes] | None, event: int, step: Callable[[int], bool]) -> None:
        if pipe:
            os.set_blocking(pipe.fileno(), False)
            self._pipes.register(pipe, event, (pipe, step))

    def _pump(self, until: float) -> None:
        while self._pipes.get_map() and time.monotonic() < until:
            ready = self._pipes.select(WATCH_SECONDS)
            self._exit_if_orphaned()
            for key, _events in ready:
                pipe, step = key.data
                if not step(key.fd):
                    self._pipes.unregister(pipe)
                    pipe.close()
        if self._pipes.get_map():
            self._child.kill()
        self._child.wait()

    def _stop(self) -> None:
        self._child.terminate()
        self._pump(until=time.monotonic() + GRACE_SECONDS)

    def _exit_if_orphaned(self) -> None:
        """From core 2.19 a worker has its own session, and outlives a playbook that is killed.

        Returning would let it go on to the loop's next item or retry, with nobody watching.
        """
        playbook = multiprocessing.parent_process()
        if playbook and playbook.pid != os.getppid():
            self._child.terminate()
            os._exit(1)

    def _send(self, fd: int) -> bool:
        try:
            self._unsent = self._unsent[os.write(fd, self._unsent) :]
        except BrokenPipeError:
            # The binary stopped reading, and its result says why.
            return False
        return bool(self._unsent)

    def _take_stdout(self, fd: int) -> bool:
        chunk = os.read(fd, 1 << 16)
        self._stdout += chunk
        return bool(chunk)

    def _take_stderr(self, fd: int) -> bool:
        chunk = os.read(fd, 1 << 16)
        *lines, self._partial_line = (self._partial_line + (chunk or b"\n")).split(b"\n")
        for line in filter(None, lines):
            progress = _json_object(line)
            if progress and "message" in progress:
                self._relay(progress["message"], progress.get("verbosity", 0))
            elif progress and "warning" in progress:
                self._warn(progress["warning"])
            elif len(self._noise) < MAX_NOISE_LINES:
                self._noise.append(line.decode(errors="replace"))
        return bool(chunk)

    def _result(self) -> dict[str, Any]:
        code = self._child.returncode
        ending = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
        return _json_object(self._stdout) or {
            "failed": True,
            "outcome": "interrupted",
            "msg": f"bide {ending} and gave no result. Look on the controller for a run that it may have launched.",
            "module_stderr": "\n".join(self._noise),
        }


def plain(value: Any) -> Any:
    """Reduce what YAML and Ansible can hold, such as dates and vaulted strings, to what JSON can, without `omit`."""
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items() if not is_omit(item)}
    # Not every iterable: a vaulted string is one too. A dict's keys and items are sets.
    if isinstance(value, (list, tuple, range, Set, ValuesView, Iterator)):
        return [plain(item) for item in value if not is_omit(item)]
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if value is None or isinstance(value, (str, int)) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return str(value)


def is_omit(value: Any) -> bool:
    """Ansible takes `omit` out of a task's arguments, but not out of a lookup's, nor out of lists before core 2.19."""
    if isinstance(value, str):
        return bool(OMIT_PLACEHOLDER.fullmatch(value))
    # From 2.19 it is an object, which has no public name to import.
    return type(value).__name__ == "_OmitType"


def _json_object(text: bytes | bytearray) -> dict[str, Any] | None:
    try:
        value = json.loads(text)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None

"""What a measure works with: Ansible with both collections, and simulators."""

import contextlib
import fcntl
import json
import os
import ssl
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks import controller
from support.collection import install
from support.playbook import Ansible
from support.simulator import Simulator, wait_until

PAGE = 4096


class Bench(contextlib.ExitStack):
    def __init__(self, directory, real):
        """`real` is the real controller, or None."""
        super().__init__()
        self.directory, self._real, self.is_live = directory, real, real is not None
        self.collection = install()
        self.ansible = Ansible(None, self.collection, directory)
        self.ansible.add_awx()
        # The tests' shortcuts at Python's start would change what a task costs.
        del self.ansible.environment["PYTHONPATH"]
        self.callback(self.ansible.stop)
        self._simulators = 0

    def use_ansible_defaults(self):
        """The tests make Ansible look for results less often, which would show in CPU and delay."""
        (self.directory / "ansible.cfg").write_text("[defaults]\n")

    def controller(self, tls=False, capacity=None):
        """The real controller, or else a new simulator with these settings."""
        return self._real or controller.simulated(self, tls, capacity)

    def simulate(self, scenario, tls=False):
        self._simulators += 1
        sim = Simulator(self.collection.simulator, scenario, self.directory / f"sim{self._simulators}", tls=tls)
        self.callback(sim.stop)
        return sim

    def trust(self, sim):
        """The variable that makes both collections trust `sim`, as if its CA had been added to the system's store."""
        authorities = [Path(ssl.get_default_verify_paths().cafile)]
        authorities += [sim.tls_dir / "ca.pem"] if sim.tls_dir else []
        bundle = self.directory / "bundle.pem"
        bundle.write_text("".join(path.read_text() for path in authorities))
        return {"SSL_CERT_FILE": str(bundle)}

    def run(self, tasks, sim, env=None):
        """Run a play that must pass."""
        return passed(self.ansible.start(tasks, sim, env))


def passed(play):
    """Like `play.wait()`, but with nothing printed."""
    assert play.process.wait() == 0, play.output
    return play


class Ran(NamedTuple):
    result: dict
    seconds: float
    cpu: float
    memory: int


def run_module(bench, arguments, environment):
    """Run a module's own process, without Ansible."""
    path = bench.directory / "arguments.json"
    path.write_text(json.dumps(arguments))
    # The pipe is full from the start, so the process is still there when its peak is read.
    reader, writer = os.pipe()
    os.write(writer, b" " * fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, PAGE))
    began = time.monotonic()
    command = [bench.collection.bide, "module", path]
    process = subprocess.Popen(command, env=environment, cwd=bench.directory, stdout=writer, stderr=subprocess.DEVNULL)
    os.close(writer)
    wait_until(lambda: "pipe_write" in Path(f"/proc/{process.pid}/wchan").read_text(), every=0.002)
    seconds, memory = time.monotonic() - began, peak_memory(process.pid)
    with open(reader, "rb") as output:
        result = json.load(output)
    _, _, usage = os.wait4(process.pid, 0)
    return Ran(result, seconds, usage.ru_utime + usage.ru_stime, memory)


def peak_memory(pid):
    """The highest resident size so far in bytes, or 0 once the process has ended.

    Not from rusage, which also counts the Python that forked it.
    """
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith("VmHWM:"):
                return int(line.split()[1]) * 1024
    return 0

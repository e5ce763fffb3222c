"""What a measure works with: Ansible with both collections, and simulators."""

import contextlib
import ssl
from pathlib import Path

from support.collection import install
from support.playbook import Ansible
from support.simulator import Simulator


class Bench(contextlib.ExitStack):
    def __init__(self, directory):
        super().__init__()
        self.directory = directory
        self.collection = install()
        self.ansible = Ansible(None, self.collection, directory)
        self.ansible.add_awx()
        # Ansible's own default, which the tests slow down.
        (directory / "ansible.cfg").write_text("[defaults]\n")
        self.callback(self.ansible.stop)
        self._simulators = 0

    def simulate(self, scenario, tls=False):
        self._simulators += 1
        sim = Simulator(self.collection.simulator, scenario, self.directory / f"sim{self._simulators}", tls=tls)
        self.callback(sim.stop)
        return sim

    def trust(self, sim, system_store=True):
        """The variables that make both collections trust `sim`, as if its CA had been added to the system's store."""
        authorities = [Path(ssl.get_default_verify_paths().cafile)] if system_store else []
        authorities += [sim.tls_dir / "ca.pem"] if sim.tls_dir else []
        home = self.directory / f"trust-{sim.url.rpartition(':')[2]}-{system_store}"
        (home / "empty").mkdir(parents=True, exist_ok=True)
        (home / "bundle.pem").write_text("".join(path.read_text() for path in authorities))
        directory = {} if system_store else {"SSL_CERT_DIR": str(home / "empty")}
        return {"SSL_CERT_FILE": str(home / "bundle.pem"), **directory}

    def run(self, tasks, sim, env=None):
        """Run a play that must pass."""
        return passed(self.ansible.start(tasks, sim, env))


def passed(play):
    """Like `play.wait()`, but with nothing printed."""
    assert play.process.wait() == 0, play.output
    return play


def peak_memory(pid):
    """The highest resident size so far in bytes, or 0 once the process has ended.

    Not from rusage, which also counts the Python that forked it.
    """
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith("VmHWM:"):
                return int(line.split()[1]) * 1024
    return 0

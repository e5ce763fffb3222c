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


def peak_memory(pid):
    """The highest resident size so far in bytes, or 0 once the process has ended.

    Not from rusage, which also counts the Python that forked it.
    """
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith("VmHWM:"):
                return int(line.split()[1]) * 1024
    return 0

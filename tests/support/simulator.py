"""A `bide-sim` process on loopback, and the ground truth from its control API."""

import json
import socket
import ssl
import subprocess
import time
import urllib.request

import yaml


def wait_until(condition, seconds=60, every=0.05):
    """Return the first true value of `condition`. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        time.sleep(every)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Simulator:
    token = "admin-token"

    def __init__(self, binary, scenario, directory, flags=(), tls=False):
        directory.mkdir()
        path = directory / "scenario.yml"
        path.write_text(scenario if isinstance(scenario, str) else yaml.safe_dump({"version": 1, **scenario}))
        self.tls_dir = directory if tls else None
        command = [binary, "serve", path, *flags, *(["--tls-dir", directory] if tls else [])]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        ready = self._process.stdout.readline()
        assert ready, self._process.communicate()[1]
        self.url = json.loads(ready)["url"]

        handlers = [urllib.request.ProxyHandler({})]
        if tls:
            context = ssl.create_default_context(cafile=directory / "ca.pem")
            context.load_cert_chain(directory / "client.pem", directory / "client.key")
            handlers.append(urllib.request.HTTPSHandler(context=context))
        self._opener = urllib.request.build_opener(*handlers)

    @property
    def environment(self):
        """What AWX's controller credential sets for a token."""
        return {"CONTROLLER_HOST": self.url, "CONTROLLER_OAUTH_TOKEN": self.token}

    def call(self, method, path, body=None, token=token):
        """One request, as admin. Those outside /_sim/ show in `requests()`."""
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        with self._opener.open(
            urllib.request.Request(self.url + path, data, headers, method=method), timeout=60
        ) as answer:
            return json.loads(answer.read() or "null")

    def runs(self, **fields):
        """Every run as it really is, or those with the given fields, such as `type="job"`."""
        return [run for run in self.call("GET", "/_sim/runs") if fields.items() <= run.items()]

    def requests(self):
        return self.call("GET", "/_sim/requests")

    def writes(self):
        return [request for request in self.requests() if request["method"] != "GET"]

    def tokens(self):
        """The tokens that clients made and have not deleted."""
        return self.call("GET", "/_sim/tokens")

    def add_fault(self, **fault):
        self.call("POST", "/_sim/faults", fault)

    def pending_approval(self):
        """Wait for an approval to be pending, and return it."""
        return wait_until(lambda: self.runs(type="workflow_approval", status="pending"))[0]

    def decide(self, action="approve"):
        """Wait for an approval to be pending, and approve or deny it as admin."""
        self.call("POST", f"/api/v2/workflow_approvals/{self.pending_approval()['id']}/{action}/", {})

    def stop(self):
        self._process.kill()
        self._process.communicate()

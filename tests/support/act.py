"""GitHub workflows under act, on this machine and with no Docker."""

import json
import signal
import subprocess

import psutil
import yaml

from support import ROOT
from support.collection import GIT, run

ACTION = "OWNER/bide@release"


class Workflow:
    """One attempt of the workflow run 42. `action` is the folder that stands for ACTION."""

    def __init__(self, workflow, action, sim, directory, attempt=1):
        directory.mkdir()
        (directory / "workflow.yml").write_text(workflow if isinstance(workflow, str) else yaml.safe_dump(workflow))
        run(*GIT, "init", cwd=directory)
        run(*GIT, "commit", "--allow-empty", "--message=Start", cwd=directory)
        command = [ROOT / ".cache/act/bin/act", "push", "--json", "--workflows", "workflow.yml"]
        command += ["--platform", "ubuntu-latest=-self-hosted", "--local-repository", f"{ACTION}={action}"]
        command += ["--no-cache-server", "--container-daemon-socket", "-"]
        command += ["--var", f"AWX_HOST={sim.url}", "--secret", f"AWX_TOKEN={sim.token}"]
        command += ["--env", "GITHUB_RUN_ID=42", "--env", f"GITHUB_RUN_ATTEMPT={attempt}"]
        variables = {"PATH": "/usr/bin:/bin", "HOME": str(directory), "ACT_DISABLE_VERSION_CHECK": "1"}
        variables["DOCKER_HOST"] = f"unix://{directory}/no-docker"
        self._log = directory / "log"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                command, cwd=directory, env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def wait(self, passes=True):
        self.process.wait(timeout=180)
        assert (self.process.returncode == 0) == passes, self._log.read_text()
        return self

    def signal_step(self, sent=signal.SIGINT):
        """As GitHub cancels a job: only the step's own process gets the signal. act itself would kill it."""
        (step,) = psutil.Process(self.process.pid).children()
        step.send_signal(sent)

    def stop(self):
        if self.process.poll() is None:
            for step in psutil.Process(self.process.pid).children(recursive=True):
                step.kill()
            self.process.kill()
            self.process.wait()

    def _records(self):
        whole_lines = self._log.read_text(errors="replace").split("\n")[:-1]
        return [json.loads(line) for line in whole_lines if line.startswith("{")]

    def commands(self, *names):
        """The workflow commands that act obeyed for the action's own step, all of them without `names`."""
        records = [record for record in self._records() if record.get("stepID", [])[1:] == ["bide"]]
        return [
            record for record in records if "command" in record and record["command"] in (names or [record["command"]])
        ]

    @property
    def printed(self):
        return "".join(record["msg"] for record in self._records() if record.get("raw_output"))

    @property
    def outputs(self):
        return {record["name"]: record["arg"] for record in self.commands("set-output")}

    @property
    def summary(self):
        (record,) = self.commands("summary")
        return record["content"]

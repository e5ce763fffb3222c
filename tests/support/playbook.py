"""Runs real `ansible-playbook` in a home of its own, and collects the results."""

import json
import os
import signal
import subprocess
import textwrap
from pathlib import Path

import yaml

from support.collection import environment

# Only keeps a broken test from hanging.
LIMIT_SECONDS = 300


def _hear_signals():
    """Under nohup or in the background these are ignored, and children inherit that."""
    for number in (signal.SIGHUP, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)


class Play:
    """One `ansible-playbook` process. `play["task name"]` or `play[0]` is a task's result."""

    def __init__(self, command, variables, directory, name):
        self._stdout, self._stderr, self._record = (directory / f"{name}.{end}" for end in ("out", "err", "jsonl"))
        self._record.touch()
        with self._stdout.open("w") as stdout, self._stderr.open("w") as stderr:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                cwd=directory,
                env={**variables, "BIDE_TEST_RECORD": str(self._record)},
                start_new_session=True,
                preexec_fn=_hear_signals,
            )

    def wait(self, check=True, seconds=LIMIT_SECONDS):
        """Wait for the end. With `check`, the playbook must have passed."""
        self.process.wait(seconds)
        # pytest shows this when the test fails.
        print(self.output)
        assert not check or self.returncode == 0, f"ansible-playbook exited with {self.returncode}"
        return self

    def stop(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    @property
    def returncode(self):
        return self.process.returncode

    @property
    def stdout(self):
        return self._stdout.read_text()

    @property
    def stderr(self):
        return self._stderr.read_text()

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def progress(self):
        """The progress lines so far, without their prefix."""
        return [line.partition("] ")[2] for line in self.stderr.splitlines() if line.startswith("bide: [")]

    @property
    def results(self):
        return [entry["result"] for entry in self.entries]

    def __getitem__(self, task):
        if isinstance(task, int):
            return self.results[task]
        found = [entry["result"] for entry in self.entries if entry["task"] == task]
        assert len(found) == 1, f"{len(found)} results of a task named {task!r}"
        return found[0]

    @property
    def entries(self):
        """Each result with its `task`, its `host` and the `time` at which Ansible had it."""
        return [json.loads(line) for line in self._record.read_text().splitlines()]


class Ansible:
    def __init__(self, core, collection, directory):
        self.bin = environment(f"core-{core}" if core else "dev") / "bin"
        self.directory = directory
        self._plays = []
        (directory / "home").mkdir()
        # By default Ansible looks for results a thousand times a second, which adds up over waiting tests.
        (directory / "ansible.cfg").write_text("[defaults]\ninternal_poll_interval = 0.02\n")
        # Nothing is inherited that could name a real controller, a proxy or a config file.
        self.environment = {
            "PATH": f"{self.bin}:/usr/local/bin:/usr/bin:/bin",
            "HOME": str(directory / "home"),
            "LC_ALL": "C.UTF-8",
            "PYTHONPATH": str(Path(__file__).with_name("startup")),
            "ANSIBLE_CONFIG": str(directory / "ansible.cfg"),
            "ANSIBLE_COLLECTIONS_PATH": str(collection.collections_path),
            "ANSIBLE_CALLBACK_PLUGINS": str(Path(__file__).with_name("callback_plugins")),
            "ANSIBLE_PYTHON_INTERPRETER": str(self.bin / "python"),
            "ANSIBLE_REMOTE_TMP": str(directory / "home/tmp"),
            "ANSIBLE_ASYNC_DIR": str(directory / "home/async"),
            "ANSIBLE_PIPELINING": "true",
        }

    def add_awx(self):
        """Install awx.awx 24.6.1 beside the collection."""
        self.environment["ANSIBLE_COLLECTIONS_PATH"] += f":{environment('awx')}"

    def start(self, tasks, sim=None, env=None, args=(), **play):
        """Start one play on localhost. `tasks` is a list or its YAML, and `play` holds the play's keywords."""
        head = {"hosts": "localhost", "gather_facts": False, **play}
        body = tasks if isinstance(tasks, str) else yaml.safe_dump(tasks, sort_keys=False)
        # Joined as text, so that tags such as !unsafe and !vault reach Ansible.
        path = self.directory / f"play{len(self._plays)}.yml"
        indented = textwrap.indent(textwrap.dedent(body), "    ")
        path.write_text(f"{yaml.safe_dump([head], sort_keys=False)}  tasks:\n{indented}")
        return self.start_playbook(path, sim, env, args)

    def start_playbook(self, playbook, sim=None, env=None, args=()):
        """Start a playbook by its path or its name in a collection."""
        inventory = [] if "-i" in args else ["-i", "localhost,", "-c", "local"]
        variables = {**self.environment, **(sim.environment if sim else {}), **(env or {})}
        command = [self.bin / "ansible-playbook", *inventory, *args, playbook]
        self._plays.append(Play(command, variables, self.directory, f"play{len(self._plays)}"))
        return self._plays[-1]

    def run(self, tasks, sim=None, check=True, **options):
        return self.start(tasks, sim, **options).wait(check)

    def run_playbook(self, playbook, sim=None, check=True, **options):
        return self.start_playbook(playbook, sim, **options).wait(check)

    def stop(self):
        for play in self._plays:
            play.stop()

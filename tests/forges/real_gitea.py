"""A real Gitea on loopback, with its data in a temporary folder."""

import json
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.request
import uuid
from contextlib import contextmanager
from pathlib import Path

SETTINGS = """\
WORK_PATH = {home}
RUN_USER = {user}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {home}/gitea.db
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
[repository]
DISABLE_MIGRATIONS = true
[cron.update_checker]
ENABLED = false
[mirror]
ENABLED = false
[actions]
ENABLED = false
[packages]
ENABLED = false
"""

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Gitea:
    def __init__(self, url, token, read_only_token):
        self.url, self.token, self.read_only_token = url, token, read_only_token

    def call(self, path, body=None, method=None):
        headers = {"Authorization": f"token {self.token}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{self.url}/api/v1/{path}", data, headers, method=method)
        with DIRECT.open(request, timeout=60) as response:
            return json.load(response)


class Repository:
    """A new private repository with one commit. It offers what the fake forges offer."""

    name = "gitea"

    def __init__(self, gitea):
        self.gitea, self.token, self.read_only_token = gitea, gitea.token, gitea.read_only_token
        settings = {"name": uuid.uuid4().hex, "auto_init": True, "private": True}
        self.repository = gitea.call("user/repos", settings)["full_name"]
        self.sha = gitea.call(f"repos/{self.repository}/commits")[0]["sha"]

    @property
    def options(self):
        names = {"forge": self.name, "api_url": self.gitea.url, "repository": self.repository}
        return {**names, "sha": self.sha, "token": self.token}

    @property
    def history(self):
        rows = []
        path = f"repos/{self.repository}/statuses/{self.sha}?sort=leastindex&limit=50"
        for number in range(1, 100):
            page = self.gitea.call(f"{path}&page={number}")
            rows += page
            if len(page) < 50:
                break
        return [{**row, "state": row["status"]} for row in sorted(rows, key=lambda row: row["id"])]

    def statuses(self):
        return {row["context"]: row for row in self.history}


@contextmanager
def running_gitea(prefix):
    program = Path(prefix, "bin", "gitea")
    assert program.is_file(), f"There is no {program}. `make test-gitea` installs it."
    # Gitea refuses to run as root.
    user = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
    with tempfile.TemporaryDirectory(prefix="gitea-") as folder, socket.socket() as probe:
        home = Path(folder)
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        (home / "app.ini").write_text(SETTINGS.format(home=home, port=port, user=user.pw_name))
        path = f"{program.parent}{os.pathsep}{os.environ['PATH']}"
        how = {"cwd": home, "env": {"HOME": folder, "USER": user.pw_name, "PATH": path}}
        if os.geteuid() == 0:
            # That user may have no way into root's checkout.
            program = shutil.copy(program, home)
            for own in (home, home / "app.ini"):
                os.chown(own, user.pw_uid, user.pw_gid)
            how |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        command = [program, "--config", home / "app.ini"]

        def run(words):
            done = subprocess.run(command + words.split(), capture_output=True, text=True, check=False, **how)
            assert done.returncode == 0, f"gitea {words} failed:\n{done.stdout}{done.stderr}"
            return done.stdout.strip()

        run("migrate")
        run("admin user create --username ci --random-password --email ci@example.invalid --must-change-password=false")
        new_token = "admin user generate-access-token --username ci --raw"
        token = run(f"{new_token} --token-name write --scopes write:repository,write:user")
        read_only_token = run(f"{new_token} --token-name read --scopes read:repository")
        gitea = Gitea(f"http://127.0.0.1:{port}", token, read_only_token)
        probe.close()
        with (home / "log.txt").open("w") as log:
            server = subprocess.Popen([*command, "web"], stdout=log, stderr=log, **how)
        try:
            wait_until_up(gitea, server, home / "log.txt")
            yield gitea
        finally:
            server.kill()
            server.wait()


def wait_until_up(gitea, server, log):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        try:
            return gitea.call("version")
        except OSError:
            time.sleep(0.2)
    raise AssertionError(f"Gitea did not start:\n{log.read_text()}")

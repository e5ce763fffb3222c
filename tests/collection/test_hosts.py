"""As another user and on another host, where the binary is shipped."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.collection import run
from support.gate import assert_gate_held, gate_tasks
from support.simulator import free_port, wait_until

pytestmark = pytest.mark.hosts


def test_the_gate_holds_as_another_user(ansible, sim):
    with tempfile.TemporaryDirectory() as shared:
        shutil.chown(shared, "nobody")
        tasks = gate_tasks(become=True, become_user="nobody")
        tasks[1]["bide.awx.workflow_node_wait"]["events_file"] = f"{shared}/events"
        assert_gate_held(ansible.run(tasks, environment=sim.environment), sim)
        assert Path(shared, "events").owner() == "nobody"


@pytest.fixture
def remote(sim, tmp_path):
    """An sshd on loopback, and the arguments that reach it. Only its sessions know the controller."""

    def start(**session):
        for key in ("host_key", "user_key"):
            run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / key)
        port = free_port()
        variables = " ".join(f"{name}={value}" for name, value in {**sim.environment, **session}.items())
        (tmp_path / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{port}\nHostKey {tmp_path}/host_key\nPidFile none\nStrictModes no\n"
            f"AuthorizedKeysFile {tmp_path}/user_key.pub\nAuthenticationMethods publickey\n"
            f"Subsystem sftp internal-sftp\nSetEnv HOME={tmp_path}/home {variables}\n"
        )
        (tmp_path / "known_hosts").write_text(f"[127.0.0.1]:{port} {(tmp_path / 'host_key.pub').read_text()}")
        (tmp_path / "hosts").write_text(
            f"far ansible_host=127.0.0.1 ansible_port={port} ansible_user={pwd.getpwuid(os.getuid()).pw_name} "
            f"ansible_ssh_args='-F none -i {tmp_path}/user_key -o UserKnownHostsFile={tmp_path}/known_hosts'\n"
        )
        # sshd refuses to start without it, and only its service makes it.
        Path("/run/sshd").mkdir(exist_ok=True)
        servers.append(subprocess.Popen(["/usr/sbin/sshd", "-D", "-e", "-f", tmp_path / "sshd_config"]))
        wait_until(lambda: listens(port))
        return {"hosts": "far", "args": ["-i", "hosts"]}

    servers = []
    yield start
    for server in servers:
        server.terminate()
        server.wait()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_the_gate_holds_over_ssh_with_and_without_async(ansible, sim, remote, tmp_path):
    launch, wait = gate_tasks()
    assert_gate_held(ansible.run([launch, {**wait, "async": 120, "poll": 1}], **remote()), sim)
    wait_until(lambda: not list((tmp_path / "home").rglob("AnsiballZ_bide*")))


def test_a_host_of_another_platform_is_told_to_delegate(ansible, sim, remote, tmp_path):
    uname = tmp_path / "uname"
    uname.write_text("#!/bin/sh\necho FreeBSD riscv64\n")
    uname.chmod(0o755)
    result = ansible.run(gate_tasks(), check=False, **remote(PATH=f"{tmp_path}:/usr/bin:/bin"))["launch"]
    assert (result["outcome"], sim.requests()) == ("invalid", [])
    assert "freebsd-riscv64" in result["msg"]
    assert "delegate_to: localhost" in result["msg"]

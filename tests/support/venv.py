"""A new virtual environment, made without a download."""

from support.collection import run


def borrowing(directory, tools):
    """Returns its `bin`. It borrows pip and Ansible from the environment whose `bin` is `tools`."""
    run(tools / "python", "-m", "venv", "--without-pip", directory)
    (own,), (borrowed,) = (list(home.glob("lib/*/site-packages")) for home in (directory, tools.parent))
    (own / "borrowed.pth").write_text(f"{borrowed}\n")
    for name in ("pip", "ansible-playbook", "ansible-galaxy"):
        (directory / "bin" / name).write_text(f'#!/bin/sh\nexec {directory}/bin/python {tools / name} "$@"\n')
        (directory / "bin" / name).chmod(0o755)
    return directory / "bin"

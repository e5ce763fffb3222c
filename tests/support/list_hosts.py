"""Prints, as JSON, what `ansible all --list-hosts` lists for each limit in the JSON on stdin.

The command forks for each limit once it has read the inventory, since starting it takes far longer than the rest.
"""

import contextlib
import io
import json
import os
import sys
from typing import Any

from ansible.cli.adhoc import AdHocCLI
from ansible.errors import AnsibleError


class ForEachLimit(AdHocCLI):
    def get_host_list(self, inventory: Any, _subset: str, pattern: str) -> Any:
        for limit in json.load(sys.stdin):
            if os.fork() == 0:
                return super().get_host_list(inventory, limit, pattern)
            os.wait()
        os._exit(0)


if __name__ == "__main__":
    output = io.StringIO()
    # An error leaves a job without hosts.
    with contextlib.redirect_stdout(output), contextlib.suppress(AnsibleError):
        ForEachLimit(["ansible", "all", "--list-hosts", "--inventory", sys.argv[1], "--limit", "all"]).run()
    print(json.dumps([line.strip() for line in output.getvalue().splitlines()[1:]]), flush=True)
    os._exit(0)

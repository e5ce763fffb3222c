"""Finds the processes that a test started, even orphans, by the test's own HOME."""

import psutil


def started_by(ansible):
    return [
        process
        for process in psutil.process_iter(["environ"])
        if (process.info["environ"] or {}).get("HOME") == ansible.environment["HOME"]
    ]

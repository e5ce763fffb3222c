"""The peak memory of the module's own process while it waits over HTTPS."""

import contextlib
import time
from statistics import median

import psutil

from benchmarks.bench import passed, peak_memory
from benchmarks.table import fraction, megabytes

SECONDS = 8
ROUNDS = 3


def measure(bench):
    controller = bench.controller(tls=True)
    rounds = [[peak_of_module(bench, controller, prefix) for prefix in ("bide", "awx")] for _ in range(ROUNDS)]
    ours, theirs = map(median, zip(*rounds))
    yield fraction(f"Peak memory of a waiting module, {controller.protocol}", megabytes, ours, theirs)


def peak_of_module(bench, controller, prefix):
    play = bench.ansible.start([{f"{prefix}.awx.job_wait": {"job_id": controller.start_job(SECONDS)}}], controller)
    playbook, peak = psutil.Process(play.process.pid), 0
    while play.process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            for process in playbook.children(recursive=True):
                # Workers are forks of ansible-playbook, and so is a module until it has started.
                if not any("ansible-playbook" in word for word in process.cmdline()):
                    peak = max(peak, peak_memory(process.pid))
        time.sleep(0.02)
    passed(play)
    return peak

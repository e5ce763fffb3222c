"""Many commands that begin to wait on one job at the same moment, beside as many times one alone."""

import subprocess

from benchmarks.meter import Meter
from benchmarks.table import multiple

SIZE = 40
SECONDS = 25


def measure(bench):
    controller = bench.controller(capacity={"workers": 1})
    alone, together = (requests(bench, controller, size) for size in (1, SIZE))
    title = f"Requests of {SIZE} waits at once, in real time"
    yield multiple(title, "{:,}".format, together, f"{SIZE} alone", SIZE * alone)


def requests(bench, controller, size):
    command = [bench.collection.bide, "job-wait", "--job-id", str(controller.start_job(SECONDS))]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with Meter(controller) as meter:
        waits = [subprocess.Popen(command, env=meter.environment, cwd=bench.directory, **quiet) for _ in range(size)]
        assert [wait.wait() for wait in waits] == [0] * size
    return len(meter.answer_times)

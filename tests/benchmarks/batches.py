"""One `job_wait` on many runs, as the module's own process."""

import fcntl
import json
import os
import subprocess
import time
from statistics import median
from typing import NamedTuple

from benchmarks.bench import peak_memory
from benchmarks.table import Row, megabytes, milliseconds, multiple

ROUNDS = 3
ENDING = {"run": {"duration": 3}, "spread": 10}
ENDED = {"age": 60}
PAGE = 4096


class Cost(NamedTuple):
    seconds: float
    cpu: float
    memory: float
    rows_per_run: float


def measure(bench):
    small, large = (cost_of(bench, count, ENDING) for count in (1_000, 10_000))
    yield Row("1,000 runs: peak memory", megabytes(small.memory), target="50 MB", is_met=small.memory < 50e6)
    rows = small.rows_per_run
    yield Row("1,000 runs: rows fetched for each", f"{rows:.2f}", target="about 1", is_met=rows < 1.1)
    yield multiple("10,000 runs: peak memory", megabytes, large.memory, "1,000 runs", small.memory, 12)
    yield multiple("10,000 runs: CPU", milliseconds, large.cpu, "1,000 runs", small.cpu, 12)

    small, large = (cost_of(bench, count, ENDED) for count in (1_000, 10_000))
    yield multiple("10,000 finished runs: time", milliseconds, large.seconds, "1,000 runs", small.seconds, 12)


def cost_of(bench, count, runs):
    return Cost(*map(median, zip(*(wait_once(bench, count, runs) for _ in range(ROUNDS)))))


def wait_once(bench, count, runs):
    entry = {"job_template": "Patch", "id": 1, "count": count, **runs}
    sim = bench.simulate({"job_templates": [{"name": "Patch"}], "runs": [entry]})
    # Brings the simulator up to date, so that its own start is not timed.
    sim.tokens()
    arguments = bench.directory / "arguments.json"
    arguments.write_text(json.dumps({"_bide_module": "job_wait", "job_ids": list(range(1, count + 1))}))

    # The result is larger than this pipe, so the process is still there when its peak is read.
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, PAGE)
    began = time.monotonic()
    process = subprocess.Popen(
        [bench.collection.bide, "module", arguments],
        env=sim.environment,
        cwd=bench.directory,
        stdout=writer,
        stderr=subprocess.DEVNULL,
    )
    os.close(writer)
    output, memory = bytearray(), 0
    while chunk := os.read(reader, PAGE):
        if not output:
            seconds = time.monotonic() - began
        output += chunk
        memory = max(memory, peak_memory(process.pid))
    os.close(reader)
    _, _, usage = os.wait4(process.pid, 0)

    result = json.loads(output)
    assert (result["outcome"], len(result["jobs"])) == ("successful", count), result.get("msg")
    rows = sum(request["rows"] for request in sim.requests())
    sim.stop()
    return Cost(seconds, usage.ru_utime + usage.ru_stime, memory, rows / count)

"""One `job_wait` on many runs, as the module's own process."""

from statistics import median
from typing import NamedTuple

from benchmarks.bench import run_module
from benchmarks.table import Row, megabytes, milliseconds, multiple

ROUNDS = 3
ENDING = {"run": {"duration": 3}, "spread": 10}
ENDED = {"age": 60}


class Cost(NamedTuple):
    seconds: float
    cpu: float
    memory: float
    rows_per_run: float


def measure(bench):
    small, large = (cost_of(bench, count, ENDING) for count in (1_000, 10_000))
    yield Row("1,000 runs: peak memory", megabytes(small.memory))
    rows = small.rows_per_run
    yield Row("1,000 runs: rows fetched for each", f"{rows:.2f}")
    yield multiple("10,000 runs: peak memory", megabytes, large.memory, "1,000 runs", small.memory)
    yield multiple("10,000 runs: CPU", milliseconds, large.cpu, "1,000 runs", small.cpu)

    small, large = (cost_of(bench, count, ENDED) for count in (1_000, 10_000))
    yield multiple("10,000 finished runs: time", milliseconds, large.seconds, "1,000 runs", small.seconds)


def cost_of(bench, count, runs):
    return Cost(*map(median, zip(*(wait_once(bench, count, runs) for _ in range(ROUNDS)))))


def wait_once(bench, count, runs):
    entry = {"job_template": "Patch", "id": 1, "count": count, **runs}
    sim = bench.simulate({"job_templates": [{"name": "Patch"}], "runs": [entry]})
    # Brings the simulator up to date, so that its own start is not timed.
    sim.tokens()
    ran = run_module(bench, {"_bide_module": "job_wait", "job_ids": list(range(1, count + 1))}, sim.environment)
    assert (ran.result["outcome"], len(ran.result["jobs"])) == ("successful", count), ran.result.get("msg")
    rows = sum(request["rows"] for request in sim.requests())
    sim.stop()
    return Cost(ran.seconds, ran.cpu, ran.memory, rows / count)

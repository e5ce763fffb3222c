"""One `job_wait` that reads the host lists and the diffs of a large job, as the module's own process."""

from collections.abc import Iterator
from statistics import median

from benchmarks.bench import Bench, run_module
from benchmarks.table import Row, megabytes, milliseconds, multiple

ROUNDS = 3
DIFF = "--- before: /etc/motd\n+++ after: /etc/motd\n@@ -1,20 +1,20 @@\n" + "-an old line\n+a new line\n" * 20


def measure(bench: Bench) -> Iterator[Row]:
    (small_cpu, small_memory), (cpu, memory) = (cost_of(bench, count) for count in (1_000, 10_000))
    yield multiple("10,000 hosts with lists and diffs: peak memory", megabytes, memory, "1,000 hosts", small_memory)
    yield multiple("10,000 hosts with lists and diffs: CPU", milliseconds, cpu, "1,000 hosts", small_cpu)


def cost_of(bench: Bench, count: int) -> tuple[float, float]:
    """The seconds of CPU, and the peak memory."""
    hosts = [f"web{number:05}.example.com" for number in range(count)]
    run = {"tasks": [{"result": "changed", "diff": DIFF}]}
    sim = bench.simulate(
        {
            "inventories": [{"name": "Fleet", "hosts": hosts}],
            "job_templates": [{"name": "Configure", "diff_mode": True, "run": run}],
            "runs": [{"job_template": "Configure", "id": 1, "age": 60}],
        }
    )
    arguments = {"_bide_module": "job_wait", "job_id": 1, "include": ["host_lists", "diffs"]}
    rounds = [run_module(bench, arguments, sim.environment) for _ in range(ROUNDS)]
    sim.stop()
    for result in (ran.result for ran in rounds):
        assert (result["outcome"], result["incomplete"]) == ("successful", [])
        assert [result["host_lists"]["passed"], *(diff["hosts"] for diff in result["diffs"])] == [hosts, hosts]
    return median(ran.cpu for ran in rounds), median(ran.memory for ran in rounds)

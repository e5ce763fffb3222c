"""The plan of a workflow of 100 nodes, as the module's own process."""

from collections.abc import Iterator
from statistics import median

from benchmarks.bench import Bench, run_module
from benchmarks.table import Row, megabytes, milliseconds, multiple

ROUNDS = 3
NODES = 100


def measure(bench: Bench) -> Iterator[Row]:
    (requests, cpu, memory), (_, more_cpu, more_memory) = (cost_of(bench, hosts) for hosts in (10_000, 100_000))
    yield Row(f"A plan of {NODES} nodes: requests", str(requests))
    yield multiple("A plan on 100,000 hosts: peak memory", megabytes, more_memory, "10,000 hosts", memory)
    yield multiple("A plan on 100,000 hosts: CPU", milliseconds, more_cpu, "10,000 hosts", cpu)


def cost_of(bench: Bench, hosts: int) -> tuple[int, float, float]:
    """Each node has a template and a limit of its own."""
    names = [f"step{number}" for number in range(NODES)]
    nodes = [{"identifier": it, "job_template": it, "limit": f"all:!host{at + 1}"} for at, it in enumerate(names)]
    scenario = {
        "inventories": [{"name": "Fleet", "hosts": [f"host{at + 1}" for at in range(hosts)]}],
        "job_templates": [{"name": name, "ask": ["limit"]} for name in names],
        "workflows": [{"name": "Patch", "nodes": nodes}],
    }
    sim = bench.simulate(scenario)
    runs = [run_module(bench, {"_bide_module": "plan", "name": "Patch"}, sim.environment) for _ in range(ROUNDS)]
    assert all(ran.result["plan"]["host_count"] == hosts for ran in runs), runs[0].result.get("msg")
    requests = len(sim.requests()) // ROUNDS
    sim.stop()
    return requests, median(ran.cpu for ran in runs), median(ran.memory for ran in runs)

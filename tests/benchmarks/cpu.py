"""CPU for one `job_wait` on a finished job, over everything that Ansible starts."""

import resource
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.table import Row, fraction, milliseconds, multiple

SCENARIO = {"job_templates": [{"name": "Deploy"}], "runs": [{"job_template": "Deploy", "id": 7, "age": 60}]}
LOOP = 50
ROUNDS = 5
# Cheap plays vary more for their size, so a round has this many before awx.awx's play and again after it.
CHEAP_REPEATS = 2


def looped(module, args):
    return [{module: args, "loop": list(range(LOOP))}]


DEBUG = looped("ansible.builtin.debug", {"msg": "floor"})
BIDE = looped("bide.awx.job_wait", {"job_id": 7})
AWX = looped("awx.awx.job_wait", {"job_id": 7})


class Round(NamedTuple):
    debug: float
    bide: float
    awx: float


def measure(bench):
    for protocol in ("HTTP", "HTTPS"):
        sim = bench.simulate(SCENARIO, tls=protocol == "HTTPS")
        title = f"CPU per task, {protocol}"
        # A machine's speed drifts, so costs are compared only within a round.
        rounds = [play_round(bench, sim) for _ in range(ROUNDS)]
        middle = sorted(rounds, key=lambda cost: cost.bide / cost.awx)[ROUNDS // 2]
        yield fraction(title, milliseconds, middle.bide, middle.awx, 25)
        middle = sorted(rounds, key=lambda cost: cost.bide / cost.debug)[ROUNDS // 2]
        yield multiple(title, milliseconds, middle.bide, "`debug`", middle.debug, 2)
        yield Row(f"Share of CPU that reloads the CA store, {protocol}", "", f"awx.awx {ca_share(bench, sim):.0%}")


def play_round(bench, sim):
    def cheap_plays():
        return [[cpu_of_play(bench, tasks, sim) for tasks in ([], DEBUG, BIDE)] for _ in range(CHEAP_REPEATS)]

    before, awx, after = cheap_plays(), cpu_of_play(bench, AWX, sim), cheap_plays()
    start_up, debug, bide = map(median, zip(*before, *after))
    return Round(*((seconds - start_up) / LOOP for seconds in (debug, bide, awx)))


def ca_share(bench, sim):
    loads = bench.directory / "ca_loads"
    loads.write_text("")
    meter = {"PYTHONPATH": str(Path(__file__).with_name("ca_meter")), "CA_METER_FILE": str(loads)}
    total = cpu_of_play(bench, AWX, sim, meter) - cpu_of_play(bench, [], sim)
    return sum(map(float, loads.read_text().split())) / total


def cpu_of_play(bench, tasks, sim, env=None):
    variables = {**bench.trust(sim), **(env or {})}
    before = cpu_of_ended_children()
    bench.run(tasks, sim, variables)
    return cpu_of_ended_children() - before


def cpu_of_ended_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime

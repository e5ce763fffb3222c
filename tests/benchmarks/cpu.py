"""CPU for one `job_wait` on a finished job, over everything that Ansible starts."""

import resource
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.table import Row, fraction, milliseconds, multiple

LOOP = 50
# Its tasks cost so much that fewer give as steady a figure.
AWX_LOOP = 10
ROUNDS = 5
# Cheap plays vary more for their size, so a round has this many before awx.awx's play and again after it.
CHEAP_REPEATS = 2


def looped(module, args, times=LOOP):
    return [{module: args, "loop": list(range(times))}]


DEBUG = looped("ansible.builtin.debug", {"msg": "floor"})


class Round(NamedTuple):
    debug: float
    bide: float
    awx: float


def measure(bench):
    bench.use_ansible_defaults()
    for tls in (True,) if bench.is_live else (False, True):
        controller = bench.controller(tls=tls)
        title, args = f"CPU per task, {controller.protocol}", {"job_id": controller.finished_job()}
        ours, theirs = looped("bide.awx.job_wait", args), looped("awx.awx.job_wait", args, AWX_LOOP)
        # A machine's speed drifts, so costs are compared only within a round.
        rounds = [play_round(bench, controller, ours, theirs) for _ in range(ROUNDS)]
        middle = sorted(rounds, key=lambda cost: cost.bide / cost.awx)[ROUNDS // 2]
        yield fraction(title, milliseconds, middle.bide, middle.awx)
        middle = sorted(rounds, key=lambda cost: cost.bide / cost.debug)[ROUNDS // 2]
        yield multiple(title, milliseconds, middle.bide, "`debug`", middle.debug)
        share = ca_share(bench, controller, theirs)
        yield Row(f"Share of CPU that reloads the CA store, {controller.protocol}", "", f"awx.awx {share:.0%}")


def play_round(bench, controller, ours, theirs):
    def cheap_plays():
        return [[cpu_of_play(bench, tasks, controller) for tasks in ([], DEBUG, ours)] for _ in range(CHEAP_REPEATS)]

    before, awx, after = cheap_plays(), cpu_of_play(bench, theirs, controller), cheap_plays()
    start_up, debug, bide = map(median, zip(*before, *after))
    return Round((debug - start_up) / LOOP, (bide - start_up) / LOOP, (awx - start_up) / AWX_LOOP)


def ca_share(bench, controller, theirs):
    loads = bench.directory / "ca_loads"
    loads.write_text("")
    meter = {"PYTHONPATH": str(Path(__file__).with_name("ca_meter")), "CA_METER_FILE": str(loads)}
    total = cpu_of_play(bench, theirs, controller, meter) - cpu_of_play(bench, [], controller)
    return sum(map(float, loads.read_text().split())) / total


def cpu_of_play(bench, tasks, controller, env=None):
    before = cpu_of_ended_children()
    bench.run(tasks, controller, env)
    return cpu_of_ended_children() - before


def cpu_of_ended_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime

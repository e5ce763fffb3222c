"""CPU for one `job_wait` on a finished job, over everything that Ansible starts."""

import resource
from statistics import median

from benchmarks.table import Row, fraction, milliseconds, multiple

SCENARIO = {"job_templates": [{"name": "Deploy"}], "runs": [{"job_template": "Deploy", "id": 7, "age": 60}]}
LOOP = 50
ROUNDS = 3
# Cheap plays vary more for their size, so each round repeats them.
CHEAP_REPEATS = 3


def measure(bench):
    for protocol in ("HTTP", "HTTPS"):
        sim = bench.simulate(SCENARIO, tls=protocol == "HTTPS")
        cost = cpu_per_task(bench, sim)
        title = f"CPU per task, {protocol}"
        yield fraction(title, milliseconds, cost["bide"], cost["awx"], 25)
        yield multiple(title, milliseconds, cost["bide"], "`debug`", cost["debug"], 2)
        yield fraction(f"{title}, awx.awx with no CA store", milliseconds, cost["bide"], cost["awx without store"])
        share = 1 - cost["awx without store"] / cost["awx"]
        yield Row(f"Share of awx.awx's CPU that reloads the CA store, {protocol}", "", f"awx.awx {share:.0%}")


def cpu_per_task(bench, sim):
    def looped(module, args):
        return [{module: args, "loop": list(range(LOOP))}]

    trust, bare = bench.trust(sim), bench.trust(sim, system_store=False)
    plays = {
        "start-up": ([], trust, CHEAP_REPEATS),
        "debug": (looped("ansible.builtin.debug", {"msg": "floor"}), trust, CHEAP_REPEATS),
        "bide": (looped("bide.awx.job_wait", {"job_id": 7}), trust, CHEAP_REPEATS),
        "awx": (looped("awx.awx.job_wait", {"job_id": 7}), trust, 1),
        "awx without store": (looped("awx.awx.job_wait", {"job_id": 7}), bare, 1),
    }
    samples = {name: [] for name in plays}
    for _ in range(ROUNDS):
        for name, (tasks, env, repeats) in plays.items():
            samples[name] += [cpu_of_play(bench, tasks, sim, env) for _ in range(repeats)]
    start_up = median(samples.pop("start-up"))
    return {name: (median(seconds) - start_up) / LOOP for name, seconds in samples.items()}


def cpu_of_play(bench, tasks, sim, env):
    before = cpu_of_ended_children()
    bench.run(tasks, sim, env)
    return cpu_of_ended_children() - before


def cpu_of_ended_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime

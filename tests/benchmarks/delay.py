"""The time from a job's end to the moment that Ansible has the task's result."""

from statistics import median

from benchmarks.table import fraction, milliseconds

SCENARIO = {"job_templates": [{"name": "Deploy", "ask": ["variables"], "run": {"duration_variable": "seconds"}}]}
# Spread over more than awx.awx's polling period, so that no phase is favoured.
DURATIONS = [3 + step / 5 for step in range(13)]


def measure(bench):
    sim = bench.simulate(SCENARIO, tls=True)
    tasks = [
        {
            "name": prefix,
            f"{prefix}.awx.job_launch": {"name": "Deploy", "wait": True, "extra_vars": {"seconds": seconds}},
        }
        for seconds in DURATIONS
        for prefix in ("bide", "awx")
    ]
    play = bench.run(tasks, sim, bench.trust(sim))
    ends = {run["id"]: run["finished_unix"] for run in sim.runs()}

    def delay(prefix):
        return median(entry["time"] - ends[entry["result"]["id"]] for entry in play.entries if entry["task"] == prefix)

    yield fraction("From the run's end to the task's end, HTTPS", milliseconds, delay("bide"), delay("awx"), 10)

"""The time from a run's end to the moment that Ansible has the task's result."""

from statistics import median

from benchmarks.table import fraction, milliseconds

# Spread over more than awx.awx's polling period, so that no phase is favoured.
DURATIONS = [3 + step / 5 for step in range(13)]


def measure(bench):
    bench.use_ansible_defaults()
    controller = bench.controller(tls=True)
    launch = {"name": f"{controller.prefix}sleep", "wait": True}
    tasks = [
        {"name": prefix, f"{prefix}.awx.job_launch": {**launch, "extra_vars": {"seconds": seconds}}}
        for seconds in DURATIONS
        for prefix in ("bide", "awx")
    ]
    play = bench.run(tasks, controller)

    def delay(prefix):
        entries = [entry for entry in play.entries if entry["task"] == prefix]
        return median(entry["time"] - controller.finished_at(entry["result"]["id"]) for entry in entries)

    title = f"From the run's end to the task's end, {controller.protocol}"
    yield fraction(title, milliseconds, delay("bide"), delay("awx"), 3 if bench.is_live else 10)

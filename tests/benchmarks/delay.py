"""The time from a run's end to the moment that Ansible has the task's result."""

import time
from statistics import median

from benchmarks.bench import passed
from benchmarks.meter import Meter
from benchmarks.table import fraction, milliseconds
from support.simulator import wait_until

# Spread over more than awx.awx's polling period, so that no phase is favoured.
DURATIONS = [3 + step / 5 for step in range(13)]


def measure(bench):
    bench.use_ansible_defaults()
    controller = bench.controller(tls=True)
    rounds = [[at_a_gate(bench, controller, prefix, seconds) for prefix in ("bide", "awx")] for seconds in DURATIONS]
    ours, theirs = map(median, zip(*rounds))
    yield fraction("From a gated workflow's end to the task's end", milliseconds, ours, theirs)
    yield fraction("From a job's end to the task's end", milliseconds, *on_jobs(bench, controller))


def at_a_gate(bench, controller, prefix, seconds):
    workflow, approval = controller.start_gate()
    with Meter(controller) as meter:
        play = bench.ansible.start(
            [{f"{prefix}.awx.job_wait": {"job_id": workflow, "job_type": "workflow_jobs"}}], meter
        )
        wait_until(lambda: meter.answer_times)
        time.sleep(seconds)
        controller.approve(approval)
        [entry] = passed(play).entries
    return entry["time"] - controller.finished_at(workflow)


def on_jobs(bench, controller):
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

    return delay("bide"), delay("awx")

"""Controller time for a quiet wait of 10 minutes, in real time. The waits run side by side."""

import time

from benchmarks.bench import passed
from benchmarks.meter import Meter
from benchmarks.table import fraction, milliseconds

SECONDS = 600


def measure(bench):
    controller = bench.controller(capacity={})
    gates = {"at a gate": controller.start_gate(), "at a nested gate": controller.start_gate("nested")}
    runs = {place: {"job_id": workflow, "job_type": "workflow_jobs"} for place, (workflow, _) in gates.items()}
    runs["on a job"] = {"job_id": controller.start_job(SECONDS)}

    meters, plays = {}, []
    for place, args in runs.items():
        for prefix in ("bide", "awx"):
            meter = meters[place, prefix] = bench.enter_context(Meter(controller))
            plays.append(bench.ansible.start([{f"{prefix}.awx.job_wait": args}], meter))
    time.sleep(SECONDS)
    for _, approval in gates.values():
        controller.approve(approval)
    for play in plays:
        passed(play)

    for place in runs:
        ours, theirs = (sum(meters[place, prefix].answer_times) for prefix in ("bide", "awx"))
        yield fraction(f"Controller time, a quiet 10 minutes {place}", milliseconds, ours, theirs)

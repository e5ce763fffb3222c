"""Controller time for a wait of 25 s, on a job and at a gate."""

import time
from statistics import median

from benchmarks.bench import passed
from benchmarks.meter import Meter
from benchmarks.table import milliseconds, multiple
from support.simulator import wait_until

SECONDS = 25
ROUNDS = 3
WAITERS = [("bide", {}), ("bide", {"websocket": False}), ("awx", {})]


def measure(bench):
    controller = bench.controller(capacity={})
    for place, wait in (("on a job", on_a_job), ("at a gate", at_a_gate)):
        rounds = [[wait(bench, controller, *waiter) for waiter in WAITERS] for _ in range(ROUNDS)]
        with_socket, without_socket, theirs = map(median, zip(*rounds))
        title = f"Controller time, {SECONDS} s {place}"
        yield multiple(title, milliseconds, with_socket, "awx.awx", theirs)
        yield multiple(f"{title}, no socket", milliseconds, without_socket, "awx.awx", theirs)


def on_a_job(bench, controller, prefix, options):
    job = controller.start_job(SECONDS)
    with Meter(controller) as meter:
        bench.run([{f"{prefix}.awx.job_wait": {"job_id": job, **options}}], meter)
    return sum(meter.answer_times)


def at_a_gate(bench, controller, prefix, options):
    workflow, approval = controller.start_gate()
    task = {f"{prefix}.awx.job_wait": {"job_id": workflow, "job_type": "workflow_jobs", **options}}
    with Meter(controller) as meter:
        play = bench.ansible.start([task], meter)
        wait_until(lambda: meter.answer_times)
        time.sleep(SECONDS)
        controller.approve(approval)
        passed(play)
    return sum(meter.answer_times)

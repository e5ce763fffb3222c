"""Requests in a quiet wait, and the delay from a mute socket. Ours come from a simulated clock."""

import json

from benchmarks.table import Row, multiple
from support.collection import TARGET, run

WATCHED_SECONDS = 30
SCENARIO = {"job_templates": [{"name": "Deploy", "run": {"duration": WATCHED_SECONDS}}]}


def measure(bench):
    figures = json.loads(run(TARGET / "release/pacing"))
    theirs = requests_of_awx_in_ten_minutes(bench)

    def requests(title, counts, most):
        ours = max(counts)
        measure = f"Requests in a quiet 10 minutes, {title}"
        return Row(measure, str(ours), f"awx.awx {theirs:.0f}", f"1/{theirs / ours:.1f}", str(most), ours <= most)

    yield requests("socket on", figures["with_socket"][:-2], 35)
    yield requests("socket on, nested workflow", figures["with_socket"][-2:], 35)
    yield requests("no socket", figures["without_socket"], 160)

    for crowd in figures["crowds"]:
        title = f"Requests of {crowd['size']} waits at once, saturated controller"
        yield multiple(title, "{:,}".format, crowd["saturated"], "idle", crowd["idle"], 1.5)

    worst = max(figures["mute"], key=lambda wait: wait["delay"] / wait["allowed"])
    share = worst["delay"] / worst["allowed"]
    ours, allowed = f"{worst['delay']:.1f} s after {worst['waited']} s", f"allowed {worst['allowed']:.1f} s"
    yield Row("Extra delay from a mute socket, at its worst", ours, allowed, f"{share:.2f}x", "1x", share <= 1)


def requests_of_awx_in_ten_minutes(bench):
    sim = bench.simulate(SCENARIO)
    job = sim.call("POST", "/api/v2/job_templates/1/launch/", {})
    bench.run([{"awx.awx.job_wait": {"job_id": job["id"]}}], sim)
    polls = [request["time"] for request in sim.requests() if request["path"] == f"/api/v2/jobs/{job['id']}/"]
    return 600 * (len(polls) - 1) / (polls[-1] - polls[0])

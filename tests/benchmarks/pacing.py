"""Long waits, crowds and the delay from a websocket that sends nothing, on a simulated clock."""

import json

from benchmarks.table import Row, fraction, milliseconds, multiple
from support.collection import TARGET, run


def measure(_):
    figures = json.loads(run(TARGET / "debug/pacing"))
    title, theirs = "Controller time, a quiet 10 minutes", figures["polling"]
    yield fraction(title, milliseconds, max(figures["with_socket"][:-2]), theirs)
    yield fraction(f"{title} at a nested gate", milliseconds, max(figures["with_socket"][-2:]), theirs)
    yield fraction(f"{title}, no socket", milliseconds, max(figures["without_socket"]), theirs)

    for crowd in figures["crowds"]:
        title = f"Requests of {crowd['size']} waits at once, saturated controller"
        yield multiple(title, "{:,}".format, crowd["saturated"], "idle", crowd["idle"])

    worst = max(figures["mute"], key=lambda wait: wait["delay"] / wait["allowed"])
    share = worst["delay"] / worst["allowed"]
    ours, allowed = f"{worst['delay']:.1f} s after {worst['waited']} s", f"allowed {worst['allowed']:.1f} s"
    yield Row("Longest extra delay if the websocket sends nothing", ours, allowed, f"{share:.2f}x")

"""The peak memory of a task whose variables or artifacts are many small JSON objects."""

import http.server
import json
import threading

from benchmarks.bench import run_module
from benchmarks.table import megabytes, multiple

ITEM = '{"k": 1}, '
SCENARIO = """
version: 1
job_templates:
  - {name: Takes, ask: [variables], run: {duration: 0.1}}
  - {name: Fails, run: {duration: 0.1, status: failed}}
workflows:
  - name: Release
    ask: [variables]
    nodes: [{identifier: build, job_template: Takes, success: [deploy]}, {identifier: deploy, job_template: Fails}]
"""


def measure(bench):
    sim = bench.simulate(SCENARIO)
    for size in (1_000_000, 10_000_000):
        value = {"a": [{"k": 1}] * (size // len(ITEM))}
        launch = {"_bide_module": "job_launch", "name": "Takes", "extra_vars": value}
        yield row("variables", size, run_module(bench, launch, sim.environment))
        with serving(value) as server:
            environment = {**sim.environment, "CONTROLLER_HOST": f"http://127.0.0.1:{server.server_port}"}
            yield row("artifacts", size, run_module(bench, {"_bide_module": "job_wait", "job_id": 7}, environment))
            server.shutdown()

    value = {"a": [{"k": 1}] * (1_000_000 // len(ITEM))}
    launch = {"_bide_module": "workflow_launch", "name": "Release", "extra_vars": value}
    again = {"_bide_module": "job_relaunch", "job_id": run_module(bench, launch, sim.environment).result["id"]}
    yield row("variables in a resume", 1_000_000, run_module(bench, {**again, "nodes": "failed"}, sim.environment))
    yield row("variables in a relaunch", 1_000_000, run_module(bench, again, sim.environment))


def row(what, size, ran):
    is_refused = "limit" in ran.result.get("msg", "")
    assert is_refused or not ran.result["failed"], ran.result["msg"]
    title = f"Peak memory, {megabytes(size)} of {what}{', which is refused' if is_refused else ''}"
    return multiple(title, megabytes, ran.memory, "its size", size)


def serving(artifacts):
    """A controller with one finished job. No scenario may be this large."""
    job = {"id": 7, "type": "job", "status": "successful", "event_processing_finished": True, "artifacts": artifacts}
    answers = {"/api/": {"current_version": "/api/v2/"}, "/api/v2/jobs/7/": job}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(answers.get(self.path, {"count": 0, "next": None, "results": []})).encode())

        def log_message(self, *_):
            pass

    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server

"""Random workflows are planned and then run. What a plan says of a job must be what the job got."""

import json
import os
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from support.simulator import wait_until
from support.workflows import ARTIFACT, Workflows

COUNT = int(os.environ.get("BIDE_WORKFLOWS", "20"))
# Random values are often ones that a launch would be refused for.
ALLOW = ["--allow", "unmatched_limit,ignored_scope,cannot_start", "--on-ignored", "warn"]
LIMITS = ("web", "db1", "prod:!web2", "all:&db", "web*,db1", "ungrouped", "old1,web1")
# The simulator's jobs do not match these forms.
LIVE_LIMITS = (*LIMITS, "web[0]", "~db.*")
ABSENT = object()


def flags(values):
    texts = {key: json.dumps(value) if key == "extra_vars" else value for key, value in values.items()}
    return [f"--{key.replace('_', '-')}={text}" for key, text in texts.items()]


def jobs_of(api, workflow, above=""):
    """By its node's path, what each job got."""
    jobs = {}
    for node in api.rows(f"workflow_jobs/{workflow}/workflow_nodes"):
        path = above + node["identifier"]
        if node["job"] and node["summary_fields"]["job"]["type"] == "workflow_job":
            jobs |= jobs_of(api, node["job"], f"{path}/")
        elif node["job"]:
            address = f"jobs/{node['job']}"
            wait_until(lambda address=address: api.get(address)["event_processing_finished"], 300, every=0.5)
            job = api.get(address)
            jobs[path] = {
                "inventory": job["summary_fields"]["inventory"]["name"],
                "limit": job["limit"],
                "scm_branch": job["scm_branch"],
                "scm_revision": job["scm_revision"],
                "hosts": sorted(row["host_name"] for row in api.rows(f"{address}/job_host_summaries")),
                **{f"variables.{name}": value for name, value in json.loads(job["extra_vars"]).items()},
            }
    return jobs


def compare(plan, jobs):
    """Yields each key of each job with `equal`, `unknown`, `hidden`, or else how it differs."""
    nodes = {node["path"]: node for node in plan["nodes"]}
    for path, job in jobs.items():
        node = nodes[path]
        unknown = {entry["key"] for entry in node["unknown"]}
        variables = {f"variables.{name}": entry for name, entry in node["variables"].items()}
        planned = node | {"hosts": node["hosts"] and sorted(node["hosts"])}
        planned |= {key: entry.get("fallback", entry)["value"] for key, entry in variables.items()}
        for key in sorted({*job, *variables}):
            said, got = planned.get(key, ABSENT), job.get(key, ABSENT)
            is_open = key in unknown or (said is ABSENT and "variables.*" in unknown)
            # Only an artifact may replace a fallback.
            if is_open and (key not in variables or key == f"variables.{ARTIFACT}" or said == got):
                yield key.partition(".")[0], "unknown"
            elif key == "variables.pin" and said == "$encrypted$" and got not in (said, ABSENT):
                # Another survey in the workflow makes it a password.
                yield "variables", "hidden"
            else:
                yield key.partition(".")[0], "equal" if said == got else f"{path} {key}: planned {said!r}, got {got!r}"


def test_jobs_get_what_their_plan_says(provide, collection, pytestconfig, tmp_path):
    launches = {}

    def scenario(prefix):
        workflows = Workflows(prefix, COUNT, LIVE_LIMITS if pytestconfig.getoption("live") else LIMITS)
        launches.update(workflows.launches)
        return workflows.scenario()

    api, environment = provide(scenario)

    def bide(*args):
        command = [collection.bide, *args, *ALLOW, "--json"]
        done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, check=False)
        return json.loads(done.stdout)

    def play(name):
        values = flags(launches[name])
        plan, wrong_plan = bide("plan", name, *values)["plan"], bide("plan", name)["plan"]
        jobs = jobs_of(api, bide("workflow-launch", name, *values)["id"])
        assert jobs, name
        return name, len(jobs), list(compare(plan, jobs)), list(compare(wrong_plan, jobs))

    with ThreadPoolExecutor(4) as pool:
        played = list(pool.map(play, launches))

    agreed = ("equal", "unknown", "hidden")
    counts = Counter(pair for _, _, pairs, _ in played for pair in pairs if pair[1] in agreed)
    control = Counter(key for *_, pairs in played for key, outcome in pairs if outcome not in agreed)
    print(f"{COUNT} workflows, {sum(jobs for _, jobs, *_ in played)} jobs: {sorted(counts.items())}")
    print(f"Plans without the launch's values differ in: {dict(control)}")
    differences = [f"{name} {it}" for name, _, pairs, _ in played for _, it in pairs if it not in agreed]
    assert not differences, "\n".join(differences)
    assert {"inventory", "limit", "hosts", "variables"} <= set(control)
    assert all(counts[key, "equal"] > counts[key, "unknown"] for key in ("inventory", "limit", "scm_branch", "hosts"))

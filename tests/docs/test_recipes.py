"""The playbooks that the README and the recipes show, run as shown."""

import json
import re
import textwrap
from pathlib import Path

import pytest

from support.collection import run
from support.simulator import wait_until

ROOT = Path(__file__).parents[2]
SCENARIO = """
version: 1
users: [{name: admin}]
inventories: [{name: prod, hosts: [web, db]}]
job_templates:
  - {name: Deploy, inventory: prod, ask: [limit, variables], allow_simultaneous: true}
workflows:
  - name: Cleanup
    nodes:
      - {approval: Cruft Cleanup Approval, success: [deploy]}
      - {identifier: deploy, job_template: Deploy}
"""


def yaml_blocks(page):
    return re.findall(r"```yaml\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def variables(**values):
    return ["-e", json.dumps(values)]


def test_the_readme_playbook_waits_for_the_approval(ansible, simulate, tmp_path):
    sim = simulate(SCENARIO)
    playbook = tmp_path / "readme.yml"
    playbook.write_text(yaml_blocks("README.md")[0])
    play = ansible.start_playbook(playbook, sim)
    sim.decide("approve")
    assert play.wait()[1]["approval"]["outcome"] == "approved"


def test_the_recipes_page_shows_the_shipped_playbooks():
    names = ("announce_approval", "rollback_branch", "resume_release", "fan_out", "rerun_safely")
    shipped = [(ROOT / "playbooks" / f"{name}.yml").read_text() for name in names]
    assert yaml_blocks("docs/recipes.md") == [textwrap.dedent(text.split("  tasks:\n")[1]) for text in shipped]


@pytest.mark.parametrize(("action", "jobs"), [("approve", ["successful"]), ("deny", [])])
def test_announce_approval(ansible, simulate, action, jobs):
    sim = simulate(SCENARIO)
    play = ansible.start_playbook("bide.awx.announce_approval", sim, args=variables(workflow="Cleanup"))
    wait_until(lambda: "needs a decision: http" in play.stdout)
    sim.decide(action)
    play.wait()
    assert [job["status"] for job in sim.runs(type="job")] == jobs
    assert ("admin denied the release." in play.stdout) == (action == "deny")


def test_an_approvers_day(simulate, collection, tmp_path):
    sim = simulate("""
        version: 1
        users: [{name: alice, approve: [Release]}, {name: carol}]
        job_templates: [{name: Deploy}]
        workflows:
          - name: Release
            nodes: [{approval: Go live, success: [deploy]}, {identifier: deploy, job_template: Deploy}]
        runs:
          - {workflow: Release, id: 1106, age: 90, by: carol, extra_vars: {version: 1.4.2}}
          - {workflow: Release, age: 30, by: carol, extra_vars: {version: 2.0.0}}
    """)
    [commands] = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/recipes.md").read_text(), re.DOTALL)
    (tmp_path / "bide").symlink_to(collection.bide)
    login = {"CONTROLLER_HOST": sim.url, "CONTROLLER_OAUTH_TOKEN": "alice-token"}
    output = run("/bin/sh", "-ec", commands, env={"PATH": str(tmp_path), **login}, cwd=tmp_path)
    assert re.search(r"1108 .*carol.*1\.4\.2.*1109 .*2\.0\.0", output, re.DOTALL), output
    assert [run["decided_by"] for run in sim.runs(type="workflow_approval")] == ["alice", "alice"]
    assert [run["status"] for run in sim.runs(type="workflow_job")] == ["successful", "failed"]


@pytest.mark.parametrize(
    ("deploy", "rollback", "says"),
    [
        ("ok", "ok", None),
        ("failed", "ok", "Rolled back. deploy failed: disk full"),
        ("failed", "failed", "Neither released nor rolled back."),
    ],
)
def test_rollback_branch(ansible, simulate, deploy, rollback, says):
    sim = simulate(f"""
        version: 1
        job_templates:
          - {{name: Deploy, run: {{tasks: [{{result: {deploy}, msg: disk full}}]}}}}
          - {{name: Undo, run: {{tasks: [{{result: {rollback}}}]}}}}
        workflows:
          - name: Release
            nodes:
              - {{identifier: deploy, job_template: Deploy, failure: [rollback]}}
              - {{identifier: rollback, job_template: Undo}}
    """)
    play = ansible.run_playbook("bide.awx.rollback_branch", sim, check=False, args=variables(workflow="Release"))
    assert (play.returncode != 0) == bool(says)
    assert says is None or play.results[-1]["msg"].startswith(says)


@pytest.mark.parametrize("mode", ["awx", "ascender"])
def test_resume_release(ansible, simulate, mode):
    sim = simulate(f"""
        version: 1
        controller: {{mode: {mode}}}
        job_templates:
          - {{name: Build, run: {{artifacts: {{version: 1.4.2}}}}}}
          - {{name: Deploy, run: {{status: failed}}, reruns: [{{artifact_variables: {{deployed: version}}}}]}}
        workflows:
          - name: Release
            nodes:
              - {{identifier: build, job_template: Build, success: [gate]}}
              - {{identifier: gate, approval: Go live, decide: {{after: 1}}, success: [deploy]}}
              - {{identifier: deploy, job_template: Deploy}}
        runs: [{{workflow: Release, id: 41, age: 60}}]
    """)
    play = ansible.run_playbook("bide.awx.resume_release", sim, args=variables(run_id=41))
    assert "Carried over: build, gate" in play.stdout
    assert play["Resume"]["artifacts"]["deployed"] == "1.4.2"
    assert [run["name"] for run in sim.runs() if run["node"]] == ["Build", "Go live", "Deploy", "Deploy"]


def test_fan_out(ansible, simulate):
    sim = simulate(SCENARIO)
    play = ansible.run_playbook("bide.awx.fan_out", sim, args=variables(template="Deploy", limits=["web", "db"]))
    runs = sim.runs(type="job")
    assert [(run["values"]["limit"], run["status"]) for run in runs] == [("web", "successful"), ("db", "successful")]
    assert [job["id"] for job in play["Wait for them all"]["jobs"]] == [run["id"] for run in runs]


def test_rerun_safely(ansible, simulate):
    sim = simulate(SCENARIO)
    args = variables(template="Deploy", version="1.4.2")
    first, second = (ansible.run_playbook("bide.awx.rerun_safely", sim, args=args)[0] for _ in range(2))
    assert (first["changed"], second["changed"], second["id"]) == (True, False, first["id"])
    assert len(sim.runs(type="job")) == 1

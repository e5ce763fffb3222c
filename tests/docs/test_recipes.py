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
    names += ("patch_night", "drift_check")
    shipped = [(ROOT / "playbooks" / f"{name}.yml").read_text() for name in names]
    assert yaml_blocks("docs/recipes.md") == [textwrap.dedent(text.split("  tasks:\n")[1]) for text in shipped]


@pytest.mark.parametrize(("action", "jobs"), [("approve", ["successful"]), ("deny", [])])
def test_announce_approval(ansible, simulate, action, jobs):
    sim = simulate(SCENARIO)
    play = ansible.start_playbook("bide.awx.announce_approval", sim, args=variables(workflow="Cleanup"))
    wait_until(lambda: "needs a decision: http" in play.stdout)
    sim.decide(action)
    play.wait(check=False)
    assert re.search(r"deploy, after .*: limit '' in prod, hosts: 2", play["Tell the approvers"]["msg"])
    assert [job["status"] for job in sim.runs(type="job")] == jobs
    assert (play.returncode != 0) == ("The release is off: denied." in play.stdout) == (action == "deny")
    assert action == "approve" or "denied by admin" in play[-1]["msg"]


def test_announce_approval_fails_if_nobody_decides(ansible, simulate):
    sim = simulate(SCENARIO.replace("success: [deploy]", "success: [deploy], timeout: 6"))
    play = ansible.run_playbook("bide.awx.announce_approval", sim, check=False, args=variables(workflow="Cleanup"))
    assert play.returncode != 0
    assert "The release is off: expired." in play.stdout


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


FAILS = "{tasks: [{result: failed, msg: disk full}]}"
NEEDS_A_PERSON = "Neither released nor rolled back: a person must look."


@pytest.mark.parametrize(
    ("deploy", "rollback", "after_rollback", "says"),
    [
        ("{}", "{}", "always", None),
        (FAILS, "{}", "always", "Rolled back. deploy failed: disk full"),
        (FAILS, FAILS, "always", NEEDS_A_PERSON),
        (FAILS, FAILS, "success", NEEDS_A_PERSON),
        (FAILS, "{no_hosts_matched: true}", "always", NEEDS_A_PERSON),
    ],
    ids=["released", "rolled back", "failed twice and notified", "failed twice", "idle rollback"],
)
def test_rollback_branch(ansible, simulate, deploy, rollback, after_rollback, says):
    sim = simulate(f"""
        version: 1
        job_templates: [{{name: Deploy, run: {deploy}}}, {{name: Undo, run: {rollback}}}, {{name: Notify}}]
        workflows:
          - name: Release
            nodes:
              - {{identifier: soak, approval: Soak, timeout: 1, failure: [deploy]}}
              - {{identifier: deploy, job_template: Deploy, failure: [rollback]}}
              - {{identifier: rollback, job_template: Undo, {after_rollback}: [notify]}}
              - {{identifier: notify, job_template: Notify}}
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


def test_fan_out_launches_nothing_for_a_blank_limit(ansible, simulate):
    sim = simulate(SCENARIO)
    args = variables(template="Deploy", limits=["", None])
    assert ansible.run_playbook("bide.awx.fan_out", sim, check=False, args=args).returncode != 0
    assert sim.runs() == []


def test_rerun_safely(ansible, simulate):
    sim = simulate(SCENARIO)

    def deploy(version, pipeline_id, check=True):
        args = variables(template="Deploy", version=version, pipeline_id=pipeline_id)
        return ansible.run_playbook("bide.awx.rerun_safely", sim, check=check, args=args)[-1]

    first, rerun = deploy("1.4.2", 1), deploy("1.4.2", 1)
    assert (first["changed"], rerun["changed"], rerun["id"]) == (True, False, first["id"])
    deploy("1.5.0", 2)
    deploy("1.4.2", 3)
    assert deploy("1.6.0", "", check=False)["failed"]
    assert [run["values"]["extra_vars"]["version"] for run in sim.runs(type="job")] == ["1.4.2", "1.5.0", "1.4.2"]

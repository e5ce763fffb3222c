"""The playbooks that the README and the recipes show, run as shown."""

import json
import re
import textwrap
from pathlib import Path

import pytest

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
    shipped = [
        (ROOT / "playbooks" / f"{name}.yml").read_text() for name in ("announce_approval", "fan_out", "rerun_safely")
    ]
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

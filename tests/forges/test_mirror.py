"""The commit_status option of the waiting modules."""

import json
import subprocess

import pytest

from forges.fake_forges import STALL, Answer
from support.simulator import wait_until

SCENARIO = """
version: 1
inventories:
  - {name: Web, hosts: [web1, web2, web3]}
job_templates:
  - name: Build
    run:
      duration: 0.2
      tasks: [{name: Copy, result: changed, hosts: [web1, web2]}]
  - name: Migrate
    run:
      duration: 0.2
      tasks: [{name: Migrate, result: failed, hosts: [web2], msg: disk full}]
  - name: Leak
    run:
      duration: 0.2
      tasks: [{name: Log in, result: failed, hosts: [web1], msg: "bad login admin-token"}]
  - {name: Slow, run: {queued: 2, duration: 2}}
  - {name: Endless, run: {duration: 3600}}
workflows:
  - name: Ship
    nodes:
      - {identifier: build, job_template: Build, success: [gate], failure: [undo]}
      - {identifier: undo, job_template: Build}
      - {identifier: gate, approval: Go live, success: [deploy]}
      - {identifier: deploy, job_template: Build}
  - name: Broken
    nodes:
      - {identifier: build, job_template: Build, success: [migrate]}
      - {identifier: migrate, job_template: Migrate}
"""


@pytest.fixture
def sim(simulate):
    return simulate(SCENARIO)


def task(module, forge, keys=None, label="task", **options):
    given = {**options, "commit_status": {**forge.options, **(keys or {})}}
    return {"name": label, f"bide.awx.{module}": given, "ignore_errors": True, "register": "run"}


def job(forge, template, keys=None, label="task", **options):
    return task("job_launch", forge, keys, label, **{"name": template, "wait": True, **options})


def shown(forge):
    """Each context's state, in GitHub's words, and its description."""
    words = {"running": "pending", "failed": "failure"}
    return {name: (words.get(row["state"], row["state"]), row["description"]) for name, row in forge.statuses().items()}


def error_on(forge):
    return "failure" if forge.name == "gitlab" else "error"


def test_each_phase_is_posted_once_however_often_the_run_is_polled(ansible, sim, forge):
    result = ansible.run([job(forge, "Slow", interval=0.1, websocket=False)], sim)["task"]
    assert [row["description"] for row in forge.history] == ["Queued", "Running", "3 hosts ok"]
    assert {(row["context"], row["target_url"]) for row in forge.history} == {("awx/Slow", result["ui_url"])}
    assert (forge.history[-1]["state"], result["warnings"]) == ("success", [])


def test_the_description_is_the_result(ansible, sim, forge):
    ansible.run(
        [
            job(forge, "Build", ui_base_url="https://awx.example.com"),
            job(forge, "Migrate", {"details": True}),
            job(forge, "Migrate", {"context": "public"}),
            job(forge, "Leak", {"details": True}),
            job(forge, "Build", {"context": "own", "description": "Mine", "target_url": "https://example.com/"}),
        ],
        sim,
    )
    assert shown(forge) == {
        "awx/Build": ("success", "3 hosts ok, 2 changed"),
        "awx/Migrate": ("failure", "web2: disk full"),
        "public": ("failure", "Failed"),
        "awx/Leak": ("failure", "web1: bad login ********"),
        "own": ("success", "Mine"),
    }
    assert forge.statuses()["awx/Build"]["target_url"] == "https://awx.example.com/#/jobs/playbook/1/output"


def test_a_plan_has_a_status_of_its_own(ansible, sim, forge):
    ansible.run([task("plan", forge, name="Ship"), task("plan", forge, name="Build", limit="secret-host")], sim)
    assert shown(forge) == {
        "awx/Ship/plan": ("success", "3 jobs and 1 approval, on 3 hosts."),
        "awx/Build/plan": ("failure", "The launch would be refused"),
    }


@pytest.mark.parametrize("action", ["approve", "deny"])
def test_the_example_shows_a_gated_deployment_on_its_commit(ansible, sim, forge, action):
    variables = {**forge.options, "token": None, "revision": forge.sha, "workflow": "Ship"}
    play = ansible.start_playbook(
        "bide.awx.gated_deployment", sim, {f"{forge.name.upper()}_TOKEN": forge.token}, ["-e", json.dumps(variables)]
    )
    wait_until(lambda: "Approve or deny at" in play.stdout)
    held = ("pending", "Waiting for approval: Go live")
    assert shown(forge)["deploy/gate"] == held
    assert shown(forge)["deploy"] == (("pending", "Running") if forge.name == "gitlab" else held)
    assert f"/workflow_approvals/{sim.pending_approval()['id']}/" in forge.statuses()["deploy/gate"]["target_url"]

    sim.decide(action)
    play.wait(check=action == "approve")
    final = shown(forge)
    assert final.pop("deploy/build")[0] == "success"
    if action == "approve":
        assert final.pop("deploy/gate") == ("success", "Approved")
        assert {name: state for name, (state, _) in final.items()} == {"deploy": "success", "deploy/deploy": "success"}
    else:
        assert final == {"deploy": ("failure", "gate was denied"), "deploy/gate": ("failure", "Denied")}


def test_a_node_wait_names_its_node(ansible, sim, forge):
    launch = {"bide.awx.workflow_launch": {"name": "Ship", "wait": False}, "register": "ship"}
    wait = task("workflow_node_wait", forge, workflow_job_id="{{ ship.id }}", name="Go live", timeout=120)
    play = ansible.start([launch, wait], sim)
    wait_until(lambda: shown(forge) == {"awx/Go live": ("pending", "Waiting for approval: Go live")})
    sim.decide("deny")
    assert play.wait()["task"]["outcome"] == "denied"
    assert shown(forge) == {"awx/Go live": ("failure", "Denied")}


def test_a_workflow_that_is_over_gets_its_nodes_whatever_the_result_includes(ansible, sim, forge):
    launch = {"bide.awx.workflow_launch": {"name": "Broken"}, "register": "broken", "ignore_errors": True}
    keys = {"per_node": True, "details": True}
    ansible.run([launch, task("job_wait", forge, keys, job_id="{{ broken.id }}", include=[])], sim)
    final = shown(forge)
    assert final.pop("awx/Broken/build")[0] == "success"
    assert final == dict.fromkeys(["awx/Broken", "awx/Broken/migrate"], ("failure", "web2: disk full"))


def test_a_run_that_goes_on_stays_pending_and_a_wait_that_gives_up_is_an_error(ansible, sim, forge):
    ansible.run([job(forge, "Endless", wait=False)], sim)
    assert shown(forge) == {"awx/Endless": ("pending", "Queued")}
    ansible.run([task("job_wait", forge, job_id=1, timeout=1)], sim)
    assert shown(forge) == {"awx/Endless": (error_on(forge), "The wait timed out; no longer watched")}
    sim.add_fault(status=502)
    ansible.run([task("job_wait", forge, {"context": "awx/Endless"}, job_id=1, retry_timeout=0)], sim)
    assert shown(forge) == {"awx/Endless": (error_on(forge), "The controller is unreachable; no longer watched")}


def test_an_interrupt_is_an_error(collection, sim, forge, tmp_path):
    arguments = tmp_path / "arguments.json"
    arguments.write_text(json.dumps({"name": "Endless", "wait": True, "commit_status": forge.options}))
    variables = {**sim.environment, "HOME": str(tmp_path)}
    command = [collection.bare("job_launch"), arguments]
    with subprocess.Popen(command, env=variables, cwd=tmp_path, stdout=subprocess.PIPE) as module:
        try:
            wait_until(lambda: shown(forge) == {"awx/Endless": ("pending", "Running")})
        finally:
            module.terminate()
        assert json.load(module.stdout)["outcome"] == "interrupted"
    assert shown(forge) == {"awx/Endless": (error_on(forge), "The wait was interrupted; no longer watched")}


def test_many_runs_share_one_status(ansible, sim, github):
    launches = [{"bide.awx.job_launch": {"name": name}} for name in ("Build", "Build", "Migrate")]
    good = task("job_wait", github, {"context": "good"}, job_ids=[1, 2])
    ansible.run([*launches, good, task("job_wait", github, {"details": True}, job_ids=[1, 2, 3])], sim)
    assert shown(github) == {
        "good": ("success", "2 runs succeeded"),
        "awx": ("failure", "Not all of 3 runs succeeded. web2: disk full"),
    }


@pytest.mark.parametrize(
    ("outage", "words"),
    [
        (STALL, "did not answer in time"),
        (Answer(503), "HTTP 503"),
        (Answer(429, None, {"Retry-After": 3000}), "rate-limiting"),
        (Answer(401), "does not accept the token"),
    ],
)
def test_a_forge_that_fails_gives_one_warning_and_changes_no_verdict(ansible, sim, github, outage, words):
    github.outage = outage
    play = ansible.run([job(github, "Build")], sim)
    assert (play["task"]["failed"], play["task"]["outcome"]) == (False, "successful")
    (warning,) = play["task"]["warnings"]
    assert words in warning


def test_a_fault_that_passes_leaves_no_trace(ansible, sim, gitlab):
    gitlab.post_faults = [Answer(409), Answer(502)]
    assert ansible.run([job(gitlab, "Build")], sim)["task"]["warnings"] == []
    assert shown(gitlab) == {"awx/Build": ("success", "3 hosts ok, 2 changed")}


def test_gitlab_shows_a_gate_beside_the_run_and_stays_on_one_pipeline(ansible, sim, gitlab):
    play = ansible.start([task("workflow_launch", gitlab, name="Ship")], sim)
    wait_until(lambda: shown(gitlab).get("awx/Ship/gate") == ("pending", "Waiting for approval: Go live"))
    gitlab.add_pipeline()
    sim.decide()
    play.wait()
    assert [(row["name"], row["pipeline_id"], row["status"]) for row in gitlab.jobs] == [
        ("awx/Ship", 1, "success"),
        ("awx/Ship/gate", 1, "success"),
    ]


def test_bad_keys_and_check_mode_launch_and_post_nothing(ansible, sim, github):
    play = ansible.run(
        [
            job(github, "Build", {"sha": "HEAD"}, "sha"),
            job(github, "Build", {"state": "success"}, "state"),
            {**job(github, "Build", label="check"), "check_mode": True},
        ],
        sim,
    )
    assert [result["outcome"] for result in play.results] == ["invalid", "invalid", "check_mode"]
    assert play["sha"]["msg"].startswith("commit_status: sha must")
    assert (sim.runs(), github.requests) == ([], [])

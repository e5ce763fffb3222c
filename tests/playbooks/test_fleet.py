"""The recipes for hosts, a hung task and a rolling deploy, under each way in which Ansible walks through hosts."""

import json
import subprocess

import pytest

from support.simulator import wait_until

WEB, DB = ["web1", "web2", "web3", "web4", "web5"], ["db1", "db2"]
# The simulator has no `free`, and plays it as `linear`.
WALKS = {"linear": ("linear", 0), "free": ("free", 0), "serial": ("linear", 2)}
each_walk = pytest.mark.parametrize("walk", WALKS.values(), ids=WALKS)


class Fleet:
    """Seven hosts, and a job template for each entry of `templates`, which is named after its playbook."""

    def __init__(self, provide, collection, walk, templates):
        strategy, batch_size = walk

        def scenario(prefix):
            self.prefix = prefix
            shared = {
                "inventory": f"{prefix}fleet",
                "ask": ["limit", "job_type", "diff_mode"],
                "extra_vars": {"play_strategy": strategy, "batch_size": batch_size},
            }
            return {
                "version": 1,
                "organizations": [f"{prefix}org"],
                "projects": [{"name": f"{prefix}project"}],
                "inventories": [{"name": f"{prefix}fleet", "hosts": WEB + DB, "groups": {"web": WEB, "db": DB}}],
                "job_templates": [
                    {
                        "name": prefix + name,
                        **shared,
                        **rest,
                        "run": {"duration": 0.2, "serial": batch_size, **rest["run"]},
                    }
                    for name, rest in templates.items()
                ],
            }

        self.api, self.environment = provide(scenario)
        self._bide = collection.bide

    def bide(self, *args):
        command = [self._bide, *map(str, args), "--json"]
        return json.loads(subprocess.run(command, env=self.environment, capture_output=True, check=False).stdout)


@pytest.fixture
def fleet(provide, collection, walk):
    return lambda **templates: Fleet(provide, collection, walk, templates)


def variables(**values):
    return ["-e", json.dumps(values)]


@each_walk
def test_a_patch_night_goes_on_with_the_hosts_that_passed(fleet, ansible):
    it = fleet(patch={"run": {"tasks": [{"result": "unreachable", "hosts": ["web2"]}]}}, build={"run": {}})
    names = {"patch": f"{it.prefix}patch", "reboot": f"{it.prefix}build", "waves": ["web", "db"]}

    def night(tolerated):
        args = variables(**names, tolerated=tolerated)
        play = ansible.start_playbook("bide.awx.patch_night", env=it.environment, args=args)
        return play.wait(check=False, seconds=900).returncode

    assert (night(0), night("20%")) == (2, 0)
    limits = [job["limit"] for job in it.api.rows("jobs", name__startswith=it.prefix, order_by="id")]
    assert limits == ["web", "web", "db", "web1,web3,web4,web5,db1,db2"]


@each_walk
def test_a_drift_check_fails_and_shows_the_diff(fleet, ansible, tmp_path):
    it = fleet(drift={"run": {"tasks": [{"name": "Motd", "result": "changed", "hosts": ["db2"], "diff": "+new"}]}})
    args = variables(template=f"{it.prefix}drift", report=str(tmp_path / "drift.md"))
    play = ansible.start_playbook("bide.awx.drift_check", env=it.environment, args=args).wait(check=False, seconds=900)
    assert play.returncode != 0
    assert "The check would change 1 host: db2" in play[0]["msg"]
    assert [(diff["task"], diff["hosts"]) for diff in play[0]["diffs"]] == [("Motd", ["db2"])]
    assert "\n+new\n" in (tmp_path / "drift.md").read_text().partition("```diff")[2]


@each_walk
def test_a_hung_task_is_named_with_its_host(fleet):
    it = fleet(hang={"run": {"tasks": [{"name": "Migrate", "result": "hung", "hosts": ["web3"]}]}})
    job = it.bide("job-launch", f"{it.prefix}hang")["id"]

    def under_way(result):
        return [(entry["task"], entry["hosts"]) for entry in result.get("running") or ()]

    wait_until(lambda: under_way(it.bide("job-status", job)) == [("Migrate", ["web3"])], 300, every=1)
    given_up = it.bide("job-wait", job, "--timeout", 3, "--on-timeout", "cancel")
    assert (given_up["outcome"], under_way(given_up)) == ("wait_timeout", [("Migrate", ["web3"])])
    assert "in 'Migrate' on web3 for " in given_up["msg"]


@pytest.mark.parametrize("walk", [("linear", 1)], ids=["one by one"])
def test_a_rolling_deploy_is_finished_on_the_hosts_that_it_never_reached(fleet):
    it = fleet(fixable={"run": {"tasks": [{"result": "failed", "hosts": ["web2"]}]}, "reruns": [{"duration": 0.2}]})
    wait = ("--wait", "--timeout", 300, "--include", "host_lists")
    first = it.bide("job-launch", f"{it.prefix}fixable", "--limit", "web", "--max-failed", 1, *wait)
    assert (first["outcome"], first["host_lists"]["not_reached"]) == ("failed", WEB[2:])
    refused = it.bide("job-relaunch", first["id"], "--hosts", "failed")
    assert (refused["outcome"], [finding["kind"] for finding in refused["findings"]]) == ("refused", ["hosts_left_out"])
    rest = it.bide("job-relaunch", first["id"], "--hosts", "unfinished", *wait)
    assert (rest["outcome"], rest["host_lists"]["passed"]) == ("successful", WEB[1:])

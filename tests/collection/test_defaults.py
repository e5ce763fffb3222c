"""module_defaults, under our names and under those that a playbook had before."""

import pytest

pytestmark = pytest.mark.cores


def connection(sim):
    return {"controller_host": sim.url, "controller_oauthtoken": sim.token}


def test_the_group_works_without_awx_installed(ansible, sim):
    tasks = [{"bide.awx.job_status": {"job_id": 1}}, {"bide.awx.tower_job_wait": {"job_id": 1}}]
    play = ansible.run(tasks, module_defaults={"group/bide.awx.controller": connection(sim)})
    assert [result["status"] for result in play.results] == ["successful"] * 2
    assert "WARNING" not in play.output


def test_the_group_serves_both_collections(ansible, sim):
    ansible.add_awx()
    tasks = [{"awx.awx.job_wait": {"job_id": 1}}, {"bide.awx.job_wait": {"job_id": 1}}]
    # Should the defaults be lost, awx.awx must still find no host but ours.
    play = ansible.run(
        tasks, env={"CONTROLLER_HOST": sim.url}, module_defaults={"group/bide.awx.controller": connection(sim)}
    )
    assert [result["status"] for result in play.results] == ["successful"] * 2


def test_defaults_left_under_awx_names_fail_before_any_request(ansible, sim):
    ansible.add_awx()
    launch = {"bide.awx.job_launch": {"name": "Deploy"}}
    tasks = [
        {**launch, "module_defaults": {"awx.awx.job_launch": {"wait": True}}},
        {**launch, "module_defaults": {"awx.awx.job_launch": "{{ saved }}"}},
        {"block": [launch], "module_defaults": {"group/awx.awx.controller": {"tower_host": "{{ address }}"}}},
    ]
    play = ansible.run(tasks, sim, ignore_errors=True, vars={"saved": {"wait": True}, "address": sim.url})
    assert [(result["failed"], result["outcome"]) for result in play.results] == [(True, "invalid")] * 3
    for result in play.results[:2]:
        assert "sets wait under 'awx.awx.job_launch'" in result["msg"]
        assert "to 'bide.awx.job_launch'" in result["msg"]
    assert "Rename 'group/awx.awx.controller' to 'group/bide.awx.controller'" in play[2]["msg"]
    assert sim.requests() == []


def test_defaults_under_awx_names_that_lose_nothing_are_let_be(ansible, sim):
    ansible.add_awx()
    defaults = {
        "group/awx.awx.controller": {"tower_host": sim.url, "controller_password": "{{ unset | default(omit) }}"},
        "group/bide.awx.controller": connection(sim),
        "awx.awx.job_launch": {"timeout": 5},
    }
    assert ansible.run([{"bide.awx.job_wait": {"job_id": 1}}], module_defaults=defaults)[0]["outcome"] == "successful"


def test_commit_status_has_nothing_to_do_with_either_group(ansible, sim):
    ansible.add_awx()
    status = {"forge": "gitea", "api_url": sim.url, "token": "unused", "repository": "a/b", "sha": "a" * 40}
    defaults = {"group/awx.awx.controller": {"validate_certs": False}, "group/bide.awx.controller": connection(sim)}
    task = {"bide.awx.commit_status": {**status, "state": "success"}, "check_mode": True}
    # The options pass, so it gets as far as finding that the simulator is no forge.
    assert ansible.run([task], check=False, module_defaults=defaults)[0]["outcome"] == "not_found"

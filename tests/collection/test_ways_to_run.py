"""The same modules under each task keyword that changes how Ansible runs them."""

import shutil

import pytest

from support.gate import assert_gate_held, gate_tasks

pytestmark = pytest.mark.cores


def test_the_gate_holds_in_place(ansible, sim):
    play = ansible.run(gate_tasks(), sim)
    assert_gate_held(play, sim)
    assert play.progress


def test_the_gate_holds_when_delegated_from_a_host_that_is_never_contacted(ansible, sim, tmp_path):
    (tmp_path / "hosts").write_text("web ansible_host=127.0.0.1 ansible_ssh_executable=/bin/false\n")
    play = ansible.run(gate_tasks(delegate_to="localhost"), sim, hosts="web", args=["-i", "hosts"])
    assert_gate_held(play, sim)
    assert "bide: [web] " in play.stderr


def test_the_gate_holds_under_async(ansible, sim):
    assert_gate_held(ansible.run(gate_tasks(**{"async": 120, "poll": 1}), sim), sim)


def test_the_gate_holds_with_bare_binaries_in_library(ansible, sim, collection, tmp_path):
    (tmp_path / "library").mkdir()
    for module in ("workflow_launch", "workflow_node_wait"):
        shutil.copy(collection.bare(module), tmp_path / "library")
    tasks = [{key.removeprefix("bide.awx."): value for key, value in task.items()} for task in gate_tasks()]
    assert_gate_held(ansible.run(tasks, sim), sim)


def test_async_status_sees_the_end_of_a_task_whose_run_goes_on(ansible, sim):
    tasks = """
        - bide.awx.job_wait: {job_id: 2, wait_for: started}
          async: 120
          poll: 0
          register: waiting
        - name: status
          ansible.builtin.async_status: {jid: "{{ waiting.ansible_job_id }}"}
          register: status
          until: status is finished
          retries: 60
          delay: 1
    """
    play = ansible.run(tasks, sim)
    assert (play["status"]["outcome"], play["status"]["finished_at"]) == ("unfinished", None)
    assert "WARNING" not in play.output


def test_other_names_loops_and_check_mode(ansible, sim):
    tasks = """
        - {name: tower, bide.awx.tower_job_wait: {job_id: 1}}
        - {name: short, job_status: job_id=1}
        - {name: loop, bide.awx.job_status: {job_id: "{{ item }}"}, loop: [1, 2]}
        - {name: launch, bide.awx.job_launch: {name: Deploy}, check_mode: true, register: run}
        - {name: wait, bide.awx.job_wait: {job_id: "{{ run.id }}"}, check_mode: true}
    """
    play = ansible.run(tasks, sim, collections=["bide.awx"])
    assert play["tower"]["outcome"] == play["short"]["outcome"] == "successful"
    assert [item["status"] for item in play["loop"]["results"]] == ["successful", "running"]
    assert (play["launch"]["outcome"], play["wait"]["skipped"], sim.writes()) == ("check_mode", True, [])
    assert "WARNING" not in play.output


def test_awx_names_for_times_are_added_where_ansible_carries_them(ansible, sim):
    tasks = """
        - {name: wait, bide.awx.job_wait: {job_id: 1}}
        - {name: core, ansible.builtin.set_fact: {reserved: "{{ ansible_version.minor >= 21 }}"}}
    """
    play = ansible.run(tasks, sim)
    result, reserved = play["wait"], play["core"]["ansible_facts"]["reserved"]
    assert result["started"] == result["started_at"] is not None
    assert result.get("finished") == (None if reserved else result["finished_at"])
    assert "WARNING" not in play.output

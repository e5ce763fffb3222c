"""The bug that this collection exists for."""

from support.simulator import wait_until

SCENARIO = {"workflows": [{"name": "Cleanup", "nodes": [{"approval": "Gate"}]}]}


def gate(collection):
    return f"""
        - {collection}.workflow_launch: {{workflow_template: Cleanup, wait: false}}
          register: run
        - name: gate
          {collection}.workflow_node_wait: {{workflow_job_id: "{{{{ run.id }}}}", name: Gate, timeout: 120}}
    """


def test_awx_passes_a_gate_that_nobody_has_approved(ansible, simulate):
    ansible.add_awx()
    sim = simulate(SCENARIO)
    result = ansible.run(gate("awx.awx"), sim)["gate"]
    assert (result["failed"], result["status"]) == (False, "pending")
    assert [run["status"] for run in sim.runs(type="workflow_approval")] == ["pending"]


def test_bide_waits_until_it_is_approved(ansible, simulate):
    sim = simulate(SCENARIO)
    play = ansible.start(gate("bide.awx"), sim)
    sim.pending_approval()
    # The socket is opened only by a task that has looked, and has found something to wait for.
    wait_until(lambda: "/websocket/" in [request["path"] for request in sim.requests()] or len(play.results) > 1)
    assert len(play.results) == 1, "the wait has ended"
    sim.decide("approve")
    assert (play.wait()["gate"]["outcome"], play["gate"]["status"]) == ("approved", "successful")

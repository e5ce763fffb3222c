"""The playbook that the project exists for, to try wherever the collection runs."""

# The same from a shell. It prints the gate's result.
SHELL_GATE = """
bide launch Cleanup --wait false --outputs-file run.env >/dev/null
. ./run.env
bide workflow-node-wait "$id" Gate --timeout 120 --json
"""


def gate_tasks(**keywords):
    """Launch the workflow Cleanup and wait at its approval, Gate. Both tasks get `keywords`."""
    launch = {"bide.awx.workflow_launch": {"workflow_template": "Cleanup", "wait": False}, "register": "run"}
    wait = {"bide.awx.workflow_node_wait": {"workflow_job_id": "{{ run['id'] }}", "name": "Gate", "timeout": 120}}
    return [{"name": "launch", **launch, **keywords}, {"name": "gate", **wait, **keywords}]


def assert_gate_held(play, sim):
    approval = sim.runs(type="workflow_approval")[-1]
    assert approval["status"] == "successful"
    assert (play["gate"]["outcome"], play["gate"]["id"]) == ("approved", approval["id"])
    assert "WARNING" not in play.output

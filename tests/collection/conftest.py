import pytest

SCENARIO = """
version: 1
job_templates:
  - name: Deploy
    ask: [variables]
    run: {duration: 0.1}
  - name: Endless
    run: {duration: 3600}
workflows:
  - name: Cleanup
    nodes: [{identifier: gate, approval: Gate, decide: {after: 1}}]
  - name: Undecided
    nodes: [{identifier: gate, approval: Gate}]
runs:
  - {id: 1, job_template: Deploy, age: 60}
  - {id: 2, job_template: Endless, age: 60}
"""


@pytest.fixture
def sim(simulate):
    """Run 1 has succeeded, and run 2 goes on until it is canceled."""
    return simulate(SCENARIO)

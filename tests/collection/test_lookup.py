"""The controller_api lookup inside Ansible. tests/compatibility compares its options and results with awx.awx's."""

import pytest

pytestmark = pytest.mark.cores

TEMPLATE = "{{ 6 * 7 }}"
SCENARIO = {
    "users": [{"name": "carol", "password": "correct-horse", "superuser": True}],
    "job_templates": [{"name": TEMPLATE, "run": {"artifacts": {"__ansible_vault": "x"}}}, {"name": "Deploy"}],
    "runs": [{"job_template": TEMPLATE, "age": 60}],
}


def test_an_answer_is_never_a_template(ansible, simulate):
    play = ansible.run(
        """
        - name: lookup
          ansible.builtin.debug: {msg: "{{ lookup('bide.awx.controller_api', 'jobs/1').name }}"}
        - name: variable
          ansible.builtin.debug: {msg: "{{ name_of_job }}"}
          vars:
            jobs: "{{ query('bide.awx.controller_api', 'jobs') }}"
            name_of_job: "{{ jobs | map(attribute='name') | join }}"
        - ansible.builtin.set_fact:
            job: "{{ lookup('bide.awx.tower_api', 'jobs/1') }}"
        - name: fact
          ansible.builtin.debug: {msg: "{{ job.name }}"}
        - ansible.builtin.set_fact: {looped: "{{ item.name }}"}
          with_bide.awx.controller_api: jobs
        - name: loop
          ansible.builtin.debug: {msg: "{{ looped }}"}
        - name: artifacts
          ansible.builtin.debug: {msg: "{{ job.artifacts }}"}
        """,
        simulate(SCENARIO),
    )
    assert [play[name]["msg"] for name in ("lookup", "variable", "fact", "loop")] == [TEMPLATE] * 4
    assert play["artifacts"]["msg"] == {"escaped__ansible_vault": "x"}


def test_it_connects_as_a_module_does(ansible, simulate):
    sim = simulate({**SCENARIO, "controller": {"mode": "gateway"}}, tls=True)
    login = {"host": sim.url, "username": "carol", "password": "correct-horse", "ca_path": str(sim.tls_dir / "ca.pem")}
    play = ansible.run(
        """
        - name: options
          ansible.builtin.debug: {msg: "{{ lookup('bide.awx.controller_api', 'me', **login).username }}"}
        - name: ignored
          ansible.builtin.debug:
            msg: "{{ lookup('bide.awx.controller_api', 'jobs/9', errors='ignore', **login) or 'nothing' }}"
        - name: no host
          ansible.builtin.debug: {msg: "{{ lookup('bide.awx.controller_api', 'me') }}"}
          ignore_errors: true
        """,
        args=["-vvvv"],
        vars={"login": login},
    )
    assert (play["options"]["msg"], play["ignored"]["msg"]) == ("carol", "nothing")
    assert "No controller is set" in play["no host"]["msg"]
    assert "/api/controller/v2/me/" in play.output
    assert "correct-horse" not in play.output
    assert not [token for token in sim.tokens() if "bide.awx" in token["description"]]

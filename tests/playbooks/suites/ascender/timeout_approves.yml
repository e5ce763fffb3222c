---
- name: A gate that opens when its time runs out passes, and says that nobody approved
  hosts: localhost
  gather_facts: false
  vars:
    needs: on_timeout
    launches: 1
  tasks:
    - name: Launch
      bide.awx.workflow_launch: {name: "{{ prefix }}lenient", timeout: "{{ patience }}"}
      register: run

    - name: Wait at the gate
      bide.awx.workflow_node_wait: &gate
        workflow_job_id: "{{ run.id }}"
        identifier: gate
        timeout: "{{ patience }}"
      register: gate

    - name: Deny too late
      bide.awx.workflow_approval: {<<: *gate, action: deny}
      register: too_late
      ignore_errors: true

    - name: It is approved, by the timeout
      ansible.builtin.assert:
        that:
          - run.outcome == 'successful' and run.nodes[0].outcome == 'approved' and run.failures == []
          - gate.outcome == 'approved' and gate.approval.timed_out is true
          - gate.approval.decided_by is none and gate.approval.votes == []
          - run.warnings | length == gate.warnings | length == 1
          - too_late is failed and too_late is not changed and too_late.outcome == 'approved'

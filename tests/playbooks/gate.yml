---
# The playbook that the project exists for. Its test approves once the second task has seen the approval pending.
- name: Go on only once the gate is approved
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Launch
      bide.awx.workflow_launch:
        workflow_template: "{{ prefix }}cleanup"
        wait: false
      register: run

    - name: Wait at the gate
      bide.awx.workflow_node_wait:
        workflow_job_id: "{{ run['id'] }}"
        name: Cruft Cleanup Approval
        timeout: 600
        events_file: "{{ events_file }}"
      async: "{{ async_seconds | default(0) }}"
      poll: 1
      register: gate

    - name: It passed and names the decider
      ansible.builtin.assert:
        that:
          - run is changed and run.outcome == 'unfinished'
          - gate is not changed and gate.outcome == 'approved' and gate.status == 'successful'
          - gate.workflow_job_id == run.id and gate.id == gate.approval.id
          - gate.approval.decided_by == prefix ~ 'approver'

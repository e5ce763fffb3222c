---
- name: A nested workflow is launched once, approved from the outer id, and gives its artifacts
  hosts: localhost
  gather_facts: false
  vars:
    launches: 1
  module_defaults:
    bide.awx.workflow_launch:
      name: "{{ prefix }}release"
      idempotency_key: "{{ prefix }}nested"
      timeout: "{{ patience }}"
  tasks:
    - name: Launch up to the approval
      bide.awx.workflow_launch: {wait_for: approval}
      register: run

    - name: Approve in check mode
      bide.awx.workflow_approval: &gate
        workflow_job_id: "{{ run.id }}"
        name: Go live
        timeout: "{{ patience }}"
      check_mode: true
      register: dry

    - name: Look
      bide.awx.job_status: {job_id: "{{ run.id }}"}
      check_mode: true
      register: held

    - name: Approve
      bide.awx.workflow_approval: *gate
      register: first

    - name: Approve again
      bide.awx.workflow_approval: *gate
      register: second

    - name: Wait at the gate
      bide.awx.workflow_node_wait: *gate
      register: gate

    - name: The inner approval is found, and decided once
      ansible.builtin.assert:
        that:
          - run is changed and run.outcome == 'awaiting_approval' and run.approval.path == 'inner/gate'
          - dry is changed and dry.outcome == 'check_mode'
          - held is not changed and held.outcome == 'unfinished' and held.approval.outcome == 'awaiting_approval'
          - first is changed and first.outcome == 'approved' and first.id == run.approval.id
          - second is not changed and second.outcome == 'approved'
          - gate.outcome == 'approved' and gate.approval.decided_by == prefix ~ 'admin'

    - name: Wait for the inner job
      bide.awx.workflow_node_wait: {workflow_job_id: "{{ run.id }}", identifier: inner/build, timeout: "{{ patience }}"}
      register: build

    - name: Launch again with the same key, to the end
      bide.awx.workflow_launch:
      register: again

    - name: The result holds the whole tree
      ansible.builtin.assert:
        that:
          - build.outcome == 'successful' and build.type == 'job'
          - again is not changed and again.id == run.id and again.outcome == 'successful'
          - again.nodes | map(attribute='path') | list == ['inner', 'inner/gate', 'inner/build']
          - again.nodes | map(attribute='outcome') | list == ['successful', 'approved', 'successful']
          - again.nodes[2].job_id == build.id
          - again.artifacts == build.artifacts and build.artifacts.version == '1.2.3'
          - again.failures == []

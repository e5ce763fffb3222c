---
- name: Each way in which a gate stays shut has its own outcome
  hosts: localhost
  gather_facts: false
  vars:
    launches: 3
  module_defaults:
    bide.awx.workflow_approval: &gate
      workflow_job_id: "{{ run.id }}"
      identifier: gate
      timeout: "{{ patience }}"
    bide.awx.workflow_node_wait: *gate
  tasks:
    - name: Launch a gate that expires
      bide.awx.workflow_launch: {name: "{{ prefix }}expiring", wait: false}
      register: expiring

    - name: Launch a gate to deny
      bide.awx.workflow_launch: {name: "{{ prefix }}cleanup", wait_for: approval, timeout: "{{ patience }}"}
      register: run

    - name: Wait while nobody decides
      bide.awx.workflow_node_wait: {timeout: "{{ moment }}"}
      register: undecided
      ignore_errors: true

    - name: Deny
      bide.awx.workflow_approval: {action: deny, controller_oauthtoken: "{{ tokens.approver }}"}
      register: denial

    - name: Wait at the denied gate
      bide.awx.workflow_node_wait:
      register: denied
      ignore_errors: true

    - name: Approve the denied gate
      bide.awx.workflow_approval:
      register: too_late
      ignore_errors: true

    - name: Pending times out with the id, and denied is final
      ansible.builtin.assert:
        that:
          - run.outcome == 'awaiting_approval' and run.approval.path == 'gate'
          - undecided is failed and undecided.outcome == 'wait_timeout' and undecided.status == 'pending'
          - undecided.id == run.approval.id and undecided.workflow_job_id == run.id
          - denial is changed and denial.outcome == 'denied'
          - denied is failed and denied.outcome == 'denied' and denied.approval.decided_by == prefix ~ 'approver'
          - too_late is failed and too_late is not changed and too_late.outcome == 'denied'

    - name: Launch a gate to cancel
      bide.awx.workflow_launch: {name: "{{ prefix }}cleanup", wait_for: approval, timeout: "{{ patience }}"}
      register: run

    - name: Give up on it
      bide.awx.workflow_node_wait: {timeout: "{{ moment }}", on_timeout: cancel}
      register: given_up
      ignore_errors: true

    - name: Wait at the canceled gate
      bide.awx.workflow_node_wait:
      register: canceled
      ignore_errors: true

    - name: Wait at the gate that expires
      bide.awx.workflow_node_wait: {workflow_job_id: "{{ expiring.id }}"}
      register: expired
      ignore_errors: true

    - name: Canceled and expired are told apart
      ansible.builtin.assert:
        that:
          - given_up is failed and given_up is changed and given_up.outcome == 'wait_timeout'
          - canceled is failed and canceled.outcome == 'canceled'
          - expired is failed and expired.outcome == 'expired' and expired.approval.decided_by is none

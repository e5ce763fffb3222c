---
- name: A gate that needs two votes stays shut after the first
  hosts: localhost
  gather_facts: false
  vars:
    needs: required_approvals
    launches: 1
    voter: &voter
      controller_username: "{{ prefix }}voter"
      controller_password: "{{ password }}"
  module_defaults:
    bide.awx.workflow_approval: &gate
      workflow_job_id: "{{ run.id }}"
      identifier: gate
      timeout: "{{ patience }}"
    bide.awx.workflow_node_wait: *gate
  tasks:
    - name: Launch up to the gate
      bide.awx.workflow_launch: {name: "{{ prefix }}quorum", wait_for: approval, timeout: "{{ patience }}"}
      register: run

    - name: Vote
      bide.awx.workflow_approval: *voter
      register: first

    - name: Vote again
      bide.awx.workflow_approval: *voter
      register: again

    - name: Deny after that vote
      bide.awx.workflow_approval: {<<: *voter, action: deny}
      register: regret
      ignore_errors: true

    - name: List as the voter
      bide.awx.approval_list: *voter
      register: voted

    - name: List as another user
      bide.awx.approval_list: {templates: ["{{ prefix }}quorum"]}
      register: inbox

    - name: Wait at the gate with one vote
      bide.awx.workflow_node_wait: {timeout: "{{ moment }}"}
      register: shut
      ignore_errors: true

    - name: One vote counts once, and opens nothing
      ansible.builtin.assert:
        that:
          - run.approval.required_votes == 2 and run.approval.votes == []
          - first is changed and first.outcome == 'awaiting_approval' and first.warnings | length == 1
          - "first.approval.votes == [{'user': prefix ~ 'voter', 'vote': 'approve', 'comment': ''}]"
          - again is not changed and again.outcome == 'awaiting_approval' and again.approval.votes | length == 1
          - regret is failed and regret.outcome == 'refused' and regret.approval.votes == first.approval.votes
          - voted.approvals == [] and inbox.approvals | map(attribute='votes') | list == [first.approval.votes]
          - shut is failed and shut.outcome == 'wait_timeout' and shut.status == 'pending'

    - name: Vote as another user
      bide.awx.workflow_approval:
      register: second

    - name: Wait at the gate with both votes
      bide.awx.workflow_node_wait:
      register: opened

    - name: The second vote opens it
      ansible.builtin.assert:
        that:
          - second is changed and second.outcome == opened.outcome == 'approved'
          - opened.approval.votes | map(attribute='user') | sort == [prefix ~ 'admin', prefix ~ 'voter']
          - opened.approval.timed_out is false

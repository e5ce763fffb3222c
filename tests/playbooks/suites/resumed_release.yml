---
- name: A release that failed at the deploy goes on from there
  hosts: localhost
  gather_facts: false
  vars:
    launches: 2
  tasks:
    - name: Launch
      bide.awx.workflow_launch: {name: "{{ prefix }}staged", wait: false}
      register: release

    - name: Approve the deploy
      bide.awx.workflow_approval: {workflow_job_id: "{{ release.id }}", identifier: gate, timeout: "{{ patience }}"}

    - name: Wait for the deploy to fail
      bide.awx.job_wait: {job_id: "{{ release.id }}", timeout: "{{ patience }}"}
      register: stopped
      failed_when: stopped.outcome != 'failed' or stopped.failures[0].host != 'web2'

    - name: Ask for the plan
      bide.awx.job_relaunch: {job_id: "{{ release.id }}", nodes: failed}
      check_mode: true
      register: plan

    - name: Resume, as far as the next gate
      bide.awx.job_relaunch: {job_id: "{{ release.id }}", nodes: failed, wait: true, wait_for: approval, timeout: "{{ patience }}"}
      register: resumed

    - name: Resume a second time
      bide.awx.job_relaunch: {job_id: "{{ release.id }}", nodes: failed}
      register: second
      failed_when: second.outcome != 'refused' or second.candidates[0].id != resumed.id

    - name: Sign off as a user who may only approve the original
      bide.awx.workflow_approval:
        workflow_job_id: "{{ resumed.id }}"
        identifier: sign-off
        controller_oauthtoken: "{{ tokens.approver }}"
        timeout: "{{ patience }}"
      register: signed

    - name: Wait for the end
      bide.awx.job_wait: {job_id: "{{ resumed.id }}", timeout: "{{ patience }}"}
      register: done

    - name: The build and its approval were carried over, and the smoke test got the build's version
      vars:
        carried: [build, staging, gate]
      ansible.builtin.assert:
        that:
          - plan is changed and plan.id is none
          - plan.nodes | selectattr('carried_over') | map(attribute='path') | list == carried
          - resumed.resumed_from == release.id and resumed.approval.path == 'sign-off'
          - resumed.artifacts.version == '1.2.3' and resumed.incomplete == []
          - signed.approval.decided_by == prefix ~ 'approver'
          - done.outcome == 'successful' and done.failures == []
          - done.nodes | rejectattr('job_id') | map(attribute='path') | list == carried
          - done.nodes | selectattr('carried_over') | map(attribute='path') | list == carried
          - done.nodes[-1].path == 'checks/smoke' and done.nodes[-1].artifacts.tested == '1.2.3'

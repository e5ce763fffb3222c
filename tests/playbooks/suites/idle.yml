---
- name: A workflow keeps its inventory busy from its gate until its job there has run
  hosts: localhost
  gather_facts: false
  vars:
    launches: 2
  module_defaults:
    bide.awx.idle_wait:
      inventory: "{{ prefix }}prod"
      timeout: "{{ patience }}"
    bide.awx.job_list:
      kinds: all
      inventory: "{{ prefix }}prod"
  tasks:
    - name: Wait with nothing running
      bide.awx.idle_wait:
      check_mode: true
      register: quiet

    - name: Launch up to the nested gate
      bide.awx.workflow_launch: {name: "{{ prefix }}train", wait_for: approval, timeout: "{{ patience }}"}
      register: run

    - name: Wait while it stands there
      bide.awx.idle_wait: {timeout: "{{ moment }}"}
      register: busy
      ignore_errors: true

    - name: Wait for the other runs
      bide.awx.idle_wait: {except_ids: ["{{ run.id }}", "{{ run.approval.workflow_job_id }}"]}
      register: others

    - name: Wait on an inventory that does not exist
      bide.awx.idle_wait: {inventory: "{{ prefix }}absent"}
      register: absent
      ignore_errors: true

    - name: List what is active
      bide.awx.job_list: {active: true, organization: "{{ prefix }}org"}
      register: active

    - name: Both workflows count before any job has started
      ansible.builtin.assert:
        that:
          - quiet is not changed and quiet.outcome == others.outcome == 'successful' and quiet.jobs == others.jobs == []
          - busy is failed and busy.outcome == 'wait_timeout' and prefix ~ 'train' in busy.msg
          - busy.jobs | map(attribute='id') | list == [run.id, run.approval.workflow_job_id]
          - absent is failed and absent.outcome == 'not_found'
          - active.results | map(attribute='id') | list == [run.id, run.approval.workflow_job_id, run.approval.id]

    - name: Approve
      bide.awx.workflow_approval: {approval_id: "{{ run.approval.id }}"}

    - name: Wait for the job on the inventory
      bide.awx.idle_wait:
      register: idle

    - name: List the newest run
      bide.awx.job_list: {newest: 1}
      register: newest

    - name: Look at the outer workflow
      bide.awx.job_status: {job_id: "{{ run.id }}"}
      register: outer

    - name: The wait ends with that job, though the workflow goes on
      ansible.builtin.assert:
        that:
          - idle is not changed and idle.outcome == 'successful'
          - newest.results | map(attribute='name') | list == [prefix ~ 'build-prod']
          - newest.results[0].status == 'successful' and outer.outcome == 'unfinished'

    - name: Finish the workflow
      bide.awx.workflow_approval: {workflow_job_id: "{{ run.id }}", identifier: sign-off, timeout: "{{ patience }}"}

    - name: Launch a job with a label
      bide.awx.job_launch: {name: "{{ prefix }}build-prod", labels: ["{{ prefix }}nightly"]}
      register: job

    - name: Wait by template, label and organization
      bide.awx.idle_wait: &selectors
        templates: ["{{ prefix }}build-prod"]
        labels: ["{{ prefix }}nightly"]
        organization: "{{ prefix }}org"

    - name: List by the same
      bide.awx.job_list: *selectors
      register: labelled

    - name: The selectors find that job alone, and it is over
      ansible.builtin.assert:
        that:
          - labelled.count == 1 and labelled.results[0].id == job.id and labelled.results[0].status == 'successful'

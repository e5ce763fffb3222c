---
- name: What is a warning fails the task once fail_on lists it
  hosts: localhost
  gather_facts: false
  vars:
    launches: 2
  module_defaults:
    bide.awx.job_wait: {timeout: "{{ patience }}"}
  tasks:
    - name: Launch a play that matches no host
      bide.awx.job_launch: {name: "{{ prefix }}nobody", wait: true, timeout: "{{ patience }}"}
      register: nobody

    - name: Launch a deployment that is rolled back
      bide.awx.workflow_launch: {name: "{{ prefix }}rollout", timeout: "{{ patience }}"}
      register: rollout

    - name: Wait strictly
      bide.awx.job_wait:
        job_id: "{{ item.job_id | default(omit) }}"
        job_ids: "{{ item.job_ids | default(omit) }}"
        fail_on: "{{ item.fail_on }}"
        controller_oauthtoken: "{{ tokens[item.user | default('admin')] }}"
      loop:
        - {job_id: "{{ nobody.id }}", fail_on: [no_hosts]}
        - {job_id: "{{ rollout.id }}", fail_on: [handled_failure]}
        - {job_ids: ["{{ rollout.id }}"], fail_on: [handled_failure]}
        - {job_id: "{{ rollout.id }}", fail_on: [incomplete], user: launcher}
      register: strict
      ignore_errors: true

    - name: Be strict about what did not happen
      bide.awx.job_wait: {job_id: "{{ rollout.id }}", fail_on: [no_hosts, incomplete]}

    - name: The outcome is the task's, and the status the controller's
      ansible.builtin.assert:
        that:
          - nobody.outcome == 'successful' and nobody.warnings | select('search', 'host') | list | length == 1
          - rollout.outcome == 'successful' and rollout.warnings | select('search', 'disk full') | list | length == 1
          - strict.results | select('failed') | map(attribute='outcome') | list == ['failed'] * 4
          - strict.results[0].status == strict.results[1].status == strict.results[3].status == 'successful'
          - strict.results[2].jobs[0].status == 'successful'

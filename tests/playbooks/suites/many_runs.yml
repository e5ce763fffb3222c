---
- name: One wait takes runs of every kind
  hosts: localhost
  gather_facts: false
  vars:
    launches: 3  # and one that is deleted
  module_defaults:
    bide.awx.job_wait: {timeout: "{{ patience }}"}
  tasks:
    - name: Launch jobs
      bide.awx.job_launch: {name: "{{ prefix }}{{ item }}"}
      loop: [build, deploy]
      register: jobs

    - name: Launch gates
      bide.awx.workflow_launch: {name: "{{ prefix }}cleanup", wait_for: approval, timeout: "{{ patience }}"}
      loop: [1, 2]
      register: gates

    - name: Name the runs
      ansible.builtin.set_fact:
        build: "{{ jobs.results[0] }}"
        deploy: "{{ jobs.results[1] }}"
        approved: "{{ gates.results[0] }}"
        pending: "{{ gates.results[1] }}"

    - name: Approve one gate
      bide.awx.workflow_approval: {workflow_job_id: "{{ approved.id }}", identifier: gate, timeout: "{{ patience }}"}

    - name: Wait for a workflow, a job and an approval
      bide.awx.job_wait:
        job_ids: ["{{ approved.id }}", "{{ build.id }}", "{{ approved.approval.id }}"]
        settle_timeout: 30
      check_mode: true
      register: good

    - name: Stop at the first failure
      bide.awx.job_wait:
        job_ids: ["{{ pending.approval.id }}", "{{ deploy.id }}"]
        fail_fast: true
      register: fast
      ignore_errors: true

    - name: Delete a job
      ansible.builtin.uri:
        url: "{{ api_url }}jobs/{{ build.id }}/"
        method: DELETE
        headers: {Authorization: "Bearer {{ tokens.admin }}"}
        validate_certs: "{{ validate_certs }}"
        status_code: 204

    - name: Wait for the deleted job and another run
      bide.awx.job_wait:
        job_ids: ["{{ approved.id }}", "{{ build.id }}"]
      register: deleted
      ignore_errors: true

    - name: Give up on the pending approval
      bide.awx.job_wait:
        job_ids: ["{{ approved.id }}", "{{ pending.approval.id }}"]
        timeout: "{{ moment }}"
        on_timeout: cancel
      register: given_up
      ignore_errors: true

    - name: Wait for its workflow
      bide.awx.job_wait: {job_id: "{{ pending.id }}"}
      register: canceled
      ignore_errors: true

    - name: Each id has its entry, in the order given
      ansible.builtin.assert:
        that:
          - good.outcome == 'successful'
          - good.jobs | map(attribute='id') | list == [approved.id, build.id, approved.approval.id]
          - good.jobs | map(attribute='outcome') | list == ['successful', 'successful', 'approved']
          - fast is failed and fast.outcome == 'failed' and fast.id == deploy.id
          - fast.jobs | map(attribute='status') | list == ['pending', 'failed']
          - deleted is failed and deleted.outcome == 'not_found'
          - deleted.jobs | map(attribute='outcome') | list == ['successful', 'not_found']
          - given_up is failed and given_up.outcome == 'wait_timeout'
          - canceled.outcome == 'canceled'

---
- name: A key in a variable launches once, also where the rows of a list have no variables
  hosts: localhost
  gather_facts: false
  vars:
    launches: 2
  tasks:
    - name: Launch a job
      bide.awx.job_launch: &job
        name: "{{ prefix }}numbers"
        extra_vars: {ticket: 7}
        idempotency_key: "{{ prefix }}twice"
      register: job

    - name: Launch the job again
      bide.awx.job_launch: {<<: *job, wait: true, timeout: "{{ patience }}"}
      register: job_again

    - name: Use its key for other values
      bide.awx.job_launch: {<<: *job, extra_vars: {ticket: 8}}
      register: clash
      ignore_errors: true

    - name: Launch a workflow with the same key
      bide.awx.workflow_launch: &workflow
        name: "{{ prefix }}release"
        idempotency_key: "{{ prefix }}twice"
        wait: false
      register: workflow

    - name: Launch the workflow again
      bide.awx.workflow_launch: *workflow
      register: workflow_again

    - name: Cancel the workflow
      bide.awx.job_cancel: {job_id: "{{ workflow.id }}", wait: true, timeout: "{{ patience }}"}

    - name: Each ran once
      ansible.builtin.assert:
        that:
          - job is changed and job.attached is false and workflow is changed and workflow.attached is false
          - job_again is not changed and job_again.attached is true and job_again.id == job.id
          - workflow_again is not changed and workflow_again.attached is true and workflow_again.id == workflow.id
          - clash is failed and clash.outcome == 'refused'

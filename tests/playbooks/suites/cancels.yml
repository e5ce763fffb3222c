---
- name: A cancel stops the run
  hosts: localhost
  gather_facts: false
  vars:
    launches: 4
  module_defaults:
    bide.awx.job_cancel: {timeout: "{{ patience }}"}
  tasks:
    - name: Launch until it runs
      bide.awx.job_launch: {name: "{{ prefix }}endless", wait: true, wait_for: started, timeout: "{{ patience }}"}
      register: run

    - name: Cancel in check mode
      bide.awx.job_cancel: {job_id: "{{ run.id }}"}
      check_mode: true
      register: dry

    - name: Cancel
      bide.awx.job_cancel: {job_id: "{{ run.id }}", wait: true}
      register: first

    - name: Cancel again
      bide.awx.job_cancel: {job_id: "{{ run.id }}"}
      register: second

    - name: Insist that it runs
      bide.awx.job_cancel: {job_id: "{{ run.id }}", fail_if_not_running: true}
      register: strict
      ignore_errors: true

    - name: It was canceled once
      ansible.builtin.assert:
        that:
          - run.outcome == 'unfinished' and run.status == 'running'
          - dry is changed and dry.status == 'running'
          - first is changed and first.outcome == 'canceled'
          - second is not changed and second.outcome == 'canceled'
          - strict is failed

    - name: Launch a job
      bide.awx.job_launch: {name: "{{ prefix }}endless"}
      register: job

    - name: Cancel it at once
      bide.awx.job_cancel: {job_id: "{{ job.id }}"}

    - name: Launch a workflow
      bide.awx.workflow_launch: {name: "{{ prefix }}cleanup", wait: false}
      register: workflow

    - name: Cancel that at once
      bide.awx.job_cancel: {job_id: "{{ workflow.id }}"}

    - name: Launch and give up
      bide.awx.job_launch: {name: "{{ prefix }}endless", wait: true, timeout: "{{ moment }}", on_timeout: cancel}
      register: given_up
      ignore_errors: true

    - name: Wait for all three
      bide.awx.job_wait:
        job_ids: ["{{ job.id }}", "{{ workflow.id }}", "{{ given_up.id }}"]
        timeout: "{{ patience }}"
      register: ends
      ignore_errors: true

    - name: None went on
      ansible.builtin.assert:
        that:
          - given_up is failed and given_up.outcome == 'wait_timeout'
          - ends is failed and ends.jobs | map(attribute='outcome') | list == ['canceled'] * 3

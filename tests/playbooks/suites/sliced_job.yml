---
- name: A sliced template answers with a workflow job, which every module follows
  hosts: localhost
  gather_facts: false
  vars:
    launches: 1
  tasks:
    - name: Launch
      bide.awx.job_launch: {name: "{{ prefix }}build-sliced"}
      register: run

    - name: Wait
      bide.awx.job_wait: {job_id: "{{ run.id }}", timeout: "{{ patience }}", include: [nodes, artifacts, hosts]}
      register: done

    - name: Look
      bide.awx.job_status: {job_id: "{{ run.id }}"}
      register: look

    - name: Cancel
      bide.awx.job_cancel: {job_id: "{{ run.id }}"}
      register: cancel

    - name: Both slices are in the result
      ansible.builtin.assert:
        that:
          - run.type == done.type == look.type == cancel.type == 'workflow_job'
          - done.outcome == look.outcome == cancel.outcome == 'successful' and cancel is not changed
          - done.nodes | map(attribute='outcome') | list == ['successful'] * 2
          - done.nodes | map(attribute='path') | unique | list | length == 2
          - done.hosts | sort == ['web1', 'web2']
          - done.artifacts.version == '1.2.3' and done.artifacts | reject('match', 'ascender_stats_') | list == ['version']

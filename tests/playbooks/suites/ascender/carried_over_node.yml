---
- name: A node that a relaunch from failed nodes carries over has passed
  hosts: localhost
  gather_facts: false
  vars:
    needs: prior_run_succeeded
    launches: 2
  tasks:
    - name: Launch
      bide.awx.workflow_launch: {name: "{{ prefix }}resumable", wait: false}
      register: run

    - name: Deny the gate after the build
      bide.awx.workflow_approval: {workflow_job_id: "{{ run.id }}", identifier: gate, action: deny, timeout: "{{ patience }}"}

    - name: Wait for the workflow to fail
      bide.awx.job_wait: {job_id: "{{ run.id }}", timeout: "{{ patience }}"}
      register: stopped
      failed_when: stopped.outcome != 'failed'

    - name: Have the controller relaunch it from the failed nodes
      ansible.builtin.uri:
        url: "{{ api_url }}workflow_jobs/{{ run.id }}/relaunch/"
        method: POST
        headers: {Authorization: "Bearer {{ tokens.admin }}"}
        body: {nodes: failed}
        body_format: json
        status_code: 201
        validate_certs: "{{ validate_certs }}"
      register: resumed

    - name: Wait for the build, while the gate holds the workflow
      bide.awx.workflow_node_wait: {workflow_job_id: "{{ resumed.json.id }}", identifier: build, timeout: "{{ patience }}"}
      register: build

    - name: Approve
      bide.awx.workflow_approval: {workflow_job_id: "{{ resumed.json.id }}", identifier: gate, timeout: "{{ patience }}"}

    - name: Wait for the workflow
      bide.awx.job_wait: {job_id: "{{ resumed.json.id }}", timeout: "{{ patience }}"}
      register: done

    - name: The build passed without running again
      ansible.builtin.assert:
        that:
          - build.outcome == 'successful' and build.id is none
          - done.outcome == 'successful' and done.failures == []
          - done.nodes | map(attribute='outcome') | list == ['successful', 'approved']
          - done.nodes | map(attribute='carried_over') | list == [true, false]
          - stopped.nodes | map(attribute='carried_over') | list == [false, false]

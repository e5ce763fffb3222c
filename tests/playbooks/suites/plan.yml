---
- name: A plan says what a launch would do, and the same checks stop a launch
  hosts: localhost
  gather_facts: false
  vars:
    launches: 2
  tasks:
    - name: Plan a job
      bide.awx.plan: &job
        name: "{{ prefix }}build"
        inventory: "{{ prefix }}web"
        limit: all:!web2
        extra_vars: {version: 2.0.0}
      register: job

    - name: Launch it in check mode
      bide.awx.job_launch: *job
      check_mode: true
      register: dry

    - name: Launch it with a typo
      bide.awx.job_launch:
        <<: *job
        limit: all:!wbe2
      register: refused
      ignore_errors: true

    - name: Launch a typo as a user who cannot read the inventory
      bide.awx.job_launch:
        name: "{{ prefix }}build"
        limit: web1,wbe2
        wait: true
        timeout: "{{ patience }}"
        controller_oauthtoken: "{{ tokens.launcher }}"
      register: caught
      ignore_errors: true

    - name: The plan has the job's values, and a typo fails before or after the run
      ansible.builtin.assert:
        that:
          - job is not changed and job.plan.nodes == dry.plan.nodes and job.plan.host_count == 1
          - node.hosts == ['web1'] and node.inventory == prefix ~ 'web' and node.unknown == []
          - node.credentials == [prefix ~ 'login'] and node.variables.version.source == 'launch'
          - refused.outcome == 'refused' and refused is not changed and "Did you mean 'web2'" in refused.msg
          - caught is failed and caught.status == 'successful' and "'wbe2'" in caught.msg
          - caught.findings | map(attribute='kind') | list == ['unmatched_limit']
      vars:
        node: "{{ job.plan.nodes[0] }}"

    - name: Launch up to an approval
      bide.awx.workflow_launch:
        name: "{{ prefix }}promote"
        wait_for: approval
        include: [plan]
        timeout: "{{ patience }}"
      register: run

    - name: Plan what follows the approval
      bide.awx.plan: {job_id: "{{ run.approval.id }}"}
      register: rest

    - name: List it as a user with only the Approve role
      bide.awx.approval_list:
        templates: ["{{ prefix }}promote"]
        include: [plan]
        controller_oauthtoken: "{{ tokens.approver }}"
      register: inbox

    - name: Cancel the run
      bide.awx.job_cancel: {job_id: "{{ run.id }}", wait: true, timeout: "{{ patience }}"}

    - name: Each sees what the approval would start, as far as the user's roles allow
      ansible.builtin.assert:
        that:
          - rest.plan.nodes == run.plan.nodes and rest.plan.nodes | map(attribute='path') | list == ['ship']
          - rest.plan.nodes[0].inventory == prefix ~ 'prod' and rest.plan.nodes[0].hosts == ['web1']
          - seen.path == 'ship' and seen.hosts is none and 'hosts' in seen.unknown | map(attribute='key')
      vars:
        seen: "{{ inbox.approvals[0].plan.nodes[0] }}"

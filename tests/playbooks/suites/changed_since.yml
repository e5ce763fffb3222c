---
- name: A release is finished as it was approved, or not at all
  hosts: localhost
  gather_facts: false
  vars:
    launches: 3
    workflow: "{{ prefix }}changing"
  module_defaults:
    ansible.builtin.uri:
      url: "{{ api_url }}job_templates/{{ job_templates['deploy-changing'] }}/"
      method: PATCH
      body_format: json
      headers: {Authorization: "Bearer {{ tokens.admin }}"}
      validate_certs: "{{ validate_certs }}"
  tasks:
    - name: Launch
      bide.awx.workflow_launch: {name: "{{ workflow }}", limit: web2, wait: false}
      register: release

    - name: Approve the deploy
      bide.awx.workflow_approval: {workflow_job_id: "{{ release.id }}", identifier: gate, timeout: "{{ patience }}"}

    - name: Wait for the deploy to fail
      bide.awx.job_wait: {job_id: "{{ release.id }}", timeout: "{{ patience }}"}
      register: stopped
      failed_when: stopped.outcome != 'failed'

    - name: Stop prompting for the limit
      ansible.builtin.uri: {body: {ask_limit_on_launch: false}}

    - name: Resume, which would deploy to every host
      bide.awx.job_relaunch: {job_id: "{{ release.id }}", nodes: failed}
      register: widened
      failed_when: widened.outcome != 'refused'

    - name: Prompt for it again
      ansible.builtin.uri: {body: {ask_limit_on_launch: true}}

    - name: Resume from the approval
      bide.awx.job_relaunch: {job_id: "{{ release.id }}", nodes: failed, from_node: gate, wait: true, wait_for: approval, timeout: "{{ patience }}"}
      register: resumed

    - name: Launch the companion itself
      bide.awx.workflow_launch: {name: "{{ workflow }} (resumed)"}
      register: direct
      failed_when: direct.outcome != 'refused'

    - name: Launch anew, like the first run
      bide.awx.workflow_launch: {like: "{{ release.id }}", wait_for: approval, timeout: "{{ patience }}"}
      register: anew

    - name: Deny both
      bide.awx.workflow_approval: {approval_id: "{{ item.approval.id }}", action: deny}
      loop: ["{{ resumed }}", "{{ anew }}"]

    - name: Wait for their ends, which clears the companion
      bide.awx.job_wait: {job_ids: ["{{ resumed.id }}", "{{ anew.id }}"], timeout: "{{ patience }}"}
      register: ended
      failed_when: ended.outcome != 'failed'

    - name: The change was named, the approval was asked again, and the new run has the old limit
      vars:
        left: "{{ query('bide.awx.controller_api', 'workflow_job_template_nodes', query_params={'workflow_job_template__name': workflow ~ ' (resumed)'}) }}"
      ansible.builtin.assert:
        that:
          - widened.findings | map(attribute='kind') | list == ['changed_since'] and widened.findings[0].path == 'deploy'
          - widened is not changed and direct is not changed
          - resumed.resumed_from == release.id and resumed.approval.path == 'gate'
          - lookup('bide.awx.controller_api', 'workflow_jobs/' ~ anew.id).limit == 'web2'
          - left == []

---
# ansible-playbook bide.awx.announce_approval -e workflow=Release
- name: Announce an approval, and branch on the decision
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: Run the workflow up to its gate
      bide.awx.workflow_launch:
        workflow_template: "{{ workflow }}"
        wait_for: approval
        include: [plan]
        timeout: 1800
      register: run

    - name: Tell the approvers
      ansible.builtin.debug:
        msg: |
          '{{ run.approval.name }}' needs a decision: {{ run.approval.ui_url }}
          {{ run.approval.context_message or '' }}
          {% for job in run.plan.nodes | selectattr('type', 'eq', 'job') %}
          {{ job.path }}, {{ job.when }}: limit '{{ job.limit }}' in {{ job.inventory }}, hosts: {{ job.host_count }}
          {% endfor %}

    - name: Wait for the decision
      bide.awx.workflow_node_wait:
        workflow_job_id: "{{ run.id }}"
        identifier: "{{ run.approval.path }}"
        timeout: 86400
        on_timeout: cancel
      register: gate
      failed_when: gate.outcome not in ['approved', 'denied', 'expired']

    - name: See the workflow through
      bide.awx.job_wait:
        job_id: "{{ run.id }}"
      when: gate.outcome == 'approved'

    - name: Tell the team that it is off
      ansible.builtin.debug:
        msg: "The release is off: {{ gate.outcome }}."
      when: gate.outcome != 'approved'

    - name: Fail unless it went out
      ansible.builtin.fail:
        msg: "{{ gate.msg }}"
      when: gate.outcome != 'approved'

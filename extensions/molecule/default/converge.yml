---
- name: Deploy if the change is approved, and roll back if it is denied
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: Ask for a review
      bide.awx.workflow_launch:
        workflow_template: Change review
        wait: false
      register: review

    - name: Wait for the decision
      bide.awx.workflow_node_wait:
        workflow_job_id: "{{ review.id }}"
        name: Go live
        timeout: 600
      register: gate
      failed_when: gate.outcome not in ['approved', 'denied']

    - name: Act on it
      bide.awx.job_launch:
        job_template: "{{ 'Deploy' if gate.outcome == 'approved' else 'Roll back' }}"
        wait: true

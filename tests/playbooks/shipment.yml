---
- name: Run a nested, gated and sliced workflow to its end
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Ship
      bide.awx.workflow_launch:
        name: "{{ prefix }}shipment"
        extra_vars: {ticket: 7}
        timeout: "{{ patience }}"
      register: run
      failed_when: run.outcome not in ['successful', 'failed']

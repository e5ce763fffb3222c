---
# ansible-playbook bide.awx.rollback_branch -e workflow=Release
- name: Tell a release that was rolled back from one that went out
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: Release
      block:
        - name: Run the workflow
          bide.awx.workflow_launch:
            workflow_template: "{{ workflow }}"
            fail_on: [handled_failure]
            timeout: 3600
          register: run

      rescue:
        - name: Stop here if the rollback branch did its work
          ansible.builtin.fail:
            msg: "Rolled back. {{ run.failures[0].path }} failed: {{ run.failures[0].msg }}"
          when: run.status | default('') == 'successful' and run.failures | default([]) | length > 0

        - name: Call for a person otherwise
          ansible.builtin.fail:
            msg: "Neither released nor rolled back. {{ run.msg }}"

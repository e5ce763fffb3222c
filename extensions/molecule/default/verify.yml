---
- name: Check what the controller ran
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: List the jobs
      bide.awx.job_list:
      register: jobs

    - name: A denial rolls back and deploys nothing
      ansible.builtin.assert:
        that: jobs.results | map(attribute='name') | list == ['Roll back']

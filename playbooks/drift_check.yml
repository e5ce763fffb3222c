---
# ansible-playbook bide.awx.drift_check -e template=Configure
- name: Fail if any host has drifted, and show how
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: Run the template as a check
      bide.awx.job_launch:
        job_template: "{{ template }}"
        job_type: check
        diff_mode: true
        fail_on: [changed]
        include: [failures, host_lists, diffs]
        summary_file: "{{ report | default(omit) }}"
        wait: true
        timeout: 3600

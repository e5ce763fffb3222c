---
# ansible-playbook bide.awx.rerun_safely -e template=Deploy -e version=1.4.2
- name: Deploy a version once, however often this play runs
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: Deploy, or attach to the deployment that an earlier attempt started
      bide.awx.job_launch:
        job_template: "{{ template }}"
        extra_vars:
          version: "{{ version }}"
        idempotency_key: "deploy-{{ version }}"
        wait: true
      register: run
      until: run.outcome not in ['unreachable', 'launch_unknown']
      retries: 3
      delay: 30

---
- name: Templates are launched in bulk
  hosts: localhost
  gather_facts: false
  vars:
    launches: 1
  tasks:
    - name: Launch in check mode
      bide.awx.bulk_job_launch: &launch
        name: "{{ prefix }}bulk"
        organization: "{{ prefix }}org"
        jobs:
          - {unified_job_template: "{{ job_templates.build }}", identifier: build, limit: web1}
          - {unified_job_template: "{{ job_templates.deploy }}", identifier: deploy}
        timeout: "{{ patience }}"
      check_mode: true
      register: dry

    - name: Give a value that a template would ignore
      bide.awx.bulk_job_launch:
        jobs: [{unified_job_template: "{{ job_templates.deploy }}", limit: web1}]
      register: unprompted
      ignore_errors: true

    - name: Launch
      bide.awx.bulk_job_launch: *launch
      register: run
      ignore_errors: true

    - name: One failed job fails the task, and is named
      ansible.builtin.assert:
        that:
          - dry is changed and dry.outcome == 'check_mode' and dry.id is none
          - unprompted is failed and unprompted.outcome == 'refused' and 'limit' in unprompted.msg
          - run is failed and run is changed and run.outcome == 'failed' and run.name == prefix ~ 'bulk'
          - "run.nodes | items2dict('path', 'outcome') == {'build': 'successful', 'deploy': 'failed'}"
          - run.failures | map(attribute='path') | list == ['deploy'] and 'disk full' in run.msg
          - run.artifacts.version == '1.2.3' and run.artifacts | reject('match', 'ascender_stats_') | list == ['version']

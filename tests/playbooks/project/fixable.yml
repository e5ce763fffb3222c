---
- name: Fail on one host in a template's first run there, which the controller's fact cache remembers
  hosts: all
  gather_facts: false
  serial: "{{ batch_size | default(0) }}"
  tasks:
    - name: Remember this run
      ansible.builtin.set_fact:
        has_run_before: "{{ awx_job_template_id in ansible_facts.templates_run | default([]) }}"
        templates_run: "{{ ansible_facts.templates_run | default([]) + [awx_job_template_id] }}"
        cacheable: true

    - name: Migrate
      ansible.builtin.fail:
      when: inventory_hostname == 'web2' and not has_run_before | bool

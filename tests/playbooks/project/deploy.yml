---
- name: Fail on one host, after an error that is ignored
  hosts: all
  gather_facts: false
  tasks:
    - name: Probe
      ansible.builtin.fail:
      ignore_errors: true
      register: probe

    - name: Migrate
      ansible.builtin.shell: echo disk full >&2; exit 3
      changed_when: false
      when: inventory_hostname == 'web2'

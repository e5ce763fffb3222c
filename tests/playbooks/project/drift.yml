---
- name: Find that one host lacks a file
  hosts: all
  gather_facts: false
  strategy: "{{ play_strategy | default('linear') }}"
  serial: "{{ batch_size | default(0) }}"
  tasks:
    - name: Motd
      ansible.builtin.copy:
        content: "new\n"
        dest: "{{ playbook_dir }}/motd"
        mode: "0644"
      when: inventory_hostname == 'db2'

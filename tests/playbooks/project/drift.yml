---
- name: Find that one host lacks a file
  hosts: all
  gather_facts: false
  strategy: "{{ play_strategy }}"
  serial: "{{ batch_size }}"
  tasks:
    - name: Motd
      ansible.builtin.copy:
        content: "new\n"
        dest: "{{ playbook_dir }}/motd"
        mode: "0644"
      when: inventory_hostname == 'db2'

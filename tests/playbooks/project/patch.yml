---
- name: Find one host unreachable
  hosts: all
  gather_facts: false
  strategy: "{{ play_strategy | default('linear') }}"
  serial: "{{ batch_size | default(0) }}"
  tasks:
    - name: Connect
      vars:
        ansible_connection: ssh
        ansible_ssh_executable: /bin/false
      ansible.builtin.ping:
      when: inventory_hostname == 'web2'

    - name: Patch
      ansible.builtin.debug:

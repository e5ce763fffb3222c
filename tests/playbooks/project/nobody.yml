---
- name: Succeed without touching a host
  hosts: absent
  gather_facts: false
  tasks:
    - name: Ping
      ansible.builtin.ping:

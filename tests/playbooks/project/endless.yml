---
- name: Run until canceled
  hosts: all
  gather_facts: false
  tasks:
    - name: Sleep
      ansible.builtin.pause:
        seconds: 900

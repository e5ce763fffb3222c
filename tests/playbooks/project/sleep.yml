---
- name: Run for a given time
  hosts: all
  gather_facts: false
  tasks:
    - name: Sleep
      ansible.builtin.pause:
        seconds: "{{ seconds }}"

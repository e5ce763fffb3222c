---
- name: Leave the version that an earlier job gave this one
  hosts: all
  gather_facts: false
  tasks:
    - name: Publish the tested version
      ansible.builtin.set_stats:
        data: {tested: "{{ version }}"}
        aggregate: false

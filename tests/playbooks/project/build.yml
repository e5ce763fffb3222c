---
- name: Succeed, and leave an artifact
  hosts: all
  gather_facts: false
  tasks:
    - name: Publish the version
      ansible.builtin.set_stats:
        data: {version: 1.2.3}
        aggregate: false
      tags: [publish]

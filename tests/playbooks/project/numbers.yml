---
- name: Leave numbers that are easily rounded
  hosts: all
  gather_facts: false
  tasks:
    - name: Publish the numbers
      ansible.builtin.set_stats:
        data: {serial: 123456789012345678901234567890, ratio: 952.4673882682695}
        aggregate: false

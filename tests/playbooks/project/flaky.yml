---
- name: Fail the first time, which the controller's fact cache remembers
  hosts: all
  gather_facts: false
  tasks:
    - name: Remember this attempt
      ansible.builtin.set_fact:
        attempts: "{{ ansible_facts.attempts | default(0) | int + 1 }}"
        cacheable: true

    - name: Fail once
      ansible.builtin.fail:
      when: attempts | int == 1

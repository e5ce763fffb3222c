---
- name: Hang on one host
  hosts: all
  gather_facts: false
  strategy: "{{ play_strategy }}"
  serial: "{{ batch_size }}"
  tasks:
    - name: Migrate
      ansible.builtin.wait_for:
        timeout: 900
      when: inventory_hostname == 'web3'

    - name: Restart
      ansible.builtin.debug:

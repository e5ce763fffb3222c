---
- name: Hang on one host
  hosts: all
  gather_facts: false
  strategy: "{{ play_strategy | default('linear') }}"
  serial: "{{ batch_size | default(0) }}"
  tasks:
    - name: Migrate
      ansible.builtin.wait_for:
        timeout: 900
      when: inventory_hostname == 'web3'

    - name: Restart
      ansible.builtin.debug:

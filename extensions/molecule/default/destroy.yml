---
- name: Stop the simulator
  ansible.builtin.import_playbook: bide.awx.simulator_stop

---
- name: Start the simulator on files/controller.yml
  ansible.builtin.import_playbook: bide.awx.simulator_start

---
# docs/molecule.md lists the variables.
- name: Stop the controller simulator
  hosts: localhost
  connection: local
  gather_facts: false
  vars_files:
    - vars/simulator.yml
  tasks:
    - name: Stop the simulator
      ansible.builtin.import_tasks: tasks/simulator_stop.yml

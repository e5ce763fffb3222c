---
# docs/molecule.md lists the variables.
- name: Start the controller simulator
  hosts: localhost
  connection: local
  gather_facts: false
  vars_files:
    - vars/simulator.yml
  tasks:
    - name: Start the simulator
      ansible.builtin.import_tasks: tasks/simulator_start.yml

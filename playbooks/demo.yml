---
- name: Wait at an approval gate, and have a failure explained
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    bide_sim_scenario: "{{ playbook_dir }}/files/demo_controller.yml"
    bide_sim_lifetime: 300
  vars_files:
    - vars/simulator.yml
  tasks:
    - name: Start a simulated controller
      ansible.builtin.import_tasks: tasks/simulator_start.yml

    - name: Run the demo
      module_defaults:
        group/bide.awx.controller:
          controller_host: "{{ bide_sim_url }}"
          controller_oauthtoken: admin-token
      block:
        - name: Launch the workflow
          bide.awx.workflow_launch:
            workflow_template: Cleanup
            wait: false
          register: run

        - name: Wait at the gate, which is approved after a few seconds
          bide.awx.workflow_node_wait:
            workflow_job_id: "{{ run.id }}"
            name: Cruft Cleanup Approval
            timeout: 600
          register: gate

        - name: Go on
          ansible.builtin.debug:
            msg: "{{ gate.approval.name }} was {{ gate.outcome }} by {{ gate.approval.decided_by }}."

        - name: Launch a workflow that fails inside another
          bide.awx.workflow_launch:
            workflow_template: Release
          register: release
          failed_when: release.outcome != 'failed'

        - name: Say why it failed
          ansible.builtin.debug:
            msg: "{{ release.msg }}"
      always:
        - name: Stop the simulated controller
          ansible.builtin.import_tasks: tasks/simulator_stop.yml

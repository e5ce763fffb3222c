---
- name: Projects and inventory sources are updated
  hosts: localhost
  gather_facts: false
  vars:
    launches: 3
  module_defaults:
    bide.awx.project_update: {name: "{{ prefix }}project", timeout: "{{ patience }}"}
    bide.awx.inventory_source_update:
      name: "{{ prefix }}source"
      inventory: "{{ prefix }}synced"
      wait: true
      timeout: "{{ patience }}"
  tasks:
    - name: Update the project in check mode
      bide.awx.project_update:
      check_mode: true
      register: dry_project

    - name: Update the project
      bide.awx.project_update:
      register: project

    - name: Sync in check mode
      bide.awx.inventory_source_update:
      check_mode: true
      register: dry_sync

    - name: Sync
      bide.awx.inventory_source_update:
      register: sync

    - name: Sync again, by the first one's id
      bide.awx.job_relaunch: {job_id: "{{ sync.id }}", wait: true, timeout: "{{ patience }}"}
      register: again

    - name: A project whose revision stays is unchanged
      ansible.builtin.assert:
        that:
          - dry_project is changed and dry_project.outcome == 'check_mode'
          - project is not changed and project.outcome == 'successful' and project.type == 'project_update'
          - dry_sync is changed and dry_sync.outcome == 'check_mode'
          - sync is changed and sync.outcome == 'successful' and sync.type == 'inventory_update'
          - again is changed and again.outcome == 'successful' and again.id > sync.id and again.name == sync.name

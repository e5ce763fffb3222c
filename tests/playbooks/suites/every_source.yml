---
- name: An inventory is synced whole
  hosts: localhost
  gather_facts: false
  vars:
    launches: 6
  module_defaults:
    bide.awx.inventory_source_update: {timeout: "{{ patience }}"}
  tasks:
    - name: Sync in check mode
      bide.awx.inventory_source_update: {inventory: "{{ prefix }}twice", wait: true}
      check_mode: true
      register: dry

    - name: Sync every source
      bide.awx.inventory_source_update: {inventory: "{{ prefix }}twice", wait: true}
      register: both

    - name: Read the syncs back
      ansible.builtin.set_fact:
        rows: "{{ query('bide.awx.controller_api', 'inventory_updates', query_params=filters) }}"
        last: "{{ lookup('bide.awx.controller_api', 'inventory_updates/' ~ both.jobs[1].id, expect_one=true) }}"
      vars:
        filters: {id__in: "{{ both.jobs | map(attribute='id') | list }}", order_by: id}

    - name: Sync again, without waiting
      bide.awx.inventory_source_update: {inventory: "{{ prefix }}twice"}
      register: again

    - name: Wait for those
      bide.awx.job_wait: {job_ids: "{{ again.jobs | map(attribute='id') | list }}", timeout: "{{ patience }}"}

    - name: Sync a constructed inventory
      bide.awx.inventory_source_update: {inventory: "{{ prefix }}constructed", wait: true}
      register: constructed

    - name: Sync an inventory that has no source
      bide.awx.inventory_source_update: {inventory: "{{ prefix }}one"}
      register: plain
      failed_when: false

    - name: Run a job, for its revision
      bide.awx.job_launch: {name: "{{ prefix }}build", wait: true, timeout: "{{ patience }}"}
      register: job

    - name: Each source was synced to its end
      ansible.builtin.assert:
        that:
          - dry is changed and dry.outcome == 'check_mode' and dry.jobs == []
          - both is changed and both.outcome == 'successful'
          - both.jobs | map(attribute='name') | list == [prefix ~ 'twice - ' ~ prefix ~ 'east', prefix ~ 'twice - ' ~ prefix ~ 'west']
          - rows | map(attribute='status') | list == ['successful', 'successful'] and last.event_processing_finished
          - again is changed and again.outcome == 'unfinished' and again.jobs | length == 2
          - constructed.outcome == 'successful' and constructed.jobs | length == 1
          - "'Auto-created source for' in constructed.jobs[0].name"
          - plain is not changed and plain.outcome == 'not_found'
          - job.scm_revision | length == 40
          - job.scm_revision == project.scm_revision
      vars:
        project: "{{ lookup('bide.awx.controller_api', 'projects', query_params={'name': prefix ~ 'project'}, expect_one=true) }}"

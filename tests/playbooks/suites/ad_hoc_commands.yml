---
- name: Ad hoc commands are run, waited for and canceled
  hosts: localhost
  gather_facts: false
  vars:
    launches: 3
  module_defaults:
    bide.awx.ad_hoc_command:
      inventory: "{{ prefix }}one"
      credential: "{{ prefix }}login"
      module_name: shell
      timeout: "{{ patience }}"
    bide.awx.ad_hoc_command_wait: {timeout: "{{ patience }}"}
    bide.awx.ad_hoc_command_cancel: {timeout: "{{ patience }}"}
  tasks:
    - name: Run in check mode
      bide.awx.ad_hoc_command: {module_args: echo hello}
      check_mode: true
      register: dry

    - name: Wait in check mode
      bide.awx.ad_hoc_command_wait: {command_id: "{{ dry.id }}"}
      check_mode: true
      register: dry_wait

    - name: Start one that fails
      bide.awx.ad_hoc_command: {module_args: exit 3}
      register: failing

    - name: Run
      bide.awx.ad_hoc_command: {module_args: echo hello, wait: true, include: [stdout]}
      register: run

    - name: Wait for it again
      bide.awx.ad_hoc_command_wait: {command_id: "{{ run.id }}"}
      register: again

    - name: Wait for the one that fails
      bide.awx.ad_hoc_command_wait: {command_id: "{{ failing.id }}"}
      register: failure
      ignore_errors: true

    - name: Output and failures come back
      ansible.builtin.assert:
        that:
          - dry is changed and dry.outcome == 'check_mode' and dry_wait is skipped
          - run is changed and run.outcome == 'successful' and 'hello' in run.stdout_lines
          - again is not changed and again.outcome == 'successful'
          - failure is failed and failure.outcome == 'failed'
          - failure.failures[0].host == 'web1' and failure.failures[0].task == 'shell' and failure.failures[0].rc == 3

    - name: Start one that goes on
      bide.awx.ad_hoc_command: {module_args: sleep 900}
      register: endless

    - name: Cancel in check mode
      bide.awx.ad_hoc_command_cancel: {command_id: "{{ endless.id }}"}
      check_mode: true
      register: dry

    - name: Cancel
      bide.awx.ad_hoc_command_cancel: {command_id: "{{ endless.id }}"}
      register: first

    - name: Cancel again
      bide.awx.ad_hoc_command_cancel: {command_id: "{{ endless.id }}"}
      register: second

    - name: It was canceled once
      ansible.builtin.assert:
        that:
          - dry is changed and dry.status != 'canceled'
          - first is changed and first.outcome == 'canceled'
          - second is not changed and second.outcome == 'canceled'

---
# ansible-playbook bide.awx.resume_release -e run_id=41
- name: Finish a workflow from where it stopped
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: Plan the resume
      bide.awx.job_relaunch:
        job_id: "{{ run_id }}"
        nodes: failed
        from_node: "{{ from_node | default(omit) }}"
      check_mode: true
      register: plan

    - name: Say what will not run again
      ansible.builtin.debug:
        msg: "Carried over: {{ plan.nodes | selectattr('carried_over') | map(attribute='path') | join(', ') }}"

    - name: Resume
      bide.awx.job_relaunch:
        job_id: "{{ run_id }}"
        nodes: failed
        from_node: "{{ from_node | default(omit) }}"
        wait: true
        timeout: 3600

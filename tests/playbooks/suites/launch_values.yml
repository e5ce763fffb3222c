---
- name: Numbers keep every digit, and an ignored value may be a warning
  hosts: localhost
  gather_facts: false
  vars:
    launches: 1
    numbers: &numbers {serial: 123456789012345678901234567890, ratio: 952.4673882682695}
  tasks:
    - name: Launch with a value that the template ignores
      bide.awx.job_launch:
        name: "{{ prefix }}numbers"
        extra_vars: *numbers
        forks: 3
        on_ignored: warn
        wait: true
        timeout: "{{ patience }}"
      register: run

    - name: Read the job as the controller has it
      ansible.builtin.uri:
        url: "{{ api_url }}jobs/{{ run.id }}/"
        headers: {Authorization: "Bearer {{ tokens.admin }}"}
        validate_certs: "{{ validate_certs }}"
      register: job

    - name: The numbers went both ways as they were written
      ansible.builtin.assert:
        that:
          - job.json.extra_vars | from_json == numbers
          - run.artifacts.serial == numbers.serial and run.artifacts.ratio == numbers.ratio
          - run.outcome == 'successful' and job.json.forks == 0
          - run.warnings | select('search', 'forks') | list | length == 1

---
# ansible-playbook bide.awx.patch_night -e '{"patch": "Patch", "reboot": "Reboot", "waves": ["web", "db"]}'
- name: Patch in waves, and go on with the hosts that passed
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: Patch each wave, until one has too many bad hosts
      bide.awx.job_launch:
        job_template: "{{ patch }}"
        limit: "{{ item }}"
        max_unreachable: "{{ tolerated | default('20%') }}"
        include: [failures, host_lists]
        wait: true
        timeout: 3600
      loop: "{{ waves }}"
      register: wave
      # During the loop, this holds the result of the wave before.
      when: wave is not defined or (wave is not failed and wave is not skipped)

    - name: Reboot the hosts that were patched
      bide.awx.job_launch:
        job_template: "{{ reboot }}"
        limit: "{{ wave.results | map(attribute='host_lists.passed') | flatten }}"
        wait: true
        timeout: 3600

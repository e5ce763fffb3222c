---
- name: Check the scenario
  ansible.builtin.command:
    argv: ["{{ lookup('bide.awx.binary', 'bide-sim') }}", check, "{{ bide_sim_scenario_file }}"]
  changed_when: false

- name: Stop a simulator left from an earlier run
  ansible.builtin.include_tasks: simulator_stop.yml
  when: bide_sim_state_file is exists

- name: Start the simulator
  ansible.builtin.command:
    argv:
      - "{{ lookup('bide.awx.binary', 'bide-sim') }}"
      - serve
      - "{{ bide_sim_scenario_file }}"
      - --listen={{ bide_sim_settings.listen }}
      - --ready-file={{ bide_sim_state_file }}
  # Ansible ends it after this long, so a forgotten simulator does not run forever.
  async: "{{ bide_sim_settings.lifetime | int }}"
  poll: 0
  register: bide_sim_process
  changed_when: true

- name: Wait until it listens
  ansible.builtin.async_status:
    jid: "{{ bide_sim_process.ansible_job_id }}"
  register: bide_sim_status
  until: bide_sim_state_file is exists or bide_sim_status is finished
  retries: 30
  delay: 1

- name: Note its address
  ansible.builtin.set_fact:
    bide_sim_url: "{{ (lookup('ansible.builtin.file', bide_sim_state_file) | from_json).url }}"

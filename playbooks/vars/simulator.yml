---
bide_sim_settings:
  scenario: "{{ bide_sim_scenario | default(lookup('ansible.builtin.env', 'MOLECULE_SCENARIO_DIRECTORY', default='.') ~ '/files/controller.yml') }}"
  state: "{{ bide_sim_state | default(lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY', default='~/.ansible') ~ '/bide-sim.json') }}"
  listen: "{{ bide_sim_listen | default('127.0.0.1:0') }}"
  lifetime: "{{ bide_sim_lifetime | default(3600) }}"

# Tasks run in the playbook's directory, inside the collection. Relative paths are the user's.
bide_sim_scenario_file: "{{ bide_sim_settings.scenario | expanduser | realpath }}"
bide_sim_state_file: "{{ bide_sim_settings.state | expanduser | realpath }}"

ansible_python_interpreter: "{{ ansible_playbook_python }}"

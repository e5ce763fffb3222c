---
- name: Stop the simulator
  ansible.builtin.uri:
    url: "{{ (lookup('ansible.builtin.file', bide_sim_state_file) | from_json).url }}/_sim/shutdown"
    method: POST
    use_proxy: false
    # -1 is no answer: it has ended already.
    status_code: [204, -1]
  register: bide_sim_shutdown
  changed_when: bide_sim_shutdown.status == 204
  when: bide_sim_state_file is exists

- name: Remove the address of a simulator that was killed
  ansible.builtin.file:
    path: "{{ bide_sim_state_file }}"
    state: absent
  when: bide_sim_state_file is exists

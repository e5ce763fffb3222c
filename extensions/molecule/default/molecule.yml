---
ansible:
  env:
    # The playbook under test finds the simulator as it would find a real controller.
    CONTROLLER_HOST: http://127.0.0.1:${BIDE_SIM_PORT:-8052}
    CONTROLLER_OAUTH_TOKEN: admin-token
  executor:
    args:
      ansible_playbook:
        - --inventory=localhost,
        - --extra-vars=bide_sim_listen=127.0.0.1:${BIDE_SIM_PORT:-8052}

prerun: false

scenario:
  test_sequence: [create, converge, verify, destroy]

#!/usr/bin/env bash
# Installs a wheel in a directory of its own, and runs the demo against the simulator.
# usage: demo.sh WHEEL
set -euo pipefail

bin=$(dirname "$0")/../.venv/demo/bin
ANSIBLE_HOME=$(mktemp -d)
export ANSIBLE_HOME ANSIBLE_COLLECTIONS_PATH=$ANSIBLE_HOME/collections
# Ctrl-C skips the playbook's own clean-up.
trap '[[ ! -e $ANSIBLE_HOME/simulator.json ]] || play simulator_stop >/dev/null; rm -rf "$ANSIBLE_HOME"' EXIT

play() {
  "$bin/ansible-playbook" -i localhost, -c local -e "bide_sim_state=$ANSIBLE_HOME/simulator.json" "bide.awx.$1"
}

"$bin/python" -m pip install --quiet --disable-pip-version-check --no-index --no-compile \
  --target "$ANSIBLE_COLLECTIONS_PATH" "${1:?usage: demo.sh WHEEL}"
play demo

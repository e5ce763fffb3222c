#!/usr/bin/env bash
# Runs ansible-lint with the checkout standing in for the installed collection.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup_env.py dev awx
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$scratch/ansible_collections/bide/awx"
ln -s "$PWD"/{plugins,meta,playbooks,galaxy.yml} "$scratch/ansible_collections/bide/awx/"

export PYTHONPATH=$PWD/tests/support/startup
PATH=$PWD/.venv/dev/bin:$PATH ANSIBLE_COLLECTIONS_PATH=$scratch:$PWD/.venv/awx ansible-lint --offline "$@"

---
namespace: bide
name: awx
version: 0.3.0
readme: README.md
description: Launch runs on AWX or Ansible Automation Platform, and wait until they are really over
authors:
  - The bide contributors
license:
  - GPL-3.0-or-later
tags:
  - awx
  - aap
  - automation
  - infrastructure
  - tools
# Galaxy demands an address. scripts/package.py --repository puts in that of the published copy.
repository: https://example.org/bide

# This list serves the tarball and an install from git. Both keep the Rust source, so that the
# binary can be built where none is shipped.
build_ignore:
  - ".*"
  - "*.snap"
  - "*/__pycache__"
  - Makefile
  - clippy.toml
  - dist
  - execution-environment.yml
  - module_utils/*/tests
  - modules/cli/tests
  - modules/tests
  - pyproject.toml
  - requirements
  - rustfmt.toml
  - scripts
  - simulator/recordings
  - simulator/tests
  - target
  # tests/scenarios stays: it is a member of the cargo workspace, which does not load without it.
  - tests/README.md
  - tests/benchmarks
  - tests/ci
  - tests/collection
  - tests/compatibility
  - tests/conftest.py
  - tests/docs
  - tests/forges
  - tests/molecule
  - tests/playbooks
  - tests/released
  - tests/scenarios/tests
  - tests/support

"""The harness of the playbook tests. tests/README.md shows how to use it."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

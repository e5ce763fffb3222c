---
# Put this repository's address in the last line, and run: ansible-builder build --tag bide-ee
version: 3

images:
  base_image:
    name: docker.io/redhat/ubi9:latest

dependencies:
  python_interpreter:
    package_system: python3.12
    python_path: /usr/bin/python3.12
  ansible_core:
    package_pip: ansible-core>=2.16
  ansible_runner:
    package_pip: ansible-runner
  python:
    - bide-awx @ https://example.org/bide/releases/download/v0.3.0/bide_awx-0.3.0-py3-none-manylinux_2_17_x86_64.whl

---
# After `make release`: ansible-builder build --tag bide-ee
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
  galaxy:
    collections:
      - name: /tmp/collections/bide-awx-0.3.0.tar.gz
        type: file

additional_build_files:
  - src: dist/bide-awx-0.3.0.tar.gz
    dest: collections

additional_build_steps:
  prepend_galaxy:
    - COPY _build/collections /tmp/collections

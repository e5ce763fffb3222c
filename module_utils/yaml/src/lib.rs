//! YAML 1.1 as Ansible and AWX read it.

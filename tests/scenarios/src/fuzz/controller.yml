---
version: 1
inventories:
  - {name: Web, hosts: [web1, web2], sources: [{name: Cloud}]}
projects: [{name: Site}]
credentials: [{name: Login}]
labels: [{name: nightly}]
job_templates:
  - name: Build
    id: 1
    ask: [all]
    survey:
      - {variable: replicas, type: integer, min: 1, max: 9}
      - {variable: zones, type: multiselect, choices: [a, b]}
      - {variable: passphrase, type: password}
    run: {artifacts: {version: 1.2.3}}
  - name: Deploy
    id: 2
    run:
      tasks:
        - {name: Probe, result: rescued}
        - {name: Migrate, result: failed, hosts: [web2], items: [a, b], msg: disk full}
  - {name: Broken, id: 3, run: {status: failed, stdout: "ERROR! no such module"}}
workflows:
  - name: Inner
    id: 4
    nodes:
      - {identifier: gate, approval: Gate, decide: {after: 3}, success: [deploy]}
      - {identifier: deploy, job_template: Deploy}
  - name: Release
    id: 5
    ask: [variables]
    nodes:
      - {identifier: build, job_template: Build, success: [inner]}
      - {identifier: inner, workflow: Inner}
runs:
  - {job_template: Build, id: 1}
  - {job_template: Deploy, id: 2}
  - {job_template: Broken, id: 3}
  - {workflow: Inner, id: 4}

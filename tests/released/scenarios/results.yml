---
version: 1
controller: {mode: aap24}
inventories:
  - {name: Web, hosts: [web1, web2], sources: [{name: Cloud}]}
projects: [{name: Site}]
credentials: [{name: Login}]
job_templates:
  - {name: Build, ask: [variables], run: {artifacts: {version: 1.2.3}}}
  - name: Deploy
    run: {tasks: [{name: Migrate, result: failed, hosts: [web2], msg: disk full, rc: 3, stderr: no space}]}
  - {name: Crash, run: {result_traceback: Traceback}}
  - {name: Long, allow_simultaneous: false, run: {duration: 3600}}
  - {name: Lost, id: 50}
workflows:
  - name: Release
    nodes:
      - {identifier: build, job_template: Build, success: [gate]}
      - {identifier: gate, approval: Go live, timeout: 3600, decide: {after: 1}, success: [deploy]}
      - {identifier: deploy, job_template: Deploy, success: [announce]}
      - {identifier: announce, job_template: Build}
  - {name: Open, nodes: [{identifier: gate, approval: Go live}]}
  - {name: Denied, nodes: [{identifier: gate, approval: Go live, decide: {after: 1, action: deny}}]}
  - {name: Expired, nodes: [{identifier: gate, approval: Go live, timeout: 1}]}
runs:
  - {id: 100, age: 90, job_template: Build}
  - {id: 101, age: 90, job_template: Deploy}
  - {id: 102, age: 90, job_template: Crash}
  - {id: 103, age: 90, job_template: Long}
  - {id: 104, age: 80, job_template: Long}
  - {id: 105, age: 90, job_template: Build, run: {status: canceled}}
  - {id: 106, age: 90, ad_hoc_command: ping}
  - {id: 107, age: 90, ad_hoc_command: ping, run: {duration: 3600}}
  - {id: 108, age: 90, workflow: Release}
  - {id: 109, age: 90, workflow: Open}
  - {id: 110, age: 90, workflow: Denied}
  - {id: 111, age: 90, workflow: Expired}
faults:
  - {method: POST, path: job_templates/50/launch/, status: 504}
  - {path: /999/, status: 503}

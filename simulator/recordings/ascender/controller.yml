# The objects of the recorded Ascender, with the ids that they had there.
version: 1
controller: {mode: ascender, scheduler_delay: 0.3}
users:
  - {name: alice, approve: ["*"]}
  - {name: bob, approve: ["*"]}
  - name: runner
    execute: [Plain Gate, Quorum, Quorum Only, Timeout Approves, Retry, Resume, Conditions, Condition On Failure]
inventories:
  - {name: Web, hosts: [web1, web2, web3]}
  - {name: Database, hosts: [db1]}
  - {name: Everything, federated: [Web, Database]}
job_templates:
  - {id: 3, name: OK}
  - id: 4
    name: Fail
    ask: [variables]
    run:
      tasks:
        - {name: Ignored failure, result: ignored, hosts: [web1], others: skipped}
        - {name: Rescued failure, result: rescued, hosts: [web3], others: skipped}
        - {name: Check disk space, result: failed, hosts: [web2], others: skipped}
        - {name: Carry on}
  - id: 5
    name: Publish
    ask: [variables]
    limit: web1
    run: {artifacts: {version: "1.2"}}
    reruns: [{no_log_artifacts: true}]
  - id: 6
    name: Flaky
    limit: web1
    run: {tasks: [{result: failed}], artifacts: {attempt: 1, from_attempt_1: true}}
    reruns: [{artifacts: {attempt: 2, from_attempt_2: true}}]
  - {id: 28, name: Federated, inventory: Everything, ask: [limit]}
workflows:
  - {id: 10, name: Plain Gate, nodes: [{identifier: gate, approval: Go live}]}
  - {id: 12, name: Build Only, ask: [variables], nodes: [{identifier: build, job_template: Publish}]}
  - id: 13
    name: Quorum
    nodes:
      - {identifier: build, job_template: Publish, success: [gate]}
      - {identifier: gate, approval: Two must agree, required_approvals: 2}
  - id: 15
    name: Quorum Only
    nodes: [{identifier: gate, approval: Two must agree, required_approvals: 2}]
  - id: 17
    name: Timeout Approves
    nodes:
      - {identifier: gate, approval: Silence is consent, required_approvals: 2, timeout: 10, on_timeout: approve}
  - id: 21
    name: Retry
    ask: [variables]
    nodes:
      - {identifier: flaky, job_template: Flaky, max_retries: 2, failure: [rollback]}
      - {identifier: rollback, job_template: OK}
  - id: 22
    name: Resume
    ask: [variables]
    nodes:
      - {identifier: build, job_template: Publish, success: [gate]}
      - {identifier: gate, approval: Go live, success: [deploy]}
      - {identifier: deploy, job_template: Flaky}
  - id: 24
    name: Conditions
    nodes:
      - identifier: probe
        job_template: Publish
        extra_vars: {publish: {target: prod}}
        run: {artifacts: {target: prod}}
        conditions:
          - {node: prod, artifact_key: target, expected_value: prod}
          - {node: other, artifact_key: target, operator: ne, expected_value: prod}
      - {identifier: prod, job_template: OK}
      - {identifier: other, job_template: OK}
  - id: 25
    name: Condition On Failure
    ask: [variables]
    nodes:
      - identifier: probe
        job_template: Publish
        extra_vars: {then_fail: true}
        conditions: [{node: repair, trigger: failure, artifact_key: repairable, expected_value: true}]
      - {identifier: repair, job_template: OK}
  - {id: 26, name: Inner, nodes: [{identifier: check, job_template: Fail}]}
  - id: 27
    name: Outer
    nodes:
      - {identifier: inner, workflow: Inner, success: [after]}
      - {identifier: after, job_template: OK}

---
# What the suites need. The simulator takes this as its scenario, and support/provision.py makes the same on a real
# controller, with a prefix of its own in place of "bide-test-".
# There `run` is not read: a job template runs the playbook in project/ that is named by the word after the prefix.
version: 1
organizations: [bide-test-org]
users:
  - {name: bide-test-admin, superuser: true}
  - name: bide-test-approver
    approve: [bide-test-promote, bide-test-shipment, bide-test-shipment-inner, bide-test-cleanup, bide-test-staged]
  - {name: bide-test-launcher, execute: [bide-test-build, bide-test-cleanup, bide-test-rollout]}
labels:
  - {name: bide-test-nightly}
credentials:
  - {name: bide-test-login}
  - {name: bide-test-network, type: Network}
projects:
  - {name: bide-test-project, run: &quick {duration: 0.2}}
inventories:
  - {name: bide-test-one, hosts: [web1]}
  - {name: bide-test-web, hosts: [web1, web2]}
  - name: bide-test-synced
    hosts: []
    sources: [{name: bide-test-source, run: *quick}]
  - {name: bide-test-prod, hosts: [web1]}
  - name: bide-test-twice
    hosts: []
    sources: [{name: bide-test-east, run: *quick}, {name: bide-test-west, run: *quick}]
  - {name: bide-test-constructed, constructed: [bide-test-web]}

job_templates:
  - name: bide-test-build
    inventory: bide-test-one
    credentials: [bide-test-login]
    ask: [variables, limit, tags, inventory, credential, labels, verbosity, diff_mode]
    run: &build {duration: 0.2, artifacts: {version: 1.2.3}}
  - name: bide-test-build-survey
    inventory: bide-test-one
    survey:
      - {variable: replicas, type: integer, required: true}
      - {variable: passphrase, type: password}
    run: *build
  - name: bide-test-build-sliced
    inventory: bide-test-web
    job_slice_count: 2
    run: *build
  - name: bide-test-deploy
    inventory: bide-test-web
    run: &deploy
      duration: 0.2
      tasks:
        - {name: Probe, result: ignored}
        - {name: Migrate, result: failed, hosts: [web2], others: skipped, rc: 3, stderr: disk full}
  - name: bide-test-deploy-changing
    inventory: bide-test-web
    ask: [limit]
    run: *deploy
  - name: bide-test-deploy-sliced
    inventory: bide-test-web
    job_slice_count: 2
    run: *deploy
  - name: bide-test-fixable
    inventory: bide-test-web
    job_slice_count: 2
    ask: [variables]
    run: &on_web2 {duration: 0.2, tasks: [{name: Migrate, result: failed, hosts: [web2]}]}
    reruns: [*quick]
  - name: bide-test-fixable-alone
    inventory: bide-test-web
    job_slice_count: 2
    run: *on_web2
    reruns: [*quick]
  - name: bide-test-smoke
    inventory: bide-test-one
    run: {duration: 0.2, artifact_variables: {tested: version}}
  - name: bide-test-nobody
    inventory: bide-test-one
    run: {duration: 0.2, no_hosts_matched: true}
  - name: bide-test-numbers
    inventory: bide-test-one
    ask: [variables]
    run: {duration: 0.2, artifacts: {serial: 123456789012345678901234567890, ratio: 952.4673882682695}}
  - name: bide-test-endless
    inventory: bide-test-one
    run: {duration: 900}
  - name: bide-test-build-prod
    inventory: bide-test-prod
    ask: [labels]
    run: {duration: 3}

workflows:
  - name: bide-test-cleanup
    nodes:
      - {identifier: gate, approval: Cruft Cleanup Approval}
  - name: bide-test-expiring
    nodes:
      - {identifier: gate, approval: Short notice, timeout: 1}
  - name: bide-test-branches
    nodes:
      - {identifier: gate, approval: Go ahead, success: [confirm], failure: [escalate]}
      - {identifier: confirm, approval: Confirm}
      - {identifier: escalate, approval: Escalate}
  - name: bide-test-inner
    nodes:
      - {identifier: gate, approval: Go live, success: [build]}
      - {identifier: build, job_template: bide-test-build}
  - name: bide-test-release
    ask: [variables]
    nodes:
      - {identifier: inner, workflow: bide-test-inner}
  - name: bide-test-shipment-inner
    nodes:
      - {identifier: gate, approval: Ship it, success: [deploy]}
      - {identifier: deploy, job_template: bide-test-deploy-sliced}
  - name: bide-test-shipment
    ask: [variables]
    nodes:
      - {identifier: build, job_template: bide-test-build, success: [inner]}
      - {identifier: inner, workflow: bide-test-shipment-inner, success: [announce], failure: [undo]}
      - {identifier: announce, job_template: bide-test-build}
      - {identifier: undo, approval: Roll back}
  - name: bide-test-checks
    nodes:
      - {identifier: smoke, job_template: bide-test-smoke}
  - name: bide-test-staged
    nodes:
      - {identifier: build, job_template: bide-test-build, success: [staging]}
      - {identifier: staging, job_template: bide-test-smoke, success: [gate]}
      - {identifier: gate, approval: Go to production, success: [deploy]}
      - {identifier: deploy, job_template: bide-test-fixable, success: [sign-off]}
      - {identifier: sign-off, approval: Sign off, success: [checks]}
      - {identifier: checks, workflow: bide-test-checks}
  - name: bide-test-changing
    ask: [limit]
    nodes:
      - {identifier: gate, approval: Change it, success: [deploy]}
      - {identifier: deploy, job_template: bide-test-deploy-changing}
  - name: bide-test-rollout
    nodes:
      - {identifier: deploy, job_template: bide-test-deploy, failure: [rollback]}
      - {identifier: rollback, job_template: bide-test-build}
  - name: bide-test-double-failure
    nodes:
      - {identifier: deploy, job_template: bide-test-deploy, failure: [rollback]}
      - {identifier: rollback, job_template: bide-test-deploy, always: [notify]}
      - {identifier: notify, job_template: bide-test-build}
  - name: bide-test-notified
    nodes:
      - {identifier: gate, approval: Release it, always: [notify]}
      - {identifier: notify, job_template: bide-test-build}
  - name: bide-test-probed
    nodes:
      - {identifier: timer, approval: Soak, timeout: 1, failure: [probe]}
      - {identifier: probe, job_template: bide-test-deploy, failure: [build]}
      - {identifier: build, job_template: bide-test-build}
  - name: bide-test-partly
    nodes:
      - {identifier: idle, job_template: bide-test-nobody}
      - {identifier: build, job_template: bide-test-build}
  - name: bide-test-promote
    ask: [variables]
    nodes:
      - {identifier: gate, approval: Ship it, success: [ship]}
      - {identifier: ship, job_template: bide-test-build-prod}
  - name: bide-test-train
    ask: [variables]
    nodes:
      - {identifier: promote, workflow: bide-test-promote, always: [sign-off]}
      - {identifier: sign-off, approval: Sign off}

ad_hoc_commands:
  - {module_args: echo hello, run: {duration: 0.2, tasks: [{result: changed, rc: 0, stdout: hello}]}}
  - {module_args: exit 3, run: {duration: 0.2, tasks: [{result: failed, rc: 3}]}}
  - {module_args: sleep 900, run: {duration: 900}}

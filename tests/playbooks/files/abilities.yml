---
# What is added to objects.yml on a controller that has an ability. Each key is the field, setting or kind of
# inventory that shows the ability.
required_approvals:
  users:
    - {name: bide-test-voter, approve: [bide-test-quorum]}
  workflows:
    - name: bide-test-quorum
      nodes:
        - {identifier: gate, approval: Two must agree, required_approvals: 2}

on_timeout:
  workflows:
    - name: bide-test-lenient
      nodes:
        - {identifier: gate, approval: Unless someone objects, timeout: 1, on_timeout: approve}

max_retries:
  job_templates:
    - name: bide-test-flaky
      inventory: bide-test-one
      run: {duration: 0.2, status: failed}
      reruns: [{duration: 0.2}]
  workflows:
    - name: bide-test-retried
      nodes:
        - {identifier: flaky, job_template: bide-test-flaky, max_retries: 2}

prior_run_succeeded:
  workflows:
    - name: bide-test-resumable
      nodes:
        - {identifier: build, job_template: bide-test-build, success: [gate]}
        - {identifier: gate, approval: Go on}

condition_nodes:
  workflows:
    - name: bide-test-conditional
      nodes:
        - identifier: build
          job_template: bide-test-build
          conditions:
            - {node: deploy, trigger: success, artifact_key: version, operator: eq, expected_value: 1.2.3}
            - {node: hold, trigger: success, artifact_key: version, operator: ne, expected_value: 1.2.3}
        - {identifier: hold, approval: Unknown version}
        - identifier: deploy
          job_template: bide-test-deploy
          conditions:
            - {node: rollback, trigger: failure, artifact_key: version, operator: eq, expected_value: 1.2.3}
        - {identifier: rollback, job_template: bide-test-build}

ASCENDER_AUTO_STATS_ENABLED: {}

federated:
  inventories:
    - {name: bide-test-other, hosts: [db1]}
    - {name: bide-test-everywhere, federated: [bide-test-one, bide-test-other]}
  job_templates:
    - name: bide-test-build-federated
      inventory: bide-test-everywhere
      ask: [limit]
      run: {duration: 0.2, artifacts: {version: 1.2.3}}

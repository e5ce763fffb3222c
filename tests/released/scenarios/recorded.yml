version: 1
controller: {scheduler_delay: 0.3}
organizations: [Default, Other Org]
instance_groups: [controlplane, default]
execution_environments: [AWX EE (latest), Control Plane Execution Environment]
users:
  - {name: viewer, auditor: true}
  - {name: nobody}
  - {name: approver, approve: [Approval Only, Branches]}
  - {name: runner, execute: [Approval Only, Branches]}
labels: [{name: blue}, {name: green}]
credentials:
  - {name: Machine A}
  - {name: Machine B}
  - {name: Machine Ask, passwords_needed: [ssh_password]}
  - {name: Vault A, type: Vault}
inventories:
  - {name: One Host}
  - {name: Three Hosts, hosts: [web1, web2, web3]}
  - {name: One Host, organization: Other Org}
  - {name: From SCM, sources: [{name: SCM Source, id: 31}]}
projects:
  - {id: 6, name: Manual Project, manual: true}
  - {id: 7, name: Git Project}
  - {id: 59, name: Flaky Project, sync_before_jobs: true, run: {status: failed}}
system_jobs:
  - {id: 4, name: Cleanup Expired Sessions}
ad_hoc_commands:
  - run: {tasks: [{name: command, result: changed, rc: 0, stdout: hi}]}
job_templates:
  - {id: 9, name: Quick Success}
  - {id: 10, name: Sleep, ask: [variables], run: {duration: 8, duration_variable: seconds, cancel_delay: 2}}
  - id: 11
    name: Fail One Host
    inventory: Three Hosts
    run:
      tasks:
        - {name: Ignored failure, result: ignored, hosts: [web1], others: skipped}
        - {name: Rescued failure, result: rescued, hosts: [web3], others: skipped}
        - {name: Check disk space, result: failed, hosts: [web2], others: skipped}
        - {name: Carry on}
  - id: 12
    name: Set Stats
    run:
      tasks: [{name: Publish artifacts}]
      artifacts: {build_id: 42, release: {version: 1.2.3, hosts: [web1, web2]}}
  - id: 13
    name: Fail Shapes
    inventory: Three Hosts
    run:
      tasks:
        - {name: Loop with one bad item, result: failed, hosts: [web1], others: skipped, items: [a, b], failed_items: [b]}
        - {name: Hidden failure, result: failed, hosts: [web2], others: skipped, no_log: true}
        - {name: Command failure, result: failed, rc: 3, stdout: out, stderr: err}
  - {id: 14, name: Syntax Error, run: {status: failed, stdout: "ERROR! couldn't resolve module/action"}}
  - {id: 16, name: No Prompts}
  - id: 17
    name: Sleep Serial
    ask: [variables]
    allow_simultaneous: false
    run: {duration_variable: seconds, cancel_delay: 2}
  - {id: 18, name: Job Timeout, timeout: 3, extra_vars: {seconds: 60}, run: {duration_variable: seconds}}
  - id: 19
    name: Survey
    survey:
      - {variable: target_env, type: multiplechoice, choices: [dev, prod], required: true}
      - {variable: db_password, type: password, min: 4, max: 32, required: true}
      - {variable: count, type: integer, min: 1, max: 10, default: 3}
      - {variable: region, min: 0, max: 20, default: eu, required: true}
  - id: 20
    name: Prompt Everything
    project: Git Project
    ask: [all]
    labels: [blue]
    credentials: [Machine A]
    extra_vars: {base: 1, nested: {a: 1}}
  - {id: 21, name: Needs Password, credentials: [Machine Ask]}
  - {id: 22, name: Needs Inventory, inventory: null, ask: [inventory]}
  - {id: 23, name: Same Name}
  - {id: 24, name: Same Name, organization: Other Org}
  - {id: 25, name: Deploy web + db}
  - {id: 26, name: Déploiement 日本 ✓}
  - {id: 27, name: 12345}
  - {id: 28, name: "a/b & c?=[x]"}
  - {id: 29, name: "9"}
  - {id: 30, name: Sliced, inventory: Three Hosts, job_slice_count: 3}
  - {id: 58, name: Errors Out, run: {result_traceback: FileNotFoundError}}
  - {id: 60, name: Bad Branch, project: Flaky Project}
workflows:
  - {id: 32, name: Approval Only, nodes: [{approval: Cruft Cleanup Approval}]}
  - {id: 34, name: Approval Timeout, nodes: [{identifier: gate, approval: Hurry Approval, timeout: 5}]}
  - id: 36
    name: Branches
    nodes:
      - {identifier: build, job_template: Set Stats, success: [gate], failure: [build-failed]}
      - {identifier: gate, approval: Deploy Approval, success: [deploy], failure: [rollback]}
      - {identifier: deploy, job_template: Quick Success, always: [cleanup]}
      - {identifier: rollback, job_template: No Prompts}
      - {identifier: cleanup, job_template: Same Name}
      - {identifier: build-failed, job_template: Deploy web + db}
  - id: 38
    name: Convergence
    nodes:
      - {identifier: fast, job_template: Quick Success, success: [join-all, join-any]}
      - {identifier: slow, job_template: Sleep, success: [join-all, join-any]}
      - {identifier: join-all, job_template: Set Stats, all_parents_must_converge: true, run: {duration: 2}}
      - {identifier: join-any, job_template: No Prompts}
  - id: 39
    name: Nested
    nodes:
      - {identifier: inner, workflow: Approval Only, success: [after]}
      - {identifier: after, job_template: Quick Success}
  - id: 40
    name: Same Template Twice
    nodes:
      - {identifier: first, job_template: Quick Success, success: [second]}
      - {identifier: second, job_template: Quick Success}
  - id: 41
    name: Updates
    nodes:
      - {identifier: project, project: Git Project, success: [inventory]}
      - {identifier: inventory, inventory_source: SCM Source, success: [job]}
      - {identifier: job, job_template: Quick Success}
  - id: 42
    name: Deleted Template
    nodes:
      - {identifier: first, job_template: Quick Success, success: [orphan]}
      - {identifier: after, job_template: Set Stats}
      - {identifier: orphan, deleted_template: true, success: [after]}
  - id: 44
    name: Fails Midway
    nodes:
      - {identifier: breaks, job_template: Fail One Host, success: [never]}
      - {identifier: never, job_template: Quick Success, always: [never-either]}
      - {identifier: never-either, job_template: Set Stats}
  - id: 45
    name: Sleep Then Job
    nodes:
      - {identifier: sleep, job_template: Sleep, extra_vars: {seconds: 30}, success: [after]}
      - {identifier: after, job_template: Quick Success}
  - {id: 46, name: Sliced Node, nodes: [{identifier: sliced, job_template: Sliced}]}
  - id: 47
    name: Two Approvals
    nodes:
      - {identifier: gate-1, approval: Same Approval, success: [gate-2]}
      - {identifier: gate-2, approval: Same Approval}
  - id: 50
    name: Workflow Prompts
    ask: [all]
    survey:
      - {variable: target_env, type: multiplechoice, choices: [dev, prod], required: true}
      - {variable: db_password, type: password, min: 4, max: 32, required: true}
    nodes: [{identifier: job, job_template: Prompt Everything}]
  - {id: 51, name: Empty}
  - {id: 52, name: Same Name}
  - {id: 53, name: Same Name, organization: Other Org}
  - {id: 54, name: No Org, organization: null}

---
version: 1
seed: 7
controller: {mode: gateway, prefix: /awx, wrong_links: true, token_endpoint: false, scheduler_delay: 0.1, clock_offset: -5}
organizations: [Ops, Dev]
instance_groups: [default, edge]
execution_environments: [Minimal]
users:
  - {name: root, superuser: true, password: root-password, token: root-write, read_token: root-read}
  - {name: audit, auditor: true, external: true}
  - {name: alice, member_of: [Ops], read: ["*"], admin: [Build], execute: [Build], approve: [Release], use: [Web]}
inventories:
  - name: Web
    organization: Ops
    hosts: [web1, web2]
    host_count: 2
    sources: [{name: Cloud, id: 30, run: {duration: 2}, reruns: [{status: failed}]}]
projects:
  - {name: Site, id: 20, organization: Ops, new_revisions: true, sync_before_jobs: true, run: {duration: 2}, reruns: [{}]}
  - {name: Local, manual: true}
credentials:
  - {name: Login, organization: Ops, type: Machine, passwords_needed: [ssh_password]}
  - {name: Secrets, organization: null, type: Vault, vault_id: prod}
labels: [{name: nightly, organization: Ops}]
system_jobs: [{name: Cleanup, id: 40, job_type: cleanup_jobs, run: {duration: 2}}]
ad_hoc_commands: [{module_name: command, module_args: uptime, run: {duration: 2}}]
job_templates:
  - name: Build
    id: 10
    organization: Ops
    project: Site
    inventory: Web++Ops
    limit: web1
    scm_branch: main
    labels: [nightly]
    job_tags: build
    skip_tags: slow
    extra_vars: {version: 1}
    credentials: [Secrets]
    job_type: check
    verbosity: 1
    diff_mode: true
    forks: 5
    timeout: 60
    job_slice_count: 2
    execution_environment: Minimal
    instance_groups: [edge]
    ask: [all]
    allow_simultaneous: false
    survey:
      - {variable: a, type: text, required: true, default: hello, min: 1, max: 9}
      - {variable: b, type: textarea}
      - {variable: c, type: password}
      - {variable: d, type: integer}
      - {variable: e, type: float}
      - {variable: f, type: multiplechoice, choices: [one, two]}
      - {variable: g, type: multiselect, choices: [one, two]}
    run:
      queued: 1
      duration: 5
      duration_variable: seconds
      artifacts: {version: 1.2.3}
      no_log_artifacts: true
      stdout: Starting
      output_lines: 3
      output_width: 20
      event_delay: 1
      late_events: {5: 3}
      lost_events: [6]
      cancel_delay: 1
      lose_cancels_for: 1
      deleted_after: 100
      tasks:
        - {name: One, result: ok}
        - {name: Two, result: changed, hosts: [web1], others: skipped}
        - {name: Three, result: ignored, msg: late, rc: 1, stdout: out, stderr: err, no_log: true}
        - {name: Four, result: rescued}
        - {name: Five, result: failed, items: [a, b], failed_items: [b]}
        - {name: Six, result: unreachable}
    reruns:
      - {status: successful, no_hosts_matched: true}
      - {status: failed, job_explanation: No capacity}
      - {status: error, result_traceback: Traceback}
      - {status: canceled}
  - {name: Plain, inventory: null, ask: [variables, tags, credential, inventory, limit, labels]}
workflows:
  - {name: Inner, organization: null, nodes: [{approval: Short, timeout: 5, expiry_delay: 1}]}
  - name: Release
    id: 11
    ask: [variables]
    limit: web1
    survey: [{variable: a, type: text}]
    allow_simultaneous: false
    run: {queued: 1, cancel_delay: 1, lose_cancels_for: 1, deleted_after: 100}
    nodes:
      - {identifier: build, job_template: Build, limit: web2, run: {duration: 2}, success: [gate], failure: [sync], always: [cloud]}
      - {identifier: gate, approval: Go, decide: {after: 3, action: deny, by: alice}, all_parents_must_converge: true}
      - {identifier: sync, project: Site}
      - {identifier: cloud, inventory_source: Cloud}
      - {identifier: many, system_job: Cleanup, count: 2}
      - {workflow: Inner}
      - {deleted_template: true}
runs:
  - {job_template: Build, id: 100, count: 2, spread: 5, age: 60, by: alice, launch_type: relaunch, limit: web2, run: {duration: 9}}
  - {workflow: Release, at: 5, launch_type: webhook}
  - {project: Site, launch_type: sync}
  - {inventory_source: Cloud, launch_type: workflow}
  - {system_job: Cleanup, launch_type: scheduled}
  - {ad_hoc_command: ping, launch_type: manual}
faults:
  - {kind: status, method: GET, path: jobs/*/$, nth: 2, count: 2, from: 1, until: 9, rate: 0.5, status: 503, body: Busy, retry_after: "3"}
  - {kind: html, acted: true}
  - {kind: redirect, location: "/other{path}"}
  - {kind: echo}
  - {kind: reset, acted_after: 5}
  - {kind: close}
  - {kind: stall}
  - {kind: refuse}
  - {kind: delay, seconds: 2}
  - {kind: cut, bytes: 10}
  - {kind: drip}
  - {kind: huge}
  - {kind: no_status}
  - {kind: endless_paging}
  - {kind: revoke_tokens}
  - {kind: random}
websocket: {refuse: false, mute: false, mute_after: 9, drop_rate: 0.1, delay: 1, close_after: 30, early: 1, noise_every: 5}

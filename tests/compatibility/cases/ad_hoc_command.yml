---
- case: no wait
  args: &command {inventory: Web, credential: Key, module_name: command, module_args: uptime, interval: 0.2}
  awx: &launched {changed: true, keys: [id, status]}
- case: success
  args: {<<: *command, wait: true}
  awx: *launched
- case: every option
  args:
    <<: *command
    job_type: check
    limit: web1
    forks: 7
    verbosity: 3
    extra_vars: {version: 2}
    become_enabled: true
    diff_mode: true
    execution_environment: AWX EE (latest)
  awx: *launched
- case: run failed
  args: {<<: *command, module_args: "false", wait: true}
  awx: {keys: [RUN, job_data], msg: "The Ad Hoc Command - command, failed"}
  differs:
    "`changed` on failure": {changed: true}
- case: timeout
  args: {<<: *command, module_args: sleep 3600, wait: true, timeout: 2}
  awx: {keys: [RUN], msg: Monitoring of Ad Hoc Command - command aborted due to timeout}
  differs:
    "`changed` on failure": {changed: true}
- case: inventory not found
  args: {<<: *command, inventory: Nothing}
  awx:
    keys: [query, response, total_results]
    msg: Request to /api/v2/inventories/?name=Nothing returned 0 items, expected 1
- case: check mode
  check_mode: true
  args: *command
  awx: {changed: true}

---
- case: canceled
  args: {command_id: 13, interval: 0.2}
  awx: {changed: true}
- case: check mode
  check_mode: true
  args: {command_id: 13}
  awx: {changed: true}
- case: already finished
  args: {command_id: 11}
  awx: {}
- case: already finished, fail_if_not_running
  args: {command_id: 11, fail_if_not_running: true}
  awx: {msg: Ad Hoc Command is not running}
- case: not found
  args: {command_id: 999}
  awx: {msg: Unable to find command with id 999}
- case: slow to stop
  args: {command_id: 15, timeout: 1, interval: 0.2}
  awx: {msg: Monitoring of ad hoc command aborted due to timeout}
  differs:
    "`changed` on failure": {changed: true}

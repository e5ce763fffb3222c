---
- case: success
  args: {command_id: 11}
  awx: {keys: [RUN]}
- case: check mode
  check_mode: true
  args: {command_id: 11}
  awx: {keys: [RUN]}
- case: run failed
  args: {command_id: 12}
  awx: {keys: [RUN, job_data], msg: "The ad hoc command - 12, failed"}
- case: canceled
  args: {command_id: 14}
  awx: {keys: [RUN, job_data], msg: "The ad hoc command - 14, failed"}
- case: timeout
  args: {command_id: 13, timeout: 1, interval: 0.2}
  awx: {keys: [RUN], msg: Monitoring of ad hoc command - 13 aborted due to timeout}
- case: not found
  args: {command_id: 999}
  awx: {msg: Unable to wait on ad hoc command 999; that ID does not exist.}

---
- case: no wait
  args: {name: Steady, wait: false}
  awx: {changed: true, keys: [id, status]}
- case: success, same revision
  args: {project: Steady, organization: Default, interval: 0.2}
  awx: {keys: [RUN]}
- case: success, new revision
  args: {name: Moving, interval: 0.2}
  awx: {changed: true, keys: [RUN]}
- case: run failed
  args: {name: Broken, interval: 0.2}
  awx: {changed: true, keys: [RUN, job_data], msg: "The Project Update - Broken, failed"}
- case: timeout
  args: {name: Slow, timeout: 2, interval: 0.2}
  awx: {changed: true, keys: [RUN], msg: Monitoring of Project Update - Slow aborted due to timeout}
- case: not found
  args: {name: Nothing}
  awx: {msg: Unable to find project}
- case: manual project
  args: {name: Manual}
  awx: {msg: Cannot make a request with the POST method to this endpoint /api/v2/projects/…/update/}
- case: check mode
  check_mode: true
  args: {name: Steady}
  awx: {changed: true}

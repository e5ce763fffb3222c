---
- case: canceled
  args: {job_id: 3}
  awx: {changed: true}
- case: check mode
  check_mode: true
  args: {job_id: 3}
  awx: {changed: true}
- case: already finished
  args: {job_id: 1}
  awx: {}
- case: already finished, fail_if_not_running
  args: {job_id: 1, fail_if_not_running: true}
  awx: {msg: Job is not running}
- case: not found
  args: {job_id: 999}
  awx: {msg: Unable to find job with id 999}
- case: a workflow's id
  args: {job_id: 22}
  awx: {msg: Unable to find job with id 22}
  differs:
    Kinds of run:
      failed: false
      changed: true
      msg: The cancel was accepted, and workflow job 22 is stopping.
      writes: [{to: POST /api/v2/workflow_jobs/22/cancel/, body: {}}]

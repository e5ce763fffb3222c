---
- case: approve
  args: {workflow_job_id: 22, name: Gate}
  awx: {changed: true}
- case: deny
  args: {workflow_job_id: 22, name: Gate, action: deny}
  awx: {changed: true}
- case: approve what is approved
  args: {workflow_job_id: 23, name: Gate}
  awx: {}
  differs:
    Decided approval: {writes: []}
- case: deny what is denied
  args: {workflow_job_id: 24, name: Gate, action: deny}
  awx: {}
  differs:
    Decided approval: {writes: []}
- case: deny what is approved
  args: {workflow_job_id: 23, name: Gate, action: deny}
  awx: {}
  differs:
    Decided approval: {failed: true, writes: []}
- case: approve what is denied
  args: {workflow_job_id: 24, name: Gate}
  awx: {}
  differs:
    Decided approval: {failed: true, writes: []}
- case: approve what is canceled
  cancel_first: 22
  args: {workflow_job_id: 22, name: Gate}
  awx: {}
  differs:
    Decided approval: {failed: true, writes: []}
- case: unknown name
  args: {workflow_job_id: 22, name: Gait, timeout: 1, interval: 0.2}
  awx:
    keys: [RUN]
    msg: Monitoring of Workflow Approval - Gait aborted due to timeout, workflow_jobs/22/workflow_nodes/
  differs:
    Unreachable node: {msg: No approval of workflow job 22 has the name 'Gait'. …}
- case: approval in a nested workflow
  args: {workflow_job_id: 26, name: Gate, timeout: 2, interval: 0.2}
  awx:
    keys: [RUN]
    msg: Monitoring of Workflow Approval - Gate aborted due to timeout, workflow_jobs/26/workflow_nodes/
  differs:
    Nested workflows:
      failed: false
      changed: true
      msg: (absent)
      id: …
      status: successful
      elapsed: (seconds)
      started: (time)
      finished: (time)
      writes: [{to: POST /api/v2/workflow_approvals/…/approve/, body: {}}]
- case: repeated name
  args: {workflow_job_id: 29, name: Gate}
  awx: {changed: true}
  differs:
    Repeated node name: {failed: true, changed: false, writes: []}
- case: workflow job not found
  args: {workflow_job_id: 999, name: Gate}
  awx: {msg: The requested object could not be found at /api/v2/workflow_jobs/999/workflow_nodes/.}
- case: no permission
  args: {workflow_job_id: 22, name: Gate, controller_oauthtoken: viewer-token}
  awx: {msg: You don't have permission to POST to /api/v2/workflow_approvals/…/approve/ (HTTP 403).}
- case: check mode
  check_mode: true
  args: {workflow_job_id: 22, name: Gate}
  awx: {changed: true}
- case: check mode, already approved
  check_mode: true
  args: {workflow_job_id: 23, name: Gate}
  awx: {changed: true}
  differs:
    Check mode: {changed: false}

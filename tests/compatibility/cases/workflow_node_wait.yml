---
- case: success
  args: {workflow_job_id: 21, name: Quick}
  awx: {keys: [RUN, job_data]}
- case: check mode
  check_mode: true
  args: {workflow_job_id: 21, name: Quick}
  awx: {keys: [RUN, job_data]}
- case: approved
  args: {workflow_job_id: 23, name: Gate}
  awx: {keys: [RUN, job_data]}
- case: approval still pending
  args: {workflow_job_id: 22, name: Gate, timeout: 1}
  awx: {keys: [RUN, job_data]}
  differs:
    Pending approval: {failed: true, job_data: (absent)}
- case: denied
  args: {workflow_job_id: 24, name: Gate}
  awx: &failed {keys: [RUN, job_data], msg: "The Workflow Node - Gate, failed"}
- case: expired
  args: {workflow_job_id: 25, name: Gate}
  awx: *failed
- case: canceled
  cancel_first: 22
  args: {workflow_job_id: 22, name: Gate}
  awx: *failed
- case: timeout, node running
  args: {workflow_job_id: 27, name: Slow, timeout: 1, interval: 0.2}
  awx: {keys: [RUN], msg: Monitoring of Workflow Node - Slow aborted due to timeout}
- case: unknown name
  args: {workflow_job_id: 22, name: Gait, timeout: 1, interval: 0.2}
  awx: {keys: [RUN], msg: "Monitoring of Workflow Node - Gait aborted due to timeout, workflow_jobs/22/workflow_nodes/"}
  differs:
    Unreachable node: {msg: No node of workflow job 22 has the name 'Gait'. …}
- case: identifier as name
  args: {workflow_job_id: 27, name: first, timeout: 1, interval: 0.2}
  awx:
    keys: [RUN]
    msg: Monitoring of Workflow Node - first aborted due to timeout, workflow_jobs/27/workflow_nodes/
  differs:
    Unreachable node: {msg: No node of workflow job 27 has the name 'first'. …}
- case: branch not taken
  args: {workflow_job_id: 27, name: Broken, timeout: 1, interval: 0.2}
  awx:
    keys: [RUN]
    msg: Monitoring of Workflow Node - Broken aborted due to timeout, workflow_jobs/27/workflow_nodes/
  differs:
    Unreachable node: {msg: …its branch was not taken. …}
- case: repeated name, and the second failed
  args: {workflow_job_id: 28, name: Quick}
  awx: {keys: [RUN, job_data]}
  differs:
    Repeated node name: {failed: true, status: failed, id: …, job_data: …}
- case: workflow job not found
  args: {workflow_job_id: 999, name: Gate}
  awx: {msg: The requested object could not be found at /api/v2/workflow_jobs/999/workflow_nodes/.}

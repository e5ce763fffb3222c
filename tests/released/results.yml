---
# What release 0.1.0 gave against scenarios/results.yml: the fields of each type of event, and how each command ended.
events:
  approval: >-
    approval approval.decided_by approval.expires_at approval.id approval.name approval.outcome approval.path
    approval.ui_url message seq task time type
  artifacts: >-
    artifacts job_id message path seq task time type
  canceling: >-
    job_id message seq task time type
  heartbeat: >-
    message seq task time type waited
  launched: >-
    message run run.elapsed run.finished_at run.id run.name run.outcome run.started_at run.status run.type run.ui_url
    seq task time type
  node: >-
    message node node.elapsed node.identifier node.job_id node.name node.outcome node.path node.status node.type
    node.ui_url seq task time type
  output: >-
    job_id message path seq task text time type
  queued: >-
    job_id message path reason seq task time type
  request: >-
    answer message method seq task time took type url
  result: >-
    approval approval.decided_by approval.expires_at approval.id approval.name approval.outcome approval.path
    approval.ui_url changed failed message outcome run run.elapsed run.finished_at run.id run.name run.outcome
    run.started_at run.status run.type run.ui_url seq task time type
  retry: >-
    cause delay message seq task time type
  status: >-
    message run run.elapsed run.finished_at run.id run.name run.outcome run.started_at run.status run.type run.ui_url
    seq task time type
  version: >-
    bide message module schema seq task time type
cases:
  - name: job
    command: job-launch --name Build --wait --progress output -v --include nodes,artifacts,failures,hosts,stdout --events-file EVENTS
    exit: 0
    outcome: successful
    events: [artifacts, launched, output, request, result, status, version]
    keys: >-
      adopted=bool artifacts=dict changed=bool elapsed=float failed=bool failures=list failures_omitted=int
      finished_at=str hosts=dict id=int incomplete=list name=str outcome=str started_at=str status=str stdout=str
      stdout_lines=list type=str ui_url=str
  - name: no_wait
    command: job-launch --name Build --idempotency-key one
    exit: 0
    outcome: unfinished
    events: []
    keys: >-
      adopted=bool changed=bool elapsed=float failed=bool finished_at id=int name=str outcome=str started_at
      status=str type=str ui_url=str
  - name: check_mode
    command: job-launch --name Build --check
    exit: 0
    outcome: check_mode
    events: []
    keys: >-
      changed=bool failed=bool id msg=str outcome=str
  - name: ignored_value
    command: job-launch --name Build --limit web1
    exit: 2
    outcome: refused
    events: []
    keys: >-
      changed=bool errors=list failed=bool msg=str outcome=str
  - name: lost_launch
    command: job-launch --name Lost
    exit: 4
    outcome: launch_unknown
    events: []
    keys: >-
      candidates=list changed=bool failed=bool msg=str outcome=str
  - name: no_template
    command: job-launch --name Nothing
    exit: 2
    outcome: not_found
    events: []
    keys: >-
      changed=bool failed=bool msg=str outcome=str
  - name: no_id
    command: job-wait
    exit: 2
    outcome: invalid
    events: []
    keys: >-
      changed=bool failed=bool msg=str outcome=str
  - name: workflow
    command: workflow-launch --name Release --include nodes,artifacts,failures,hosts,stdout --events-file EVENTS
    exit: 1
    outcome: failed
    events: [approval, artifacts, launched, node, result, status, version]
    keys: >-
      adopted=bool artifacts=dict changed=bool elapsed=float failed=bool failures.handled=bool failures.host=str
      failures.job_id=int failures.msg=str failures.path=str failures.rc=int failures.stderr=str failures.task=str
      failures.ui_url=str failures=list failures_omitted=int finished_at=str hosts=dict id=int incomplete=list
      job_data=dict job_info.id=int job_info=dict msg=str name=str nodes.always_nodes=list nodes.artifacts=dict
      nodes.elapsed=float nodes.failure_nodes=list nodes.identifier=str nodes.job_id=int nodes.name=str
      nodes.outcome=str nodes.parent nodes.path=str nodes.status=str nodes.success_nodes=list nodes.type=str
      nodes.ui_url=str nodes=list outcome=str started_at=str status=str stdout=str stdout_lines=list type=str
      ui_url=str
  - name: up_to_gate
    command: workflow-launch --name Open --wait-for approval --events-file EVENTS
    exit: 0
    outcome: awaiting_approval
    events: [launched, result, version]
    keys: >-
      adopted=bool approval.decided_by approval.expires_at approval.id=int approval.name=str approval.outcome=str
      approval.path=str approval.ui_url=str approval=dict artifacts=dict changed=bool elapsed=float failed=bool
      failures=list failures_omitted=int finished_at id=int incomplete=list job_info.id=int job_info=dict name=str
      nodes.always_nodes=list nodes.artifacts=dict nodes.elapsed nodes.failure_nodes=list nodes.identifier=str
      nodes.job_id=int nodes.name=str nodes.outcome=str nodes.parent nodes.path=str nodes.status=str
      nodes.success_nodes=list nodes.type=str nodes.ui_url=str nodes=list outcome=str started_at status=str type=str
      ui_url=str
  - name: failed_job
    command: job-wait --job-id 101 --include nodes,artifacts,failures,hosts,stdout
    exit: 1
    outcome: failed
    events: []
    keys: >-
      artifacts=dict changed=bool elapsed=float failed=bool failures.handled=bool failures.host=str
      failures.job_id=int failures.msg=str failures.path failures.rc=int failures.stderr=str failures.task=str
      failures.ui_url=str failures=list failures_omitted=int finished_at=str hosts=dict id=int incomplete=list msg=str
      name=str outcome=str started_at=str status=str stdout=str stdout_lines=list type=str ui_url=str
  - name: crashed_job
    command: job-wait --job-id 102
    exit: 1
    outcome: error
    events: []
    keys: >-
      artifacts=dict changed=bool elapsed=float failed=bool failures.handled=bool failures.host failures.job_id=int
      failures.msg=str failures.path failures.rc failures.stderr=str failures.task failures.ui_url=str failures=list
      failures_omitted=int finished_at=str id=int incomplete=list msg=str name=str outcome=str started_at=str
      status=str type=str ui_url=str
  - name: canceled_job
    command: job-wait --job-id 105
    exit: 1
    outcome: canceled
    events: []
    keys: >-
      artifacts=dict changed=bool elapsed=float failed=bool failures.handled=bool failures.host failures.job_id=int
      failures.msg=str failures.path failures.rc failures.stderr failures.task failures.ui_url=str failures=list
      failures_omitted=int finished_at=str id=int incomplete=list msg=str name=str outcome=str started_at=str
      status=str type=str ui_url=str
  - name: many_jobs
    command: job-wait --job-ids 100,101
    exit: 1
    outcome: failed
    events: []
    keys: >-
      artifacts=dict changed=bool elapsed=float failed=bool failures.handled=bool failures.host=str
      failures.job_id=int failures.msg=str failures.path failures.rc=int failures.stderr=str failures.task=str
      failures.ui_url=str failures=list failures_omitted=int finished_at=str id=int incomplete=list
      jobs.artifacts=dict jobs.elapsed=float jobs.failures.handled=bool jobs.failures.host=str
      jobs.failures.job_id=int jobs.failures.msg=str jobs.failures.path jobs.failures.rc=int jobs.failures.stderr=str
      jobs.failures.task=str jobs.failures.ui_url=str jobs.failures=list jobs.failures_omitted=int
      jobs.finished_at=str jobs.id=int jobs.incomplete=list jobs.msg=str jobs.name=str jobs.outcome=str
      jobs.started_at=str jobs.status=str jobs.type=str jobs.ui_url=str jobs=list msg=str name=str outcome=str
      started_at=str status=str type=str ui_url=str
  - name: queued_job
    command: job-wait --job-id 104 --timeout 5 --on-timeout cancel --events-file EVENTS
    exit: 3
    outcome: wait_timeout
    events: [canceling, queued, result, status, version]
    keys: >-
      artifacts=dict changed=bool elapsed=float failed=bool failures.handled=bool failures.host failures.job_id=int
      failures.msg=str failures.path failures.rc failures.stderr failures.task failures.ui_url=str failures=list
      failures_omitted=int finished_at id=int incomplete=list msg=str name=str outcome=str started_at status=str
      type=str ui_url=str
  - name: quiet_minute
    command: job-wait --job-id 103 --timeout 66 --events-file EVENTS
    exit: 3
    outcome: wait_timeout
    events: [heartbeat, result, status, version]
    keys: >-
      artifacts=dict changed=bool elapsed=float failed=bool failures=list failures_omitted=int finished_at id=int
      incomplete=list msg=str name=str outcome=str started_at status=str type=str ui_url=str
  - name: interrupt
    command: job-wait --job-id 103 --events-file EVENTS
    exit: 130
    outcome: interrupted
    events: [result, status, version]
    keys: >-
      artifacts=dict changed=bool elapsed=float failed=bool failures=list failures_omitted=int finished_at id=int
      incomplete=list msg=str name=str outcome=str started_at status=str type=str ui_url=str
  - name: outage
    command: job-wait --job-id 999 --retry-timeout 2 --events-file EVENTS
    exit: 4
    outcome: unreachable
    events: [result, retry, version]
    keys: >-
      changed=bool failed=bool id=int msg=str outcome=str
  - name: approved_gate
    command: workflow-node-wait --workflow-job-id 108 --identifier gate
    exit: 0
    outcome: approved
    events: []
    keys: >-
      approval.decided_by=str approval.expires_at approval.id=int approval.name=str approval.outcome=str
      approval.path=str approval.ui_url=str approval=dict artifacts=dict changed=bool elapsed=float failed=bool
      failures=list failures_omitted=int finished_at=str id=int incomplete=list job_data=dict name=str
      nodes.always_nodes=list nodes.artifacts=dict nodes.elapsed=float nodes.failure_nodes=list nodes.identifier=str
      nodes.job_id=int nodes.name=str nodes.outcome=str nodes.parent nodes.path=str nodes.status=str
      nodes.success_nodes=list nodes.type=str nodes.ui_url=str nodes=list outcome=str started_at=str status=str
      type=str ui_url=str workflow_job_id=int
  - name: denied_gate
    command: workflow-node-wait --workflow-job-id 110 --identifier gate
    exit: 1
    outcome: denied
    events: []
    keys: >-
      approval.decided_by=str approval.expires_at approval.id=int approval.name=str approval.outcome=str
      approval.path=str approval.ui_url=str approval=dict artifacts=dict changed=bool elapsed=float failed=bool
      failures.handled=bool failures.host failures.job_id=int failures.msg=str failures.path=str failures.rc
      failures.stderr failures.task failures.ui_url=str failures=list failures_omitted=int finished_at=str id=int
      incomplete=list job_data=dict msg=str name=str nodes.always_nodes=list nodes.artifacts=dict nodes.elapsed=float
      nodes.failure_nodes=list nodes.identifier=str nodes.job_id=int nodes.name=str nodes.outcome=str nodes.parent
      nodes.path=str nodes.status=str nodes.success_nodes=list nodes.type=str nodes.ui_url=str nodes=list outcome=str
      started_at=str status=str type=str ui_url=str workflow_job_id=int
  - name: expired_gate
    command: workflow-node-wait --workflow-job-id 111 --identifier gate
    exit: 1
    outcome: expired
    events: []
    keys: >-
      approval.decided_by approval.expires_at approval.id=int approval.name=str approval.outcome=str approval.path=str
      approval.ui_url=str approval=dict artifacts=dict changed=bool elapsed=float failed=bool failures.handled=bool
      failures.host failures.job_id=int failures.msg=str failures.path=str failures.rc failures.stderr failures.task
      failures.ui_url=str failures=list failures_omitted=int finished_at=str id=int incomplete=list job_data=dict
      msg=str name=str nodes.always_nodes=list nodes.artifacts=dict nodes.elapsed=float nodes.failure_nodes=list
      nodes.identifier=str nodes.job_id=int nodes.name=str nodes.outcome=str nodes.parent nodes.path=str
      nodes.status=str nodes.success_nodes=list nodes.type=str nodes.ui_url=str nodes=list outcome=str started_at=str
      status=str type=str ui_url=str workflow_job_id=int
  - name: skipped_node
    command: workflow-node-wait --workflow-job-id 108 --identifier announce
    exit: 1
    outcome: not_reached
    events: []
    keys: >-
      changed=bool elapsed failed=bool failures.handled=bool failures.host=str failures.job_id=int failures.msg=str
      failures.path=str failures.rc=int failures.stderr=str failures.task=str failures.ui_url=str failures=list
      failures_omitted=int finished_at id incomplete=list msg=str name nodes.always_nodes=list nodes.artifacts=dict
      nodes.elapsed=float nodes.failure_nodes=list nodes.identifier=str nodes.job_id=int nodes.name=str
      nodes.outcome=str nodes.parent nodes.path=str nodes.status=str nodes.success_nodes=list nodes.type=str
      nodes.ui_url=str nodes=list outcome=str started_at status type ui_url workflow_job_id=int
  - name: approve
    command: workflow-approval --workflow-job-id 109 --identifier gate
    exit: 0
    outcome: approved
    events: []
    keys: >-
      approval.decided_by=str approval.expires_at approval.id=int approval.name=str approval.outcome=str
      approval.path=str approval.ui_url=str approval=dict changed=bool elapsed=float failed=bool finished_at=str
      id=int name=str outcome=str started_at=str status=str type=str ui_url=str workflow_job_id=int
  - name: deny
    command: workflow-approval --workflow-job-id 109 --identifier gate --action deny
    exit: 0
    outcome: denied
    events: []
    keys: >-
      approval.decided_by=str approval.expires_at approval.id=int approval.name=str approval.outcome=str
      approval.path=str approval.ui_url=str approval=dict changed=bool elapsed=float failed=bool finished_at=str
      id=int name=str outcome=str started_at=str status=str type=str ui_url=str workflow_job_id=int
  - name: status
    command: job-status --job-id 103 --include hosts
    exit: 0
    outcome: unfinished
    events: []
    keys: >-
      changed=bool elapsed=float failed=bool finished_at hosts=dict id=int incomplete.job_ids=list incomplete.key=str
      incomplete.reason=str incomplete=list name=str outcome=str started_at status=str type=str ui_url=str
  - name: list
    command: job-list
    exit: 0
    outcome: successful
    events: []
    keys: >-
      changed=bool count=int failed=bool next outcome=str previous results=list
  - name: cancel
    command: job-cancel --job-id 103 --wait
    exit: 0
    outcome: canceled
    events: []
    keys: >-
      changed=bool elapsed=float failed=bool finished_at=str id=int name=str outcome=str started_at=str status=str
      type=str ui_url=str
  - name: relaunch
    command: job-relaunch --job-id 100 --wait
    exit: 0
    outcome: successful
    events: []
    keys: >-
      adopted=bool artifacts=dict changed=bool elapsed=float failed=bool failures=list failures_omitted=int
      finished_at=str id=int incomplete=list name=str outcome=str started_at=str status=str type=str ui_url=str
  - name: project
    command: project-update --name Site
    exit: 0
    outcome: successful
    events: []
    keys: >-
      adopted=bool artifacts=dict changed=bool elapsed=float failed=bool failures=list failures_omitted=int
      finished_at=str id=int incomplete=list name=str outcome=str started_at=str status=str type=str ui_url=str
  - name: inventory
    command: inventory-source-update --name Cloud --inventory Web --wait
    exit: 0
    outcome: successful
    events: []
    keys: >-
      adopted=bool artifacts=dict changed=bool elapsed=float failed=bool failures=list failures_omitted=int
      finished_at=str id=int incomplete=list name=str outcome=str started_at=str status=str type=str ui_url=str
  - name: bulk
    command: bulk-job-launch --jobs unified_job_template=1
    exit: 0
    outcome: successful
    events: []
    keys: >-
      adopted=bool artifacts=dict changed=bool elapsed=float failed=bool failures=list failures_omitted=int
      finished_at=str id=int incomplete=list job_info.allow_simultaneous=bool job_info.canceled_on
      job_info.created=str job_info.description=str job_info.elapsed=float job_info.extra_vars=str
      job_info.failed=bool job_info.finished job_info.id=int job_info.inventory job_info.is_sliced_job=bool
      job_info.job_args=str job_info.job_cwd=str job_info.job_env=dict job_info.job_explanation=str job_info.job_tags
      job_info.job_template job_info.launch_type=str job_info.launched_by.id=int job_info.launched_by.name=str
      job_info.launched_by.type=str job_info.launched_by.url=str job_info.launched_by=dict job_info.limit
      job_info.modified=str job_info.name=str job_info.related.cancel=str job_info.related.created_by=str
      job_info.related.labels=str job_info.related.relaunch=str job_info.related.workflow_nodes=str
      job_info.related=dict job_info.result_traceback=str job_info.scm_branch job_info.skip_tags job_info.started
      job_info.status=str job_info.summary_fields.created_by.first_name=str job_info.summary_fields.created_by.id=int
      job_info.summary_fields.created_by.last_name=str job_info.summary_fields.created_by.username=str
      job_info.summary_fields.created_by=dict job_info.summary_fields.labels.count=int
      job_info.summary_fields.labels.results=list job_info.summary_fields.labels=dict
      job_info.summary_fields.organization.description=str job_info.summary_fields.organization.id=int
      job_info.summary_fields.organization.name=str job_info.summary_fields.organization=dict
      job_info.summary_fields.user_capabilities.delete=bool job_info.summary_fields.user_capabilities.start=bool
      job_info.summary_fields.user_capabilities=dict job_info.summary_fields=dict job_info.type=str
      job_info.unified_job_template job_info.url=str job_info.webhook_credential job_info.webhook_guid=str
      job_info.webhook_service=str job_info.work_unit_id job_info.workflow_job_template job_info=dict name=str
      nodes.always_nodes=list nodes.artifacts=dict nodes.elapsed=float nodes.failure_nodes=list nodes.identifier=str
      nodes.job_id=int nodes.name=str nodes.outcome=str nodes.parent nodes.path=str nodes.status=str
      nodes.success_nodes=list nodes.type=str nodes.ui_url=str nodes=list outcome=str started_at=str status=str
      type=str ui_url=str
  - name: ad_hoc
    command: ad-hoc-command --inventory Web --credential Login --module-name ping --wait
    exit: 0
    outcome: successful
    events: []
    keys: >-
      adopted=bool artifacts=dict changed=bool elapsed=float failed=bool failures=list failures_omitted=int
      finished_at=str id=int incomplete=list name=str outcome=str started_at=str status=str type=str ui_url=str
  - name: ad_hoc_wait
    command: ad-hoc-command-wait --command-id 106
    exit: 0
    outcome: successful
    events: []
    keys: >-
      artifacts=dict changed=bool elapsed=float failed=bool failures=list failures_omitted=int finished_at=str id=int
      incomplete=list name=str outcome=str started_at=str status=str type=str ui_url=str
  - name: ad_hoc_cancel
    command: ad-hoc-command-cancel --command-id 107 --timeout 30
    exit: 0
    outcome: canceled
    events: []
    keys: >-
      changed=bool elapsed=float failed=bool finished_at=str id=int name=str outcome=str started_at=str status=str
      type=str ui_url=str

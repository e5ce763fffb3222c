---
name: bide
description: Launch a job or workflow on AWX or Ansible Automation Platform, and wait until it is really over
branding: {icon: clock, color: red}

inputs:
  job_template:
    description: The job template to launch. Give this, workflow_template or job_id, or only something to sync.
    default: <not given>
  workflow_template:
    description: The workflow to launch.
    default: <not given>
  job_id:
    description: The run to wait for, of any kind.
    default: <not given>
  sync_project:
    description: A project to update from its source, alone or before the launch.
  sync_inventory:
    description: An inventory whose sources to sync, alone or before the launch.
  plan:
    description: With true, the step only says what it would launch, and fails if that would be refused. It syncs nothing.
  controller_host:
    description: The controller's address, unless CONTROLLER_HOST is set.
  controller_oauthtoken:
    description: An access token, unless CONTROLLER_OAUTH_TOKEN is set.
  controller_username:
    description: The user to log in as, without a token.
  controller_password:
    description: That user's password.
  organization:
    description: The organization of the template, and of what is synced.
  inventory:
    description: The inventory to run on. An empty one is refused.
    default: <not given>
  limit:
    description: A host pattern to confine the run to. An empty one is refused.
    default: <not given>
  scm_branch:
    description: The branch, tag or commit to run from. An empty one is refused.
    default: <not given>
  tags:
    description: Run only the tasks with these tags, separated by commas or line breaks. An empty one is refused.
    default: <not given>
  skip_tags:
    description: Skip the tasks with these tags. An empty one is refused.
    default: <not given>
  extra_vars:
    description: Variables and survey answers, as a JSON or YAML mapping, or as @FILE.
  wait:
    description: With false, the step ends after the launch.
  wait_for:
    description: Where the wait ends, which is finished (the default), started or approval.
  timeout:
    description: Seconds after which the step fails as wait_timeout. By default there is no limit.
  fail_on:
    description: The kinds of finding that fail the step besides the default ones, such as no_hosts.
  allow:
    description: The kinds of finding that only warn, such as handled_failure, or KIND:PATH for one that is expected at a node.
  progress:
    description: What the log shows, which is output (the default), status or none.
  junit_file:
    description: A file to write a JUnit report to.
  on_interrupt:
    description: What becomes of the run when the CI job is canceled, which is cancel or leave. The default is cancel for a launch, and leave with job_id.
  on_rerun:
    description: With attach (the default), a rerun follows the step's earlier run unless that failed. With launch, it starts another.
  step_identity:
    description: A text that tells this step from all others of the workflow run, and is the same in a rerun.
    # A default sees the caller's step and matrix, which the step below does not under every runner.
    default: ${{ github.job }} ${{ github.action }} ${{ toJSON(matrix) }}
  idempotency_key:
    description: A key in place of the step's own. Every step with this key shares one run.
  options:
    description: Any other options of the module, as a JSON or YAML mapping.

outputs:
  id:
    description: The run's id, or empty if there is no run.
    value: ${{ steps.bide.outputs.id }}
  outcome:
    description: How the step ended, such as successful, failed or wait_timeout.
    value: ${{ steps.bide.outputs.outcome }}
  status:
    description: The run's status on the controller.
    value: ${{ steps.bide.outputs.status }}
  ui_url:
    description: The run's page on the controller.
    value: ${{ steps.bide.outputs.ui_url }}
  artifacts:
    description: What the run gave to set_stats, as JSON.
    value: ${{ steps.bide.outputs.artifacts }}
  host_lists:
    description: The hosts by what became of them, as JSON. It and the next five need host_lists in the option include.
    value: ${{ steps.bide.outputs.host_lists }}
  hosts_passed:
    description: The hosts that passed, as a limit.
    value: ${{ steps.bide.outputs.hosts_passed }}
  hosts_changed:
    description: The hosts that changed, or would have, as a limit.
    value: ${{ steps.bide.outputs.hosts_changed }}
  hosts_failed:
    description: The hosts that failed, as a limit.
    value: ${{ steps.bide.outputs.hosts_failed }}
  hosts_unreachable:
    description: The hosts that were unreachable, as a limit.
    value: ${{ steps.bide.outputs.hosts_unreachable }}
  hosts_not_reached:
    description: The hosts that were never reached, as a limit.
    value: ${{ steps.bide.outputs.hosts_not_reached }}

runs:
  using: composite
  steps:
    - id: bide
      name: bide
      shell: bash
      env:
        BIDE_INPUT_JOB_TEMPLATE: ${{ inputs.job_template }}
        BIDE_INPUT_WORKFLOW_TEMPLATE: ${{ inputs.workflow_template }}
        BIDE_INPUT_JOB_ID: ${{ inputs.job_id }}
        BIDE_INPUT_SYNC_PROJECT: ${{ inputs.sync_project }}
        BIDE_INPUT_SYNC_INVENTORY: ${{ inputs.sync_inventory }}
        BIDE_INPUT_PLAN: ${{ inputs.plan }}
        BIDE_INPUT_CONTROLLER_HOST: ${{ inputs.controller_host }}
        BIDE_INPUT_CONTROLLER_OAUTHTOKEN: ${{ inputs.controller_oauthtoken }}
        BIDE_INPUT_CONTROLLER_USERNAME: ${{ inputs.controller_username }}
        BIDE_INPUT_CONTROLLER_PASSWORD: ${{ inputs.controller_password }}
        BIDE_INPUT_ORGANIZATION: ${{ inputs.organization }}
        BIDE_INPUT_INVENTORY: ${{ inputs.inventory }}
        BIDE_INPUT_LIMIT: ${{ inputs.limit }}
        BIDE_INPUT_SCM_BRANCH: ${{ inputs.scm_branch }}
        BIDE_INPUT_TAGS: ${{ inputs.tags }}
        BIDE_INPUT_SKIP_TAGS: ${{ inputs.skip_tags }}
        BIDE_INPUT_EXTRA_VARS: ${{ inputs.extra_vars }}
        BIDE_INPUT_WAIT: ${{ inputs.wait }}
        BIDE_INPUT_WAIT_FOR: ${{ inputs.wait_for }}
        BIDE_INPUT_TIMEOUT: ${{ inputs.timeout }}
        BIDE_INPUT_FAIL_ON: ${{ inputs.fail_on }}
        BIDE_INPUT_ALLOW: ${{ inputs.allow }}
        BIDE_INPUT_PROGRESS: ${{ inputs.progress }}
        BIDE_INPUT_JUNIT_FILE: ${{ inputs.junit_file }}
        BIDE_INPUT_ON_INTERRUPT: ${{ inputs.on_interrupt }}
        BIDE_INPUT_ON_RERUN: ${{ inputs.on_rerun }}
        BIDE_INPUT_STEP_IDENTITY: ${{ inputs.step_identity }}
        BIDE_INPUT_IDEMPOTENCY_KEY: ${{ inputs.idempotency_key }}
        BIDE_INPUT_OPTIONS: ${{ inputs.options }}
      # With exec, the signal of a canceled job reaches the binary.
      run: |
        platform=$(uname -sm | tr 'A-Z ' 'a-z_')
        binary=$GITHUB_ACTION_PATH/bin/bide_${platform/arm64/aarch64}
        if [[ ! -x $binary ]]; then
          echo "::error::This copy of the action has no binary for $platform. Use @release or a release tag, on Linux or Apple silicon."
          exit 2
        fi
        exec "$binary" github-action

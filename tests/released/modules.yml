---
# The modules of release 0.1.0.
- of: >-
    ad_hoc_command ad_hoc_command_cancel ad_hoc_command_wait bulk_job_launch commit_status inventory_source_update
    job_cancel job_launch job_list job_relaunch job_status job_wait project_update workflow_approval workflow_launch
    workflow_node_wait
  hold:
    - option ca_path defaults to null
    - option ca_path is optional
    - option ca_path is path
    - option ca_path takes any value
    - option client_cert defaults to null
    - option client_cert is optional
    - option client_cert is path
    - option client_cert takes any value
    - option client_key defaults to null
    - option client_key is optional
    - option client_key is path
    - option client_key takes any value
    - option retry_timeout is float
    - option retry_timeout is optional
    - option retry_timeout takes any value
    - option validate_certs is bool
    - option validate_certs is optional
    - option validate_certs takes any value
    - result outcome is str
    - result request_log is list of str
- of: >-
    ad_hoc_command ad_hoc_command_cancel ad_hoc_command_wait bulk_job_launch inventory_source_update job_cancel
    job_launch job_list job_relaunch job_status job_wait project_update workflow_approval workflow_launch
    workflow_node_wait
  hold:
    - is in the group controller
    - option ca_path has the alias aap_ca_bundle
    - option controller_config_file defaults to null
    - option controller_config_file has the alias tower_config_file
    - option controller_config_file is optional
    - option controller_config_file is path
    - option controller_config_file takes any value
    - option controller_host defaults to null
    - option controller_host has the alias aap_hostname
    - option controller_host has the alias tower_host
    - option controller_host is optional
    - option controller_host is str
    - option controller_host takes any value
    - option controller_oauthtoken defaults to null
    - option controller_oauthtoken has the alias aap_token
    - option controller_oauthtoken has the alias oauth_token
    - option controller_oauthtoken has the alias tower_oauthtoken
    - option controller_oauthtoken is optional
    - option controller_oauthtoken is raw
    - option controller_oauthtoken takes any value
    - option controller_password defaults to null
    - option controller_password has the alias aap_password
    - option controller_password has the alias tower_password
    - option controller_password is optional
    - option controller_password is str
    - option controller_password takes any value
    - option controller_username defaults to null
    - option controller_username has the alias aap_username
    - option controller_username has the alias tower_username
    - option controller_username is optional
    - option controller_username is str
    - option controller_username takes any value
    - option max_retries defaults to null
    - option max_retries has the alias aap_max_retries
    - option max_retries is int
    - option max_retries is optional
    - option max_retries takes any value
    - option request_timeout defaults to null
    - option request_timeout has the alias aap_request_timeout
    - option request_timeout is float
    - option request_timeout is optional
    - option request_timeout takes any value
    - option retry_backoff_factor defaults to null
    - option retry_backoff_factor has the alias aap_retry_backoff_factor
    - option retry_backoff_factor is float
    - option retry_backoff_factor is optional
    - option retry_backoff_factor takes any value
    - option retry_timeout defaults to 300
    - option ui_base_url defaults to null
    - option ui_base_url is optional
    - option ui_base_url is str
    - option ui_base_url takes any value
    - option validate_certs defaults to null
    - option validate_certs has the alias aap_validate_certs
    - option validate_certs has the alias tower_verify_ssl
- of: >-
    ad_hoc_command ad_hoc_command_cancel ad_hoc_command_wait bulk_job_launch inventory_source_update job_cancel
    job_launch job_relaunch job_status job_wait project_update workflow_approval workflow_launch workflow_node_wait
  hold:
    - result elapsed is float
    - result finished_at is str
    - result id is int
    - result name is str
    - result started_at is str
    - result status is str
    - result type is str
    - result ui_url is str
- of: >-
    ad_hoc_command ad_hoc_command_cancel ad_hoc_command_wait bulk_job_launch inventory_source_update job_cancel
    job_launch job_relaunch job_wait project_update workflow_approval workflow_launch workflow_node_wait
  hold:
    - option timeout is int
    - option timeout is optional
    - option timeout takes any value
- of: >-
    ad_hoc_command ad_hoc_command_cancel ad_hoc_command_wait bulk_job_launch inventory_source_update job_launch
    job_relaunch job_wait project_update workflow_approval workflow_launch workflow_node_wait
  hold:
    - option interval is float
    - option interval is optional
    - option interval takes any value
- of: >-
    ad_hoc_command ad_hoc_command_wait bulk_job_launch inventory_source_update job_launch job_relaunch job_status
    job_wait project_update workflow_launch workflow_node_wait
  hold:
    - option include defaults to ["nodes", "artifacts", "failures"]
    - option include is list of str
    - option include is optional
    - option include takes artifacts
    - option include takes failures
    - option include takes hosts
    - option include takes nodes
    - option include takes stdout
    - result artifacts is dict
    - result failures is list of dict
    - result failures.handled is bool
    - result failures.host is str
    - result failures.job_id is int
    - result failures.msg is str
    - result failures.path is str
    - result failures.rc is int
    - result failures.stderr is str
    - result failures.task is str
    - result failures.ui_url is str
    - result failures_omitted is int
    - result hosts is dict
    - result incomplete is list of dict
    - result incomplete.job_ids is list of int
    - result incomplete.key is str
    - result incomplete.reason is str
    - result nodes is list of dict
    - result nodes.always_nodes is list of str
    - result nodes.artifacts is dict
    - result nodes.elapsed is float
    - result nodes.failure_nodes is list of str
    - result nodes.identifier is str
    - result nodes.job_id is int
    - result nodes.name is str
    - result nodes.outcome is str
    - result nodes.parent is str
    - result nodes.path is str
    - result nodes.status is str
    - result nodes.success_nodes is list of str
    - result nodes.type is str
    - result nodes.ui_url is str
    - result stdout is str
    - result stdout_lines is list of str
- of: >-
    ad_hoc_command ad_hoc_command_wait bulk_job_launch inventory_source_update job_cancel job_launch job_relaunch
    job_wait project_update workflow_launch
  hold:
    - option timeout defaults to null
- of: >-
    ad_hoc_command ad_hoc_command_wait bulk_job_launch inventory_source_update job_launch job_relaunch job_wait
    project_update workflow_launch workflow_node_wait
  hold:
    - option commit_status defaults to null
    - option commit_status is dict
    - option commit_status is optional
    - option commit_status takes any value
    - option commit_status.api_url defaults to null
    - option commit_status.api_url is optional
    - option commit_status.api_url is str
    - option commit_status.api_url takes any value
    - option commit_status.ca_path defaults to null
    - option commit_status.ca_path is optional
    - option commit_status.ca_path is path
    - option commit_status.ca_path takes any value
    - option commit_status.client_cert defaults to null
    - option commit_status.client_cert is optional
    - option commit_status.client_cert is path
    - option commit_status.client_cert takes any value
    - option commit_status.client_key defaults to null
    - option commit_status.client_key is optional
    - option commit_status.client_key is path
    - option commit_status.client_key takes any value
    - option commit_status.context defaults to null
    - option commit_status.context is optional
    - option commit_status.context is str
    - option commit_status.context takes any value
    - option commit_status.description defaults to null
    - option commit_status.description is optional
    - option commit_status.description is str
    - option commit_status.description takes any value
    - option commit_status.details defaults to true
    - option commit_status.details is bool
    - option commit_status.details is optional
    - option commit_status.details takes any value
    - option commit_status.forge defaults to null
    - option commit_status.forge is str
    - option commit_status.forge takes gitea
    - option commit_status.forge takes github
    - option commit_status.forge takes gitlab
    - option commit_status.per_node defaults to false
    - option commit_status.per_node is bool
    - option commit_status.per_node is optional
    - option commit_status.per_node takes any value
    - option commit_status.pipeline_id defaults to null
    - option commit_status.pipeline_id is int
    - option commit_status.pipeline_id is optional
    - option commit_status.pipeline_id takes any value
    - option commit_status.ref defaults to null
    - option commit_status.ref is optional
    - option commit_status.ref is str
    - option commit_status.ref takes any value
    - option commit_status.repository defaults to null
    - option commit_status.repository is str
    - option commit_status.repository takes any value
    - option commit_status.sha defaults to null
    - option commit_status.sha is str
    - option commit_status.sha takes any value
    - option commit_status.target_url defaults to null
    - option commit_status.target_url is optional
    - option commit_status.target_url is str
    - option commit_status.target_url takes any value
    - option commit_status.token defaults to null
    - option commit_status.token is optional
    - option commit_status.token is str
    - option commit_status.token takes any value
    - option commit_status.validate_certs defaults to true
    - option commit_status.validate_certs is bool
    - option commit_status.validate_certs is optional
    - option commit_status.validate_certs takes any value
    - option events_file defaults to null
    - option events_file is optional
    - option events_file is path
    - option events_file takes any value
    - option on_interrupt defaults to "leave"
    - option on_interrupt is optional
    - option on_interrupt is str
    - option on_interrupt takes cancel
    - option on_interrupt takes leave
    - option on_timeout defaults to "leave"
    - option on_timeout is optional
    - option on_timeout is str
    - option on_timeout takes cancel
    - option on_timeout takes leave
    - option progress defaults to "status"
    - option progress is optional
    - option progress is str
    - option progress takes none
    - option progress takes output
    - option progress takes status
    - option settle_timeout defaults to null
    - option settle_timeout is float
    - option settle_timeout is optional
    - option settle_timeout takes any value
    - option websocket defaults to true
    - option websocket is bool
    - option websocket is optional
    - option websocket takes any value
- of: >-
    ad_hoc_command ad_hoc_command_wait bulk_job_launch inventory_source_update job_launch job_relaunch job_wait
    project_update workflow_launch
  hold:
    - option interval defaults to 2.0
    - option wait_for defaults to "finished"
    - option wait_for is optional
    - option wait_for is str
    - option wait_for takes approval
    - option wait_for takes finished
    - option wait_for takes started
- of: >-
    ad_hoc_command ad_hoc_command_wait bulk_job_launch inventory_source_update job_launch job_relaunch project_update
    workflow_launch workflow_node_wait
  hold:
    - result job_data is dict
- of: >-
    ad_hoc_command bulk_job_launch inventory_source_update job_cancel job_launch job_relaunch project_update
    workflow_launch
  hold:
    - option wait is bool
    - option wait is optional
    - option wait takes any value
- of: >-
    ad_hoc_command bulk_job_launch inventory_source_update job_launch job_relaunch project_update workflow_launch
  hold:
    - result adopted is bool
    - result candidates is list of dict
    - result errors is list of str
    - result ignored_fields is list of str
    - result query is dict
    - result response is dict
    - result total_results is int
- of: >-
    bulk_job_launch inventory_source_update job_launch project_update workflow_approval workflow_launch
    workflow_node_wait
  hold:
    - option name defaults to null
    - option name is str
    - option name takes any value
- of: >-
    bulk_job_launch job_relaunch job_status job_wait workflow_approval workflow_launch workflow_node_wait
  hold:
    - result approval is dict
    - result approval.decided_by is str
    - result approval.expires_at is str
    - result approval.id is int
    - result approval.name is str
    - result approval.outcome is str
    - result approval.path is str
    - result approval.ui_url is str
- of: >-
    ad_hoc_command bulk_job_launch inventory_source_update job_launch workflow_launch
  hold:
    - option inventory defaults to null
    - option inventory is str
    - option inventory takes any value
- of: >-
    ad_hoc_command inventory_source_update job_cancel job_launch job_relaunch
  hold:
    - option wait defaults to false
- of: >-
    bulk_job_launch inventory_source_update job_launch project_update workflow_launch
  hold:
    - option organization defaults to null
    - option organization is optional
    - option organization is str
    - option organization takes any value
- of: >-
    ad_hoc_command bulk_job_launch job_launch workflow_launch
  hold:
    - option extra_vars defaults to null
    - option extra_vars is dict
    - option extra_vars is optional
    - option extra_vars takes any value
    - option limit defaults to null
    - option limit is optional
    - option limit is str
    - option limit takes any value
- of: >-
    job_cancel job_relaunch job_status job_wait
  hold:
    - option job_id defaults to null
    - option job_id is int
    - option job_id takes any value
- of: ad_hoc_command job_launch job_wait
  hold:
    - option job_type is optional
    - option job_type is str
- of: ad_hoc_command_cancel workflow_approval workflow_node_wait
  hold:
    - option interval defaults to 1.0
- of: bulk_job_launch job_launch workflow_launch
  hold:
    - option inventory is optional
    - option scm_branch defaults to null
    - option scm_branch is optional
    - option scm_branch is str
    - option scm_branch takes any value
    - option skip_tags defaults to null
    - option skip_tags is optional
    - option skip_tags takes any value
- of: bulk_job_launch project_update workflow_launch
  hold:
    - option wait defaults to true
- of: bulk_job_launch workflow_approval workflow_node_wait
  hold:
    - option name is optional
- of: ad_hoc_command job_launch
  hold:
    - option diff_mode defaults to null
    - option diff_mode is bool
    - option diff_mode is optional
    - option diff_mode takes any value
    - option execution_environment defaults to null
    - option execution_environment is optional
    - option execution_environment is str
    - option execution_environment takes any value
    - option forks defaults to null
    - option forks is int
    - option forks is optional
    - option forks takes any value
    - option job_type defaults to null
    - option job_type takes check
    - option job_type takes run
    - option verbosity defaults to null
    - option verbosity is int
    - option verbosity is optional
    - option verbosity takes 0
    - option verbosity takes 1
    - option verbosity takes 2
    - option verbosity takes 3
    - option verbosity takes 4
    - option verbosity takes 5
- of: ad_hoc_command_cancel ad_hoc_command_wait
  hold:
    - option command_id defaults to null
    - option command_id is int
    - option command_id takes any value
- of: ad_hoc_command_cancel job_cancel
  hold:
    - option fail_if_not_running defaults to false
    - option fail_if_not_running is bool
    - option fail_if_not_running is optional
    - option fail_if_not_running takes any value
- of: bulk_job_launch commit_status
  hold:
    - option description defaults to null
    - option description is optional
    - option description is str
    - option description takes any value
- of: bulk_job_launch workflow_launch
  hold:
    - result job_info is dict
- of: job_launch job_relaunch
  hold:
    - option credential_passwords defaults to null
    - option credential_passwords is dict
    - option credential_passwords is optional
    - option credential_passwords takes any value
- of: job_launch workflow_launch
  hold:
    - option idempotency_key defaults to null
    - option idempotency_key is optional
    - option idempotency_key is str
    - option idempotency_key takes any value
    - option labels defaults to null
    - option labels is list of str
    - option labels is optional
    - option labels takes any value
    - option skip_tags is list of str
    - option tags defaults to null
    - option tags is list of str
    - option tags is optional
    - option tags takes any value
- of: workflow_approval workflow_node_wait
  hold:
    - option identifier defaults to null
    - option identifier is optional
    - option identifier is str
    - option identifier takes any value
    - option timeout defaults to 10
    - option workflow_job_id defaults to null
    - option workflow_job_id is int
    - option workflow_job_id takes any value
    - result workflow_job_id is int
- of: ad_hoc_command
  hold:
    - is also called tower_ad_hoc_command
    - option become_enabled defaults to null
    - option become_enabled is bool
    - option become_enabled is optional
    - option become_enabled takes any value
    - option credential defaults to null
    - option credential is str
    - option credential takes any value
    - option module_args defaults to null
    - option module_args is optional
    - option module_args is str
    - option module_args takes any value
    - option module_name defaults to null
    - option module_name is str
    - option module_name takes any value
- of: ad_hoc_command_cancel
  hold:
    - is also called tower_ad_hoc_command_cancel
    - option timeout defaults to 0
- of: ad_hoc_command_wait
  hold:
    - is also called tower_ad_hoc_command_wait
- of: bulk_job_launch
  hold:
    - option job_tags defaults to null
    - option job_tags is optional
    - option job_tags is str
    - option job_tags takes any value
    - option jobs defaults to null
    - option jobs is list of dict
    - option jobs takes any value
    - option jobs.credentials defaults to null
    - option jobs.credentials is list of int
    - option jobs.credentials is optional
    - option jobs.credentials takes any value
    - option jobs.diff_mode defaults to null
    - option jobs.diff_mode is bool
    - option jobs.diff_mode is optional
    - option jobs.diff_mode takes any value
    - option jobs.execution_environment defaults to null
    - option jobs.execution_environment is int
    - option jobs.execution_environment is optional
    - option jobs.execution_environment takes any value
    - option jobs.extra_data defaults to null
    - option jobs.extra_data is dict
    - option jobs.extra_data is optional
    - option jobs.extra_data takes any value
    - option jobs.forks defaults to null
    - option jobs.forks is int
    - option jobs.forks is optional
    - option jobs.forks takes any value
    - option jobs.identifier defaults to null
    - option jobs.identifier is optional
    - option jobs.identifier is str
    - option jobs.identifier takes any value
    - option jobs.instance_groups defaults to null
    - option jobs.instance_groups is list of int
    - option jobs.instance_groups is optional
    - option jobs.instance_groups takes any value
    - option jobs.inventory defaults to null
    - option jobs.inventory is int
    - option jobs.inventory is optional
    - option jobs.inventory takes any value
    - option jobs.job_slice_count defaults to null
    - option jobs.job_slice_count is int
    - option jobs.job_slice_count is optional
    - option jobs.job_slice_count takes any value
    - option jobs.job_tags defaults to null
    - option jobs.job_tags is optional
    - option jobs.job_tags is str
    - option jobs.job_tags takes any value
    - option jobs.job_type defaults to null
    - option jobs.job_type is optional
    - option jobs.job_type is str
    - option jobs.job_type takes check
    - option jobs.job_type takes run
    - option jobs.labels defaults to null
    - option jobs.labels is list of int
    - option jobs.labels is optional
    - option jobs.labels takes any value
    - option jobs.limit defaults to null
    - option jobs.limit is optional
    - option jobs.limit is str
    - option jobs.limit takes any value
    - option jobs.scm_branch defaults to null
    - option jobs.scm_branch is optional
    - option jobs.scm_branch is str
    - option jobs.scm_branch takes any value
    - option jobs.skip_tags defaults to null
    - option jobs.skip_tags is optional
    - option jobs.skip_tags is str
    - option jobs.skip_tags takes any value
    - option jobs.timeout defaults to null
    - option jobs.timeout is int
    - option jobs.timeout is optional
    - option jobs.timeout takes any value
    - option jobs.unified_job_template defaults to null
    - option jobs.unified_job_template is int
    - option jobs.unified_job_template takes any value
    - option jobs.verbosity defaults to null
    - option jobs.verbosity is int
    - option jobs.verbosity is optional
    - option jobs.verbosity takes 0
    - option jobs.verbosity takes 1
    - option jobs.verbosity takes 2
    - option jobs.verbosity takes 3
    - option jobs.verbosity takes 4
    - option jobs.verbosity takes 5
    - option skip_tags is str
- of: commit_status
  hold:
    - option api_url defaults to null
    - option api_url is optional
    - option api_url is str
    - option api_url takes any value
    - option context defaults to "awx"
    - option context is optional
    - option context is str
    - option context takes any value
    - option forge defaults to null
    - option forge is str
    - option forge takes gitea
    - option forge takes github
    - option forge takes gitlab
    - option pipeline_id defaults to null
    - option pipeline_id is int
    - option pipeline_id is optional
    - option pipeline_id takes any value
    - option ref defaults to null
    - option ref is optional
    - option ref is str
    - option ref takes any value
    - option repository defaults to null
    - option repository is str
    - option repository takes any value
    - option retry_timeout defaults to 30
    - option sha defaults to null
    - option sha is str
    - option sha takes any value
    - option state defaults to null
    - option state is str
    - option state takes canceled
    - option state takes error
    - option state takes failure
    - option state takes pending
    - option state takes running
    - option state takes success
    - option target_url defaults to null
    - option target_url is optional
    - option target_url is str
    - option target_url takes any value
    - option token defaults to null
    - option token is optional
    - option token is str
    - option token takes any value
    - option validate_certs defaults to true
    - result context is str
    - result description is str
    - result previous_state is str
    - result state is str
    - result target_url is str
- of: inventory_source_update
  hold:
    - is also called tower_inventory_source_update
    - option name has the alias inventory_source
- of: job_cancel
  hold:
    - is also called tower_job_cancel
- of: job_launch
  hold:
    - is also called tower_job_launch
    - option add_credentials defaults to null
    - option add_credentials is list of str
    - option add_credentials is optional
    - option add_credentials takes any value
    - option credentials defaults to null
    - option credentials has the alias credential
    - option credentials is list of str
    - option credentials is optional
    - option credentials takes any value
    - option instance_groups defaults to null
    - option instance_groups is list of str
    - option instance_groups is optional
    - option instance_groups takes any value
    - option job_slice_count defaults to null
    - option job_slice_count is int
    - option job_slice_count is optional
    - option job_slice_count takes any value
    - option job_timeout defaults to null
    - option job_timeout is int
    - option job_timeout is optional
    - option job_timeout takes any value
    - option name has the alias job_template
- of: job_list
  hold:
    - is also called tower_job_list
    - option all_pages defaults to false
    - option all_pages is bool
    - option all_pages is optional
    - option all_pages takes any value
    - option page defaults to null
    - option page is int
    - option page is optional
    - option page takes any value
    - option query defaults to null
    - option query is dict
    - option query is optional
    - option query takes any value
    - option status defaults to null
    - option status is optional
    - option status is str
    - option status takes canceled
    - option status takes error
    - option status takes failed
    - option status takes pending
    - option status takes running
    - option status takes successful
    - option status takes waiting
    - result count is int
    - result next is str
    - result previous is str
    - result results is list of dict
- of: job_relaunch
  hold:
    - option hosts defaults to "all"
    - option hosts is optional
    - option hosts is str
    - option hosts takes all
    - option hosts takes failed
- of: job_wait
  hold:
    - is also called tower_job_wait
    - option fail_fast defaults to false
    - option fail_fast is bool
    - option fail_fast is optional
    - option fail_fast takes any value
    - option job_id is optional
    - option job_ids defaults to null
    - option job_ids is list of int
    - option job_ids is optional
    - option job_ids takes any value
    - option job_type defaults to "jobs"
    - option job_type takes inventory_updates
    - option job_type takes jobs
    - option job_type takes project_updates
    - option job_type takes workflow_jobs
    - result jobs is list of dict
    - result jobs.artifacts is dict
    - result jobs.failures is list of dict
    - result jobs.failures_omitted is int
    - result jobs.id is int
    - result jobs.incomplete is list of dict
    - result jobs.msg is str
    - result jobs.outcome is str
    - result jobs.status is str
- of: project_update
  hold:
    - is also called tower_project_update
    - option name has the alias project
- of: workflow_approval
  hold:
    - is also called tower_workflow_approval
    - option action defaults to "approve"
    - option action is optional
    - option action is str
    - option action takes approve
    - option action takes deny
- of: workflow_launch
  hold:
    - is also called tower_workflow_launch
    - option name has the alias workflow_template
- of: workflow_node_wait
  hold:
    - is also called tower_workflow_node_wait

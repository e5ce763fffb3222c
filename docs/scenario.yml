---
# The scenario format of bide-sim. This file is a valid scenario, and shows every key.
#
# Only `version` is required. Times are in seconds. "Default" marks a value that you get by leaving the key out. Other
# switches are off by default, and other lists are empty.
#
# Objects refer to each other by name, or by `name++organization`. Where that is not enough, a credential is
# `name++type++organization` and an inventory source is `name++inventory++organization`. An `organization` defaults to
# the first one, and workflows and credentials also take null.
#
# Ids count from 1 in the file's order. Job templates, workflows, projects, inventory sources and system jobs share one
# sequence, in that order, and `id` fixes one.
version: 1
seed: 7                           # for the faults that are drawn at random

controller:
  # `awx` (default), `ascender` and `aap24` serve /api/v2/. `gateway` serves /api/controller/v2/, with tokens only at
  # /api/gateway/v1/tokens/.
  #
  # `ascender` models Ascender 25.5.1. The other modes refuse the keys that are marked "Ascender". In this mode:
  # - Rows of runs lack `extra_vars` and `artifacts`. `include=` brings them back on jobs/ and unified_jobs/, and is a
  #   400 elsewhere.
  # - approve/ and deny/ cast one vote for each user and take a `comment`. votes/ and workflow_approval_votes/ list them.
  # - A workflow job's relaunch/ takes {"nodes": "failed"}, and carries over the nodes that passed, with their artifacts.
  # - Jobs have the `ascender_stats_*` artifacts, which are combined across a workflow's jobs. The variables
  #   ASCENDER_AUTO_STATS_ENABLED and ASCENDER_AUTO_STATS_MAX_HOSTS apply.
  mode: ascender
  prefix: ""                      # a path in front of everything, such as /awx; add it to the URL yourself
  wrong_links: false              # `url`, `related` and `next` say /api/v2/, whatever the mode and prefix
  token_endpoint: true            # default; false answers 404 there
  # Default. The time of each hop: from pending to waiting to running, and from a node's end to the next node or to
  # `do_not_run`.
  scheduler_delay: 0.05
  clock_offset: 0                 # whole seconds by which the controller's clock is ahead, or behind if negative
  label_validation: false         # as on AAP, a label's or a workflow's name may hold only letters, digits, spaces and _ . @ -
  unfiltered_counts: false        # `count` and `next` of unified_jobs/ ignore filters, so an empty page can have a `next`
  # Rows have `extra_vars` but no `artifacts`, and `include=` is a 400, as in Ascender 25.3.5 and some development
  # versions of AWX.
  rows_without_artifacts: false
  nested_root_artifacts: false    # as in newer AWX, outer artifacts reach a nested workflow's first nodes, and not its variables
  cache: 0                        # a cache repeats a GET's 200 to the same login for this long, unless told `no-cache`
  # Without `capacity`, answers take no time. `{}` gives these defaults. A request takes effect when it arrives, and its
  # answer shows that moment, however long it queues. `Simulator::controller_time` is the sum of all costs.
  capacity:
    workers: 4                    # requests served at once; the rest queue, and keep their place if the client leaves
    request_cost: 0.048           # a worker's time for each request
    row_cost: 0.04                # and for each row or detail in its answer
    min_gap: 0                    # a proxy answers 429 to a request this soon after the last one that it let through

organizations: [Default]                    # default
instance_groups: [default]                  # default
execution_environments: [AWX EE (latest)]   # default

# `admin` always exists. A user with only a name has no roles. A role lists the names of objects, or ["*"] for all.
users:
  - name: alice
    password: password            # default
    token: alice-token            # default: NAME-token
    read_token: alice-reads       # a token that cannot write
    superuser: false              # may do everything
    auditor: false                # may read everything
    external: false               # may not make tokens
    member_of: [Default]          # sees these organizations, makes and uses their labels, and may launch in bulk
    workflow_admin_of: [Default]  # may make workflows there, and is admin of them all
    read: [Web]                   # templates, inventories, credentials and instance groups
    admin: [Build]                # the same
    execute: [Deploy]             # templates; a role on a workflow shows its nodes and approvals, but not its jobs
    approve: [Release]
    update: [Site]                # projects, and inventories whose sources the user may update
    use: [Web]                    # inventories, credentials and instance groups, for launches and ad hoc commands
    loses_roles: {at: 500, "on": [Deploy]}    # loses every role on these objects, this long after the start

inventories:                      # default: one, called Demo Inventory
  - name: Web
    organization: Default
    hosts: [web1, web2]           # default: [localhost]
    host_count: 2                 # adds host1, host2 and so on
    groups: {web: [web1, web2]}   # for limits
    children: {prod: [web]}       # groups within groups
    disabled: [old1]              # hosts that no job gets
    sources:
      - name: Cloud
        id: 50
        update_on_launch: true    # only shown: jobs do not sync it
        run: {}                   # this and `reruns` are as in a job template
        reruns: []
  - {name: Found, smart: true, hosts: [web1]}
  - name: Everything
    constructed: [Web]            # has the hosts of these inventories, and AWX's one source, which jobs do not sync
  - name: Regions
    federated: [Web]              # Ascender: a job becomes a workflow job, with a node for each member that the limit matches

# While a project's last update has failed, its job templates refuse a launch, and jobs from a workflow or a relaunch
# end in `error`.
projects:                         # default: one, called Demo Project
  - name: Site
    id: 40
    organization: Default
    manual: false                 # has no source control
    new_revisions: true           # each update finds a new revision
    scm_branch: main
    update_on_launch: true        # only shown
    sync_before_jobs: true        # each job syncs first, and fails if that does
    run: {}
    reruns: []
  - name: Broken
    revision: ""                  # its first update failed

credentials:
  - name: Key
    organization: Default
    type: Machine                 # default; also Vault, Network, Source Control or any other
  - {name: Safe, type: Vault, vault_id: prod, passwords_needed: [vault_password]}

# A second label with the same name in an organization gets 400. A label has no DELETE. It goes when its last run is
# deleted, or when nothing uses it and it is taken off a template, even one that never had it. That needs `admin`, and
# on a job template also `use` on its inventory and `admin` on its project.
labels:
  - {name: nightly, organization: Default}

job_templates:
  - name: Deploy
    id: 10
    organization: Default
    project: Site                 # default: the first
    allow_simultaneous: true      # default; with false, runs queue, and say why after 30 s

    # The launch values. Nodes and `runs` take them all too, and workflows take the first seven.
    inventory: Web                # a job template's default is the first; null means none
    limit: web
    scm_branch: main
    labels: [nightly]
    job_tags: deploy
    skip_tags: slow
    # `extra_vars` and `artifacts` take a mapping, or text that is read as AWX reads it: as JSON, or else as YAML 1.1.
    # A template with the text "window: 22:30" shows that text, and its runs show {"window": 1350}. Floats keep 64 bits.
    # Integers are exact: up to 128 bits in a mapping, and at any length in text and in requests.
    extra_vars: {version: 1.2.3}
    credentials: [Key]
    job_type: run
    verbosity: 0
    diff_mode: false
    forks: 5
    timeout: 600
    job_slice_count: 1
    execution_environment: AWX EE (latest)
    instance_groups: [default]

    ask: [limit, variables]       # the launch values that it prompts for, or [all]; `tags` and `credential` work too
    survey:
      # The types are text, textarea, password, integer, float, multiplechoice and multiselect.
      - {variable: replicas, type: integer, required: false, default: 2, min: 1, max: 9}
      - {variable: color, type: multiplechoice, choices: [blue, green]}

    # What a run does. A workflow's `run` takes only `queued`, `cancel_delay`, `lose_cancels_for` and `deleted_after`.
    run:
      queued: 0                   # default; the time spent pending
      waits_for_capacity: false   # after 30 s of that, `job_explanation` says that there is not enough capacity
      duration: 1                 # default; the time spent running. A shorter job `timeout` fails the run
      duration_variable: seconds  # a variable that gives the duration, where the run has it
      # The hosts of the play, which a `limit` narrows. They may be outside the inventory, as localhost often is.
      hosts: [web1, web2]         # default: the inventory's, or the slice's
      tasks:                      # they share the duration evenly; default: one, called Run
        - name: Migrate
          result: failed          # ok (default), changed, skipped, failed, ignored, rescued, unreachable or hung
          hosts: [web2]           # the hosts that get `result`; default: all
          others: ok              # default; what the other hosts get
          msg: disk full          # these four are the module's result
          rc: 28
          stdout: ""
          stderr: no space left
          no_log: false           # censors that result
          diff: "-old\n+new"      # what it prints in diff mode, on the hosts that it changes
          items: [a, b]           # a loop
          failed_items: [b]       # the items that fail where the task does; default: all
      serial: 0                   # default, for all at once; the hosts in each batch. A batch that all fails ends the play
      any_errors_fatal: false     # so does any failure
      artifacts: {built: true}    # what it gives to set_stats
      no_log_artifacts: false     # hides them
      artifact_variables: {deployed: version}   # sets `deployed` to the job's `version`, if it has one from any source
      slice_artifacts: []         # what the first, second and later slices set on top of `artifacts`
      slices: []                  # `run`s that replace this one in each slice, or each member of a federated inventory
      output_lines: 0             # extra output during the first task, one event a line; up to 65,535
      output_width: 80            # default; up to 65,535
      event_delay: 0              # how long each event takes to be saved
      late_events: {5: 3}         # the counters of events that are overtaken, each with its extra delay
      lost_events: []             # those that are never saved; with any, `event_processing_finished` stays false
      cancel_delay: 0.1           # default; how long it keeps running after a cancel
      lose_cancels_for: 0         # cancels this soon after the launch get 202 and do nothing
      deleted_after: 3600         # it vanishes this long after its launch

    # The `run`s of the second and later launches. The last one repeats.
    reruns:
      - status: failed            # successful, failed, error or canceled; default: what the tasks lead to
        job_explanation: Lost     # with `status: failed` and no `tasks`, this is the only trace of the cause
      - {status: failed, stdout: "ERROR! bad syntax"}   # output before the play; without `tasks` it is all there is
      - result_traceback: Boom    # makes the status `error`
      - no_hosts_matched: true    # skips the play and succeeds; a `limit` that matches no host fails instead
  - name: Build

workflows:
  - name: Release
    id: 20                        # from here to `run`, and the launch values, are as in a job template
    organization: Default
    ask: [variables]
    survey: []
    allow_simultaneous: true
    run: {}
    # A node has exactly one of job_template, workflow, project, inventory_source, system_job, approval and
    # deleted_template. Its launch values are its prompts.
    nodes:
      - identifier: build         # what edges call it; default: a UUID
        job_template: Build
        success: [gate]
        failure: [sync]
        always: [tidy]
        run: {duration: 2}        # replaces the template's
        # Ascender: how often a job that ends in `failed` or `error` is replaced. Attempts follow the node's `run` and
        # `reruns`, or else the template's.
        max_retries: 1
        reruns: [{}]
        retry_delay: 0.05         # Ascender: how long it shows the failed job between attempts; default: scheduler_delay
        conditions:               # Ascender: edges with a test
          - node: checks
            trigger: success      # default; or failure, or always
            artifact_key: built
            operator: eq          # default; or ne
            expected_value: "true"
      - identifier: gate
        approval: Go live
        timeout: 600              # when it expires
        expiry_delay: 0           # how late the controller notices that
        on_timeout: deny          # Ascender: deny (default) or approve
        context_message: Ready    # Ascender: what its context template renders to
        required_approvals: 2     # Ascender: how many users must approve; default 1. One denial decides
        decide:                   # one decision, or a list of votes; without it, the approval waits
          - {after: 3, action: approve, by: admin}      # `action` and `by` are the defaults; or `action: deny`
          - {after: 4, by: alice, comment: Reviewed}
        success: [deploy]
      - identifier: deploy
        job_template: Deploy
        all_parents_must_converge: true   # every parent must lead here
      - {identifier: checks, workflow: Checks}
      - {identifier: sync, project: Site}
      - {identifier: tidy, system_job: Cleanup}
  - name: Checks
    nodes:
      - {identifier: hosts, inventory_source: Cloud}
      - {identifier: gone, deleted_template: true}
      - {identifier: probe, job_template: Build, count: 3}    # that many nodes side by side: probe-1 and so on
      # The node, its job and the job's websocket messages show this type. The job's URL stays below jobs/.
      - {identifier: novel, job_template: Build, unknown_type: future_job}

system_jobs:
  - {name: Cleanup, id: 60, job_type: cleanup_jobs, run: {}}

# The first entry that matches gives a command its `run`. Both names are optional, and other commands succeed.
ad_hoc_commands:
  - {module_name: command, module_args: uptime, run: {}}

# Other people's runs. Each has exactly one of the six kinds below. Its launch values are taken whether the template
# prompts for them or not.
runs:
  - job_template: Build
    age: 60                       # launched this long before the start; default 0
    id: 100                       # the first id, but not with `at`; default: the next from 1
    count: 3                      # how many runs
    spread: 10                    # their ends are spread evenly over this much extra time
    by: admin                     # default
    launch_type: manual           # default; or relaunch, scheduled, webhook, workflow, sync
    run: {duration: 5}            # replaces the template's
  - {workflow: Checks, at: 30}    # in place of `age`: launched this long after the start
  - {project: Site}
  - {inventory_source: Cloud}
  - {system_job: Cleanup}
  - {ad_hoc_command: ping}        # a module

# The first fault that hits a request decides what happens to it. One that hits the websocket's handshake fails it.
faults:
  # These keys pick the requests. With none of them, a fault hits every request.
  - method: GET
    path: /jobs/*/$               # the path and query contain this; * is any text, and a final $ is the end
    from: 10                      # a window, in seconds from the start
    until: 20
    nth: 2                        # begins at the nth request that matches; without `count`, it hits only that one
    count: 3
    rate: 0.5                     # this share of them, drawn from `seed`
    kind: status                  # default; the client gets `status`
    status: 503
    body: Back soon               # text is HTML, and anything else JSON; default: an HTML page
    retry_after: 5
  # `acted` overrides whether the controller acts on the request.
  - {nth: 1000, status: 502, acted: true}
  - {nth: 1001, status: 504, acted_after: 5}    # acts late: the run appears 5 s after the 504

  # With these kinds, as with `status`, the controller does not act on the request.
  - {nth: 1002, kind: html}               # a maintenance page with status 200
  - {nth: 1003, kind: redirect, location: "/moved{path}"}   # `status` (default 302); {path} is the request's
  - {nth: 1004, kind: echo}               # `status` (default 400), with the request's credentials and body in `detail`
  # The AAP gateway's 403s. The reason is in `details`, or in plain text unless `Accept` names JSON.
  - {nth: 1005, kind: gateway_database}   # for a lost database
  - {nth: 1006, kind: gateway_scope}      # for a token's scope
  - {nth: 1007, kind: gateway_bare}       # with no body
  - {nth: 1008, kind: noop}               # 204
  - {nth: 1009, kind: reset}              # no answer, but a reset
  - {nth: 1010, kind: close}              # an orderly close
  - {nth: 1011, kind: stall}              # silence for good
  # Connection refused, and never acted on. With only a window it is a restart, and open connections close. With other
  # keys, a real socket can only reset.
  - {from: 900, until: 910, kind: refuse}

  # With these kinds, the controller acts on the request.
  - {nth: 1012, kind: delay, seconds: 3}  # a late answer; `seconds` also delays any other whole answer
  - {nth: 1013, kind: cut, bytes: 10}     # the start of the body; default: half
  - {nth: 1014, kind: drip}               # one byte every `seconds` (default 1)
  - {nth: 1015, kind: huge}               # the body, padded with spaces to `bytes` (default 1 GiB)
  - {nth: 1016, kind: no_status}          # the answer without its `status` keys
  - {nth: 1017, kind: endless_paging}     # the first page's rows on every page, always with a `next`
  - {nth: 1018, kind: revoke_tokens}      # tokens made through the API stop working first; hits once without `count`

  # One of 500, 502, 503, 504, 408, 429, reset, close, stall, delay, cut, drip, html, no_status and refuse. Whether the
  # controller acts is drawn too.
  - {nth: 1019, kind: random}

websocket:
  refuse: false                   # the handshake gets 403
  mute: false                     # subscriptions are acknowledged, but bring no messages
  mute_after: 600                 # the same, after this long
  drop_rate: 0                    # this share of messages is lost
  delay: 0                        # the rest are this late
  close_after: 900                # each socket is closed after this long
  early: 0.1                      # a job's final message is also sent this long before it ends
  noise_every: 30                 # a message about somebody else's job comes this often, even with `mute`

---
# The commands of release 0.1.0, and their flags. A flag that takes a value has one here.
- of: >-
    ad-hoc-command ad-hoc-command-cancel ad-hoc-command-wait bulk-job-launch commit-status inventory-source-update
    job-cancel job-launch job-list job-relaunch job-status job-wait project-update workflow-approval workflow-launch
    workflow-node-wait watch completions
  hold:
    - --check
    - --json
    - --verbose
    - -v
- of: >-
    ad-hoc-command ad-hoc-command-cancel ad-hoc-command-wait bulk-job-launch commit-status inventory-source-update
    job-cancel job-launch job-list job-relaunch job-status job-wait project-update workflow-approval workflow-launch
    workflow-node-wait watch
  hold:
    - --ca-path=1
    - --client-cert=1
    - --client-key=1
    - --retry-timeout=1
    - --validate-certs=1
- of: >-
    ad-hoc-command ad-hoc-command-cancel ad-hoc-command-wait bulk-job-launch inventory-source-update job-cancel
    job-launch job-list job-relaunch job-status job-wait project-update workflow-approval workflow-launch
    workflow-node-wait watch
  hold:
    - --aap-ca-bundle=1
    - --aap-hostname=1
    - --aap-max-retries=1
    - --aap-password-file=1
    - --aap-request-timeout=1
    - --aap-retry-backoff-factor=1
    - --aap-token-file=1
    - --aap-username=1
    - --aap-validate-certs=1
    - --controller-config-file=1
    - --controller-host=1
    - --controller-oauthtoken-file=1
    - --controller-password-file=1
    - --controller-username=1
    - --max-retries=1
    - --oauth-token-file=1
    - --request-timeout=1
    - --retry-backoff-factor=1
    - --tower-config-file=1
    - --tower-host=1
    - --tower-oauthtoken-file=1
    - --tower-password-file=1
    - --tower-username=1
    - --tower-verify-ssl=1
    - --ui-base-url=1
- of: >-
    ad-hoc-command ad-hoc-command-cancel ad-hoc-command-wait bulk-job-launch inventory-source-update job-cancel
    job-launch job-relaunch job-wait project-update workflow-approval workflow-launch workflow-node-wait watch
  hold:
    - --timeout=1
- of: >-
    ad-hoc-command ad-hoc-command-cancel ad-hoc-command-wait bulk-job-launch inventory-source-update job-launch
    job-relaunch job-wait project-update workflow-approval workflow-launch workflow-node-wait watch
  hold:
    - --interval=1
- of: >-
    ad-hoc-command ad-hoc-command-wait bulk-job-launch inventory-source-update job-launch job-relaunch job-status
    job-wait project-update workflow-launch workflow-node-wait watch
  hold:
    - --include=1
- of: >-
    ad-hoc-command ad-hoc-command-wait bulk-job-launch inventory-source-update job-launch job-relaunch job-wait
    project-update workflow-launch workflow-node-wait watch
  hold:
    - --commit-status
    - --commit-status-api-url=1
    - --commit-status-ca-path=1
    - --commit-status-client-cert=1
    - --commit-status-client-key=1
    - --commit-status-context=1
    - --commit-status-description=1
    - --commit-status-details=1
    - --commit-status-forge=1
    - --commit-status-per-node=1
    - --commit-status-pipeline-id=1
    - --commit-status-ref=1
    - --commit-status-repository=1
    - --commit-status-sha=1
    - --commit-status-target-url=1
    - --commit-status-token-file=1
    - --commit-status-validate-certs=1
    - --events-file=1
    - --on-interrupt=1
    - --on-timeout=1
    - --progress=1
    - --settle-timeout=1
    - --websocket=1
- of: >-
    ad-hoc-command ad-hoc-command-wait bulk-job-launch inventory-source-update job-launch job-relaunch job-wait
    project-update workflow-launch watch
  hold:
    - --wait-for=1
- of: >-
    ad-hoc-command bulk-job-launch inventory-source-update job-cancel job-launch job-relaunch project-update
    workflow-launch
  hold:
    - --wait=1
- of: >-
    bulk-job-launch inventory-source-update job-launch project-update workflow-approval workflow-launch
    workflow-node-wait
  hold:
    - --name=1
- of: >-
    ad-hoc-command bulk-job-launch inventory-source-update job-launch workflow-launch
  hold:
    - --inventory=1
- of: >-
    bulk-job-launch inventory-source-update job-launch project-update workflow-launch
  hold:
    - --organization=1
- of: >-
    ad-hoc-command bulk-job-launch job-launch workflow-launch
  hold:
    - --extra-vars=1
    - --limit=1
- of: >-
    job-cancel job-relaunch job-status job-wait
  hold:
    - --job-id=1
- of: ad-hoc-command job-launch job-wait
  hold:
    - --job-type=1
- of: bulk-job-launch job-launch workflow-launch
  hold:
    - --scm-branch=1
    - --skip-tags=1
- of: ad-hoc-command job-launch
  hold:
    - --credential=1
    - --diff-mode=1
    - --execution-environment=1
    - --forks=1
    - --verbosity=1
- of: ad-hoc-command-cancel ad-hoc-command-wait
  hold:
    - --command-id=1
- of: ad-hoc-command-cancel job-cancel
  hold:
    - --fail-if-not-running=1
- of: bulk-job-launch commit-status
  hold:
    - --description=1
- of: job-launch job-relaunch
  hold:
    - --credential-passwords-file=1
- of: job-launch workflow-launch
  hold:
    - --idempotency-key=1
    - --labels=1
    - --tags=1
- of: workflow-approval workflow-node-wait
  hold:
    - --identifier=1
    - --workflow-job-id=1
- of: ad-hoc-command
  hold:
    - --become-enabled=1
    - --module-args=1
    - --module-name=1
- of: bulk-job-launch
  hold:
    - --job-tags=1
    - --jobs=1
- of: commit-status
  hold:
    - --api-url=1
    - --context=1
    - --forge=1
    - --pipeline-id=1
    - --ref=1
    - --repository=1
    - --sha=1
    - --state=1
    - --target-url=1
    - --token-file=1
- of: inventory-source-update
  hold:
    - --inventory-source=1
- of: job-launch
  hold:
    - --add-credentials=1
    - --credentials=1
    - --instance-groups=1
    - --job-slice-count=1
    - --job-template=1
    - --job-timeout=1
- of: job-list
  hold:
    - --all-pages=1
    - --page=1
    - --query=1
    - --status=1
- of: job-relaunch
  hold:
    - --hosts=1
- of: job-status
  hold:
    - --format mermaid
- of: job-wait
  hold:
    - --fail-fast=1
    - --job-ids=1
- of: project-update
  hold:
    - --project=1
- of: workflow-approval
  hold:
    - --action=1
- of: workflow-launch
  hold:
    - --workflow-template=1

---
version: 1

job_templates:
  - name: Deploy
  - name: Roll back

workflows:
  - name: Change review
    nodes:
      - identifier: gate
        approval: Go live
        decide: {after: 1, action: deny}

---
- name: A node is not over while the controller will try it again
  hosts: localhost
  gather_facts: false
  vars:
    needs: max_retries
    launches: 1
  tasks:
    - name: Launch
      bide.awx.workflow_launch: {name: "{{ prefix }}retried", wait: false}
      register: run

    - name: Wait for the node
      bide.awx.workflow_node_wait: {workflow_job_id: "{{ run.id }}", identifier: flaky, timeout: "{{ patience }}"}
      register: node

    - name: List its attempts
      bide.awx.job_list: {query: {job_template: "{{ job_templates.flaky }}", order_by: id}}
      register: attempts

    - name: The second attempt is the one that counts
      ansible.builtin.assert:
        that:
          - attempts.results | map(attribute='status') | list == ['failed', 'successful']
          - node.outcome == 'successful' and node.id == attempts.results[1].id
          - node.nodes[0].attempts == 2 and node.failures == []

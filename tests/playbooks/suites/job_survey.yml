---
- name: Survey answers are checked by name before the launch
  hosts: localhost
  gather_facts: false
  vars:
    launches: 1
  module_defaults:
    bide.awx.job_launch: {name: "{{ prefix }}build-survey"}
  tasks:
    - name: Leave out a required answer
      bide.awx.job_launch:
      register: missing
      ignore_errors: true

    - name: Give a variable that the survey does not ask for
      bide.awx.job_launch:
        extra_vars: {replicas: 2, colour: blue}
      register: stray
      ignore_errors: true

    - name: Answer
      bide.awx.job_launch:
        extra_vars: {replicas: 2, passphrase: open-sesame}
      register: run

    - name: Wait
      bide.awx.job_wait: {job_id: "{{ run.id }}", timeout: "{{ patience }}"}
      register: done

    - name: List the job
      bide.awx.job_list:
        query: {id: "{{ run.id }}"}
        all_pages: true
      register: listed

    - name: Read the job's variables, which a list may leave out
      ansible.builtin.uri:
        url: "{{ api_url }}jobs/{{ run.id }}/"
        headers: {Authorization: "Bearer {{ tokens.admin }}"}
        validate_certs: "{{ validate_certs }}"
      register: detail

    - name: Only the good answers launched
      ansible.builtin.assert:
        that:
          - missing is failed and missing.outcome == 'refused' and 'replicas' in missing.msg
          - stray is failed and stray.outcome == 'refused' and 'colour' in stray.msg
          - run is changed and run.outcome == 'unfinished' and 'open-sesame' not in run | to_json
          - done is not changed and done.outcome == 'successful'
          - listed.results | map(attribute='id') | list == [run.id]
          - "detail.json.extra_vars | from_json == {'replicas': 2, 'passphrase': '$encrypted$'}"

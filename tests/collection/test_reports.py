"""Report files from a playbook."""

SCENARIO = """
version: 1
job_templates: [{name: Build, run: {duration: 0.1, artifacts: {version: 1.2.3}}}]
"""


def test_tasks_share_a_summary_and_no_log_leaves_only_the_outcome(ansible, simulate, tmp_path):
    tasks = f"""
        - bide.awx.job_launch: {{name: Build, wait: true, summary_file: {tmp_path}/summary.md}}
        - bide.awx.job_status: {{job_id: 1, summary_file: {tmp_path}/summary.md, outputs_file: {tmp_path}/outputs}}
          no_log: true
    """
    ansible.run(tasks, simulate(SCENARIO))
    _, shown, hidden = (tmp_path / "summary.md").read_text().split("\n### ")
    assert "`version`: `1.2.3`" in shown
    assert hidden == "✅ successful\n\n"
    assert (tmp_path / "outputs").read_text() == (
        "id=\noutcome=successful\nstatus=\nui_url=\nartifacts=null\nhost_lists=null\n"
        "hosts_passed=\nhosts_changed=\nhosts_failed=\nhosts_unreachable=\nhosts_not_reached=\n"
    )

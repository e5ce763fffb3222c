"""The recipes of docs/ci.md and the GitHub job of docs/getting-started.md, run as shown."""

import re

import pytest
import yaml

from support import ROOT
from support.collection import environment, run
from support.reports import read
from support.venv import borrowing

pytestmark = pytest.mark.ci

SCENARIO = """
version: 1
job_templates:
  - {name: Build, run: {duration: 0.1, artifacts: {version: 1.2.3}}}
workflows:
  - name: Release
    ask: [variables]
    nodes: [{identifier: build, job_template: Build}]
"""
PAGE = (ROOT / "docs/ci.md").read_text()
STEP, GITLAB = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)
JOB = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/getting-started.md").read_text(), re.DOTALL)[-1]


def test_five_lines_launch_and_wait(act, simulate):
    sim = simulate(SCENARIO)
    steps = yaml.safe_load(STEP.replace("https://awx.example.com", sim.url))
    ended = act({"on": "push", "jobs": {"deploy": {"runs-on": "ubuntu-latest", "steps": steps}}}, sim).wait()
    assert "build | ok: [localhost]" in ended.printed
    assert "### ✅ `Release`: successful" in ended.summary
    assert ended.commands("error", "warning") == []
    assert ended.outputs == {
        "id": "1",
        "outcome": "successful",
        "status": "successful",
        "ui_url": f"{sim.url}/#/jobs/workflow/1/output",
        "artifacts": '{"version":"1.2.3"}',
        "host_lists": "null",
        **{f"hosts_{key}": "" for key in ("passed", "changed", "failed", "unreachable", "not_reached")},
    }


def test_the_whole_github_job(act, simulate):
    sim = simulate(SCENARIO)
    assert "Released 1.2.3\n" in act(JOB, sim).wait().printed
    (release,) = sim.runs(type="workflow_job")
    assert re.fullmatch("[0-9a-f]{40}", release["values"]["extra_vars"]["commit"])


SHELL_LINES = {
    "gitlab": "\n".join(yaml.safe_load(GITLAB)["deploy"]["script"]),
    "jenkins": re.search(r"sh '''(.*?)'''", PAGE, re.DOTALL)[1],
}


@pytest.fixture
def image(tmp_path):
    """The variables of a job that has Python and pip. The wheel is a local file, so no index is asked."""
    programs = borrowing(tmp_path / "venv", environment("dev") / "bin")
    return {"PATH": f"{programs}:/usr/bin:/bin", "PIP_NO_INDEX": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}


@pytest.mark.parametrize("ci", SHELL_LINES)
def test_the_shell_lines_launch_nothing_without_a_pipeline_id(simulate, collection, image, tmp_path, ci):
    sim = simulate(SCENARIO)
    script = SHELL_LINES[ci].replace("WHEEL", str(collection.wheel))
    variables = {**sim.environment, **image}
    printed = run("sh", "-c", '! sh -ec "$0" 2>&1', script, cwd=tmp_path, env=variables)
    assert re.search("(CI_PIPELINE_ID|BUILD_TAG): parameter", printed)
    assert sim.runs() == []


@pytest.mark.parametrize(
    ("script", "variables"),
    [
        (SHELL_LINES["gitlab"], {"CI_PIPELINE_ID": "7", "CI_JOB_NAME_SLUG": "deploy"}),
        (SHELL_LINES["jenkins"], {"BUILD_TAG": "jenkins-shop-main-7"}),
    ],
    ids=["gitlab", "jenkins"],
)
def test_the_shell_lines_report_and_a_rerun_attaches(simulate, collection, image, tmp_path, script, variables):
    sim = simulate(SCENARIO)
    variables = {**variables, **sim.environment, **image}
    for workspace in (tmp_path / "first", tmp_path / "rerun"):
        workspace.mkdir()
        run("sh", "-ec", script.replace("WHEEL", str(collection.wheel)), cwd=workspace, env=variables)
        assert read(workspace / "bide.xml")["counts"] == [2, 0, 0, 0]
        assert "`Release`: successful" in (workspace / "bide.md").read_text()
        assert (workspace / "bide.env").exists() == ("bide.env" in script)
    assert len(sim.runs(type="workflow_job")) == 1

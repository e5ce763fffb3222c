"""action.yml, the option tables and docs/ci.md name the same inputs."""

import re

import yaml

from support import ROOT
from support.collection import run

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


def test_every_input_goes_through_the_environment_and_none_through_the_script():
    (step,) = ACTION["runs"]["steps"]
    assert step["env"] == {f"BIDE_INPUT_{name.upper()}": f"${{{{ inputs.{name} }}}}" for name in ACTION["inputs"]}
    assert "${{" not in step["run"]


def test_every_input_is_an_option_or_the_actions_own(collection, tmp_path):
    inputs = {f"BIDE_INPUT_{name.upper()}": "{}" for name in ACTION["inputs"]}
    for name in ("ON_RERUN", "PLAN", "JOB_ID", "WORKFLOW_TEMPLATE"):
        del inputs[f"BIDE_INPUT_{name}"]
    # The values are invalid, so no request is made.
    printed = run("sh", "-c", '! "$0" github-action', collection.bide, env=inputs, cwd=tmp_path)
    assert "argument 'timeout'" in printed
    assert "Unsupported parameters" not in printed


def test_the_docs_name_every_input_and_output():
    section = (ROOT / "docs/ci.md").read_text().split("### Inputs and outputs")[1].split("###")[0]
    assert {*ACTION["inputs"], *ACTION["outputs"]} <= set(re.findall(r"`(\w+)`", section))

"""Each playbook in suites/ asserts on its own results, and says in `launches` how many runs it leaves behind."""

from pathlib import Path

import pytest
import yaml

SUITES = sorted(Path(__file__).with_name("suites").glob("*.yml"))


@pytest.mark.parametrize("suite", SUITES, ids=lambda path: path.stem)
def test_suite(suite, stage, start):
    [play] = yaml.safe_load(suite.read_text())
    before = stage.launches()
    start(suite).wait(seconds=900)
    assert len(stage.launches() - before) == play["vars"]["launches"]

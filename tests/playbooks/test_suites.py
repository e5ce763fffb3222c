"""Each playbook in suites/ asserts on its own results, and says in `launches` how many runs it leaves behind.

Those in suites/ascender/ get a simulated Ascender. On a real controller, they are skipped if it lacks what they `need`.
"""

from pathlib import Path

import pytest
import yaml

FOLDER = Path(__file__).with_name("suites")
SUITES = [
    pytest.param(path, mode, id=str(path.relative_to(FOLDER).with_suffix("")))
    for mode, folder in (("awx", FOLDER), ("ascender", FOLDER / "ascender"))
    for path in sorted(folder.glob("*.yml"))
]


@pytest.mark.parametrize(("suite", "mode"), SUITES)
def test_suite(suite, stage, start):
    [play] = yaml.safe_load(suite.read_text())
    if (field := play["vars"].get("needs")) and not stage.abilities[field]:
        pytest.skip(f"{suite.stem}: the controller has no {field}")
    before = stage.launches()
    start(suite).wait(seconds=900)
    assert len(stage.launches() - before) == play["vars"]["launches"]

"""Prints what a public parser makes of a report file. It runs in the environment `readers`."""

import json
import sys
from pathlib import Path

import cmarkgfm
from cmarkgfm.cmark import Options
from junitparser import JUnitXml


def junit(path):
    (suite,) = JUnitXml.fromfile(str(path))
    cases = {
        case.name: {
            "class": case.classname,
            "time": case.time,
            "results": [[type(result).__name__, result.message, result.text] for result in case.result],
        }
        for case in suite
    }
    return {"counts": [suite.tests, suite.failures, suite.errors, suite.skipped], "cases": cases}


def markdown(path):
    """Raw HTML is let through, so that any which the text could add shows."""
    return cmarkgfm.github_flavored_markdown_to_html(path.read_text(), Options.CMARK_OPT_UNSAFE)


if __name__ == "__main__":
    path = Path(sys.argv[1])
    print(json.dumps(junit(path) if path.suffix == ".xml" else markdown(path)))

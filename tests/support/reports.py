"""Report files as others read them: through public parsers, and the real Mermaid in a browser."""

import html
import json
import os
import re
from html.parser import HTMLParser
from urllib.parse import unquote

from support import ROOT
from support.collection import environment, run

# Draws the chart, and leaves what it drew in the page's title.
PAGE = """<!doctype html><meta charset="utf-8"><body><script src="%s"></script><script>
const report = (drawn) => { document.title = encodeURIComponent(JSON.stringify(drawn)); };
mermaid.render("chart", %s).then(({svg}) => {
  document.body.insertAdjacentHTML("beforeend", svg);
  const all = (selector) => [...document.querySelectorAll(selector)];
  report({
    labels: all(".nodeLabel").map((label) => label.innerText.trim()),
    edges: all(".flowchart-link").length,
    tags: [...new Set(all(".nodeLabel *").map((element) => element.localName))].sort(),
  });
}).catch((error) => report({error: String(error)}));
</script>"""


def read(path):
    return json.loads(run(environment("readers") / "bin/python", ROOT / "tests/ci/read_report.py", path))


class Summary(HTMLParser):
    """A summary as GitHub's parser renders it."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.code, self.charts = set(), set(), [], []
        # The text that is not in code.
        self.prose = ""
        self._language = self._in_code = None
        self.feed(read(path))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links.update(value for name, value in attributes if name == "href")
        self._in_code = tag == "code"
        if tag != "code":
            self._language = dict(attributes).get("lang")

    def handle_endtag(self, tag):
        self._in_code = False

    def handle_data(self, data):
        if not self._in_code:
            self.prose += data
        else:
            (self.charts if self._language == "mermaid" else self.code).append(data)


def draw(chart, directory):
    """The `labels`, the number of `edges`, and the HTML `tags` inside the labels."""
    page = directory / "chart.html"
    page.write_text(PAGE % (ROOT / ".cache/mermaid/mermaid.min.js", json.dumps(chart)))
    flags = ["--headless", "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run", "--virtual-time-budget=60000"]
    flags += ["--disable-background-networking", "--disable-component-update", f"--user-data-dir={directory}/chromium"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    dom = run("chromium", *flags, "--dump-dom", page.as_uri(), timeout=300)
    return json.loads(unquote(html.unescape(re.search("<title>(.*?)</title>", dom)[1])))

"""docs/migration.md and the differential suite must list the same differences."""

from compatibility import cases
from support import ROOT

# Rows that one task's writes and result cannot show.
NOT_COMPARED = {
    # These are about time and reads. tests/scenarios has them, on a simulated clock.
    "Deadline",
    "Polling",
    # It depends on the version of Ansible; see tests/collection.
    "`started`, `finished`",
    # awx.awx would leave the simulator.
    "No host",
    "Redirects",
    # It takes a second user, or files outside the test's directory.
    "Config files",
    # The transport's own tests have these.
    "Proxies",
    "Certificates",
}


def rows():
    page = (ROOT / "docs/migration.md").read_text()
    section = page.split("\n## Differences\n")[1].split("\n## ")[0]
    return [line.split("|")[1].strip() for line in section.splitlines() if line.startswith("| ")]


def test_every_allowance_names_a_row_and_every_row_is_shown_by_a_case():
    allowed = {row for group in cases.GROUPS for case in cases.load(group) for row in case.differs}
    assert not allowed & NOT_COMPARED
    assert sorted(row for row in rows() if row != "Topic") == sorted(allowed | NOT_COMPARED)

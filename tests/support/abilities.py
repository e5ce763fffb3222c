"""What some controllers can do and others cannot, each known by a field, and the objects that test it."""

from typing import Any

import yaml

from support import ROOT
from support.api import Api

FILES = ROOT / "tests/playbooks/files"


def on_simulator(mode: str) -> dict[str, bool]:
    return dict.fromkeys(yaml.safe_load((FILES / "abilities.yml").read_text()), mode == "ascender")


def on_controller(api: Api) -> dict[str, bool]:
    fields = {*api.fields("workflow_approvals"), *api.fields("workflow_job_nodes")}
    fields |= {kind for kind, _ in api.fields("inventories")["kind"]["choices"]}
    fields |= {name for name, value in api.get("settings/jobs").items() if value is True}
    return {name: name in fields for name in yaml.safe_load((FILES / "abilities.yml").read_text())}


def objects(abilities: dict[str, bool]) -> dict[str, Any]:
    """The scenario for a controller with these abilities."""
    scenario: dict[str, Any] = yaml.safe_load((FILES / "objects.yml").read_text())
    for name, sections in yaml.safe_load((FILES / "abilities.yml").read_text()).items():
        for section, entries in sections.items() if abilities[name] else ():
            scenario[section] += entries
    return scenario

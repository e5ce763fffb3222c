"""Seeded random workflows, as a scenario, whose templates, nodes and launches compete for each launch value."""

from random import Random
from typing import Any

Entry = dict[str, Any]

PROMPTS = ("inventory", "limit", "scm_branch", "variables")
BRANCHES = ("main", "HEAD")
# The playbook `build` leaves this artifact.
ARTIFACT = "version"
VARIABLES = (ARTIFACT, "region", "tier", "pin")
MAX_DEPTH = 2


class Workflows:
    def __init__(self, prefix: str, count: int, limits: tuple[str, ...]) -> None:
        self._prefix, self._limits = prefix, limits
        self._templates: list[Entry] = []
        self._workflows: list[Entry] = []
        self._inventories = [f"{prefix}east", f"{prefix}west"]
        self.launches: dict[str, Entry] = {}
        for seed in range(count):
            self._random = Random(seed)
            workflow = self._workflow(str(seed), depth=0)
            self.launches[workflow["name"]] = self._accepted_values(workflow, "launch", 0.7)

    def scenario(self) -> Entry:
        east, west = self._inventories
        common = {"children": {"prod": ["web", "db"]}, "disabled": ["old1"]}
        return {
            "version": 1,
            "organizations": [f"{self._prefix}org"],
            "projects": [{"name": f"{self._prefix}project"}],
            "inventories": [
                {"name": east, "hosts": ["web1", "web2", "db1"], "groups": {"web": ["web1", "web2"], "db": ["db1"]}}
                | common,
                {"name": west, "hosts": ["web1", "db2", "edge"], "groups": {"web": ["old1", "web1"], "db": ["db2"]}}
                | common,
            ],
            "job_templates": self._templates,
            "workflows": self._workflows,
        }

    def _some(self, items: tuple[str, ...], share: float) -> list[str]:
        return [item for item in items if self._random.random() < share]

    def _values(self, prompts: list[str], variables: list[str], origin: str) -> Entry:
        """Each variable's value names where it was set."""
        choices = {"inventory": self._inventories, "limit": self._limits, "scm_branch": BRANCHES}
        values: Entry = {key: self._random.choice(choices[key]) for key in prompts if key in choices}
        # Another branch makes a real job sync its project, which doubles its time.
        if self._random.random() < 0.6:
            values.pop("scm_branch", None)
        return values | ({"extra_vars": {name: f"{name} of {origin}" for name in variables}} if variables else {})

    def _accepted_values(self, template: Entry, origin: str, share: float) -> Entry:
        asked = tuple(question["variable"] for question in template["survey"])
        variables = self._some(VARIABLES if "variables" in template["ask"] else asked, share / 1.5)
        return self._values(self._some(tuple(template["ask"]), share), variables, origin)

    def _template(self, name: str) -> Entry:
        survey = []
        for variable in self._some(VARIABLES, 0.25):
            question = {"variable": variable, "type": "password" if variable == "pin" else "text"}
            survey.append(question | ({"default": f"default of {name}"} if self._random.random() < 0.7 else {}))
        own = self._values(self._some(PROMPTS, 0.3), self._some(VARIABLES[:-1], 0.35), name)
        return {"name": self._prefix + name, "ask": self._some(PROMPTS, 0.65), "survey": survey, **own}

    def _job_template(self, label: str) -> Entry:
        playbook, run = self._random.choice([("build", {"artifacts": {ARTIFACT: "1.2.3"}}), ("smoke", {})])
        inventory = self._random.choice(self._inventories)
        template = {"inventory": inventory, "run": {"duration": 0.1, **run}, **self._template(f"{playbook}-{label}")}
        self._templates.append(template)
        return template

    def _workflow(self, label: str, depth: int) -> Entry:
        workflow, nodes = self._template(f"flow-{label}"), []
        for number in range(self._random.choice((1, 1, 2) if depth else (1, 2, 2, 3))):
            inner = f"{label}.{number}"
            if depth < MAX_DEPTH and self._random.random() < 0.35:
                kind, template = "workflow", self._workflow(inner, depth + 1)
            else:
                kind, template = "job_template", self._job_template(inner)
            values = self._accepted_values(template, f"node {inner}", 0.4)
            if nodes and self._random.random() < 0.7:
                edge = self._random.choice(("always", "always", "success"))
                self._random.choice(nodes).setdefault(edge, []).append(f"n{number}")
            nodes.append({"identifier": f"n{number}", kind: template["name"], **values})
        self._workflows.append(workflow | {"nodes": nodes})
        return workflow

"""Our options beside those of awx.awx 24.6.1, as `ansible-doc` shows both."""

import json

import yaml

from compatibility.cases import LOOKUP, MODULES
from support.collection import environment, run

# The rows "Alternatives" and "No source" of docs/migration.md.
NO_LONGER_REQUIRED = [
    "inventory_source_update.name",
    "job_launch.name",
    "job_wait.job_id",
    "workflow_approval.name",
    "workflow_approval.workflow_job_id",
    "workflow_launch.name",
    "workflow_node_wait.name",
]
# awx.awx documents these defaults and never applies them, as the bodies in the differential suite show.
UNAPPLIED_DEFAULTS = ["bulk_job_launch.jobs.extra_data", "bulk_job_launch.jobs.job_slice_count"]


def documented_options(ansible, collection):
    """Every option and sub-option, by its dotted path."""
    names = [f"{collection}.{module}" for module in MODULES]
    pages = json.loads(run(ansible.bin / "ansible-doc", "--json", *names, env=ansible.environment))
    assert sorted(pages) == sorted(names)

    def walk(options, prefix):
        for name, option in options.items():
            yield f"{prefix}.{name}", option
            yield from walk(option.get("suboptions", {}), f"{prefix}.{name}")

    return dict(pair for module, name in zip(MODULES, names) for pair in walk(pages[name]["doc"]["options"], module))


def traits(option):
    default = option.get("default")
    if option.get("type") == "bool" and isinstance(default, str):
        default = yaml.safe_load(default)
    return {
        "type": option.get("type", "str"),
        "elements": option.get("elements"),
        "default": default,
        "choices": set(option.get("choices", [])),
        "required": option.get("required", False),
    }


def test_no_option_is_missing_or_different(ansible):
    ansible.add_awx()
    theirs, ours = documented_options(ansible, "awx.awx"), documented_options(ansible, "bide.awx")
    assert len(MODULES) == 13
    assert "bulk_job_launch.jobs.unified_job_template" in theirs
    assert set(theirs) - set(ours) == set()

    for path in NO_LONGER_REQUIRED:
        assert theirs[path].pop("required")
    for path in UNAPPLIED_DEFAULTS:
        del theirs[path]["default"]
    different = {
        f"{path}: {trait}": (value, traits(ours[path])[trait])
        for path, option in theirs.items()
        for trait, value in traits(option).items()
        if value != traits(ours[path])[trait]
    }
    assert different == {}

    def aliases(options):
        return {(path, alias) for path, option in options.items() for alias in option.get("aliases", [])}

    assert aliases(theirs) - aliases(ours) == set()


def test_the_lookup_has_every_option(ansible):
    def options(collection):
        command = ansible.bin / "ansible-doc", "--json", "-t", "lookup", f"{collection}.{LOOKUP}"
        [page] = json.loads(run(*command, env=ansible.environment)).values()
        entries = page["doc"]["options"].items()
        return {name: it.get("default") for first, it in entries for name in [first, *it.get("aliases", [])]}

    ansible.add_awx()
    theirs, ours = options("awx.awx"), options("bide.awx")
    # The plugin renames these, and its description lists them.
    assert set(theirs) - set(ours) == {"host", "username", "password", "verify_ssl"}
    assert {name: default for name, default in theirs.items() if default != ours.get(name)} == {}


def test_every_tower_name_leads_to_the_same_module(collection):
    def redirects(root):
        routes = yaml.safe_load((root / "meta/runtime.yml").read_text())["plugin_routing"]["modules"]
        targets = {name: route.get("redirect", "").rpartition(".")[2] for name, route in routes.items()}
        return {name: module for name, module in targets.items() if module in MODULES}

    theirs = redirects(environment("awx") / "ansible_collections/awx/awx")
    assert theirs
    assert redirects(collection.root) == theirs

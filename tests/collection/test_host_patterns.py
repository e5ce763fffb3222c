"""For seeded random inventories and limits, a plan has the hosts that `ansible --list-hosts` lists, or none."""

import json
import os
import subprocess
from collections import Counter
from random import Random

import pytest

from support import ROOT
from support.collection import environment

LIMITS_PER_INVENTORY = 50
INVENTORIES = int(os.environ.get("BIDE_PATTERNS", "200")) // LIMITS_PER_INVENTORY
HOSTS = [
    *("web1", "web2", "web10", "Web3", "db1", "db-2", "db_3", "app.example.com", "app2.example.com", "prod", "a"),
    *("10.0.0.1", "10.0.0.12", "fe80::1", "2001:db8::7", "::1", "localhost", "127.0.0.1", "web4:2222", "über"),
]
GROUPS = ["web", "db", "prod", "staging", "eu", "eu-west", "web_old", "a.b", "empty"]
WILDCARDS = ["*", "web*", "*1", "web?", "*.example.com", "10.0.*", "[dw]*", "web[12]*", "db[!1]*", "*_*", "e*", "?"]
EXPRESSIONS = ["~web", r"~web\d$", "~(web|db)1", r"~.*\.com", "~^[a-d]", r"~web\d{2}", "~eu$", "~[", "~(?i)WEB", "~"]
SUBSCRIPTS = ["[0]", "[1]", "[-1]", "[0:1]", "[1:]", "[1:2]", "[0-1]", "[9]", "[2:1]", "[-2]", "[0:0]", "[:1]"]
OTHERS = ["all", "ungrouped", "prdo", "web9", "localhost", "127.0.0.1", "::1", "web1:22", "[fe80::1]:22", "web[1:2]"]


def random_inventory(random):
    hosts, groups = random.sample(HOSTS, random.randint(0, 14)), random.sample(GROUPS, random.randint(0, 7))
    members = {group: [host for host in hosts if random.random() < 0.3] for group in groups}
    children = {group: [it for it in groups[at + 1 :] if random.random() < 0.25] for at, group in enumerate(groups)}
    disabled = [host for host in hosts if random.random() < 0.15]
    enabled = [host for host in hosts if host not in disabled]
    return {"name": "Random", "hosts": enabled, "disabled": disabled, "groups": members, "children": children}


def random_limit(random, inventory):
    own = [*inventory["hosts"], *inventory["disabled"], *inventory["groups"]] or OTHERS

    def term():
        [names] = random.choices([own, GROUPS, HOSTS, WILDCARDS, EXPRESSIONS, OTHERS], [8, 2, 1, 3, 2, 3])
        operator = random.choice(["", "", "", "!", "&"])
        return operator + random.choice(names) + (random.choice(SUBSCRIPTS) if random.random() < 0.15 else "")

    separator = random.choice([",", ",", ":", ":", ", ", " "])
    return separator.join(term() for _ in range(random.choice([1, 1, 2, 2, 3, 4]))) + random.choice([""] * 9 + [","])


def planned_hosts(collection, simulate, inventory, limits):
    """Also gives the inventory as a job gets it."""
    nodes = [{"identifier": str(at), "job_template": "Any", "limit": limit} for at, limit in enumerate(limits)]
    templates = {"job_templates": [{"name": "Any", "ask": ["limit"]}], "workflows": [{"name": "All", "nodes": nodes}]}
    sim = simulate({"version": 1, "inventories": [inventory], **templates})
    done = subprocess.run(
        [collection.bide, "plan", "All", "--json"], env=sim.environment, capture_output=True, check=False
    )
    hosts = {node["path"]: node["hosts"] for node in json.loads(done.stdout)["plan"]["nodes"]}
    return [hosts[node["identifier"]] for node in nodes], sim.call("GET", "/api/v2/inventories/1/script/")


def listed_hosts(directory, content, limits):
    (directory / "hosts.json").write_text(json.dumps({**content, "_meta": {"hostvars": {}}}))
    script = directory / "hosts"
    script.write_text(f"#!/bin/sh\nexec cat '{directory}/hosts.json'\n")
    script.chmod(0o755)
    command = [environment("dev") / "bin/python", "-m", "support.list_hosts", script]
    variables = {"PATH": os.defpath, "HOME": str(directory), "LC_ALL": "C.UTF-8", "PYTHONPATH": str(ROOT / "tests")}
    done = subprocess.run(
        command, input=json.dumps(limits), env=variables, cwd=directory, capture_output=True, text=True, check=False
    )
    assert len(done.stdout.splitlines()) == len(limits), done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.parametrize("seed", range(INVENTORIES))
def test_a_plan_agrees_with_ansible(collection, simulate, tmp_path, seed):
    random = Random(seed)
    inventory = random_inventory(random)
    limits = [random_limit(random, inventory) for _ in range(LIMITS_PER_INVENTORY)]
    planned, content = planned_hosts(collection, simulate, inventory, limits)
    known = {limit: hosts for limit, hosts in zip(limits, planned) if hosts is not None}
    listed = listed_hosts(tmp_path, content, list(known))

    print(dict(Counter("unknown" if hosts is None else "hosts" if hosts else "no host" for hosts in planned)))
    assert known == {limit: sorted(hosts) for limit, hosts in zip(known, listed)}, content
    assert planned.count(None) < len(limits) / 2

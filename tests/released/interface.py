"""What a user can see of the interface, as statements that stay true when a later release only adds to it."""

import json
import os
import shlex
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from support.collection import Collection, environment, run
from support.simulator import Simulator, wait_until

Json = dict[str, Any]
# The keys below these are the user's or the controller's.
FOREIGN = ("artifacts", "hosts", "job_data", "results", "response")


def type_of(entry: Json) -> str:
    return f"list of {entry['elements']}" if "elements" in entry else str(entry["type"])


def option_facts(options: Json, parent: str = "") -> Iterator[str]:
    for name, option in options.items():
        subject = f"option {parent}{name}"
        yield f"{subject} is {type_of(option)}"
        yield f"{subject} defaults to {json.dumps(option.get('default'))}"
        yield from (f"{subject} has the alias {alias}" for alias in option.get("aliases", ()))
        yield from (f"{subject} takes {choice}" for choice in option.get("choices", ["any value"]))
        if not option.get("required"):
            yield f"{subject} is optional"
        yield from option_facts(option.get("suboptions", {}), f"{parent}{name}.")


def return_facts(keys: Json, parent: str = "") -> Iterator[str]:
    for name, key in keys.items():
        yield f"result {parent}{name} is {type_of(key)}"
        yield from return_facts(key.get("contains", {}), f"{parent}{name}.")


def module_facts(collection: Collection, modules: list[str], home: Path) -> dict[str, set[str]]:
    """From `ansible-doc`, whose pages are generated from the option tables."""
    variables = {**os.environ, "ANSIBLE_HOME": str(home), "ANSIBLE_COLLECTIONS_PATH": str(collection.collections_path)}
    names = [f"bide.awx.{module}" for module in modules]
    pages = json.loads(run(environment("dev") / "bin/ansible-doc", "--json", *names, env=variables))
    routing = yaml.safe_load((collection.root / "meta/runtime.yml").read_text())
    redirects = routing["plugin_routing"]["action"].items()
    return {
        module: {
            *option_facts(pages[name]["doc"]["options"]),
            *return_facts(pages[name]["return"]),
            *(f"is also called {alias}" for alias, route in redirects if route["redirect"] == name),
            *(f"is in the group {group}" for group, members in routing["action_groups"].items() if module in members),
        }
        for module, name in zip(modules, names)
    }


def shape(value: Any, path: str = "") -> Iterator[str]:
    """Each key below `value` by its path, and again with its type unless it is null."""
    if isinstance(value, list):
        for item in value:
            yield from shape(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}{key}"
            if item is not None:
                yield f"{path}{key}={type(item).__name__}"
            if key not in FOREIGN:
                yield from shape(item, f"{path}{key}.")


def perform(bide: Path, line: str, sim: Simulator, home: Path, interrupt: bool) -> tuple[int, Json, list[Json]]:
    """The exit code, the result and the events of one command. `EVENTS` in it stands for a file."""
    events = home / "events.jsonl"
    events.write_text("")
    words = [str(events) if word == "EVENTS" else word for word in shlex.split(line)]
    with subprocess.Popen([bide, *words, "--json"], stdout=subprocess.PIPE, cwd=home, env=sim.environment) as process:
        if interrupt:
            wait_until(lambda: '"status"' in events.read_text())
            process.send_signal(signal.SIGTERM)
        result = json.loads(process.communicate(timeout=300)[0])
    return process.returncode, result, [json.loads(event) for event in events.read_text().splitlines()]

"""What a task did, in a form that can be compared between two simulators."""

import json
import re

from compatibility.cases import IGNORED_KEYS

ABSENT = "(absent)"
# What Ansible puts before a lookup's own error.
LOOKUP_FAILED = re.compile(r"^.*The lookup plugin '[\w.]+' failed: ", re.DOTALL)
TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z")


def observe(result, sim):
    """The result's keys, and `writes`: the requests that change something."""
    seen = {key: value for key, value in result.items() if key not in IGNORED_KEYS and not key.startswith("_ansible")}
    if "msg" in seen:
        seen["msg"] = LOOKUP_FAILED.sub("", seen["msg"])
    _check_times(seen, sim)
    seen["writes"] = [_write(request) for request in sim.writes()]
    return _without_clock(seen)


def _check_times(seen, sim):
    """Two simulators have two clocks, so a time of the task's run is compared with what its own simulator says."""
    runs = sim.runs(id=seen.get("id"))
    if not runs:
        return
    sim.call("DELETE", "/_sim/faults")
    base = "/api/controller/v2/" if "apis" in sim.call("GET", "/api/") else "/api/v2/"
    truth = sim.call("GET", f"{base}{runs[0]['type']}s/{runs[0]['id']}/")
    for key in ("started", "finished"):
        if seen.get(key) is not None:
            assert seen[key] == truth[key], f"`{key}` is not the run's"
    if seen.get("finished"):
        assert seen["elapsed"] == truth["elapsed"], "`elapsed` is not the run's"


def _write(request):
    body = request["body"] or {}
    if isinstance(body.get("extra_vars"), str):
        body["extra_vars"] = {"as JSON text": json.loads(body["extra_vars"])}
    # awx.awx leaves the slash off an approval's path, which the controller takes either way.
    return {"to": f"{request['method']} {request['path'].rstrip('/')}/", "body": body}


def _without_clock(value, key=None):
    if isinstance(value, dict):
        return {name: _without_clock(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_without_clock(item) for item in value]
    if key == "elapsed" and isinstance(value, float):
        return "(seconds)"
    return "(time)" if isinstance(value, str) and TIME.fullmatch(value) else value


def differences(theirs, ours, whole=()):
    """Our value for each of awx.awx's fields that we give differently. Keys that only we have are no difference.

    A field's name is its dotted path. Those in `whole` are not taken apart.
    """
    found = dict(_differences(theirs, ours, "", whole))
    if "msg" in found and str(found["msg"]).startswith(theirs["msg"]):
        del found["msg"]
    return found


def _differences(theirs, ours, path, whole):
    if path in whole and theirs != ours:
        yield path, ours
    elif isinstance(theirs, dict) and isinstance(ours, dict):
        # Inside a field, as in a request's body, a key too many does count.
        for key in {**theirs, **ours} if path else theirs:
            pair = theirs.get(key, ABSENT), ours.get(key, ABSENT)
            yield from _differences(*pair, f"{path}.{key}".lstrip("."), whole)
    elif isinstance(theirs, list) and isinstance(ours, list) and len(theirs) == len(ours):
        for index, pair in enumerate(zip(theirs, ours)):
            yield from _differences(*pair, f"{path}.{index}", whole)
    elif theirs != ours or isinstance(theirs, bool) != isinstance(ours, bool):
        yield path, ours


class Like:
    """Equal to the expected value, where "…" stands for any value, or for any part of a text."""

    def __init__(self, expected):
        self.expected = expected

    def __eq__(self, actual):
        expected = self.expected
        if expected == "…":
            return actual != ABSENT
        if isinstance(expected, str) and isinstance(actual, str):
            return bool(re.fullmatch(".*".join(map(re.escape, expected.split("…"))), actual, re.DOTALL))
        if isinstance(expected, dict):
            return actual == {key: Like(item) for key, item in expected.items()}
        if isinstance(expected, list):
            return actual == [Like(item) for item in expected]
        return actual == expected

    def __repr__(self):
        return repr(self.expected)

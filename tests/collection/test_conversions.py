"""The table that our conversions are tested against is what Ansible's own validators do."""

import json

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from support import ROOT


def test_ansible_converts_as_the_table_says(monkeypatch):
    monkeypatch.setenv("HOME", "/home/me")
    monkeypatch.setenv("HOST", "awx")
    cases = json.loads((ROOT / "module_utils/protocol/tests/protocol/conversions.json").read_text())
    assert cases
    for case in cases:
        option = {"type": case["type"], **({"elements": "str"} if case["type"] == "list" else {})}
        result = ArgumentSpecValidator({"x": option}).validate({"x": case["given"]})
        converted = None if result.error_messages else json.loads(json.dumps(result.validated_parameters["x"]))
        assert converted == case.get("becomes"), case

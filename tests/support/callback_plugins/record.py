"""Appends each task's result to the file in BIDE_TEST_RECORD, as a line of JSON."""

import json
import os
import time

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "record"

    def _record(self, outcome, **flags):
        # From core 2.19 the attributes are public, and warnings travel beside the result.
        if hasattr(outcome, "result"):
            task, host, result = outcome.task, outcome.host, dict(outcome.result)
            result["warnings"] = [warning.event.msg for warning in outcome.warnings]
        else:
            task, host, result = outcome._task, outcome._host, dict(outcome._result)
        result = {"warnings": [], **result, "failed": False, "skipped": False, **flags}
        entry = {"task": task.name, "host": host.name, "time": time.time(), "result": result}
        with open(os.environ["BIDE_TEST_RECORD"], "a") as record:
            print(json.dumps(entry, default=str), file=record)

    def v2_runner_on_ok(self, result):
        self._record(result)

    def v2_runner_on_failed(self, result, ignore_errors=False):
        self._record(result, failed=True)

    def v2_runner_on_unreachable(self, result):
        self._record(result, failed=True)

    def v2_runner_on_skipped(self, result):
        self._record(result, skipped=True)

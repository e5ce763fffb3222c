"""A stdout callback that prints one JSON document at the end, as ansible.posix.json does."""

import json

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "json_document"

    def v2_playbook_on_stats(self, stats):
        self._display.display(json.dumps({"ok": sum(stats.ok.values())}))

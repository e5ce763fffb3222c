"""Makes Ansible's short-lived processes start faster in tests."""

import contextlib
import gc

# They end before garbage matters.
gc.set_threshold(200_000)

# A Python module then imports Ansible's code from the installed, compiled copy. Its own is source in a zip file.
with contextlib.suppress(ImportError):
    import ansible.module_utils  # noqa: F401

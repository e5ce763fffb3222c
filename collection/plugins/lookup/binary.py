# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: binary
short_description: Find the programs that come with the collection
version_added: 0.1.0
author:
  - The bide contributors (!UNKNOWN)
description:
  - Gives the path of the C(bide) command or of the C(bide-sim) simulator on the control node.
  - If the collection holds no binary for this platform, the first use builds one with cargo.
options:
  _terms:
    description: The programs to find.
    type: list
    elements: str
    required: true
    choices: [bide, bide-sim]
"""

EXAMPLES = r"""
- name: Show the version of the command line
  ansible.builtin.command:
    argv: ["{{ lookup('bide.awx.binary', 'bide') }}", --version]
  changed_when: false
  delegate_to: localhost
"""

RETURN = r"""
_raw:
  description: One absolute path for each program.
  type: list
  elements: path
"""

from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..plugin_utils import binaries
from ..plugin_utils.lookup import say


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: dict[str, Any] | None = None, **kwargs: Any) -> list[str]:
        for term in terms:
            if term not in binaries.PACKAGES:
                raise AnsibleLookupError(f"bide.awx has no program '{term}'. It has {' and '.join(binaries.PACKAGES)}.")
        try:
            return [str(binaries.find(term, binaries.this_platform(), say)) for term in terms]
        except binaries.NoBinaryError as error:
            raise AnsibleLookupError(str(error)) from error

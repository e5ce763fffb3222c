#!/usr/bin/env bash
# Runs a command as act's tests need it. It needs root, and changes nothing outside the command's own namespaces.
# usage: isolate.sh COMMAND...
#
# - The network has only loopback, because act and Chromium try outside addresses whatever their flags say.
# - No terminal can be opened. act then gives a step pipes, as GitHub does. With a terminal, it often loses
#   the last lines of a step that fails.
set -euo pipefail

exec unshare --net --mount sh -ec 'ip link set lo up; mount --bind /dev/null /dev/ptmx; exec "$@"' isolate "$@"

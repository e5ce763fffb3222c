"""usage: python -m benchmarks [--live] [MEASURE...]

Prints a Markdown table.
"""

import contextlib
import sys
import tempfile
from pathlib import Path

import pytest

from benchmarks import (
    batches,
    controller,
    cpu,
    crowd,
    delay,
    hosts,
    large_values,
    long_waits,
    memory,
    pacing,
    plans,
    short_waits,
)
from benchmarks.bench import Bench
from benchmarks.table import HEAD

# On the simulator, `pacing` has the long waits and the crowds, on a simulated clock.
SIMULATED = [short_waits, pacing, delay, cpu, memory, large_values, batches, plans, hosts]
LIVE = [short_waits, long_waits, crowd, delay, cpu, memory]


def main(arguments):
    names, is_live = [word for word in arguments if word != "--live"], "--live" in arguments
    measures = {module.__name__.partition(".")[2]: module for module in (LIVE if is_live else SIMULATED)}
    if unknown := set(names) - set(measures):
        sys.exit(f"There is no measure {', '.join(sorted(unknown))}. Choose from {', '.join(measures)}.")
    with contextlib.ExitStack() as cleanup:
        real = controller.real(cleanup) if is_live else None
        print(HEAD, flush=True)
        for name in names or measures:
            with tempfile.TemporaryDirectory() as directory, Bench(Path(directory), real) as bench:
                for row in measures[name].measure(bench):
                    print(row, flush=True)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except pytest.UsageError as error:
        sys.exit(str(error))

"""usage: python -m benchmarks [MEASURE...]

Prints a Markdown table. A missed target is reported, and is no error.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks import batches, cpu, delay, memory, pacing
from benchmarks.bench import Bench
from benchmarks.table import HEAD

MEASURES = {"cpu": cpu, "memory": memory, "delay": delay, "pacing": pacing, "batches": batches}


def main(names):
    if unknown := set(names) - set(MEASURES):
        sys.exit(f"There is no measure {', '.join(sorted(unknown))}. Choose from {', '.join(MEASURES)}.")
    print(HEAD, flush=True)
    for name in names or MEASURES:
        with tempfile.TemporaryDirectory() as directory, Bench(Path(directory)) as bench:
            for row in MEASURES[name].measure(bench):
                print(row, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

"""The rows of the report."""

from dataclasses import dataclass

HEAD = "| Measure | bide.awx | Beside | Ratio |\n|---|---|---|---|"


@dataclass(frozen=True)
class Row:
    measure: str
    ours: str
    beside: str = ""
    ratio: str = ""

    def __str__(self):
        return f"| {self.measure} | {self.ours} | {self.beside} | {self.ratio} |"


def milliseconds(seconds):
    return f"{seconds * 1000:,.{1 if seconds < 0.1 else 0}f} ms"


def megabytes(size):
    return f"{size / 1e6:.1f} MB"


def fraction(measure, unit, ours, theirs):
    """Ours as a fraction of awx.awx's."""
    return Row(measure, unit(ours), f"awx.awx {unit(theirs)}", f"1/{theirs / ours:.3g}")


def multiple(measure, unit, ours, name, theirs):
    """Ours as a multiple of what `name` takes."""
    return Row(measure, unit(ours), f"{name} {unit(theirs)}", f"{ours / theirs:.3g}x")

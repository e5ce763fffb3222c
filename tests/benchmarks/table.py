"""The rows of the report."""

from dataclasses import dataclass

HEAD = "| Measure | bide.awx | Beside | Ratio | Target |\n|---|---|---|---|---|"


@dataclass(frozen=True)
class Row:
    measure: str
    ours: str
    beside: str = ""
    ratio: str = ""
    target: str = ""
    is_met: bool = True

    def __str__(self):
        verdict = self.target and f"{self.target}: {'met' if self.is_met else '**missed**'}"
        return f"| {self.measure} | {self.ours} | {self.beside} | {self.ratio} | {verdict} |"


def milliseconds(seconds):
    return f"{seconds * 1000:,.{1 if seconds < 0.1 else 0}f} ms"


def megabytes(size):
    return f"{size / 1e6:.1f} MB"


def fraction(measure, unit, ours, theirs, at_most_one_in):
    """Ours as a fraction of awx.awx's."""
    one_in = theirs / ours
    ratio, target = f"1/{one_in:.3g}", f"1/{at_most_one_in}"
    return Row(measure, unit(ours), f"awx.awx {unit(theirs)}", ratio, target, one_in >= at_most_one_in)


def multiple(measure, unit, ours, name, theirs, at_most):
    """Ours as a multiple of what `name` takes."""
    times = ours / theirs
    return Row(measure, unit(ours), f"{name} {unit(theirs)}", f"{times:.3g}x", f"{at_most}x", times <= at_most)

"""A mean over seeds, with its 95% interval."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

from scipy.special import stdtrit


class Interval(NamedTuple):
    """`margin` is half the interval's width by Student's t; None with one seed."""

    mean: float
    margin: float | None

    def __str__(self) -> str:
        return _short(self.mean) + ("" if self.margin is None else f" ± {_short(self.margin, 2)}")


def interval(values: Sequence[float | None]) -> Interval | None:
    """None if any value is missing, as a mean of the runs that recovered would flatter a router."""
    known = [value for value in values if value is not None]
    if not known or len(known) < len(values):
        return None
    if len(known) == 1:
        return Interval(known[0], None)
    error = statistics.stdev(known) / len(known) ** 0.5
    return Interval(statistics.fmean(known), float(stdtrit(len(known) - 1, 0.975)) * error)


def _short(value: float, digits: int = 4) -> str:
    if value < 0:
        return "-" + _short(-value, digits)
    if value >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    return f"{value:.{digits}g}" if value >= 1e-4 or not value else "<0.0001"

# cython: boundscheck=False, wraparound=False, overflowcheck=False
"""Picks among things of unequal weights."""

from typing import Any

import numpy as np

PICKS = 2**32


def picked(running: Any, points: Any, last: Any = None) -> tuple[Any, Any]:
    """Which of these running totals each point falls under, and its place within that one, out of `PICKS`."""
    found = np.empty((2, len(points)), np.int64)
    last = np.full(len(points), np.searchsorted(running, running[len(running) - 1])) if last is None else last
    _pick(running.data, points.data, last.data, found.data, PICKS - 1)
    return found[0], found[1]


def _pick(running: Any, points: Any, last: Any, found: Any, last_place: float) -> None:
    """A binary search with no branch, as random points would make numpy's guess wrong at every other step."""
    for index in range(len(points)):
        point, row, left = points[index], 0, len(running)
        while left > 1:
            half = left >> 1
            row, left = row + half * (running[row + half - 1] <= point), left - half
        row = min(row, last[index])
        start = running[row - 1] if row else 0.0
        within = (point - start) / max(running[row] - start, 1e-300)
        found[0, index], found[1, index] = row, int(min(max(within, 0.0), 1.0) * last_place)

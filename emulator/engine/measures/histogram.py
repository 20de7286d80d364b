"""Distributions in bounded memory."""

import math
from collections import Counter
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from emulator.engine.measures.summary_types import Distribution

Integers: TypeAlias = NDArray[np.int64]

# Buckets 0.1% wide, up to the largest 64-bit value.
_BUCKETS_PER_E = 1_000
_BUCKETS = 44 * _BUCKETS_PER_E
_LEAST_TO_SORT = 20_000


def exact_products(values: Integers, counts: Integers) -> Integers:
    """As Python's own integers if their sum could overflow."""
    may_overflow = int(values.max(initial=0)) * int(counts.max(initial=0)) * values.size >= 2**63
    return values.astype(object) * counts.astype(object) if may_overflow else values * counts


def exact_dot(values: Any, counts: Any) -> int:
    """Of two buffers of integers. Compiled, a sum past 64 bits is an error, and is worked out again."""
    total = 0
    try:
        for row in range(len(values)):
            total += values[row] * counts[row]
    except OverflowError:
        return int(exact_products(np.asarray(values), np.asarray(counts)).sum())
    return total


class Histogram:
    """A distribution for each of several groups, such as flows.

    The mean and maximum are exact. A percentile is a value that occurred, at most 0.1% too high.
    """

    def __init__(self) -> None:
        # Of all groups together.
        self.count = 0
        self._totals: Counter[int] = Counter()
        # Only the buckets in use, in order: each one's group and index in one key, count, and largest value.
        self._buckets = np.zeros((3, 0), np.int64)
        self._unsorted: list[Integers] = []
        self._unsorted_size = 0
        # Group 0 is often the only one, and gathers by bucket with no sorting. A largest of -1 is unused.
        self._counts, self._largest = np.zeros(_BUCKETS, np.int64), np.full(_BUCKETS, -1, np.int64)
        self._has_gathered = False

    def add(self, values: Integers, counts: Integers, groups: Integers | int = 0) -> None:
        keys = (np.log1p(values) * _BUCKETS_PER_E).astype(np.int64)
        self.count += int(counts.sum())
        if not np.any(groups):
            _gather(keys.data, counts.data, values.data, self._counts.data, self._largest.data)
            self._totals[0] += exact_dot(values.data, counts.data)
            self._has_gathered = True
            return
        self._unsorted.append(np.array([groups * _BUCKETS + keys, counts, values]))
        self._unsorted_size += values.size
        if self._unsorted_size > max(_LEAST_TO_SORT, self._buckets.shape[1]):
            self._sort_in()

    def figures(self, unit: int | None = None, group: int = 0) -> Distribution:
        self._sort_in()
        first, last = np.searchsorted(self._buckets[0], [group * _BUCKETS, (group + 1) * _BUCKETS])
        if not self._buckets[1, first:last].any():
            return Distribution(mean=None, p50=None, p99=None, max=None)
        running, largest = self._buckets[1, first:last].cumsum(), self._buckets[2, first:last]
        count = int(running[-1])
        ranks = [math.ceil(0.5 * count), min(math.ceil(0.99 * count), count)]
        # A value with a count of 0 can still be the maximum.
        values = self._totals[group] / count, *largest[[*np.searchsorted(running, ranks), -1]].tolist()
        mean, p50, p99, most = (value / unit if unit else value for value in values)
        return Distribution(mean=mean, p50=p50, p99=p99, max=most)

    def _sort_in(self) -> None:
        unsorted, self._unsorted = self._unsorted, []
        added, self._unsorted_size = self._unsorted_size, 0
        if self._has_gathered:
            used = np.flatnonzero(self._largest >= 0)
            unsorted.append(np.array([used, self._counts[used], self._largest[used]]))
            self._counts[used], self._largest[used], self._has_gathered = 0, -1, False
        if not any(part.size for part in unsorted):
            return
        both = np.hstack([*unsorted, self._buckets])
        order = both[0].argsort()
        keys, counts, values = both[:, order]
        groups = _firsts(keys // _BUCKETS)
        totals = np.add.reduceat(exact_products(values, counts * (order < added)), groups)
        self._totals.update(dict(zip((keys[groups] // _BUCKETS).tolist(), totals.tolist(), strict=True)))
        firsts = _firsts(keys)
        self._buckets = np.array(
            [keys[firsts], np.add.reduceat(counts, firsts), np.maximum.reduceat(values, firsts)]
        )


def _gather(keys: Any, counts: Any, values: Any, totals: Any, largest: Any) -> None:
    for row in range(len(keys)):
        totals[keys[row]] += counts[row]
        largest[keys[row]] = max(largest[keys[row]], values[row])


def _firsts(ordered: Integers) -> Integers:
    """Where each run of equal values begins."""
    return np.flatnonzero(np.diff(ordered, prepend=-1))

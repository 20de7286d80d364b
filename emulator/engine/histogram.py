"""A distribution in constant memory."""

import math

import numpy as np
from numpy.typing import NDArray

from emulator.engine.summary_types import Distribution

# Buckets 0.1% wide, up to the largest 64-bit value.
_BUCKETS_PER_E = 1_000
_BUCKETS = 44 * _BUCKETS_PER_E


def exact_sum(values: NDArray[np.int64]) -> int:
    """In halves, neither of which can overflow."""
    return (int((values >> 32).sum()) << 32) + int((values & 0xFFFFFFFF).sum())


class Histogram:
    """The mean and maximum are exact. A percentile is a value that occurred, at most 0.1% too high."""

    def __init__(self) -> None:
        self.count = 0
        self.total = 0
        self._counts = np.zeros(_BUCKETS, dtype=np.int64)
        self._largest = np.zeros(_BUCKETS, dtype=np.int64)

    def add(self, values: NDArray[np.int64]) -> None:
        buckets = (np.log1p(values) * _BUCKETS_PER_E).astype(np.intp)
        np.add.at(self._counts, buckets, 1)
        np.maximum.at(self._largest, buckets, values)
        self.count += values.size
        self.total += exact_sum(values)

    def percentile(self, share: float) -> int:
        rank = max(math.ceil(share * self.count), 1)
        return int(self._largest[np.searchsorted(self._counts.cumsum(), rank)])

    def figures(self, unit: int | None = None) -> Distribution:
        if not self.count:
            return Distribution(mean=None, p50=None, p99=None, max=None)
        values = self.total / self.count, self.percentile(0.5), self.percentile(0.99), self.percentile(1)
        mean, p50, p99, most = (value / unit if unit else value for value in values)
        return Distribution(mean=mean, p50=p50, p99=p99, max=most)

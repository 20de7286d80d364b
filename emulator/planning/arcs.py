"""A network as arrays with an entry for each direction of each link."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Indexes = NDArray[np.int64]
Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Arcs:
    """Those of link n are 2n, as it is written, and 2n + 1. Delays are in whole ns."""

    node_count: int
    tails: Indexes
    heads: Indexes
    bandwidths: Floats
    delays: Floats
    # The nodes that never relay.
    hosts: Sequence[int] = ()

    @cached_property
    def _by_tail(self) -> tuple[Indexes, Indexes]:
        order = np.argsort(self.tails, kind="stable")
        return order, np.searchsorted(self.tails[order], np.arange(self.node_count + 1))

    def leaving(self, nodes: Indexes) -> tuple[Indexes, Indexes]:
        """Every arc out of these nodes: the position of its node among them, and the arc."""
        order, firsts = self._by_tail
        owners, places = spread(firsts[nodes], firsts[nodes + 1])
        return owners, order[places]


def spread(starts: Indexes, stops: Indexes) -> tuple[Indexes, Indexes]:
    """Several ranges as one array, with the range that each entry is from."""
    counts = stops - starts
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + (stops - counts.cumsum())[owners]

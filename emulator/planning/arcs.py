"""A network as arrays with an entry for each direction of each link."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from emulator.network.best_routes import Arc, BestRoutes
from emulator.network.packet import REFERENCE_SIZE

Indexes = NDArray[np.int64]
Floats = NDArray[np.float64]
# A link that is filled exactly is not overloaded, whatever the rounding.
FULL = 1 + 1e-9


@dataclass(frozen=True, eq=False)
class Digraph:
    """Each arc runs from its tail to its head."""

    node_count: int
    tails: Indexes
    heads: Indexes

    @cached_property
    def degrees(self) -> Indexes:
        return np.bincount(self.tails, minlength=self.node_count)

    @cached_property
    def first_arcs(self) -> Indexes:
        """With the arcs in order of their tails, node x's run from `first_arcs[x]` up to the next node's."""
        return np.append(0, self.degrees.cumsum())

    @cached_property
    def _by_tail(self) -> Indexes:
        return np.argsort(self.tails, kind="stable")

    def leaving(self, nodes: Indexes) -> tuple[Indexes, Indexes]:
        """Every arc out of these nodes: the position of its node among them, and the arc."""
        owners, places = spread(self.first_arcs[nodes], self.first_arcs[nodes + 1])
        return owners, self._by_tail[places]

    def best_routes(self, costs: Floats, stubs: Sequence[int] = ()) -> BestRoutes:
        """By Dijkstra's algorithm, over the arcs of finite cost. Its links are these arcs."""
        up = np.flatnonzero(np.isfinite(costs))
        columns = (self.tails[up], self.heads[up], up, costs[up])
        return BestRoutes(self.node_count, map(Arc, *(one.tolist() for one in columns)), stubs)


@dataclass(frozen=True, eq=False)
class Arcs(Digraph):
    """Those of link n are 2n, as it is written, and 2n + 1. Delays are in whole ns."""

    bandwidths: Floats
    delays: Floats
    # The nodes that never relay.
    stubs: Sequence[int] = ()
    # That of the packet whose delays these are.
    size: float = REFERENCE_SIZE
    lans: Sequence[int] = ()


def spread(starts: Indexes, stops: Indexes) -> tuple[Indexes, Indexes]:
    """Several ranges as one array, with the range that each entry is from."""
    counts = stops - starts
    owners = np.arange(len(counts)).repeat(counts)
    return owners, np.arange(len(owners)) + (stops - counts.cumsum())[owners]

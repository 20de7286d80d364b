"""Where each node sends traffic, as one graph that the model of rates can follow."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from emulator.planning.arcs import Arcs, Floats, Indexes

# Sums of the same metrics in another order differ by rounding.
TIE = 1 + 1e-12


@dataclass(frozen=True, eq=False)
class Splits:
    """A stop is a node, with the traffic there that is bound for one destination and is routed alike.

    Each next hop has a row: the stop whose it is, its arc, the stop that it leads to, and its share. What the
    shares of a stop leave over has no route.
    """

    nodes: Indexes
    is_destination: NDArray[np.bool_]
    owners: Indexes
    arcs: Indexes
    reached: Indexes
    shares: Floats

    @classmethod
    def by_destination(
        cls, network: Arcs, destinations: Indexes, arcs: Indexes, columns: Indexes, shares: Floats
    ) -> "Splits":
        """Each next hop is towards `destinations[column]`. A stop is node * len(destinations) + column."""
        width, nodes = len(destinations), np.arange(network.node_count)
        owners, reached = (ends[arcs] * width + columns for ends in (network.tails, network.heads))
        is_destination = (nodes[:, None] == destinations).ravel()
        order = np.argsort(owners, kind="stable")
        order = order[~is_destination[owners[order]] & (shares[order] > 0)]
        return cls(
            nodes.repeat(width), is_destination, owners[order], arcs[order], reached[order], shares[order]
        )

    def steps(self, weights: Floats) -> "csr_array[np.float64]":
        """From stop to stop, with a weight for each next hop."""
        return csr_array((weights, (self.owners, self.reached)), shape=(len(self.nodes), len(self.nodes)))

    def worst_ahead(self, by_hop: Floats, joined: Callable[[Floats, Floats], Floats]) -> Floats:
        """For each stop, the most over its paths of the hops' values, added up or otherwise `joined`.

        The next hops must not loop.
        """
        worst = np.zeros(len(self.nodes))
        while True:
            before, worst = worst, worst.copy()
            np.maximum.at(worst, self.owners, joined(by_hop, before[self.reached]))
            if np.array_equal(before, worst):
                return worst


def hop_by_hop(step: Any, start: Floats, most: int) -> Iterator[Floats]:
    """`start`, and then what each further product with `step` leaves, until that is next to nothing."""
    least = 1e-15 * start[start > 0].min(initial=np.inf)
    for _ in range(most):
        yield start
        start = step @ start
        if start.max(initial=0) <= least:
            return


def shortest_splits(network: Arcs, metrics: Floats, destinations: Indexes) -> Splits:
    """Equal shares for the next hops that tie. An arc that is down has an infinite metric."""
    up = np.flatnonzero(np.isfinite(metrics))
    tails, heads = network.tails[up], network.heads[up]
    routes = network.best_routes(metrics, network.stubs)
    distances = np.reshape(
        [routes.costs_to(one) for one in destinations.tolist()], (-1, network.node_count)
    ).T
    own, onward = distances[tails], distances[heads]
    is_used = (metrics[up, None] + onward <= own * TIE) & (onward < own) & np.isfinite(own)
    is_used &= ~np.isin(heads, network.stubs)[:, None] | (heads[:, None] == destinations)
    rows, columns = np.nonzero(is_used)
    stops = tails[rows] * len(destinations) + columns
    return Splits.by_destination(network, destinations, up[rows], columns, 1 / np.bincount(stops)[stops])

"""Cheapest routes by Dijkstra's algorithm, worked out one destination at a time as they are asked for."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra


class Arc(NamedTuple):
    source: int
    target: int
    link: int
    cost: float


class BestRoutes:
    def __init__(self, node_count: int, arcs: Iterable[Arc]) -> None:
        # Of parallel links only the cheapest counts; a sparse matrix would add them up.
        self._cheapest = {(arc.source, arc.target): arc for arc in sorted(arcs, key=lambda arc: -arc.cost)}
        ends = np.array(list(self._cheapest), dtype=np.int32).reshape(-1, 2)
        costs = np.array([arc.cost for arc in self._cheapest.values()], dtype=np.float64)
        # Searching backwards gives one tree per destination, so hop-by-hop forwarding cannot loop on a tie.
        self.backwards = csr_array((costs, (ends[:, 1], ends[:, 0])), shape=(node_count, node_count))
        self._costs: dict[int, NDArray[np.float64]] = {}
        self._next_nodes: dict[int, NDArray[np.int32]] = {}

    def costs_to(self, destination: int) -> NDArray[np.float64]:
        """Each node's least cost to the destination; infinite where there is no route."""
        if destination not in self._costs:
            costs, next_nodes = dijkstra(self.backwards, indices=[destination], return_predecessors=True)
            self._costs[destination], self._next_nodes[destination] = costs[0], next_nodes[0]
        return self._costs[destination]

    def first_link(self, source: int, destination: int) -> int | None:
        """The index of the link on which the best route starts."""
        self.costs_to(destination)
        arc = self._cheapest.get((source, self._next_nodes[destination].item(source)))
        return arc.link if arc else None


class CostTable(dict[int, memoryview]):
    """`[destination][source]` as an int, 0 where there is no route: quick enough to read per packet."""

    def __init__(self, routes: BestRoutes) -> None:
        self._routes = routes

    def __missing__(self, destination: int) -> memoryview:
        costs = self._routes.costs_to(destination)
        row = self[destination] = np.where(np.isfinite(costs), costs, 0).astype(np.int64).data
        return row


def follow_routes(
    cost: NDArray[np.float64], reached: NDArray[np.int64], destinations: range
) -> NDArray[np.float64]:
    """Whole routes from single hops, doubling the hops covered in each round. Infinite where one loops."""
    columns = np.arange(len(destinations))
    cost[destinations, columns], reached[destinations, columns] = 0, destinations
    # As positions in the flattened table, which is several times quicker to index.
    onward, ends = reached * len(columns) + columns, np.array(destinations) * len(columns) + columns
    for _ in range(len(cost).bit_length()):
        if (onward == ends).all():
            break
        cost, onward = cost + cost.take(onward), onward.take(onward)
    return np.where(onward == ends, cost, np.inf)

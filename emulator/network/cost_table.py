"""The least costs between nodes as whole numbers, quick enough to read for each packet."""

import numpy as np

from emulator.network.best_routes import BestRoutes


class _CostsTo:
    __slots__ = ("by_source",)

    def __init__(self, routes: BestRoutes, destination: int) -> None:
        costs = routes.costs_to(destination)
        self.by_source = np.where(np.isfinite(costs), costs, 0).astype(np.int64).data


class CostTable:
    def __init__(self, routes: BestRoutes, node_count: int) -> None:
        self._routes = routes
        self._by_destination: list[_CostsTo | None] = [None] * node_count

    def between(self, source: int, destination: int) -> int:
        """0 where there is no route."""
        costs = self._by_destination[destination]
        if costs is None:
            costs = self._by_destination[destination] = _CostsTo(self._routes, destination)
        return costs.by_source[source]

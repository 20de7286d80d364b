"""The maximum concurrent flow by column generation (Dantzig and Wolfe, 1960), which suits a backbone.

Each commodity shares its traffic among a few trees of paths. A small program finds the best shares and a
price for each server, and the trees that are cheapest at those prices join it. Any shares bound the busiest
load from above and any prices bound it from below, so the answer is proved when the two meet.
"""

import math
from typing import NamedTuple

import numpy as np
from highspy import Highs, HighsModelStatus, simplex_constants
from scipy.sparse import csr_array

from emulator.network.progress import progress
from emulator.planning.arcs import Floats, Indexes
from emulator.planning.lp.concurrent_flow import ConcurrentFlow, Limits, commodities, concurrent_flow, rounded

_GAP, _TOLERANCE = 1e-8, 1e-9
_FIRST_TREES, _MOST_ROUNDS, _PIVOTS_A_ROW = 10, 20, 8
# How much load counts beside the program's prices: only to break ties, and then to keep off busy links.
_LOAD_WEIGHTS = _TOLERANCE, 0.3


class _Trees(NamedTuple):
    """A row for each tree: its commodity, its traffic by arc, and the load that it puts on each server."""

    owners: Indexes
    flows: Floats
    levels: Floats


@progress("solving a linear program")
def flow_by_trees(limits: Limits, demands: Floats, packets: Floats, enough: float = 0) -> ConcurrentFlow:
    """As `concurrent_flow`, but content with any routing whose busiest load is below `enough`."""
    traffic = _Traffic(limits, demands, packets)
    first = [traffic.cheapest(np.ones(len(limits.tails) + len(demands)))]
    if not (total := first[0].levels.sum(axis=0)).any():
        return ConcurrentFlow(math.inf, None)
    while len(first) < _FIRST_TREES:
        first.append(traffic.cheapest(_prices_by_load(total)))
        total += first[-1].levels.sum(axis=0)
    program, lower = _Shares(first, total.max() / len(first)), 0.0
    for _ in range(_MOST_ROUNDS):
        if (solved := program.solve()) is None:
            break
        mix, own_prices = solved
        upper = (levels := mix.levels.sum(axis=0)).max()
        for weight in _LOAD_WEIGHTS:
            trees = traffic.cheapest(prices := own_prices + weight * _prices_by_load(levels))
            lower = max(lower, trees.levels.sum(axis=0) @ prices / prices.sum())
            if upper <= max(lower * (1 + _GAP), enough):
                flows = np.zeros((len(demands), len(limits.tails)))
                np.add.at(flows, traffic.sources, mix.flows / upper)
                return ConcurrentFlow(rounded(1 / upper), flows, own_prices)
            is_cheaper = trees.levels @ prices < mix.levels @ prices * (1 - _TOLERANCE)
            program.add(_Trees(*(part[is_cheaper] for part in trees)))  # type: ignore[arg-type]
    # Where most links fill at once, as in an even mesh, the whole program is the quicker.
    return concurrent_flow(limits, demands, packets, "highs-ipm")


def _prices_by_load(levels: Floats) -> Floats:
    prices: Floats = (levels / levels.max()) ** 3 + 1e-3
    return prices / float(prices.sum())


class _Traffic:
    """Each commodity has a copy of the network, so that one search finds all their trees."""

    def __init__(self, limits: Limits, demands: Floats, packets: Floats) -> None:
        self._limits = limits
        self.sources, self._wanted, packets_each = commodities(limits, demands, packets)
        self._owners = np.arange(len(self.sources))
        firsts = len(demands) * self._owners[:, None]
        self._tails, self._heads = (firsts + limits.tails).ravel(), (firsts + limits.heads).ravel()
        is_passing = limits.tails != self.sources[:, None]
        self._service = is_passing * packets_each[:, None] / limits.service_rates[limits.tails]
        self._is_barred = limits.barred(self.sources)

    def cheapest(self, prices: Floats) -> _Trees:
        """A server's price is for filling it."""
        limits = self._limits
        of_arcs, of_nodes = np.split(prices, [len(limits.tails)])
        costs = of_arcs / limits.capacities + of_nodes[limits.tails] * self._service
        last_arcs = self._last_arcs(np.where(self._is_barred, np.inf, costs).ravel())
        flows, nodes = np.zeros(costs.shape), np.flatnonzero(self._wanted)
        amounts = self._wanted.ravel()[nodes]
        while (is_on_way := last_arcs[nodes] >= 0).any():
            arcs, amounts = last_arcs[nodes[is_on_way]], amounts[is_on_way]
            np.add.at(flows.ravel(), arcs, amounts)
            nodes = self._tails[arcs]
        served = np.bincount(self._tails, (flows * self._service).ravel(), self._wanted.size)
        levels = np.hstack([flows / limits.capacities, served.reshape(self._wanted.shape)])
        return _Trees(self._owners, flows, levels)

    def _last_arcs(self, costs: Floats) -> Indexes:
        """Of the cheapest path to each node, by Bellman and Ford's algorithm. A source has -1."""
        least = np.where(np.arange(self._wanted.shape[1]) == self.sources[:, None], 0, np.inf).ravel()
        last_arcs = np.full(len(least), -1)
        while (arcs := np.flatnonzero((through := least[self._tails] + costs) < least[self._heads])).size:
            np.minimum.at(least, self._heads[arcs], through[arcs])
            best = arcs[through[arcs] == least[self._heads[arcs]]]
            last_arcs[self._heads[best]] = best
        return last_arcs


class _Shares:
    """The program, which starts each time from its last solution. Its loads are in a `unit` near the answer.

    Its unknowns are the busiest load and the trees' shares. It has a row for each server and each commodity.
    """

    def __init__(self, first: list[_Trees], unit: float) -> None:
        self._count, self._servers = count, servers = first[0].levels.shape
        self._trees, self._unit = list[_Trees](), unit
        self._solver = Highs()  # type: ignore[no-untyped-call]
        self._pivots_left = _PIVOTS_A_ROW * (servers + count)
        self._solver.silent()
        self._solver.setOptionValue("presolve", "off")
        self._solver.setOptionValue("simplex_strategy", simplex_constants.kSimplexStrategyPrimal)
        self._solver.setOptionValue("large_matrix_value", math.inf)
        for side in ("primal", "dual"):
            self._solver.setOptionValue(f"{side}_feasibility_tolerance", _TOLERANCE)
        least, most = np.repeat([[-np.inf, 1], [0, 1]], [servers, count], axis=1)
        self._solver.addRows(servers + count, least, most, 0, [], [], np.zeros(0))
        self._solver.addCol(1, 0, np.inf, servers, np.arange(servers), -np.ones(servers))
        for trees in first:
            self.add(trees)

    def add(self, trees: _Trees) -> None:
        self._trees.append(trees)
        new = csr_array(np.hstack([trees.levels / self._unit, np.eye(self._count)[trees.owners]]))
        zeros = np.zeros(len(trees.owners))
        self._solver.addCols(
            len(zeros), zeros, zeros, zeros + np.inf, new.nnz, new.indptr, new.indices, new.data
        )

    def solve(self) -> tuple[_Trees, Floats] | None:
        """Each commodity's best mix of its trees, and the prices. None if they are slow to find."""
        self._solver.setOptionValue("simplex_iteration_limit", max(self._pivots_left, 0))
        self._solver.run()
        self._pivots_left -= self._solver.getInfo().simplex_iteration_count
        if self._solver.getModelStatus() != HighsModelStatus.kOptimal:
            return None
        solution = self._solver.getSolution()
        owners, flows, levels = map(np.concatenate, zip(*self._trees, strict=True))
        # Made exact, so that the bounds hold whatever the solver's rounding.
        shares = np.maximum(solution.col_value[1:], 0)
        mixing = csr_array((shares / np.bincount(owners, shares)[owners], (owners, np.arange(len(owners)))))
        prices = -np.minimum(solution.row_dual[: self._servers], 0)
        return _Trees(np.arange(self._count), mixing @ flows, mixing @ levels), prices

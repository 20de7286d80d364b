"""The linear program for the greatest multiple of some demands that a network can carry.

The solver's tolerances are absolute, and a demand or a link may be a billionth of another. So a commodity is
one source's demands of about one size, and every unknown and every row is in units of its own.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array, hstack, vstack

from emulator.errors import InputError
from emulator.network.progress import progress
from emulator.planning.arcs import Floats, Indexes

# The most that the demands of one commodity differ by: in their amounts, and in the size of their packets.
_BAND, _SIZE_BAND = 1e4, 1.02
_MOST_INTERIOR_STEPS = 200


class Limits(NamedTuple):
    """The arcs that are up, with their `capacities`. `service_rates` are by node, and `stubs` never relay.

    Traffic crosses as few of the `drained` arcs as it can.
    """

    tails: Indexes
    heads: Indexes
    capacities: Floats
    service_rates: Floats
    stubs: Sequence[int]
    drained: Sequence[int] = ()

    def barred(self, sources: Indexes) -> NDArray[np.bool_]:
        """By source and arc, whether its traffic may not go there."""
        is_barred: NDArray[np.bool_] = (self.tails != sources[:, None]) & np.isin(self.tails, self.stubs)
        if not self.drained:
            return is_barred
        steps = np.where(is_barred, np.inf, np.isin(np.arange(len(self.tails)), self.drained))
        fewest = np.where(np.arange(len(self.service_rates)) == sources[:, None], 0, np.inf)
        while ((through := fewest[:, self.tails] + steps) < fewest[:, self.heads]).any():
            np.minimum.at(fewest.T, self.heads, through.T)
        return is_barred | (through > fewest[:, self.heads])


class ConcurrentFlow(NamedTuple):
    """`flows` are each node's own traffic on each arc, at that multiple. None if nothing limits it.

    The arcs and then the nodes have `prices`, and those that have any are full under every best routing.
    """

    multiple: float
    flows: Floats | None
    prices: Floats = np.zeros(0)


@progress("solving a linear program")
def concurrent_flow(
    limits: Limits, demands: Floats, packets: Floats, method: Literal["highs", "highs-ipm"]
) -> ConcurrentFlow:
    """`demands[s, d]` is in the capacities' unit, and must have a path. `packets` is the same in packets."""
    from scipy.optimize import linprog

    tails, heads, nodes = limits.tails, limits.heads, len(demands)
    sources, wanted, packets_each = commodities(limits, demands, packets)
    # A node's service is used by what passes through it, not by what it sends itself.
    is_passing = tails != sources[:, None]
    service = limits.service_rates[tails] / packets_each[:, None]
    widths = np.minimum(limits.capacities, np.where(is_passing, service, np.inf))
    widths[limits.barred(sources)] = 0
    widest, _ = widest_paths(limits, sources, widths)
    needs = wanted[wanted > 0] / widest[wanted > 0]
    if not needs.any():
        return ConcurrentFlow(math.inf, None)
    # The answer is within a factor of the network's size of this, however far apart the speeds are.
    guess = 1 / math.sqrt(needs.max() * needs.sum())
    largest = guess * wanted.max(axis=1)

    commodity, arc = np.nonzero((widths > 0) & (heads != sources[:, None]))
    units, columns = np.minimum(largest[commodity], widths[commodity, arc]), np.arange(len(arc))

    def matrix(rows: Indexes, values: Floats, height: int) -> "coo_array[np.float64]":
        return coo_array((values, (rows, columns)), shape=(height, len(columns)))

    inflow, outflow = (
        matrix(commodity * nodes + ends[arc], units / largest[commodity], wanted.size)
        for ends in (heads, tails)
    )
    arriving = coo_array((-guess * wanted / largest[:, None]).reshape(-1, 1))
    balance: Any = csr_array(hstack([inflow - outflow, arriving]))
    balance = balance[(np.arange(nodes) != sources[:, None]).ravel().nonzero()[0]]
    served = units * is_passing[commodity, arc] * packets_each[commodity] / limits.service_rates[tails[arc]]
    use = vstack([matrix(arc, units / limits.capacities[arc], len(tails)), matrix(tails[arc], served, nodes)])
    limited = np.flatnonzero(np.isfinite(np.concatenate([limits.capacities, limits.service_rates])))
    load: Any = csr_array(hstack([use, coo_array((len(tails) + nodes, 1))]))[limited]
    objective = np.append(np.zeros(len(columns)), -1)
    solve = partial(linprog, objective, load, np.ones(len(limited)), balance, np.zeros(balance.shape[0]))
    result = solve(method=method, options={"maxiter": _MOST_INTERIOR_STEPS} if method == "highs-ipm" else {})
    # The interior-point method is the faster, but with sizes far apart it can stall just short of the answer.
    if result.status and method == "highs-ipm":
        result = solve(method="highs")
    if not result.fun or result.x is None:
        raise InputError(f"the capacity bound could not be found: {result.message}")
    flows = np.zeros((nodes, len(tails)))
    np.add.at(flows, (sources[commodity], arc), result.x[:-1].clip(min=0) * units)
    prices = np.bincount(limited, -result.ineqlin.marginals, len(tails) + nodes).astype(np.float64)
    return ConcurrentFlow(rounded(-result.fun * guess), flows, prices)


def rounded(multiple: float) -> float:
    """So that the solver's last digits do not change which packets a `load` offers."""
    return float(f"{multiple:.7g}")


def widest_paths(limits: Limits, sources: Indexes, widths: Floats) -> tuple[Floats, Indexes]:
    """From each source to each node: the most that one path can carry, and that path's last arc or -1.

    `widths` is by source and arc.
    """
    widest = np.zeros((len(sources), len(limits.service_rates)))
    last_arcs = np.full(widest.shape, -1)
    widest[np.arange(len(sources)), sources] = np.inf
    while True:
        through = np.minimum(widest[:, limits.tails], widths)
        rows, arcs = np.nonzero(through > widest[:, limits.heads])
        if not rows.size:
            return widest, last_arcs
        heads, wider = limits.heads[arcs], through[rows, arcs]
        np.maximum.at(widest, (rows, heads), wider)
        is_best = wider == widest[rows, heads]
        last_arcs[rows[is_best], heads[is_best]] = arcs[is_best]


def commodities(limits: Limits, demands: Floats, packets: Floats) -> tuple[Indexes, Floats, Floats]:
    """Each one's source, its demand for each destination, and the packets in one unit of its traffic."""
    sources, destinations = np.nonzero(demands)
    amounts, counts = demands[sources, destinations], packets[sources, destinations]
    bands = np.log(demands.max(axis=1)[sources] / amounts) // math.log(_BAND)
    sizes = np.rint(np.log(amounts / counts) / math.log(_SIZE_BAND)) * np.isfinite(limits.service_rates).any()
    keys, which = np.unique(
        np.column_stack([sources, bands, sizes]).astype(np.int64), axis=0, return_inverse=True
    )
    wanted = np.zeros((len(keys), len(demands)))
    wanted[which, destinations] = amounts
    return keys[:, 0], wanted, np.bincount(which, counts) / wanted.sum(axis=1)

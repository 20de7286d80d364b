"""The capacity bound: the most of a traffic mix that any routing could carry (maximum concurrent flow)."""

import hashlib
import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array, hstack, vstack

from emulator.analysis.arcs import Arcs
from emulator.errors import InputError
from emulator.network.limits import check_count
from emulator.network.reachability import has_path
from emulator.network.topology import Topology

MOST_VARIABLES = 250_000
# Small enough to solve in about a second, so worth showing unasked.
QUICK_VARIABLES = 25_000
_solved: dict[bytes, float] = {}


class Bound(NamedTuple):
    """`rate` is in packets a second over all pairs, those with no path included."""

    rate: float
    unreachable_pairs: int


def variables(topology: Topology, senders: int) -> int:
    return senders * len(topology.arcs())


def is_limited(topology: Topology) -> bool:
    limits = [
        *(link.bandwidth for *_, link in topology.arcs()),
        *(node.service_rate for node in topology.nodes),
    ]
    return min(limits) < math.inf


def capacity_bound(topology: Topology, shares: NDArray[np.float64], size: float) -> Bound:
    """`shares[s, d]` is each pair's share of the packets, and `size` their mean size."""
    check_count(
        variables(topology, int(shares.any(axis=1).sum())),
        MOST_VARIABLES,
        "senders times links for the bound",
    )
    arcs = [(here, there, link.bandwidth) for here, there, link in topology.arcs()]
    table = np.array(arcs, np.float64).reshape(-1, 3)
    tails, heads = table[:, 0].astype(np.int32), table[:, 1].astype(np.int32)
    # One demand with no path would make the bound zero, so such pairs are left out and counted.
    reachable = has_path(len(shares), (arc[:2] for arc in arcs), topology.hosts)
    demands, unreachable = shares * reachable, int(np.count_nonzero(shares * ~reachable))
    if not demands.any() or not is_limited(topology):
        return Bound(math.inf, unreachable)
    limits = np.concatenate([table[:, 2] / (8 * size), [node.service_rate for node in topology.nodes]])
    parts = (tails, heads, limits, demands, np.array(topology.hosts))
    key = hashlib.sha256(b"".join(part.tobytes() for part in parts)).digest()
    if key not in _solved:
        _solved[key] = _solve(tails, heads, limits, demands, topology.hosts, "highs")
    return Bound(_solved[key], unreachable)


def least_utilisation(arcs: Arcs, is_up: NDArray[np.bool_], demands: NDArray[np.float64]) -> float:
    """Of the busiest link, under the best routing. `demands[s, d]` is in bit/s, and must have a path."""
    if not demands.any() or not np.isfinite(arcs.bandwidths[is_up]).any():
        return 0.0
    limits = np.concatenate([arcs.bandwidths[is_up], np.full(len(demands), np.inf)])
    tails, heads = (ends[is_up].astype(np.int32) for ends in (arcs.tails, arcs.heads))
    return 1 / _solve(tails, heads, limits, demands, arcs.hosts, "highs-ipm")


def _solve(
    tails: NDArray[np.int32],
    heads: NDArray[np.int32],
    limits: NDArray[np.float64],
    demands: NDArray[np.float64],
    hosts: Sequence[int],
    method: Literal["highs", "highs-ipm"],
) -> float:
    """One commodity a source. The unknowns are each commodity's flow on each arc, then the rate."""
    from scipy.optimize import linprog

    nodes, arcs, sources = len(demands), len(tails), np.flatnonzero(demands.any(axis=1))
    columns = np.arange(len(sources) * arcs)
    commodity, arc = np.divmod(columns, arcs)

    def matrix(rows: NDArray[np.int64], values: NDArray[np.float64], height: int) -> "coo_array[np.float64]":
        return coo_array((values, (rows, columns)), shape=(height, len(columns)))

    ones = np.ones(len(columns))
    inflow, outflow = (
        matrix(commodity * nodes + ends[arc], ones, len(sources) * nodes) for ends in (heads, tails)
    )
    # In units that keep the numbers near 1, where the solver's tolerances apply.
    scale, unit = 1 / demands.max(), limits.min()
    balance: Any = csr_array(hstack([inflow - outflow, coo_array(-scale * demands[sources].reshape(-1, 1))]))
    balance = balance[(np.arange(nodes) != sources[:, None]).ravel().nonzero()[0]]
    # A node's service is used by what passes through it, not by what it sends itself.
    passing = (tails[arc] != sources[commodity]).astype(np.float64)
    use = vstack([matrix(arc, ones, arcs), matrix(tails[arc].astype(np.int64), passing, nodes)])
    limited = np.flatnonzero(np.isfinite(limits))
    load: Any = csr_array(hstack([use, coo_array((len(limits), 1))]))[limited]
    objective = np.append(np.zeros(len(columns)), -1)
    most = np.append(np.where(np.isin(tails[arc], hosts) & (passing > 0), 0, np.inf), np.inf)
    bounds: Any = np.column_stack([np.zeros(len(most)), most])
    result = linprog(
        objective, load, limits[limited] / unit, balance, np.zeros(balance.shape[0]), bounds, method=method
    )
    if result.status == 3:
        return math.inf
    if result.fun is None:
        raise InputError(f"the capacity bound could not be found: {result.message}")
    # Rounded, so that the solver's last digits do not change which packets a `load` offers.
    return float(f"{-result.fun * scale * unit:.7g}")

"""The capacity bound: the most of a traffic mix that any routing could carry (maximum concurrent flow)."""

import hashlib
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emulator.network.limits import check_count
from emulator.network.reachability import has_path
from emulator.network.topology import Topology
from emulator.planning.lp.concurrent_flow import Limits, concurrent_flow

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
    bandwidths = [link.bandwidth for *_, link in topology.arcs()]
    return min(bandwidths + [node.service_rate for node in topology.nodes]) < math.inf


def capacity_bound(topology: Topology, shares: NDArray[np.float64], size: float) -> Bound:
    """`shares[s, d]` is each pair's share of the packets, and `size` their mean size."""
    senders = int(shares.any(axis=1).sum())
    check_count(variables(topology, senders), MOST_VARIABLES, "senders times links for the bound")
    arcs = [(here, there, link.bandwidth) for here, there, link in topology.arcs()]
    table = np.array(arcs, np.float64).reshape(-1, 3)
    tails, heads = table[:, 0].astype(np.int64), table[:, 1].astype(np.int64)
    # One demand with no path would make the bound zero, so such pairs are left out and counted.
    reachable = has_path(len(shares), (arc[:2] for arc in arcs), topology.stubs)
    demands, unreachable = shares * reachable, int(np.count_nonzero(shares * ~reachable))
    if not demands.any() or not is_limited(topology):
        return Bound(math.inf, unreachable)
    service_rates = np.array([node.service_rate for node in topology.nodes], np.float64)
    limits = Limits(tails, heads, table[:, 2] / (8 * size), service_rates, topology.stubs)
    key = hashlib.sha256(b"".join(np.array(part).tobytes() for part in (*limits, demands))).digest()
    if key not in _solved:
        _solved[key] = _multiple(limits, demands, variables(topology, senders))
    return Bound(_solved[key], unreachable)


def _multiple(limits: Limits, demands: NDArray[np.float64], variables: int) -> float:
    """The whole program gives the more exact last digit, but takes minutes on 200 nodes."""
    if variables <= QUICK_VARIABLES:
        return concurrent_flow(limits, demands, demands, "highs").multiple
    # Imported late, as every run would wait for the solver to load.
    from emulator.planning.lp.priced_trees import flow_by_trees

    return flow_by_trees(limits, demands, demands).multiple

"""The longest of the shortest paths between endpoints, among the pairs that have one."""

import itertools

import numpy as np
from scipy.sparse.csgraph import dijkstra

from emulator.network.best_routes import Arc, BestRoutes
from emulator.network.topology import Topology


def diameter_in_hops(topology: Topology) -> int:
    """A search from all endpoints at once: each node has a bit for each one that it has reached."""
    count, arcs = topology.endpoint_count, sorted({arc[:2] for arc in topology.arcs()})
    if not arcs:
        return 0
    here, there = np.array(arcs).T
    senders, firsts = np.unique(here, return_index=True)
    endpoints = np.arange(count)
    itself = np.zeros((len(topology.nodes), count // 64 + 1), np.uint64)
    itself[endpoints, endpoints // 64] = np.uint64(1) << (endpoints % 64).astype(np.uint64)
    reached, stubs, longest = itself.copy(), topology.stubs, 0
    for hops in itertools.count(1):
        offered = reached.copy()
        offered[stubs] = itself[stubs]
        new = np.bitwise_or.reduceat(offered[there], firsts) & ~reached[senders]
        if not new.any():
            break
        reached[senders] |= new
        longest = hops if new[senders < count].any() else longest
    return longest


def diameter_in_time(topology: Topology) -> float:
    """In ns. Where ways there and back are alike, each search rules out others (Takes and Kosters, 2011)."""
    count = topology.endpoint_count
    arcs = (Arc(here, there, 0, link.latency) for here, there, link in topology.arcs())
    routes = BestRoutes(len(topology.nodes), arcs, topology.stubs, count)
    is_lopsided = any(link.one_way or link.reverse_latency for link in topology.links)
    is_symmetric = not (topology.stubs or is_lopsided)
    least, most, longest = np.zeros(count), np.full(count, np.inf), 0.0
    for turn in itertools.count():
        if not (undecided := np.flatnonzero(most > longest)).size:
            break
        node = int(undecided[least[undecided].argmin() if turn % 2 else most[undecided].argmax()])
        # `costs_to` searches from many at once, which pays only if all are needed.
        to_node = dijkstra(routes.backwards, indices=[node])[0] if is_symmetric else routes.costs_to(node)
        costs = to_node[:count]
        most[node] = furthest = float(costs[near := np.isfinite(costs)].max())
        longest = max(longest, furthest)
        if is_symmetric:
            most = np.minimum(most, costs + furthest)
            least[near] = np.maximum(least[near], np.maximum(costs, furthest - costs)[near])
    return longest

"""The facts about a topology that `inspect` reports."""

import math
from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from emulator.network.topology import Topology
from emulator.network.units import MS


def pairs_reachable(topology: Topology, ignoring: Collection[int] = ()) -> int:
    """Ordered pairs with a path, apart from those that start or end at an ignored node."""
    graph, counted = _graph(topology), np.ones(len(topology.nodes), bool)
    counted[list(ignoring)] = False
    reached = (
        breadth_first_order(graph, int(node), return_predecessors=False) for node in np.flatnonzero(counted)
    )
    return sum(int(counted[nodes].sum()) - 1 for nodes in reached)


def _graph(topology: Topology) -> "csr_array[np.float64]":
    arcs = [(here, there) for here, there, _ in topology.arcs()]
    ends = np.array(arcs, dtype=np.int32).reshape(-1, 2)
    return csr_array((np.ones(len(arcs)), (ends[:, 0], ends[:, 1])), shape=(len(topology.nodes),) * 2)


def describe(topology: Topology) -> dict[str, Any]:
    links, count, graph = topology.links, len(topology.nodes), _graph(topology)
    return {
        "nodes": count,
        "links": len(links),
        "directed": topology.directed,
        "components": int(connected_components(graph, directed=False)[0]),
        "pairs_reachable": pairs_reachable(topology),
        "total_demand": topology.total_demand,
        "latency_ms": _span([link.latency / MS for link in links]),
        "latency_from": dict(Counter(link.latency_origin for link in links)),
        "bandwidth_bps": _span([link.bandwidth for link in links]),
        "geographic": topology.geographic,
        "node_names": [node.name for node in topology.nodes],
        "notes": topology.notes,
    }


def _span(values: list[float]) -> dict[str, float | None]:
    """None stands for unlimited, which JSON cannot hold."""
    ends = {"min": min(values, default=math.inf), "max": max(values, default=math.inf)}
    return {end: value if math.isfinite(value) else None for end, value in ends.items()}

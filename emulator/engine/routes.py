"""Follows the routers' preferred next hops, to see where a packet would go now."""

from math import inf
from typing import NamedTuple

import numpy as np

from emulator.engine.network import Network
from emulator.network.packet import REFERENCE_SIZE

_TOLERANCE = 1e-6


class Route(NamedTuple):
    """`nodes` is None if the next hops loop or stop short. A route over a dead link does not work."""

    nodes: list[int] | None
    works: bool


def preferred_route(network: Network, source: int, destination: int) -> Route:
    visited = {source: None}
    here, works = source, True
    while here != destination:
        channel = network.nodes[here].preferred(destination, network.calendar.now)
        if channel is None or channel.target in visited:
            return Route(None, works=False)
        here = channel.target
        visited[here] = None
        works &= channel.carries_data
    return Route(list(visited), works)


def preferred_costs(network: Network, destination: int) -> list[float]:
    """Each node's cost to the destination by its preferred route; infinite where that does not work."""
    nodes, now = network.nodes, network.calendar.now
    costs: dict[int, float] = {destination: 0.0}
    for here in range(len(nodes)):
        trail = []
        while here not in costs:
            # Infinite until proved otherwise, which is also the right answer if the walk comes back here.
            costs[here] = inf
            channel = nodes[here].preferred(destination, now)
            if channel is not None and channel.carries_data:
                trail.append(channel)
                here = channel.target
        for channel in reversed(trail):
            costs[channel.source] = channel.cost(REFERENCE_SIZE) + costs[channel.target]
    return [costs[node] for node in range(len(nodes))]


def share_optimal(network: Network) -> float:
    """Of the reachable pairs, the share whose preferred route costs what Dijkstra's does."""
    reachable = optimal = 0
    for destination in range(len(network.nodes)):
        best = network.best_routes().costs_to(destination)
        counted = np.isfinite(best)
        counted[destination] = False
        reachable += int(counted.sum())
        optimal += int((counted & (preferred_costs(network, destination) <= best * (1 + _TOLERANCE))).sum())
    return optimal / reachable if reachable else 1.0


def broken_source(network: Network, destination: int) -> int | None:
    """A node that could reach the destination, but not by its preferred route."""
    reachable = np.isfinite(network.best_routes().costs_to(destination))
    broken = np.flatnonzero(reachable & np.isinf(preferred_costs(network, destination)))
    return int(broken[0]) if broken.size else None

"""Follows the routers' preferred next hops, to see where a packet would go now."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emulator.engine.views import ChannelView, NetworkView
from emulator.network.best_routes import follow_routes

_DESTINATIONS_AT_ONCE = 64

# For each node and destination, the index of the preferred channel, or -1.
NextChannels = NDArray[np.int32]


class Route(NamedTuple):
    """`nodes` is None if the next hops loop or stop short.

    A route does not work if it crosses a dead link, or has more hops than a packet may make.
    """

    nodes: list[int] | None
    works: bool


def stated_revisions(network: NetworkView) -> list[object]:
    """As far as the routers keep count. That of one which does not is always None."""
    return [node.routes.revision for node in network.nodes]


def revisions(network: NetworkView) -> list[object]:
    """Equal at two times only if no route can have moved in between."""
    return [revision or object() for revision in stated_revisions(network)]


def trail(network: NetworkView, source: int, destination: int) -> list[ChannelView]:
    """The preferred next hops, until they arrive, stop short or come back to a node."""
    channels: list[ChannelView] = []
    here, visited = source, set()
    while here != destination and here not in visited:
        visited.add(here)
        (index,) = network.nodes[here].routes.next_channels(range(destination, destination + 1), network.now)
        if index < 0 or not (here == source or network.nodes[here].relays):
            break
        channels.append(network.channel_list[index])
        here = channels[-1].target
    return channels


def preferred_route(network: NetworkView, source: int, destination: int) -> Route:
    channels = trail(network, source, destination)
    nodes = [source, *(channel.target for channel in channels)]
    if nodes[-1] != destination:
        return Route(None, works=False)
    return Route(nodes, len(channels) <= network.max_hops and all(one.carries_data for one in channels))


def share_optimal(network: NetworkView, known: NextChannels | None = None) -> float | None:
    """Of the reachable pairs, the share whose preferred route is as short as Dijkstra's, by `route_cost`."""
    reachable = optimal = 0
    tolerance = network.schedule.tolerance
    for destinations, preferred, best in _costs(network, 0, known):
        finite = np.isfinite(best)
        reachable += int(finite.sum()) - len(destinations)
        optimal += int((finite & (preferred <= best * (1 + tolerance))).sum()) - len(destinations)
    return optimal / reachable if reachable else None


def count_working(network: NetworkView) -> tuple[int, int]:
    """The pairs whose preferred route works, and the pairs that are reachable."""
    reachable = working = 0
    for destinations, preferred, best in _costs(network, 0):
        reachable += int(np.isfinite(best).sum()) - len(destinations)
        working += int(np.isfinite(preferred).sum()) - len(destinations)
    return working, reachable


def broken_pairs(
    network: NetworkView, look_first_at: int = 0, read_into: NextChannels | None = None
) -> Iterator[list[tuple[int, int]]]:
    """Some at a time: the sources that could reach a destination, but send packets where they cannot."""
    for destinations, preferred, best in _costs(network, look_first_at, read_into=read_into):
        sources, columns = np.nonzero(np.isfinite(best) & np.isinf(preferred))
        if len(sources):
            yield list(zip(sources.tolist(), (columns + destinations.start).tolist(), strict=True))
    for node in network.endpoints:
        if dead := with_a_dead_branch(network, node, network.endpoints, network.now):
            yield [(node, destination) for destination in dead]


def has_dead_end(network: NetworkView) -> bool:
    """Whether a node that could reach a destination has no next hop to it, or one that carries no data."""
    works = np.array([*(channel.carries_data for channel in network.channel_list), False])
    everywhere, costs_to = network.endpoints, network.optimal_routes().costs_to
    for node in everywhere:
        stuck = np.flatnonzero(~works[network.nodes[node].routes.next_channels(everywhere, network.now)])
        if any(d != node and costs_to(d)[node] < np.inf for d in stuck.tolist()):
            return True
    return False


def is_broken(network: NetworkView, source: int, destination: int) -> bool:
    """For a pair that is reachable."""
    return not preferred_route(network, source, destination).works or bool(
        with_a_dead_branch(network, source, range(destination, destination + 1), network.now)
    )


def with_a_dead_branch(network: NetworkView, source: int, destinations: range, now: int) -> list[int]:
    """The reachable destinations for which one of several next hops leads nowhere."""
    costs_to = network.optimal_routes().costs_to
    return [
        destination
        for destination, channel in network.nodes[source].routes.other_channels(destinations, now)
        if costs_to(destination)[source] < np.inf
        and not (channel.carries_data and costs_to(destination)[channel.target] < np.inf)
    ]


def _costs(
    network: NetworkView, first: int, known: NextChannels | None = None, read_into: NextChannels | None = None
) -> Iterator[tuple[range, NDArray[np.float64], NDArray[np.float64]]]:
    """A few destinations at a time: each endpoint's cost by its preferred route, and its best possible."""
    count, now = network.endpoint_count, network.now
    # The extra last entry is what an index of -1 finds.
    costs = np.array(
        [*(network.route_cost(c) if c.carries_data else np.inf for c in network.channel_list), np.inf]
    )
    targets = np.array([*(channel.target for channel in network.channel_list), 0])
    is_stub = np.array([not node.relays for node in network.nodes])
    starts, turn = range(0, count, _DESTINATIONS_AT_ONCE), first // _DESTINATIONS_AT_ONCE
    for start in (*starts[turn:], *starts[:turn]):
        destinations = range(start, min(start + _DESTINATIONS_AT_ONCE, count))
        if known is None:
            channels = np.array([node.routes.next_channels(destinations, now) for node in network.nodes])
        else:
            channels = known[:, destinations.start : destinations.stop]
        if read_into is not None:
            read_into[:, destinations.start : destinations.stop] = channels
        best = np.array([network.optimal_routes().costs_to(destination) for destination in destinations]).T
        steps, reached = costs[channels], targets[channels]
        steps[is_stub[reached] & (reached != destinations)] = np.inf
        preferred = follow_routes(steps, reached, destinations)
        if network.max_hops < len(network.nodes) - 1:
            hops = follow_routes(np.ones(channels.shape), targets[channels], destinations)
            preferred[hops > network.max_hops] = np.inf
        yield destinations, preferred[:count], best[:count]

"""Finds the breaks that begin and end between two looks at the routes.

Nodes run ahead of each other, so at no event can the whole network be read. Each notes its own moves with
their times instead, and a look plays them again in order.
"""

from itertools import groupby
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from emulator.engine.measures.routes import NextChannels, with_a_dead_branch
from emulator.engine.views import NetworkView

# A time, a node, some destinations, and its new channel towards each.
_Move = tuple[int, int, NDArray[np.intp], NDArray[np.int32]]


class RouteReplay:
    """It starts from `hops`, all of whose routes work, and the links must stay as they are until it stops.

    Unless it `follows_paths`, a loop is no break, and only a dead end is.
    """

    def __init__(self, network: NetworkView, hops: NextChannels, follows_paths: bool) -> None:
        self._network, self._follows_paths = network, follows_paths
        self._played, self._noted = hops, hops.copy()
        self._moves: list[_Move] = []
        # By destination: nodes that have moved, and whose routes do not work.
        self._stuck: dict[int, set[int]] = {}
        self._broken: set[int] = set()
        for node in network.nodes:
            node.routes.tell_of_revisions(self._note)

    @property
    def is_broken(self) -> bool:
        """As far as it has played."""
        return bool(self._broken)

    def stop(self) -> None:
        for node in self._network.nodes:
            node.routes.tell_of_revisions(None)

    def play(self) -> int | None:
        """Up to now. Returns when the last of these moves that mended all routes was made, if any did."""
        moves, self._moves, mended_at = sorted(self._moves, key=itemgetter(0)), [], None
        for at, together in groupby(moves, itemgetter(0)):
            was_broken, moved = self.is_broken, set[int]()
            for _, node, destinations, channels in together:
                self._played[node, destinations] = channels
                for destination in destinations.tolist():
                    self._stuck.setdefault(destination, set()).add(node)
                    moved.add(destination)
            for destination in moved:
                self._judge(destination)
            if was_broken and not self.is_broken:
                mended_at = at
        return mended_at

    def _note(self, node: int, now: int) -> None:
        network = self._network
        hops = np.array(network.nodes[node].routes.next_channels(network.endpoints, now), np.int32)
        if self._follows_paths and node < network.endpoint_count:
            hops[with_a_dead_branch(network, node, network.endpoints, now)] = -1
        if (moved := np.flatnonzero(hops != self._noted[node])).size:
            self._noted[node] = hops
            self._moves.append((now, node, moved, hops[moved]))

    def _judge(self, destination: int) -> None:
        """A route that has broken passes a node that has moved, so most are cleared by one walk."""
        network, costs = self._network, self._network.optimal_routes().costs_to(destination)

        def fails(source: int) -> bool:
            return costs[source] < np.inf and not self._works(source, destination)

        stuck = self._stuck[destination] = set(filter(fails, self._stuck[destination]))
        may_be_long = network.max_hops < len(network.nodes) - 1
        others = network.endpoints if self._follows_paths and (stuck or may_be_long) else ()
        if any(node < network.endpoint_count for node in stuck) or any(map(fails, others)):
            self._broken.add(destination)
        else:
            self._broken.discard(destination)

    def _works(self, here: int, destination: int) -> bool:
        network = self._network
        channels, nodes = network.channel_list, network.nodes
        if here == destination:
            return True
        for _ in range(min(network.max_hops, len(nodes))):
            index = self._played.item(here, destination)
            if index < 0 or not channels[index].carries_data:
                return False
            here = channels[index].target
            if here == destination or not self._follows_paths:
                return True
            if not nodes[here].relays:
                return False
        return False

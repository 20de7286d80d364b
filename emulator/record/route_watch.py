"""Looks at the routers' next hops and estimates, and reports what has changed since the last look."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from emulator.engine.measures.routes import share_optimal, stated_revisions
from emulator.engine.views import NetworkView, NodeView
from emulator.record.frames import PARTS, Rows

MOST_ROUTES = 1_500**2
MOST_ESTIMATES = 2_000_000
# On links that move, every estimate keeps changing.
MOST_MOVING_ESTIMATES = 200_000
# A smaller move does not show on a heat map, and a learner makes one with every packet.
LEAST_MOVE = 0.01
# The fixed work of looking at a node, in table entries.
_ENTRIES_PER_NODE = 150
# Where links move, an old next hop may lead anywhere. So every frame has them all, or those of named flows.
_MOST_ROUTES_EACH_FRAME, _MOST_FLOWS_EACH_FRAME = 10_000, 50


class RouteWatch:
    def __init__(self, network: NetworkView) -> None:
        nodes, count = len(network.nodes), network.endpoint_count
        most_estimates = MOST_MOVING_ESTIMATES if network.schedule.moves else MOST_ESTIMATES
        self.keeps_routes = nodes * count <= MOST_ROUTES
        self.keeps_estimates = self.keeps_routes and count * len(network.channel_list) <= most_estimates
        self.reads_every_next_hop = network.schedule.moves and nodes * count <= _MOST_ROUTES_EACH_FRAME
        self.flows_followed = _MOST_FLOWS_EACH_FRAME if network.schedule.moves and self.keeps_routes else 0
        self.share_optimal = np.nan
        self.looked_at = 0
        self._network, self._links_move = network, network.schedule.moves
        self.next_channels = np.full((nodes, count) if self.keeps_routes else (0, 0), -1, np.int32)
        self._estimates = np.empty((0, count), np.float32)
        self._revisions: list[object] = [None] * nodes
        self._lately: list[object] = []

    def work(self) -> int:
        """How many table entries a look would read now."""
        count, per_exit = self._network.endpoint_count, self.keeps_estimates or not self._links_move
        return sum(
            _ENTRIES_PER_NODE + count * (1 + per_exit * node.routes.exit_count) for node in self._stale()
        )

    def has_settled(self) -> bool:
        """Whether every router vouches that it has not changed since this was last asked."""
        before, self._lately = self._lately, stated_revisions(self._network)
        return before == self._lately and None not in before

    def look(self, network_changed: bool) -> dict[str, Rows]:
        self.looked_at = self._network.now
        parts = {}
        if stale := self._stale():
            parts["routes"] = self._route_changes(stale)
            if self.keeps_estimates:
                parts["estimates"] = self._estimate_changes(stale)
            for node in stale:
                self._revisions[node.index] = node.routes.revision
        if self.keeps_routes and (network_changed or self._links_move or len(parts.get("routes", ()))):
            share = share_optimal(self._network, self.next_channels)
            self.share_optimal = np.nan if share is None else share
        return parts

    def glance(self, flows: Iterable[tuple[int, int]]) -> dict[str, Rows]:
        """In a frame that has no look."""
        if self.reads_every_next_hop:
            return {"routes": self._route_changes(stale)} if (stale := self._stale()) else {}
        network, rows = self._network, []
        for here, destination in islice(flows, self.flows_followed):
            visited = {destination}
            while here not in visited:
                visited.add(here)
                only = range(destination, destination + 1)
                (channel,) = network.nodes[here].routes.next_channels(only, network.now)
                if channel != self.next_channels[here, destination]:
                    self.next_channels[here, destination] = channel
                    rows.append((here, destination, channel))
                here = network.channel_list[channel].target if channel >= 0 else here
        return {"routes": np.array(rows, PARTS["routes"].dtype)}

    def _stale(self) -> list[NodeView]:
        nodes = self._network.nodes if self.keeps_routes else []
        return [
            node
            for node in nodes
            if node.routes.revision is None or node.routes.revision != self._revisions[node.index]
        ]

    def _route_changes(self, stale: list[NodeView]) -> Rows:
        indexes, everywhere = np.array([node.index for node in stale]), self._network.endpoints
        channels = np.array(
            [node.routes.next_channels(everywhere, self._network.now) for node in stale], np.int32
        )
        rows, destinations = np.nonzero(channels != self.next_channels[indexes])
        self.next_channels[indexes] = channels
        return PARTS["routes"].rows(indexes[rows], destinations, channels[rows, destinations])

    def _estimate_changes(self, stale: list[NodeView]) -> Rows:
        """NaN stands for no estimate: the router keeps none, or has crashed."""
        count, channel_count = self._network.endpoint_count, len(self._network.channel_list)
        if added := channel_count - len(self._estimates):
            self._estimates = np.vstack([self._estimates, np.full((added, count), np.nan, np.float32)])
        tables = {
            channel: row for node in stale for channel, row in node.routes.estimates(self.looked_at).items()
        }
        if crashed := {node.index for node in stale if not node.running}:
            tables |= {
                c.index: np.full(count, np.nan) for c in self._network.channel_list if c.source in crashed
            }
        channels = np.array(list(tables), np.int32)
        with np.errstate(invalid="ignore", over="ignore"):
            new = np.array(list(tables.values()), np.float32).reshape(-1, count)
            old = self._estimates[channels]
            close = np.abs(new - old) <= LEAST_MOVE * np.minimum(np.abs(new), np.abs(old))
        rows, destinations = np.nonzero(~(close | (new == old) | (np.isnan(new) & np.isnan(old))))
        self._estimates[channels[rows], destinations] = moved = new[rows, destinations]
        return PARTS["estimates"].rows(channels[rows], destinations, moved)

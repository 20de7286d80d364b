"""Deflection routing: a packet whose exit is full leaves by another, as in Baran's hot-potato routing."""

from typing import NamedTuple

from pydantic import Field

from emulator.network.packet import Packet
from emulator.network.topology import DRAINED_METRIC
from emulator.routers.interface import Decision
from emulator.routers.port import Port
from emulator.routers.protocols.fast_reroute import Segments
from emulator.routers.protocols.flooding import links_in
from emulator.routers.protocols.link_state import LinkState
from emulator.routers.protocols.spf import Tree, shortest_paths

_SPARE_HOPS = 2


class _WayOut(NamedTuple):
    """The shortest path that begins with this exit, and does not come back."""

    port: Port
    distance: float
    length: int


class Deflection(LinkState):
    """`link-state` with fast reroute, in which a packet takes another exit when its own is full or slow."""

    class Settings(LinkState.Settings):
        fast_reroute: bool = Field(True, description="as for `link-state`")
        stretch: float = Field(
            2, ge=0, description="a detour may take this many times the hops of the longest route, plus 2"
        )

    settings: Settings
    keeps_order = False
    dodges_full_queues = True
    _mapped_at_revision = -1

    def forward(self, packet: Packet, came_by: Port | None) -> Decision:
        own = super().forward(packet, came_by)
        # TCP fills any queue, and takes reordering for loss.
        if not isinstance(own, Port) or packet.is_tcp:
            return own
        is_repaired = isinstance(packet.tag, Segments)
        if not own.is_congested and (is_repaired or not (own.wait or own is came_by)):
            return own
        ways = [
            way
            for way in self._ways_to(packet.destination)
            if way.port is not came_by and (way.port is own or packet.hops + way.length <= self._most_hops)
        ]
        if not ways:
            return own
        chosen = min(ways, key=lambda way: (way.port.is_congested, _cost(way), way.port is not own)).port
        if is_repaired and chosen is not own:
            packet.tag = None
        return chosen

    def _ways_to(self, destination: int) -> list[_WayOut]:
        if self._mapped_at_revision != self.revision:
            self._map_exits()
        if destination not in self._ways:
            ways = [
                _WayOut(port, tree.distances[destination], _hops_to(destination, tree))
                for port, tree in self._trees.items()
                if destination in tree.distances
            ]
            # A full queue is no reason to take a drained link.
            drained = self.settings.drained_metric or DRAINED_METRIC
            fewest = min((way.distance // drained for way in ways), default=0)
            self._ways[destination] = [way for way in ways if way.distance // drained == fewest]
        return self._ways[destination]

    def _map_exits(self) -> None:
        links, node = links_in(self.flooding.database), self.node
        self._trees = {
            port: shortest_paths(links | {node: {port.link: links[node][port.link]}}, node, self.stubs)
            for port in self._working(self.exits)
            if port.link in links.get(node, ())
        }
        routes = shortest_paths(links, node, self.stubs)
        longest = max(_hops_to(far, routes) for far in routes.distances)
        self._most_hops = self.settings.stretch * longest + _SPARE_HOPS
        self._ways: dict[int, list[_WayOut]] = {}
        self._mapped_at_revision = self.revision


def _cost(way: _WayOut) -> float:
    """A wait can be weighed against a detour only where the metrics are delays."""
    return way.distance + (way.port.wait if way.port.metric == way.port.cost else 0)


def _hops_to(node: int, tree: Tree) -> int:
    hops = 0
    while node in tree.last_hops:
        node, hops = tree.last_hops[node][1], hops + 1
    return hops

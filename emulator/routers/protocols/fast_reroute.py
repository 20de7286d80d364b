"""Topology-independent loop-free alternates (TI-LFA), for a link-state router.

The node beside a failure writes a whole path round it into the packet, as segment routing does. Other nodes
follow that, so the packet cannot loop while they still have their old routes.
"""

from typing import NamedTuple

from emulator.network.packet import Packet
from emulator.routers.interface import Router
from emulator.routers.port import Port
from emulator.routers.protocols.spf import Links, Tree, shortest_paths

# How long the repair stays in use, so that the other nodes have converged first (RFC 8333's local delay).
REPAIR_MS = 200.0


class Segments(NamedTuple):
    """The links still to take, the last one first."""

    links: list[int]


class _Failure(NamedTuple):
    """`trees` avoid the neighbour, in case that is what failed, and then only the link."""

    destinations: set[int]
    trees: list[Tree]


class Repairs:
    def __init__(self, router: Router) -> None:
        self._router = router
        self._failures: dict[Port, _Failure] = {}

    def begin(self, port: Port, links: Links, stubs: set[int], routes: dict[int, list[Port]]) -> None:
        """A real router has worked this out beforehand, from the same database."""
        router = self._router
        down = (other for other in router.ports if not other.up)
        dead = {one.link for one in (port, *self._failures, *down)}
        own = {link: far for link, far in links.get(router.node, {}).items() if link not in dead}
        without_link = links | {router.node: own}
        has_twin = any(neighbour == port.neighbour for neighbour, _ in own.values())
        without_node = without_link if has_twin else without_link | {port.neighbour: {}}
        trees = [shortest_paths(left, router.node, stubs) for left in (without_node, without_link)]
        # Where an equal next hop is left, that is the repair.
        destinations = {
            d for d, ports in routes.items() if port in ports and all(one.link in dead for one in ports)
        }
        self._failures[port] = failure = _Failure(destinations, trees)
        router.after(REPAIR_MS, self._end, port, failure)

    def exit_for(self, packet: Packet) -> Port | None:
        """None for a packet that needs no repair, or has none."""
        if isinstance(packet.tag, Segments) and (port := self._follow(packet)):
            return port
        for failure in reversed(self._failures.values()):
            if packet.destination in failure.destinations:
                for tree in failure.trees:
                    if packet.destination in tree.last_hops:
                        packet.tag = Segments(_path_back(tree, packet.destination))
                        return self._follow(packet)
        return None

    def _follow(self, packet: Packet) -> Port | None:
        link = packet.tag.links.pop()
        port = next((port for port in self._router.exits if port.link == link and port.up), None)
        if port is None:
            packet.tag = None
        return port

    def _end(self, port: Port, failure: _Failure) -> None:
        if self._failures.get(port) is failure:
            del self._failures[port]


def _path_back(tree: Tree, node: int) -> list[int]:
    links = []
    while node in tree.last_hops:
        link, node = tree.last_hops[node]
        links.append(link)
    return links

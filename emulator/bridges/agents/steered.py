"""The router of a node whose traffic an outside agent splits."""

import numpy as np
from numpy.typing import NDArray

from emulator.network.packet import Packet
from emulator.routers.interface import Decision
from emulator.routers.learners.q_multipath import QMultipath
from emulator.routers.port import Port


class Steered(QMultipath):
    """Learns estimates as `q-multipath` does, and forwards as that would where the agent has set no split.

    Frozen, it learns only the idle routes, and takes the shortest there.
    """

    def start(self) -> None:
        super().start()
        # Every packet must come to `forward`, so nothing goes in the forwarding table.
        self.table.splits = [None] * self.endpoint_count
        # By destination, a weight for each exit that the node began with.
        self.split: list[list[float]] = []
        self._forwarded = [0] * self.node_count

    def take_forwarded(self) -> list[int]:
        """The packets for each destination since the last call."""
        forwarded, self._forwarded = self._forwarded, [0] * self.node_count
        return forwarded

    def leads_on(self, port: Port) -> NDArray[np.bool_]:
        """By destination: whether that neighbour has a route, be it one that comes back through here."""
        y = self.routes.neighbours[port]
        hops = np.array(y.hops)
        has_route: NDArray[np.bool_] = np.isfinite(y.value) | ((hops > 0) & (hops < self.node_count - 1))
        has_route[self.node] = False
        return has_route

    def next_hop(self, destination: int) -> Port | None:
        if self.split and any(weights := self.split[destination]):
            return self.exits[weights.index(max(weights))]
        return super().next_hop(destination)

    def forward(self, packet: Packet, came_by: Port | None) -> Decision:
        self._forwarded[packet.destination] += 1
        # For rewards: who has handled it, and when.
        packet.tag = (*(packet.tag or ()), (self.node, self.now))
        if self.split and any(weights := self.split[packet.destination]):
            (port,) = self.random.choices(self.exits[: len(weights)], weights)
            self.balancer.note_queue(port)
            return port
        shortest = self.next_hop(packet.destination) if self.is_frozen else None
        return shortest or super().forward(packet, came_by)

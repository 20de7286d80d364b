"""The router of a node whose traffic an outside agent splits."""

from emulator.network.packet import Packet
from emulator.routers.interface import Decision
from emulator.routers.port import Port
from emulator.routers.q_multipath import QMultipath


class Steered(QMultipath):
    """Learns estimates as `q-multipath` does, and forwards as that would where the agent has set no split."""

    def start(self) -> None:
        super().start()
        # Every packet must come to `forward`, so nothing goes in the forwarding table.
        self.splits = {}
        # By destination, a weight for each exit that the node began with.
        self.split: list[list[float]] = []
        self._forwarded = [0] * self.node_count

    def take_forwarded(self) -> list[int]:
        """The packets for each destination since the last call."""
        forwarded, self._forwarded = self._forwarded, [0] * self.node_count
        return forwarded

    def next_hop(self, destination: int) -> Port | None:
        if self.split and any(weights := self.split[destination]):
            return self.exits[weights.index(max(weights))]
        return super().next_hop(destination)

    def forward(self, packet: Packet, came_by: Port | None) -> Decision:
        self._forwarded[packet.destination] += 1
        if self.split and any(weights := self.split[packet.destination]):
            (port,) = self.random.choices(self.exits[: len(weights)], weights)
            self.note_queue(port)
            return port
        return super().forward(packet, came_by)

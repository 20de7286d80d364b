"""Static shortest paths: the baseline that never adapts."""

from typing import ClassVar, Literal

from emulator.network.packet import Packet
from emulator.routers.interface import Decision, Router
from emulator.routers.port import Port


class ShortestPath(Router):
    """Fixed shortest paths on the start-up map; never adapts."""

    sees: ClassVar[Literal["start-up map", "live map"]] = "start-up map"
    revision: int = 0

    def start(self) -> None:
        self.revision += 1
        self.routes: list[Port | None] = [None] * self.node_count

    def next_hop(self, destination: int) -> Port | None:
        if self.routes[destination] is None:
            link = self.map.first_link(self.node, destination)
            self.routes[destination] = next((port for port in self.exits if port.link == link), None)
        return self.routes[destination]

    def forward(self, packet: Packet, came_by: Port | None) -> Decision:
        return self.routes[packet.destination] or self.next_hop(packet.destination)

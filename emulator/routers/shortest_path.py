"""Static shortest paths: the baseline that never adapts."""

from functools import cache
from typing import ClassVar, Literal

from emulator.network.packet import Packet
from emulator.routers.interface import Decision, Router
from emulator.routers.port import Port


class ShortestPath(Router):
    """Fixed shortest paths on the start-up map; never adapts."""

    sees: ClassVar[Literal["start-up map", "live map"]] = "start-up map"

    def start(self) -> None:
        self._route = cache(self._look_up)

    def next_hop(self, destination: int) -> Port | None:
        return self._route(destination)

    def forward(self, packet: Packet, came_by: Port | None) -> Decision:
        return self._route(packet.destination)

    def _look_up(self, destination: int) -> Port | None:
        link = self.map.first_link(self.node, destination)
        return next((port for port in self.exits if port.link == link), None)

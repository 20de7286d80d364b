"""Static shortest paths: the baseline that never adapts."""

from emulator.network.packet import Packet
from emulator.routers.interface import Decision, Router
from emulator.routers.port import Port


class ShortestPath(Router):
    """Fixed shortest paths on the start-up map; never adapts."""

    sees = "start-up map"
    follows_metrics = True
    keeps_order = True
    revision: int = 0

    def start(self) -> None:
        self.revision += 1
        exits: dict[int | None, Port] = {port.link: port for port in self.exits}
        self.routes = list(map(exits.get, self.map.first_links(self.node)))

    def next_hop(self, destination: int) -> Port | None:
        return self.routes[destination]

    def forward(self, packet: Packet, came_by: Port | None) -> Decision:
        return self.routes[packet.destination]

"""Q-routing, from Boyan and Littman, "Packet Routing in Dynamically Changing Networks" (NIPS 6, 1994)."""

from pydantic import Field

from emulator.network.packet import Packet
from emulator.routers.echoing import Echo, EchoingRouter
from emulator.routers.interface import Decision, Router
from emulator.routers.port import Port


class QRouting(EchoingRouter):
    """Classic Q-routing: every packet is answered by an echo that updates one estimate."""

    class Settings(Router.Settings):
        eta: float = Field(0.5, gt=0, le=1, description="learning rate")

    settings: Settings

    def forward(self, packet: Packet, came_by: Port | None) -> Decision:
        if came_by is None:
            packet.tag = self.now
        return self.greedy(packet.destination)

    def on_packet(self, packet: Packet, came_by: Port) -> None:
        # The tag is when the packet reached the last node, so the difference is the paper's q + s.
        now = self.now
        self.echo(packet, came_by, hop_time=now - packet.tag)
        packet.tag = now

    def on_message(self, port: Port, message: Echo) -> None:
        d, hop_time, remaining = message
        q = self.q[port]
        q[d] += self.settings.eta * (hop_time + remaining - q[d])

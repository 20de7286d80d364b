"""Boyan and Littman's full-echo Q-routing: every packet asks all the neighbours."""

from typing import NamedTuple

from pydantic import Field

from emulator.network.packet import Packet
from emulator.routers.interface import Decision, Router
from emulator.routers.learners.echoing import ECHO_BYTES, Echo, EchoingRouter
from emulator.routers.port import Port


class EstimateRequest(NamedTuple):
    destination: int
    hop_time: float


class FullEcho(EchoingRouter):
    """Q-routing that asks every neighbour at each decision, and updates all their estimates."""

    class Settings(Router.Settings):
        eta: float = Field(0.7, gt=0, le=1, description="learning rate")

    settings: Settings

    def on_packet(self, packet: Packet, came_by: Port) -> None:
        packet.tag = self.now

    def forward(self, packet: Packet, came_by: Port | None) -> Decision:
        # The answers take a round trip. The packet does not wait for them, so they serve the next one.
        waited = self.now - packet.tag if came_by else 0.0
        for port in self.working_exits(packet.destination):
            self.send(port, EstimateRequest(packet.destination, waited + port.wait + port.cost), ECHO_BYTES)
        return self.greedy(packet.destination)

    def on_message(self, port: Port, message: EstimateRequest | Echo) -> None:
        if isinstance(message, EstimateRequest):
            self.echo(message.destination, port, message.hop_time)
        else:
            d, hop_time, remaining = message
            q = self.q[port]
            q[d] += self.settings.eta * (hop_time + remaining - q[d])

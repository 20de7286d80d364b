"""Dual reinforcement Q-routing (Kumar and Miikkulainen, 1997), and its confidence-based variant (1999)."""

from typing import NamedTuple

from pydantic import Field

from emulator.network.packet import Packet
from emulator.routers.interface import Decision, Router
from emulator.routers.learners.echoing import ECHO_BYTES, EchoingRouter
from emulator.routers.port import Port


class Estimate(NamedTuple):
    """A backward one has no `hop_time`: its reader knows what the way back would take."""

    destination: int
    hop_time: float | None
    remaining_time: float
    confidence: float


class DualQ(EchoingRouter):
    """Q-routing that also learns the way back to each packet's source; optionally with confidences."""

    class Settings(Router.Settings):
        eta_forward: float = Field(0.7, gt=0, le=1, description="learning rate towards the destination")
        eta_backward: float = Field(0.9, gt=0, le=1, description="learning rate back to the source")
        confidence: bool = Field(
            False, description="the rates follow confidences instead (Kumar and Miikkulainen, 1999)"
        )
        decay: float = Field(0.95, gt=0, le=1, description="what a confidence keeps each ms")

    settings: Settings

    def start(self) -> None:
        super().start()
        self.confidences: dict[tuple[Port, int], tuple[float, float]] = {}
        self.node_wait = 0.0

    def on_port_gone(self, port: Port) -> None:
        super().on_port_gone(port)
        for d in range(self.endpoint_count):
            self.confidences.pop((port, d), None)

    def forward(self, packet: Packet, came_by: Port | None) -> Decision:
        if came_by is None:
            packet.tag = self.now
        else:
            self.node_wait = self.now - packet.tag
        port = self.greedy(packet.destination)
        if port and port.is_entry and packet.source < self.endpoint_count:
            # The paper puts this in the packet's header. As a message, its bytes are paid for.
            self.send(port, self._estimate(packet.source, None), ECHO_BYTES)
        return port

    def on_packet(self, packet: Packet, came_by: Port) -> None:
        self.send(came_by, self._estimate(packet.destination, self.now - packet.tag), ECHO_BYTES)
        packet.tag = self.now

    def on_message(self, port: Port, message: Estimate) -> None:
        d, hop_time, remaining, confidence = message
        eta = self.settings.eta_backward if hop_time is None else self.settings.eta_forward
        if hop_time is None:
            hop_time = self.node_wait + port.wait + port.cost
        if self.settings.confidence:
            own = self._confidence(port, d)
            eta = max(confidence, 1 - own)
            self.confidences[port, d] = own + eta * (confidence - own), self.now
        q = self.q[port]
        q[d] += eta * (hop_time + remaining - q[d])

    def _estimate(self, d: int, hop_time: float | None) -> Estimate:
        if d == self.node:
            return Estimate(d, hop_time, 0.0, 1.0)
        best, remaining = self.best(d)
        return Estimate(
            d, hop_time, remaining, self._confidence(best[0], d) if best and self.settings.confidence else 0.0
        )

    def _confidence(self, port: Port, d: int) -> float:
        if port.neighbour == d:
            return 1.0
        confidence, updated_at = self.confidences.get((port, d), (0.0, self.now))
        return float(confidence * self.settings.decay ** (self.now - updated_at))

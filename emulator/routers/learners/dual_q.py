"""Dual reinforcement Q-routing (Kumar and Miikkulainen, 1997), and its confidence-based variant (1999)."""

from typing import NamedTuple

from pydantic import Field

from emulator.network.packet import Packet
from emulator.routers.interface import Router
from emulator.routers.learners.echoing import ECHO_BYTES, TimingRouter
from emulator.routers.port import Port


class Estimate(NamedTuple):
    """A backward one has no `hop_time`: its reader knows what the way back would take."""

    destination: int
    hop_time: float | None
    remaining_time: float
    confidence: float


class DualQ(TimingRouter):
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

    def forward(self, packet: Packet, came_by: Port | None) -> Port | None:
        if came_by:
            self.node_wait = self.now - packet.tag
        port = super().forward(packet, came_by)
        if port and port.is_entry and packet.source < self.endpoint_count:
            # The paper puts this in the packet's header. As a message, its bytes are paid for.
            self.echo(packet.source, port, hop_time=None)
        return port

    def echo(self, destination: int, port: Port, hop_time: float | None) -> None:
        remaining, confidence = 0.0, 1.0
        if destination != self.node:
            best, remaining = self.best(destination)
            confidence = self._confidence(best[0], destination) if best and self.settings.confidence else 0.0
        self.send(port, Estimate(destination, hop_time, remaining, confidence), ECHO_BYTES)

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

    def _confidence(self, port: Port, d: int) -> float:
        if port.neighbour == d:
            return 1.0
        confidence, updated_at = self.confidences.get((port, d), (0.0, self.now))
        return float(confidence * self.settings.decay ** (self.now - updated_at))

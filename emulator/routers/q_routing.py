"""Q-routing, from Boyan and Littman, "Packet Routing in Dynamically Changing Networks" (NIPS 6, 1994)."""

from math import inf
from typing import NamedTuple

from pydantic import Field

from emulator.network.packet import Packet
from emulator.routers.interface import Decision, Router
from emulator.routers.port import Port

ECHO_BYTES = 16
# The paper has no dead ends. A finite estimate for one can be unlearned; infinity could not.
DEAD_END_MS = 1_000.0


class Echo(NamedTuple):
    destination: int
    hop_time: float
    remaining_time: float


class QRouting(Router):
    """Classic Q-routing: every packet is answered by an echo that updates one estimate."""

    class Settings(Router.Settings):
        eta: float = Field(0.5, gt=0, le=1, description="learning rate")

    settings: Settings

    def start(self) -> None:
        # q[y][d] is the paper's Q_x(d, y): the time to deliver to d by way of y.
        self.q = {port: [0.0] * self.node_count for port in self.exits}

    def on_new_port(self, port: Port) -> None:
        if port.is_exit:
            self.q[port] = [0.0] * self.node_count

    def next_hop(self, destination: int) -> Port | None:
        best, _ = self._best(destination)
        return best[0] if best else None

    def forward(self, packet: Packet, came_by: Port | None) -> Decision:
        if came_by is None:
            packet.tag = self.now
        best, _ = self._best(packet.destination)
        if len(best) > 1:
            return self.random.choice(best)
        return best[0] if best else None

    def on_packet(self, packet: Packet, came_by: Port) -> None:
        # The tag is when the packet reached the last node, so the difference is the paper's q + s.
        now = self.now
        hop_time, packet.tag = now - packet.tag, now
        remaining = 0.0 if packet.destination == self.node else self._best(packet.destination)[1]
        self.send(came_by, Echo(packet.destination, hop_time, remaining), ECHO_BYTES)

    def on_message(self, port: Port, message: Echo) -> None:
        d, hop_time, remaining = message
        q = self.q[port]
        q[d] += self.settings.eta * (hop_time + remaining - q[d])

    def estimates(self, port: Port) -> list[float]:
        return self.q[port]

    def restore(self, port: Port, estimates: list[float]) -> None:
        self.q[port] = [DEAD_END_MS if estimate == inf else estimate for estimate in estimates]

    def _best(self, destination: int) -> tuple[list[Port], float]:
        best: list[Port] = []
        least = DEAD_END_MS
        for port, q in self.q.items():
            if port.up:
                estimate = q[destination]
                if estimate < least or not best:
                    best, least = [port], estimate
                elif estimate == least:
                    best.append(port)
        return best, least

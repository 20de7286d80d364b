"""What the routers that learn from an echo for each packet have in common."""

from math import inf
from typing import NamedTuple

from emulator.formats.learned_tables import Arrays
from emulator.network.packet import Packet
from emulator.routers.interface import DRAINED_MS, Router
from emulator.routers.port import Port

ECHO_BYTES = 16
# The papers have no dead ends. A finite estimate for one can be unlearned; infinity could not.
DEAD_END_MS = 1_000.0


class Echo(NamedTuple):
    destination: int
    hop_time: float
    remaining_time: float


class EchoingRouter(Router):
    """Keeps `q[y][d]`, the papers' Q_x(d, y): the cost in ms of reaching d by way of y, from a start of 0."""

    can_freeze = True

    def start(self) -> None:
        self.q = {port: [0.0] * self.endpoint_count for port in self.exits}

    def on_new_port(self, port: Port) -> None:
        if port.is_exit:
            self.q[port] = [0.0] * self.endpoint_count

    def on_port_gone(self, port: Port) -> None:
        self.q.pop(port, None)

    def send(self, port: Port, message: object, size: float = 64) -> None:
        """Every message is for learning from."""
        if not self.is_frozen:
            super().send(port, message, size)

    def working_exits(self, destination: int) -> list[Port]:
        return [port for port in self.exits if port.up and destination in port.leads_to]

    def next_hop(self, destination: int) -> Port | None:
        best, _ = self.best(destination)
        return best[0] if best else None

    def greedy(self, destination: int) -> Port | None:
        """Ties are drawn at random."""
        best, _ = self.best(destination)
        if len(best) > 1:
            return self.random.choice(best)
        return best[0] if best else None

    def echo(self, destination: int, port: Port, hop_time: float) -> None:
        remaining = 0.0 if destination == self.node else self.best(destination)[1]
        self.send(port, Echo(destination, hop_time, remaining), ECHO_BYTES)

    def estimates(self, port: Port) -> list[float]:
        return self.q[port]

    def load_state(self, arrays: Arrays) -> None:
        for place, row in zip(arrays["exits"], arrays["estimates"].tolist(), strict=True):
            dead_end = max(DEAD_END_MS, 2 * max((q for q in row if q < inf), default=0))
            self.q[self.exits[place]] = [dead_end if q == inf else q for q in row]

    def best(self, destination: int) -> tuple[list[Port], float]:
        """The working exits with the lowest estimate, and that estimate."""
        best: list[Port] = []
        least = DEAD_END_MS
        for port, q in self.q.items():
            if port.up and destination in port.leads_to:
                estimate = q[destination] + DRAINED_MS if port.is_drained else q[destination]
                if estimate < least or not best:
                    best, least = [port], estimate
                elif estimate == least:
                    best.append(port)
        return best, least


class TimingRouter(EchoingRouter):
    """Echoes each packet with the time that its hop took: the papers' q + s."""

    def forward(self, packet: Packet, came_by: Port | None) -> Port | None:
        if came_by is None:
            packet.tag = self.now
        return self.greedy(packet.destination)

    def on_packet(self, packet: Packet, came_by: Port) -> None:
        # The tag is when the packet reached the last node.
        now = self.now
        self.echo(packet.destination, came_by, hop_time=now - packet.tag)
        packet.tag = now

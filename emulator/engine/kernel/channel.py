"""One direction of a link: a queue, a transmitter and a wire."""

from emulator.engine.kernel.convoy import Convoy
from emulator.engine.kernel.queues import LinkQueue
from emulator.engine.kernel.transmitter import Transmitter
from emulator.engine.kernel.wire import LossStreams, Wire
from emulator.engine.measures.monitor import Monitor
from emulator.network.packet import LINK_DOWN, LINK_LOSS, REFERENCE_SIZE, Packet
from emulator.network.topology import DRAINED_METRIC, Link, byte_time
from emulator.network.units import MS, NEVER
from emulator.routers.port import Port
from emulator.scenario.faults.state import NOBODY
from emulator.scenario.schema import Scenario


class Channel:
    """The true state of what a router knows only through its `port`."""

    def __init__(
        self,
        link: Link,
        ports: tuple[Port, Port],
        convoys: tuple[Convoy, Convoy],
        monitor: Monitor,
        scenario: Scenario,
    ) -> None:
        """The ports are its own and the far one. The convoys are of packets and of messages.

        Give it a `queue` before it is used.
        """
        self.link = link
        self.port, self._far_port = ports
        self.source, self.target, self.index = self._far_port.neighbour, self.port.neighbour, self.port.arc
        self.way = way = link.facing(self.source == link.source)
        self.transmitter = Transmitter(self.port, way.bandwidth)
        self.queue: LinkQueue
        losses = LossStreams(scenario.seed, "link", link.id, self.source == link.source)
        self.wire = Wire(way.latency, way.loss, losses, *convoys)
        self.up = self.signal_up = self.carries_control = link.in_contact
        self.down_reason = LINK_DOWN
        self.blame_for_down = self.blame_for_loss = NOBODY
        self.metric, self.is_drained, self.is_ending = way.metric_or_cost, False, False
        self.moves, self.is_latency_set, self.is_metric_set = link.moves, False, way.metric is not None
        self._is_traced = self._is_followed = False
        # While splits are measured: the bytes that were sent here, by where they are bound.
        self.bytes_towards: dict[int, int] | None = None
        # While packets are traced: where each one sent here is bound, in two bytes, the low one first.
        self.destinations = bytearray()
        self._messages_before, self._lost_in_part = 0, 0.0
        self._monitor, self._control_is_instant = monitor, scenario.instant_control

    def send_packet(self, packet: Packet, now: int, order: int) -> None:
        if not self.up:
            self.port.sent += 1
            self._monitor.drop(packet, self.down_reason, now, ~self.index, self.blame_for_down)
            return
        packet.order = order
        if (start := self.queue.admit(packet, now)) != NEVER:
            self.transmit(packet, now, start)

    def transmit(self, packet: Packet, now: int, start: int) -> None:
        """The transmitter must expect its size."""
        transmitter, wire = self.transmitter, self.wire
        self.port.sent += 1
        transmitter.packets += packet.weight
        transmitter.bytes += packet.weight * packet.size
        if self.moves:
            wire.follow_drift(now, start + transmitter.time)
        cost = transmitter.time + wire.latency
        if self._is_followed:
            self._note(packet, start, start + cost)
        if not wire.loss or self._survives(packet, now):
            packet.cost += cost
            wire.packets.put(packet, start + cost, packet.order)

    def _note(self, packet: Packet, start: int, arrives: int) -> None:
        if self._is_traced:
            self.destinations.append(packet.destination & 255)
            self.destinations.append(packet.destination >> 8)
            if packet.trace:
                packet.trace(packet, self.index, start, arrives)
        if (towards := self.bytes_towards) is not None:
            towards[packet.destination] = towards.get(packet.destination, 0) + packet.size * packet.weight

    def _survives(self, packet: Packet, now: int) -> bool:
        lost = int(packet.weight * self.wire.loss + 1 - self.wire.losses.draw("data"))
        if 0 < lost < packet.weight:
            # Routers measure loss by counting objects, of which the same share must seem to be missing.
            self._lost_in_part += lost / (packet.weight - lost)
        return not lost or self._monitor.thin(packet, lost, LINK_LOSS, now, ~self.index, self.blame_for_loss)

    def send_message(self, message: object, size: int, now: int, order: int) -> None:
        transmitter, wire = self.transmitter, self.wire
        transmitter.messages += 1
        transmitter.message_bytes += size
        if self._control_is_instant or not self.carries_control:
            transmitter.unsent_bytes += size
            if self.carries_control:
                wire.put_message(message, self._far_port.received + 1, now + 1, order)
            return
        left = transmitter.admit_message(size, now, now - self.queue.slack)
        if left == NEVER or (wire.loss and wire.losses.draw("control") < wire.loss):
            return
        lost_in_part = int(self._lost_in_part)
        packets_ahead = self.port.sent + lost_in_part - self.queue.backlog(left)
        count = transmitter.messages - self._messages_before + packets_ahead
        wire.put_message(message, count, left + wire.latency, order)

    # What the engine does at a pause

    def set_quality(self, latency: int, bandwidth: float, loss: float, now: int) -> None:
        transmitter = self.transmitter
        if latency != self.wire.latency or bandwidth != transmitter.bandwidth:
            slowdown = byte_time(bandwidth) / transmitter.byte_time if transmitter.byte_time else 1.0
            self.wire.retime(latency, transmitter.byte_time, slowdown, now)
            self.queue.retime(now, slowdown)
            transmitter.retime(now, slowdown)
        self.wire.loss = loss
        transmitter.set_speed(bandwidth)
        self.queue.follow_speed(latency, now)

    def move(self, latency: int, drift: float, least: int, now: int) -> None:
        port = self.port
        port.latency = latency / MS
        port.cost = port.latency + REFERENCE_SIZE * byte_time(port.bandwidth) / MS
        if not self.is_metric_set:
            self.metric = port.cost + DRAINED_METRIC * self.is_drained
            port.metric = port.cost + DRAINED_METRIC * port.is_drained
        if not self.is_latency_set:
            self.wire.move(latency, drift, least, now)

    def take_over(self, old: "Channel") -> None:
        """The counts of a terminal go on from one contact to the next."""
        self.transmitter.count_on_from(old.transmitter)
        self.wire.losses, self.destinations = old.wire.losses, old.destinations
        self._messages_before = old.transmitter.messages

    def cut(self, now: int) -> None:
        """Lose what is queued and on the wire: the data, and the messages unless control still passes."""
        for packet in self.wire.packets.take_all() + self.queue.empty():
            self._monitor.drop(packet, self.down_reason, now, ~self.index, self.blame_for_down)
        if not self.carries_control:
            self.wire.messages.take_all()
        self.transmitter.cut(now, now - self.queue.slack, self.carries_control)

    def skip(self, length: int) -> None:
        self.queue.skip(length)
        self.transmitter.skip(length)
        self.port.heard_at_ns += length

    def follow(self, is_traced: bool, measures_splits: bool) -> None:
        self._is_traced, self._is_followed = is_traced, is_traced or measures_splits
        self.bytes_towards = {} if measures_splits else None

    # What is read of it

    @property
    def carries_data(self) -> bool:
        return self.up and self.port.is_exit and self.wire.loss < 1

    @property
    def latency(self) -> int:
        return self.wire.latency

    @property
    def loss(self) -> float:
        return self.wire.loss

    @property
    def bandwidth(self) -> float:
        return self.transmitter.bandwidth

    @property
    def messages(self) -> int:
        return self.transmitter.messages

    def cost(self, size: int) -> int:
        return self.wire.latency + self.transmitter.time_for(size)

    def waiting(self, now: int) -> int:
        return self.queue.waiting(now)

    def counters(self) -> tuple[int, int, float, int, int]:
        """The data packets and bytes sent; the ns that all it was offered needs; messages and their bytes."""
        sent = self.transmitter
        return sent.packets, sent.bytes, sent.busy_time(), sent.messages, sent.message_bytes

"""One direction of a link: a drop-tail queue, a transmitter and a wire."""

from bisect import bisect_right
from collections import deque
from random import Random
from typing import Final, Protocol

from emulator.engine.kernel.calendar import Inbox
from emulator.engine.kernel.events import Pending
from emulator.engine.measures.monitor import Monitor
from emulator.network.packet import LINK_DOWN, LINK_LOSS, QUEUE_FULL, REFERENCE_SIZE, Packet
from emulator.network.streams import stream
from emulator.network.topology import DRAINED_METRIC, Link, byte_time
from emulator.network.units import LONG_AGO, MS, NEVER
from emulator.routers.port import Port
from emulator.scenario.faults.state import NOBODY
from emulator.scenario.schema import Scenario

CONTROL_QUEUE: Final = 1_000
_LEAST_TO_TRIM: Final = 16
# However deep its buffer, a link is congested when half this many packets wait.
_DEEP_QUEUE = 100

# A control message, its time on the wire in ms, and how many packets and messages have been sent so far.
Envelope = tuple[object, float, int]


class Receiver(Protocol):
    index: int
    inbox: Inbox

    def receive_packet(self, packet: Packet, port: Port) -> None: ...
    def receive_message(self, envelope: Envelope, port: Port) -> None: ...


class _LossStreams:
    """Apart for data and control, so that a chattier router does not change which packets are lost."""

    def __init__(self, seed: int, *name: object) -> None:
        self._seed, self._name = seed, name
        self._streams: dict[str, Random] = {}

    def draw(self, kind: str) -> float:
        if kind not in self._streams:
            self._streams[kind] = stream(self._seed, *self._name, kind)
        return self._streams[kind].random()


class _Counted:
    """Real packets and bytes so far. `unsent_bytes` are of messages that took none of the link.

    `busy_time` is what the first `timed_bytes` that were offered needed, at the speeds of their time.
    """

    def __init__(self) -> None:
        self.packets = self.bytes = self.refused_bytes = self.unsent_bytes = self.timed_bytes = 0
        self.busy_time = 0.0


class Channel:
    """The true state of what a router knows only through its `port`."""

    # On a large network a hop waits mostly for memory, and slots keep it close together.
    __slots__ = (
        "_ahead",
        "_control_ahead",
        "_control_is_instant",
        "_control_leaves",
        "_cost",
        "_counted",
        "_departed",
        "_drift",
        "_drift_from",
        "_drifts_since",
        "_far_inbox",
        "_far_port",
        "_gone",
        "_latest_arrives",
        "_latest_leaves",
        "_longest_wait",
        "_losses",
        "_lost_in_part",
        "_messages_before",
        "_monitor",
        "_most_bytes",
        "_most_packets",
        "_receive_message",
        "_receive_packet",
        "_sent_before",
        "_size",
        "_slack",
        "_transmit",
        "bandwidth",
        "blame_for_down",
        "blame_for_loss",
        "byte_time",
        "bytes_towards",
        "carries_control",
        "destinations",
        "down_reason",
        "index",
        "is_drained",
        "is_ending",
        "is_followed",
        "is_latency_set",
        "is_metric_set",
        "is_traced",
        "latency",
        "least_latency",
        "link",
        "loss",
        "message_bytes",
        "messages",
        "metric",
        "moves",
        "port",
        "signal_up",
        "source",
        "target",
        "up",
    )

    def __init__(
        self, link: Link, port: Port, far_port: Port, receiver: Receiver, monitor: Monitor, scenario: Scenario
    ) -> None:
        self.link = link
        self.port = port
        self.source = far_port.neighbour
        self.target = receiver.index
        self.index = 2 * port.link + (self.source != link.source)
        way = link.facing(self.source == link.source)
        self._most_packets, self._most_bytes = way.queue_packets, way.queue_bytes
        self._size = self._sent_before = self._slack = 0
        self._lost_in_part = 0.0
        self._counted = _Counted()
        self.byte_time = 0.0
        self.messages = self._messages_before = 0
        self.message_bytes = 0
        self.metric, self.is_drained = way.metric_or_cost, False
        self.up = self.signal_up = self.carries_control = link.in_contact
        self.is_ending = False
        self.moves, self.is_latency_set, self.is_metric_set = link.moves, False, way.metric is not None
        self._drift, self._drift_from, self._drifts_since = 0.0, way.latency, 0
        self.least_latency, self._latest_arrives = way.latency, LONG_AGO
        self.down_reason = LINK_DOWN
        self.blame_for_down = self.blame_for_loss = NOBODY
        # When the latest packet will have left, and those ahead of it. An idle link never touches the list.
        self._latest_leaves = LONG_AGO
        self._ahead: list[int] = []
        # How many of those have left. Compiled code reads a list much faster than a deque.
        self._gone = 0
        # When the latest message will have left, and those ahead of it.
        self._control_leaves = LONG_AGO
        self._control_ahead: deque[int] = deque()
        # The events that had already left when the link was last retimed. They keep their arrival times.
        self._departed: set[int] = set()
        self.is_traced = self.is_followed = False
        # While splits are measured: the bytes that were sent here, by where they are bound.
        self.bytes_towards: dict[int, int] | None = None
        # While packets are traced: where each one that was sent here is bound.
        self.destinations: list[int] = []
        self._far_port = far_port
        self._far_inbox = receiver.inbox
        self._receive_packet = receiver.receive_packet
        self._receive_message = receiver.receive_message
        self._monitor = monitor
        self._losses = _LossStreams(scenario.seed, "link", link.id, self.source == link.source)
        self._control_is_instant = scenario.instant_control
        self._configure(way.latency, way.bandwidth, way.loss)

    @property
    def carries_data(self) -> bool:
        return self.up and self.port.is_exit and self.loss < 1

    @property
    def object_time(self) -> float:
        """How long the transmitter takes over a packet object of the usual size."""
        return REFERENCE_SIZE * self.byte_time

    def set_quality(self, latency: int, bandwidth: float, loss: float, now: int) -> None:
        if latency != self.latency or bandwidth != self.bandwidth:
            self._retime_queue(latency, byte_time(bandwidth) / self.byte_time if self.byte_time else 1.0, now)
        if latency != self.latency:
            self._drift, self._drift_from, self.least_latency = 0.0, latency, latency
        self._configure(latency, bandwidth, loss)

    def move(self, latency: int, drift: float, least: int, now: int) -> None:
        """From now on the latency changes by `drift` in each ns. What is under way keeps its time."""
        port = self.port
        port.latency = latency / MS
        port.cost = port.latency + REFERENCE_SIZE * byte_time(port.bandwidth) / MS
        if not self.is_metric_set:
            self.metric = port.cost + DRAINED_METRIC * self.is_drained
            port.metric = port.cost + DRAINED_METRIC * port.is_drained
        if not self.is_latency_set:
            self._drift, self._drift_from, self._drifts_since, self.least_latency = drift, latency, now, least
            self.latency, self._cost = latency, latency + self._transmit

    def _follow_drift(self, now: int, leaves: int) -> None:
        """A falling latency must not let a packet overtake the one before it."""
        latency = self._drift_from + int(self._drift * (now - self._drifts_since))
        self.latency = max(latency, self.least_latency, self._latest_arrives - leaves)
        self._cost, self._latest_arrives = self.latency + self._transmit, leaves + self.latency

    def take_over(self, old: "Channel") -> None:
        """The counts of a terminal go on from one contact to the next."""
        old._count_sent()
        self._counted, self._losses, self.destinations = old._counted, old._losses, old.destinations
        self.messages, self.message_bytes, self._messages_before = (
            old.messages,
            old.message_bytes,
            old.messages,
        )

    def _configure(self, latency: int, bandwidth: float, loss: float) -> None:
        counted, offered_bytes = self._counted, self._offered_bytes()
        counted.busy_time += (offered_bytes - counted.timed_bytes) * self.byte_time
        counted.timed_bytes = offered_bytes
        self.latency, self.bandwidth, self.loss = latency, bandwidth, loss
        self.byte_time = byte_time(bandwidth)
        self._longest_wait = round(min(self._most_bytes * self.byte_time, NEVER)) if self.byte_time else NEVER
        self.port.byte_time = self.byte_time / MS
        self._expect_size(self._size)

    def _retime_queue(self, latency: int, slowdown: float, now: int) -> None:
        """What has not yet left goes at the new speed and with the new latency. The rest is on the wire."""

        def retimed(leaves: int) -> int:
            return now + round((leaves - now) * slowdown) if leaves > now else leaves

        departed, self._departed = self._departed, set()
        for event in self._far_inbox.withdraw(self.source, self._is_own):
            arrives, order, item = event.time, event.order, event.item
            leaves = arrives - self.latency
            if leaves <= now or order in departed:
                self._departed.add(order)
            else:
                arrives = retimed(leaves) + latency
                if isinstance(item, Packet):
                    unsent = min(leaves - now, self.transmit_time(item.size))
                    item.cost += round(unsent * (slowdown - 1)) + latency - self.latency
                else:
                    item = (item[0], latency / MS, item[2])
            self._far_inbox.put(arrives, order, event.handler, item, event.port)
        self._ahead = [retimed(leaves) for leaves in self._ahead]
        self._control_ahead = deque([retimed(leaves) for leaves in self._control_ahead])
        self._latest_leaves, self._control_leaves = (
            retimed(self._latest_leaves),
            retimed(self._control_leaves),
        )
        self.port.busy_until_ns = retimed(self.port.busy_until_ns)

    def _is_own(self, event: Pending) -> bool:
        return event.port is self._far_port

    def counters(self) -> tuple[int, int, float, int, int]:
        """The data packets and bytes sent; the ns that all it was offered needs; messages and their bytes."""
        counted, offered_bytes = self._counted, self._offered_bytes()
        busy_time = counted.busy_time + (offered_bytes - counted.timed_bytes) * self.byte_time
        return counted.packets, counted.bytes, busy_time, self.messages, self.message_bytes

    def _offered_bytes(self) -> int:
        self._count_sent()
        counted = self._counted
        return counted.bytes + counted.refused_bytes + self.message_bytes - counted.unsent_bytes

    def _count_sent(self) -> None:
        packets, self._sent_before = self.port.sent - self._sent_before, self.port.sent
        self._counted.packets += packets
        self._counted.bytes += packets * self._size

    def _expect_size(self, size: int) -> None:
        """Nearly every packet is the size of the last, so what follows from that is worked out once."""
        self._count_sent()
        self._size, self._transmit, self._cost = size, self.transmit_time(size), self.cost(size)
        self._mark_congestion()

    def _mark_congestion(self) -> None:
        queue = min(self._most_packets, _DEEP_QUEUE) * (self._size or REFERENCE_SIZE)
        self.port.congested_past_ns = round(min(queue, self._most_bytes) * self.byte_time) // 2

    def transmit_time(self, size: int) -> int:
        return round(size * self.byte_time)

    def cost(self, size: int) -> int:
        return self.latency + self.transmit_time(size)

    def send_packet(self, packet: Packet, now: int, order: int) -> None:
        """The arrival time is worked out here, so a hop is one event."""
        port = self.port
        if not self.up:
            self._lose_to_cut(packet, now)
            return
        port.offered += packet.size
        start = port.busy_until_ns
        if start <= now:
            start = now
        elif start - now <= self._longest_wait and self._join_queue(now):
            port.waited += (start - now) / MS
        else:
            self._refuse(packet, now)
            return
        if packet.size != self._size:
            self._expect_size(packet.size)
        port.busy_until_ns = self._latest_leaves = start + self._transmit
        port.sent += 1
        if self.is_followed or self.loss or self.moves:
            self._put_on_wire(packet, now, start, order)
        else:
            # The usual case is repeated here, as the call would cost a few percent of the run.
            packet.cost += self._cost
            self._far_inbox.put(start + self._cost, order, self._receive_packet, packet, self._far_port)

    def _lose_to_cut(self, packet: Packet, now: int) -> None:
        self.port.sent += 1
        self._sent_before += 1
        self._monitor.drop(packet, self.down_reason, now, ~self.index, self.blame_for_down)

    def _refuse(self, packet: Packet, now: int) -> None:
        self._counted.refused_bytes += packet.size * packet.weight
        self._monitor.drop(packet, QUEUE_FULL, now, ~self.index)

    def _put_on_wire(self, packet: Packet, now: int, start: int, order: int) -> None:
        if self.moves:
            self._follow_drift(now, start + self._transmit)
        if self.is_traced:
            self.destinations.append(packet.destination)
            if packet.trace:
                packet.trace(packet, self.index, start, start + self._cost)
        if (towards := self.bytes_towards) is not None:
            towards[packet.destination] = towards.get(packet.destination, 0) + packet.size * packet.weight
        if not self.loss or self._survives(packet, now):
            packet.cost += self._cost
            self._far_inbox.put(start + self._cost, order, self._receive_packet, packet, self._far_port)

    def _survives(self, packet: Packet, now: int) -> bool:
        if self._losses.draw("data") >= self.loss:
            return True
        self._monitor.drop(packet, LINK_LOSS, now, ~self.index, self.blame_for_loss)
        return False

    def follow(self, is_traced: bool, measures_splits: bool) -> None:
        self.is_traced, self.is_followed = is_traced, is_traced or measures_splits
        self.bytes_towards = {} if measures_splits else None

    def work(self, now: int) -> int:
        """How long the transmitter needs for all that it has accepted."""
        return max(self.port.busy_until_ns + self._slack - now, 0)

    def wait(self, now: int) -> int:
        """In the queue, for a packet that came now."""
        return max(self.port.busy_until_ns - now, 0)

    def waiting(self, now: int) -> int:
        """Real packets in the queue."""
        return max(self.backlog(now) - 1, 0)

    def backlog(self, at: int) -> int:
        """Packets that will still be waiting or being sent at this time."""
        return len(self._ahead) - bisect_right(self._ahead, at) + 1 if self._latest_leaves > at else 0

    def half_empty_at(self, now: int) -> int:
        if self._longest_wait < NEVER:
            return max(now, self.port.busy_until_ns - self._longest_wait // 2)
        half = self._most_packets / 2
        if self.backlog(now) <= half:
            return now
        return self._ahead[-int(half)] if half >= 1 else self._latest_leaves

    def lengthen_queue(self, wait: int, now: int) -> None:
        """By packets that were counted and not played, until a new one would wait this long."""
        start, step = max(self.port.busy_until_ns, now), max(self._transmit, 1)
        for leaves in range(start + step, now + wait + 1, step):
            if not self._join_queue(now):
                return
            self.port.busy_until_ns = self._latest_leaves = leaves

    def _join_queue(self, now: int) -> bool:
        ahead, gone = self._ahead, self._gone
        while gone < len(ahead) and ahead[gone] <= now:
            gone += 1
        if gone >= _LEAST_TO_TRIM and 2 * gone > len(ahead):
            self._ahead, gone = ahead[gone:], 0
            ahead = self._ahead
        self._gone = gone
        if self._latest_leaves > now:
            if len(ahead) - gone >= self._most_packets:
                return False
            ahead.append(self._latest_leaves)
        return True

    def send_message(self, message: object, size: int, now: int, order: int) -> None:
        """Control goes ahead of queued data, in order among itself, and delays the data that comes later."""
        port, queued = self.port, self._control_ahead
        self.messages += 1
        self.message_bytes += size
        is_queued = self._control_leaves > now
        while is_queued and queued and queued[0] <= now:
            queued.popleft()
        if not self.carries_control or self._control_is_instant:
            self._counted.unsent_bytes += size
        if not self.carries_control or (is_queued and len(queued) >= CONTROL_QUEUE):
            return
        if self._control_is_instant:
            envelope = (message, self.latency / MS, self._far_port.received + 1)
            self._far_inbox.put(now + 1, order, self._receive_message, envelope, self._far_port)
            return
        transmit = round(size * self.byte_time)
        if is_queued:
            queued.append(self._control_leaves)
        self._control_leaves = left = (self._control_leaves if is_queued else now) + transmit
        idle_since = now - self._slack
        port.busy_until_ns = (
            port.busy_until_ns if port.busy_until_ns > idle_since else idle_since
        ) + transmit
        if self.loss and self._losses.draw("control") < self.loss:
            return
        behind = self.backlog(left) if self._latest_leaves > left else 0
        count = self.messages - self._messages_before + port.sent + int(self._lost_in_part) - behind
        envelope = (message, self.latency / MS, count)
        self._far_inbox.put(left + self.latency, order, self._receive_message, envelope, self._far_port)

    def cut(self, now: int) -> None:
        """Lose what is queued and on the wire: the data, and the messages unless control still passes."""

        def is_lost(event: Pending) -> bool:
            return self._is_own(event) and (isinstance(event.item, Packet) or not self.carries_control)

        for event in self._far_inbox.withdraw(self.source, is_lost):
            if isinstance(event.item, Packet):
                self._monitor.drop(event.item, self.down_reason, now, ~self.index, self.blame_for_down)
        self._ahead, self._gone = [], 0
        self._latest_leaves = LONG_AGO
        if not self.carries_control:
            self._control_ahead.clear()
            self._control_leaves = LONG_AGO
        self.port.busy_until_ns = self._control_leaves if self._control_leaves > now else now - self._slack

    def skip(self, length: int) -> None:
        self._ahead = [leaves + length for leaves in self._ahead]
        self._control_ahead = deque([leaves + length for leaves in self._control_ahead])
        self._latest_leaves += length
        self._control_leaves += length
        self.port.busy_until_ns += length
        self.port.heard_at_ns += length

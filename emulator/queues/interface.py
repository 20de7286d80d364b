"""What a queue discipline implements, and what it may use. Times are in ms."""

from collections.abc import Callable, Sequence
from typing import Any

from emulator.network.packet import AQM, CONGESTION_EXPERIENCED, NOT_ECN_CAPABLE, QUEUE_FULL, Packet
from emulator.network.strict import StrictModel
from emulator.network.topology import Link, TrafficClass
from emulator.planning.sharing import RateRule


class PacketQueue:
    """First in, first out. `count` and `bytes` say how much it holds, and `head` is next."""

    __slots__ = ("_tail", "bytes", "count", "head", "next")

    def __init__(self) -> None:
        self.count = self.bytes = 0
        self.head: Any = None
        self._tail: Any = None
        # The queue behind it in a `Round`.
        self.next: Any = None

    def push(self, packet: Packet) -> None:
        if self._tail is None:
            self.head = packet
        else:
            self._tail.behind = packet
        self._tail, self.count, self.bytes = packet, self.count + 1, self.bytes + packet.size

    def pop(self) -> Packet | None:
        packet: Packet | None = self.head
        if packet is not None:
            self.head, packet.behind = packet.behind, None
            self.count, self.bytes = self.count - 1, self.bytes - packet.size
            if self.head is None:
                self._tail = None
        return packet


class Discipline:
    """One instance serves each direction of a link. Every packet that it is given must be sent or dropped.

    Set up state in `start`, which runs again on a fresh instance after the link has been cut.
    """

    # Replace this with a subclass, to take options from the scenario.
    Settings: Any = StrictModel

    def __init__(
        self,
        link: Link,
        settings: Any,
        classes: Sequence[TrafficClass],
        random: Callable[[], float],
        lose: Callable[[Packet, int], None],
    ) -> None:
        self.settings, self.random, self._lose = settings, random, lose
        # By `packet.traffic_class`. With no classes there is one.
        self.weights = [one.weight for one in classes] or [1.0]
        # The link's `queue`. One of the two is infinite.
        self.most_packets, self.most_bytes = link.queue_packets, link.queue_bytes
        # The engine keeps these up to date. While the link is idle, a packet is asked for as it comes.
        self.byte_time, self.is_idle = 0.0, True
        # The bytes that are left of what is being sent, as a packet comes.
        self.unsent = 0.0

    def start(self) -> None:
        """The link has come up."""

    def enqueue(self, packet: Packet, now: float) -> None:
        """Keep it, or drop it. Its `queued_at` is now."""
        raise NotImplementedError

    def dequeue(self, now: float) -> Packet | None:
        """The link is free. Give it the next packet, or None if none is left."""
        raise NotImplementedError

    def as_rates(self) -> RateRule:
        """What it does to traffic that is treated as rates. Of a user's own class, nothing is known."""
        return RateRule(acts_past_packets=0, drops_evenly=False)

    def has_room(self, queue: PacketQueue) -> bool:
        """For one more packet: whether what would be ahead of it is within the link's size."""
        fits = queue.count < self.most_packets and queue.bytes + self.unsent <= self.most_bytes
        return fits or self.is_idle

    def tail_drop(self, queue: PacketQueue, packet: Packet) -> bool:
        """Pushes the packet if there is room, and says whether there was."""
        if has_room := self.has_room(queue):
            queue.push(packet)
        else:
            self.overflow(packet)
        return has_room

    def overflow(self, packet: Packet) -> None:
        """Drop it as `queue_full`."""
        self._lose(packet, QUEUE_FULL)

    def drop(self, packet: Packet) -> None:
        """Drop it as `aqm`, to slow its sender."""
        self._lose(packet, AQM)

    def mark(self, packet: Packet) -> bool:
        """Mark it as having met congestion (RFC 3168). False if its sender would not understand that."""
        if packet.ecn != NOT_ECN_CAPABLE:
            packet.ecn = CONGESTION_EXPERIENCED
        return packet.ecn == CONGESTION_EXPERIENCED

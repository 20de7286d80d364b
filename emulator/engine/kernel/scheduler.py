"""Runs a queue discipline. Any packet may yet be overtaken, so the next is chosen as the link falls idle."""

from collections.abc import Sequence
from typing import Any, NoReturn

from emulator.engine.blame import blame
from emulator.engine.kernel.calendar import DEPARTURES, Inbox, InboxEntry, first_order
from emulator.engine.kernel.channel import Channel
from emulator.engine.kernel.departures import retimed
from emulator.engine.kernel.heap import Heap
from emulator.engine.kernel.queues import LinkQueue
from emulator.engine.measures.monitor import Monitor
from emulator.errors import quoted
from emulator.network.packet import Packet
from emulator.network.topology import TrafficClass
from emulator.network.units import MS, NEVER
from emulator.queues.catalogue import discipline_of
from emulator.queues.interface import Discipline


class _Departure(InboxEntry):
    """In the sending node's inbox for as long as any packet waits."""

    __slots__ = ("_scheduler",)

    def __init__(self, scheduler: "Scheduler") -> None:
        self._scheduler = scheduler

    def happen(self, heap: Heap) -> None:
        self._scheduler.send_next(heap)

    def items(self) -> list[Any]:
        return self._scheduler.held()


class Scheduler(LinkQueue):
    """The port's `busy_until_ns` counts all that is held, so a control message puts off the next packet."""

    __slots__ = (
        "_channel",
        "_classes",
        "_count",
        "_departure",
        "_discipline",
        "_held",
        "_held_time",
        "_inbox",
        "_is_booked",
        "_leaves",
        "_node_name",
        "_order",
        "_owes_look",
        "_present",
        "_skipped",
    )

    def __init__(
        self,
        channel: Channel,
        monitor: Monitor,
        inbox: Inbox,
        node_name: str,
        classes: Sequence[TrafficClass],
    ) -> None:
        LinkQueue.__init__(self, channel.way, channel.port, channel.transmitter, monitor)
        self._channel, self._inbox, self._node_name, self._classes = channel, inbox, node_name, classes
        self._departure, self._order = _Departure(self), first_order(DEPARTURES) + channel.index
        # The engine keeps its own list, so a discipline cannot lose a packet unnoticed.
        # It never shrinks, as that is slow, so only its first `_count` places are in use.
        self._held: list[Any] = []
        self._count = 0
        self._is_booked = False
        # The ns that those need, and when the packet that was sent last will have left.
        self._held_time, self._leaves = 0, -NEVER
        # The discipline's clock stands still while time is skipped, as a router's does.
        self._present = self._skipped = 0
        self._start_over()

    def follow_speed(self, latency: int, now: int) -> None:
        self._discipline.byte_time = self._transmitter.byte_time / MS
        self._mark_congestion()
        if self._count:
            free_at = self._free_at()
            self._held_time = sum([self._transmitter.time_for(packet.size) for packet in self.held()])
            self._port.busy_until_ns = free_at + self._held_time
            self._inbox.heap.change(self._departure.number, max(free_at, now), self._order)
            self._inbox.book()

    def admit(self, packet: Packet, now: int) -> int:
        port, discipline, free_at = self._port, self._discipline, self._free_at()
        discipline.is_idle = not self._is_booked and free_at <= now
        discipline.unsent = (free_at - now) / self._transmitter.byte_time if free_at > now else 0.0
        if discipline.is_idle:
            port.busy_until_ns = now
        self._present, packet.due, packet.queued_at = now, now, (now - self._skipped) / MS
        try:
            if discipline.is_idle and self._owes_look:
                # It was not woken when the link fell idle, as it had nothing. It learns of that now.
                self._take_next(free_at)
            port.offered += packet.size
            self._hold(packet)
            discipline.enqueue(packet, packet.queued_at)
            if discipline.is_idle:
                self._send(now)
        except BaseException as error:
            self._fail(error)
        if not self._is_booked and self._count:
            self._is_booked = True
            self._inbox.enter(self._departure, self._free_at(), self._order)
        return NEVER

    def send_next(self, heap: Heap) -> None:
        self._present = now = heap.first_time
        if self._count and self._free_at() <= now:
            try:
                self._send(now)
            except BaseException as error:
                self._fail(error)
        if self._count:
            heap.change(self._departure.number, self._free_at(), self._order)
        else:
            self._is_booked = False
            heap.remove(self._departure.number)

    def held(self) -> list[Packet]:
        return self._held[: self._count]

    def waiting(self, now: int) -> int:
        return self._count

    def backlog(self, at: int) -> int:
        return self._leaves > at

    def half_empty_at(self, now: int) -> int:
        if 2 * self._count <= self._most_packets and 2 * self._held_time <= self._most_time():
            return now
        return max(now, self._free_at())

    def retime(self, now: int, slowdown: float) -> None:
        """The transmitter then slows all that the port counts, so what is held is taken out first."""
        self._leaves = retimed(self._leaves, now, slowdown)
        self._port.busy_until_ns, self._held_time = self._free_at(), 0

    def empty(self) -> list[Packet]:
        if self._is_booked:
            self._inbox.take_out(self._departure)
        packets, self._held, self._count = self.held(), [], 0
        self._is_booked, self._held_time, self._leaves = False, 0, -NEVER
        self._start_over()
        for packet in packets:
            packet.behind = None
        return packets

    def skip(self, length: int) -> None:
        self._skipped, self._leaves = self._skipped + length, self._leaves + length
        for packet in self.held():
            packet.due += length

    def _free_at(self) -> int:
        return self._port.busy_until_ns - self._held_time

    def _most_time(self) -> float:
        return self._most_bytes * self._transmitter.byte_time if self._transmitter.byte_time else NEVER

    def _hold(self, packet: Packet) -> None:
        if self._count == len(self._held):
            self._held.append(None)
        self._held[self._count], packet.place_held = packet, self._count
        self._count += 1
        self._count_time(packet, 1)

    def _let_go(self, packet: Packet) -> None:
        place = packet.place_held
        if place >= self._count or self._held[place] is not packet:
            raise ValueError(f"sent or dropped {quoted(packet)}, which is not a packet that it holds")
        self._count -= 1
        last: Packet = self._held[self._count]
        self._held[place], last.place_held = last, place
        self._held[self._count] = None
        self._count_time(packet, -1)

    def _count_time(self, packet: Packet, change: int) -> None:
        """`change` is 1 as it comes, and -1 as it goes."""
        if packet.size != self._transmitter.size:
            self._expect_size(packet.size)
        self._held_time += change * self._transmitter.time
        self._port.busy_until_ns += change * self._transmitter.time

    def _take_next(self, now: int) -> Packet | None:
        packet = self._discipline.dequeue((now - self._skipped) / MS)
        self._owes_look = packet is not None
        if packet is not None:
            self._let_go(packet)
        elif self._count:
            raise ValueError("dequeue() gave None, though it holds packets that it has not dropped")
        return packet

    def _send(self, now: int) -> None:
        if (packet := self._take_next(now)) is not None:
            self._port.busy_until_ns += self._transmitter.time
            self._port.waited += (now - packet.due) / MS
            self._leaves, packet.behind = now + self._transmitter.time, None
            self._channel.transmit(packet, now, now)

    def _lose(self, packet: Packet, reason: int) -> None:
        self._let_go(packet)
        self._port.refused += packet.size
        self._monitor.drop(packet, reason, self._present, ~self._port.arc)

    def _draw(self) -> float:
        return self._channel.wire.losses.draw("discipline")

    def _start_over(self) -> None:
        way, self._owes_look = self._channel.way, False
        kind, settings = discipline_of(way.discipline)
        try:
            self._discipline: Discipline = kind(way, settings, self._classes, self._draw, self._lose)
            self._discipline.byte_time = self._transmitter.byte_time / MS
            self._discipline.start()
        except BaseException as error:
            self._fail(error)

    def _fail(self, error: BaseException) -> NoReturn:
        choice = self._channel.link.discipline
        culprit = f"discipline {choice.name} of link {self._channel.link.id}"
        blame(error, culprit, discipline_of(choice)[0], self._node_name, self._present)

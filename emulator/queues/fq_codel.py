"""Flow queue CoDel (RFC 8290)."""

from typing import Final

from pydantic import Field

from emulator.network.packet import HASHES, Packet
from emulator.queues.codel import CoDel, CoDelSettings, ControlledQueue

_MOST_DROPS_AT_ONCE: Final = 64


class FqCoDelSettings(CoDelSettings):
    flows: int = Field(1_024, ge=1, le=65_536, description="how many queues conversations are hashed into")
    quantum: int = Field(1_514, ge=64, le=2**24, description="bytes that a queue may send in each round")


class _FlowQueue(ControlledQueue):
    __slots__ = ("credits", "is_active", "next")

    def __init__(self) -> None:
        ControlledQueue.__init__(self)
        self.credits, self.is_active = 0, False
        self.next: _FlowQueue | None = None


class _Round:
    """A list of queues that take turns."""

    __slots__ = ("_last", "first")

    def __init__(self) -> None:
        self.first: _FlowQueue | None = None
        self._last: _FlowQueue | None = None

    def append(self, queue: _FlowQueue) -> None:
        if self.first is None or self._last is None:
            self.first = queue
        else:
            self._last.next = queue
        self._last = queue

    def remove_first(self, queue: _FlowQueue) -> None:
        self.first, queue.next = queue.next, None


class FqCoDel(CoDel):
    """Each conversation has a CoDel queue, and they share the link evenly. One that was empty goes first."""

    Settings = FqCoDelSettings

    def start(self) -> None:
        CoDel.start(self)
        self._flows, self._quantum = self.settings.flows, self.settings.quantum
        self._queues: dict[int, _FlowQueue] = {}
        self._new, self._old = _Round(), _Round()
        self._packets = self._salt = 0

    def enqueue(self, packet: Packet, now: float) -> None:
        """Section 4.1."""
        queue = self._queue_of(packet)
        queue.push(packet)
        self._packets, self._backlog = self._packets + 1, self._backlog + packet.size
        if not queue.is_active:
            queue.is_active, queue.credits = True, self._quantum
            self._new.append(queue)
        while (self._packets > self.most_packets or self._backlog > self.most_bytes) and not self.is_idle:
            fattest = self._fattest()
            for _ in range(min(max(fattest.count // 2, 1), _MOST_DROPS_AT_ONCE)):
                if (head := self._pop(fattest)) is not None:
                    self.overflow(head)

    def dequeue(self, now: float) -> Packet | None:
        """Section 4.2."""
        while True:
            turns = self._old if self._new.first is None else self._new
            if (queue := turns.first) is None:
                return None
            has_credit = queue.credits > 0
            if has_credit and (packet := self._controlled_pop(queue, now)) is not None:
                queue.credits -= packet.size
                return packet
            turns.remove_first(queue)
            if not has_credit:
                queue.credits += self._quantum
            # A new queue that is empty must pass through the old ones, or it could starve them.
            queue.is_active = turns is self._new or not has_credit
            if queue.is_active:
                self._old.append(queue)

    def _queue_of(self, packet: Packet) -> _FlowQueue:
        if not self._salt:
            self._salt = 1 + int(self.random() * (HASHES - 1))
        # A transfer's two directions have one conversation, and may meet on a link.
        mixed = (packet.conversation + 7_919 * packet.destination + self._salt) % HASHES
        # Squared, as a pair's conversations are evenly spaced and would otherwise never collide.
        number = mixed * mixed % HASHES * self._salt % HASHES % self._flows
        if (queue := self._queues.get(number)) is None:
            queue = self._queues[number] = _FlowQueue()
        return queue

    def _fattest(self) -> ControlledQueue:
        fattest = self._queue
        for turns in (self._new, self._old):
            queue = turns.first
            while queue is not None:
                if queue.bytes > fattest.bytes:
                    fattest = queue
                queue = queue.next
        return fattest

    def _pop(self, queue: ControlledQueue) -> Packet | None:
        self._packets -= queue.count > 0
        return CoDel._pop(self, queue)

"""Flow queue CoDel (RFC 8290)."""

from array import array
from typing import Final

from pydantic import Field

from emulator.network.packet import HASHES, Packet
from emulator.planning.sharing import RateRule
from emulator.queues.codel import CoDel, CoDelSettings, ControlledQueue
from emulator.queues.rounds import Round

_MOST_DROPS_AT_ONCE: Final = 64


class FqCoDelSettings(CoDelSettings):
    flows: int = Field(1_024, ge=1, le=65_535, description="how many queues conversations are hashed into")
    quantum: int = Field(1_514, ge=64, le=2**24, description="bytes that a queue may send in each round")


class _FlowQueue(ControlledQueue):
    __slots__ = ("credits", "is_active", "number", "place")

    def __init__(self, place: int) -> None:
        ControlledQueue.__init__(self)
        self.place, self.number, self.credits, self.is_active = place, 0, 0, False


class FqCoDel(CoDel):
    """Each conversation has a CoDel queue, and they share the link evenly. One that was empty goes first."""

    Settings = FqCoDelSettings

    def start(self) -> None:
        CoDel.start(self)
        self._flows, self._quantum = self.settings.flows, self.settings.quantum
        # Few are in use at once, so one that has nothing to remember is taken out and kept as a spare.
        self._queues: list[_FlowQueue] = []
        self._spare: _FlowQueue | None = None
        # By a conversation's hash: its queue's place in that list plus 1, or 0 if it has none.
        self._places = array("H")
        self._new, self._old = Round(), Round()
        self._packets = self._salt = 0
        # No queue has more bytes than this, which cuts short the search for the fattest.
        self._most_in_one = 0

    def as_rates(self) -> RateRule:
        return RateRule(acts_past_ms=self._target, drops_evenly=False)

    def enqueue(self, packet: Packet, now: float) -> None:
        """Section 4.1."""
        queue = self._queue_of(packet)
        queue.push(packet)
        self._packets, self._backlog = self._packets + 1, self._backlog + packet.size
        self._most_in_one = max(self._most_in_one, queue.bytes)
        if not queue.is_active:
            queue.is_active, queue.credits = True, self._quantum
            self._new.append(queue)
        most_bytes = max(self.most_bytes - self.unsent + packet.size, 0.0)
        while not self.is_idle and (self._packets > self.most_packets or self._backlog > most_bytes):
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
            elif not queue.count_of_drops:
                self._places[queue.number] = 0
                queue.next, self._spare = self._spare, queue

    def _queue_of(self, packet: Packet) -> _FlowQueue:
        if not self._salt:
            self._salt, self._places = 1 + int(self.random() * (HASHES - 1)), array("H", [0]) * self._flows
        # A transfer's two directions have one conversation, and may meet on a link.
        mixed = (packet.conversation + 7_919 * packet.destination) ^ self._salt
        for _ in range(3):
            mixed = (mixed ^ mixed >> 15) * 1_540_483_477 & 0x7FFFFFFF
        number = mixed * self._flows >> 31
        if place := self._places[number]:
            known: _FlowQueue = self._queues[place - 1]
            return known
        if (queue := self._spare) is None:
            self._queues.append(queue := _FlowQueue(len(self._queues)))
        self._spare, queue.next = queue.next, None
        self._places[number], queue.number = queue.place + 1, number
        return queue

    def _fattest(self) -> ControlledQueue:
        fattest = self._queue
        for queue in self._queues:
            if queue.bytes > fattest.bytes:
                fattest = queue
                if fattest.bytes == self._most_in_one:
                    break
        self._most_in_one = fattest.bytes
        return fattest

    def _pop(self, queue: ControlledQueue) -> Packet | None:
        self._packets -= queue.count > 0
        return CoDel._pop(self, queue)

"""Controlled delay (RFC 8289), in whose words the variables are."""

from math import inf
from typing import Any

from pydantic import Field

from emulator.network.packet import Packet
from emulator.network.strict import StrictModel
from emulator.planning.sharing import RateRule
from emulator.queues.interface import Discipline, PacketQueue


class CoDelSettings(StrictModel):
    target_ms: float = Field(5, gt=0, le=1e7, description="the wait that may stand in the queue")
    interval_ms: float = Field(
        100, ge=0.001, le=1e7, description="how long a longer one is put up with: about the worst round trip"
    )
    ecn: bool = Field(False, description="mark packets that allow it, in place of dropping them")


class ControlledQueue(PacketQueue):
    """With the state of its own control loop."""

    __slots__ = ("count_of_drops", "drop_next", "dropping", "first_above_time", "lastcount")

    def __init__(self) -> None:
        PacketQueue.__init__(self)
        self.first_above_time, self.drop_next = inf, -inf
        self.count_of_drops = self.lastcount = 0
        self.dropping = False


class CoDel(Discipline):
    """Once every packet has waited too long for a whole interval, drops from the head, ever more often."""

    Settings: Any = CoDelSettings

    def start(self) -> None:
        settings = self.settings
        self._target, self._interval, self._marks = settings.target_ms, settings.interval_ms, settings.ecn
        self._queue = ControlledQueue()
        # The bytes in all its queues, and the largest packet so far.
        self._backlog = self._maxpacket = 0

    def as_rates(self) -> RateRule:
        return RateRule(acts_past_ms=self._target)

    def enqueue(self, packet: Packet, now: float) -> None:
        if self.tail_drop(self._queue, packet):
            self._backlog += packet.size

    def dequeue(self, now: float) -> Packet | None:
        return self._controlled_pop(self._queue, now)

    def _controlled_pop(self, queue: ControlledQueue, now: float) -> Packet | None:
        """Section 5.5. A packet that is marked goes on, so it ends the dropping for this turn."""
        packet = self._pop(queue)
        ok_to_drop = self._is_ok_to_drop(queue, packet, now)
        if queue.dropping:
            queue.dropping = ok_to_drop
            while packet is not None and queue.dropping and now >= queue.drop_next:
                queue.count_of_drops += 1
                if self._marks and self.mark(packet):
                    queue.drop_next = self._control_law(queue.drop_next, queue.count_of_drops)
                    break
                self.drop(packet)
                packet = self._pop(queue)
                queue.dropping = self._is_ok_to_drop(queue, packet, now)
                if queue.dropping:
                    queue.drop_next = self._control_law(queue.drop_next, queue.count_of_drops)
        elif packet is not None and ok_to_drop:
            if not (self._marks and self.mark(packet)):
                self.drop(packet)
                packet = self._pop(queue)
                self._is_ok_to_drop(queue, packet, now)
            # The rate that last controlled the queue is a good start, if that was not long ago.
            delta = queue.count_of_drops - queue.lastcount
            is_recent = delta > 1 and now - queue.drop_next < 16 * self._interval
            queue.count_of_drops = queue.lastcount = delta if is_recent else 1
            queue.dropping, queue.drop_next = True, self._control_law(now, queue.count_of_drops)
        return packet

    def _pop(self, queue: ControlledQueue) -> Packet | None:
        if (packet := queue.pop()) is not None:
            self._backlog, self._maxpacket = self._backlog - packet.size, max(self._maxpacket, packet.size)
        return packet

    def _is_ok_to_drop(self, queue: ControlledQueue, packet: Packet | None, now: float) -> bool:
        if packet is None or now - packet.queued_at < self._target or self._backlog <= self._maxpacket:
            queue.first_above_time = inf
        elif queue.first_above_time == inf:
            queue.first_above_time = now + self._interval
        return now >= queue.first_above_time

    def _control_law(self, time: float, count: float) -> float:
        return float(time + self._interval / count**0.5)

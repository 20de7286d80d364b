"""Random early detection (Floyd and Jacobson, 1993), in whose words the variables are."""

from math import inf
from typing import Self

from pydantic import Field, model_validator

from emulator.network.packet import Packet
from emulator.network.strict import StrictModel, error_at
from emulator.network.topology import DEFAULT_QUEUE
from emulator.planning.sharing import RateRule
from emulator.queues.interface import Discipline, PacketQueue

# Floyd's rule for the two thresholds, and that of Linux's tc-red(8) for the queue's size over the higher.
_MAX_OVER_MIN, _SIZE_OVER_MAX = 3, 4
_FULL_PACKET = 1_500


class RedSettings(StrictModel):
    min_th: float | None = Field(
        None, ge=0, description="the mean packets waiting at which drops begin; a third of `max_th`"
    )
    max_th: float | None = Field(
        None,
        gt=0,
        description="the mean for a chance of `max_p`; three times `min_th`, or a quarter of the queue",
    )
    max_p: float = Field(0.1, gt=0, le=1, description="the chance of a drop at `max_th`")
    w_q: float = Field(0.002, gt=0, le=1, description="the weight of each new packet in the mean")
    gentle: bool = Field(True, description="past `max_th`, the chance reaches 1 only at twice that")
    ecn: bool = Field(False, description="below `max_th`, mark packets that allow it, and keep them")

    @model_validator(mode="after")
    def _check_thresholds(self) -> Self:
        if self.min_th is not None and self.max_th is not None and self.min_th >= self.max_th:
            raise error_at("min_th", "must be less than `max_th`")
        if self.min_th == 0 and self.max_th is None:
            raise error_at("min_th", "a `min_th` of 0 needs a `max_th`")
        return self


class Red(Discipline):
    """Drops a packet as it comes, by a chance that grows with the mean length of the queue."""

    Settings = RedSettings

    def start(self) -> None:
        settings, size = self.settings, min(self.most_packets, self.most_bytes / _FULL_PACKET)
        usual = max(DEFAULT_QUEUE if size == inf else size, 1) / _SIZE_OVER_MAX
        self._max_th = settings.max_th or _MAX_OVER_MIN * (settings.min_th or 0) or usual
        self._min_th = self._max_th / _MAX_OVER_MIN if settings.min_th is None else settings.min_th
        self._max_p, self._w_q = settings.max_p, settings.w_q
        self._is_gentle, self._marks = settings.gentle, settings.ecn
        self._queue = PacketQueue()
        self._avg = self._q_time = self._typical_size = 0.0
        self._count = -1

    def as_rates(self) -> RateRule:
        return RateRule(acts_past_packets=self._min_th)

    def enqueue(self, packet: Packet, now: float) -> None:
        self._typical_size = max(self._typical_size, packet.size)
        if self.is_idle and self._avg:
            # As if packets had gone on coming to the empty queue.
            s = self._typical_size * self.byte_time
            self._avg *= (1 - self._w_q) ** ((now - self._q_time) / s) if s else 0.0
            self._q_time = now
        self._avg += self._w_q * (self._queue.count - self._avg)
        # RFC 3168, section 7: under heavy congestion a packet is dropped even if it could be marked.
        may_mark = self._marks and self._avg < self._max_th
        if not self._is_chosen() or (may_mark and self.mark(packet)):
            self.tail_drop(self._queue, packet)
        else:
            self.drop(packet)

    def dequeue(self, now: float) -> Packet | None:
        self._q_time = now
        return self._queue.pop()

    def _is_chosen(self) -> bool:
        """The chance grows with the `count` since the last, which spaces the drops evenly."""
        avg, max_th = self._avg, self._max_th
        if avg < self._min_th:
            self._count = -1
            return False
        self._count += 1
        if avg < max_th:
            p_b = self._max_p * (avg - self._min_th) / (max_th - self._min_th)
        else:
            p_b = self._max_p + (1 - self._max_p) * (avg - max_th) / max_th if self._is_gentle else 1.0
        draw = self.random()
        is_chosen: bool = draw * (1 - self._count * p_b) < p_b
        if is_chosen:
            self._count = 0
        return is_chosen

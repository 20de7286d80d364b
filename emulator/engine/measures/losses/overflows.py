"""What each site was seen to be losing before a change, and for whom. It needs no model of the routing."""

from typing import NamedTuple

import numpy as np

from emulator.engine.measures.link_meter import LinkMeter
from emulator.engine.measures.losses.fault_excess import Claims
from emulator.network.units import SECOND

# A difference within so many standard deviations may be chance.
_DEVIATIONS = 3
# Sampled packets are counted in lumps, so a rate is known no better than this.
_LEAST_RISE = 0.02
# A nearly full queue drops in bursts, so the variance of its drops is about this many times their count.
_BURST = 20
# Fewer packets than this show only an overload that is beyond chance.
_ENOUGH_PACKETS = 200


class Overflow(NamedTuple):
    """For some `seconds`, a site lost `rate` of the `offered` packets a second, or would have if full."""

    claims: Claims
    rate: float
    offered: float
    seconds: float
    bandwidth: float = np.inf

    def could_be(self, rate: float, seconds: float, bandwidth: float) -> bool:
        """Whether a later rate of loss is no higher than this one, but for chance."""
        if bandwidth < self.bandwidth:
            return False
        variance = min(self.offered, _BURST * self.rate) * (1 / self.seconds + 1 / seconds)
        return bool(rate - self.rate < max(_DEVIATIONS * variance**0.5, _LEAST_RISE * self.rate))


class Offers:
    """What the links were offered in each stretch. An overload shows here before its queue has filled."""

    def __init__(self, meter: LinkMeter) -> None:
        self._meter, self._readings = meter, meter.read()
        self._sent = self._levels = np.zeros(0)
        self._seconds = 1.0

    def end_stretch(self, length: int) -> None:
        earlier, self._readings = self._readings, self._meter.read()
        during = self._readings.since(earlier)
        self._sent, self._levels, self._seconds = during.packets, during.busy_time / length, length / SECOND

    def overloaded(self) -> list[int]:
        """The places of those that were offered more than they can send."""
        excess, by_chance = (self._levels - 1) * np.sqrt(self._sent), _DEVIATIONS * self._levels
        return [~arc for arc in np.flatnonzero(excess > by_chance * (self._sent < _ENOUGH_PACKETS)).tolist()]

    def overflow(self, place: int, dropped: int) -> Overflow:
        """With no claims yet. Only drops are known of a node's queue."""
        rate = dropped / self._seconds
        if place >= 0:
            return Overflow([], rate, np.inf, self._seconds)
        offered, level = (self._sent[~place] + dropped) / self._seconds, max(self._levels[~place], 1)
        rate = float(max(rate, offered * (1 - 1 / level)))
        return Overflow([], rate, float(offered), self._seconds, self.bandwidth(place))

    def bandwidth(self, place: int) -> float:
        return self._meter.bandwidth(~place) if place < 0 else np.inf

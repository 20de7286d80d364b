"""What each site was seen to be losing before a change, and for whom. It needs no model of the routing."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emulator.engine.measures.link_meter import LinkMeter, widened
from emulator.engine.measures.losses.fault_excess import Claims
from emulator.engine.network import Network
from emulator.network.units import LONG_AGO, SECOND
from emulator.planning.arcs import Floats
from emulator.scenario.faults.state import NOBODY

# A difference within so many standard deviations may be chance.
_DEVIATIONS, _DEVIATIONS_OF_LOAD = 3, 2
# Above this load, a queue overflows now and then by chance.
_NEARLY_FULL = 0.8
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


def burst_among(early: int, late: int, early_share: float) -> float:
    """How many more drops came in the first share of a stretch than the rest gives reason to expect."""
    expected = late * early_share / (1 - early_share)
    chance = _DEVIATIONS * (_BURST * (expected + 1) / (1 - early_share)) ** 0.5
    return early - expected if early - expected > chance else 0


class Offers:
    """What the links were offered in each stretch. An overload shows here before its queue has filled."""

    def __init__(self, network: Network, meter: LinkMeter) -> None:
        self._network, self._meter = network, meter
        self._at_start = self._readings = meter.read()
        self._measured_at, self.is_over = LONG_AGO, False
        self._sent = self._levels = np.zeros(0)
        self._seconds = 1.0
        # By link: its last level that enough packets showed, and the variance of that.
        self._known = np.zeros((2, 0))
        self._used_until = np.zeros((1, 0))
        # By incident, oldest first: the links whose load it raised, or may have.
        self._raised: dict[int, set[int]] = {}

    def measure(self, start: int, incident: int) -> None:
        """The stretch so far, which began with this incident's fault, or NOBODY's."""
        if self.is_over or self._measured_at == self._network.now:
            return
        self._readings, self._measured_at = self._meter.read(), self._network.now
        during, length = self._readings.since(self._at_start), max(self._measured_at - start, 1)
        self._sent, self._levels, self._seconds = during.packets, during.busy_time / length, length / SECOND
        before, variance = self._known = widened(self._known, len(self._sent))
        if incident != NOBODY:
            is_same = self._levels - before < _DEVIATIONS_OF_LOAD * np.sqrt(variance + self._variances())
            self._raised[incident] = set(np.flatnonzero(~(is_same & self._is_telling())).tolist())

    def end_stretch(self, in_force: list[int]) -> None:
        """Once it has been measured."""
        self._at_start, self._measured_at = self._readings, LONG_AGO
        self._used_until = np.where(self._sent, self._network.now, widened(self._used_until, len(self._sent)))
        self._known = np.where(self._is_telling(), [self._levels, self._variances()], self._known)
        self._raised = {one: self._raised[one] for one in in_force if one in self._raised}

    def are_idle(self, links: set[int]) -> bool:
        """Whether the traffic has kept off these for a second."""
        used_until = self._used_until.reshape(-1, 2).max(axis=1)
        if not used_until.any() or max(links) >= len(used_until):
            return False
        return bool(used_until[list(links)].max() <= self._network.now - SECOND)

    def _variances(self) -> Floats:
        variances: Floats = self._levels**2 / self._sent.clip(min=1)
        return variances

    def _is_telling(self) -> NDArray[np.bool_]:
        """Whether each link sent enough packets, or had the time to."""
        return (self._sent >= _ENOUGH_PACKETS * self._levels) & (self._sent > 0) | (self._seconds >= 1)

    def is_nearly_full(self, place: int) -> bool:
        return place < 0 and bool(self._levels[~place] > _NEARLY_FULL)

    def last_to_load(self, place: int, in_force: list[int]) -> int:
        return max((one for one in in_force if ~place in self._raised.get(one, ())), default=NOBODY)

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

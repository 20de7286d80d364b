"""A traffic entry as a rate for each of its pairs, for a run that is sampled or that skips time."""

from typing import Any

import numpy as np

from emulator.engine.measures.digest import mix
from emulator.engine.network import Network
from emulator.engine.traffic.arrivals import GOLDEN_STEP, conversation_hashes
from emulator.engine.traffic.feeds import LEAST_RATE, BlockFeed, feed_for
from emulator.engine.traffic.picking import PICKS
from emulator.network.packet import EVENLY, RANDOM, Packet
from emulator.network.streams import stream_seed
from emulator.network.units import NEVER, SECOND
from emulator.planning.arcs import spread
from emulator.scenario.plan import Plan
from emulator.scenario.traffic.demand import Demand
from emulator.scenario.traffic.pairs import NO_PAIRS, PairRates

_SMALLEST_BLOCK, _LARGEST_BLOCK = 16, 4_096
_LONGEST_BLOCK = 10**17


class RateFeed(BlockFeed):
    """Many real packets add up to a smooth stream, so each object has a slot of its pair's time to itself.

    It falls anywhere in its slot, or two pairs in step would leave all of a queue's drops to one. A pair
    whose objects are single packets sends them as the entry says. While all pairs do, the entry sends
    the very packets that it would in a run that is played in full.
    """

    def __init__(self, flow: int, demand: Demand, plan: Plan, network: Network) -> None:
        super().__init__(flow, demand, plan, network)
        self.pairs, self.weights = NO_PAIRS, np.zeros(0, np.int64)
        self.is_random = demand.traffic.arrivals == "poisson"
        self._seed = stream_seed(plan.scenario.seed, "traffic", flow)
        self._rng = np.random.default_rng(self._seed)
        # At `_since`, each pair was this far into the slot of this number.
        self._slots, self._places = np.zeros(0, np.int64), np.zeros(0)
        self._since = self._drawn_until = 0
        # Its own time stands still while its scale is 0.
        self._in_full, self._scale_in_full = feed_for(demand)(flow, demand, plan, network, 0.0), 0.0

    @property
    def next_at(self) -> int:
        return self._in_full.next_at if self._scale_in_full else super().next_at

    def replan(self, demand: Demand, plan: Plan) -> None:
        self.stop = self._in_full.stop = demand.stop

    def feed(self, until: int) -> list[Packet]:
        packets = self._fed_in_full(until) if self._scale_in_full else BlockFeed.feed(self, until)
        for packet in packets:
            packet.arrivals = RANDOM if self.is_random else EVENLY
        return packets

    def restart(self, now: int, pairs: PairRates, weights: Any, scale: float) -> None:
        """Call at each change. The pairs go on from where they were in their slots."""
        self._move_on(now)
        if (count := len(pairs.rates)) != len(self._slots):
            self._slots = self._rng.integers(PICKS, size=count)
            self._places = np.arange(count) * GOLDEN_STEP / PICKS % 1
        self.pairs, self.weights = pairs, weights
        # A lone steady pair has the same packets either way, and in slots it keeps its beat through a skip.
        is_in_full = bool((weights == 1).all()) and (self.is_random or count > 1)
        if self._scale_in_full != scale * is_in_full:
            self._scale_in_full = scale * is_in_full
            self._in_full.scale(self._scale_in_full, now)
        self._next_block()

    def skip(self, now: int, length: int) -> Any:
        """Each pair's real packets in this time, none of which is played. They count as sent."""
        self._move_on(now)
        # As in a block, a packet belongs to the ns that it is nearest to.
        first = self._places * self.weights - self.pairs.rates * 0.5 / SECOND
        counts = (np.ceil(first + self.pairs.rates * (length / SECOND)) - np.ceil(first)).astype(np.int64)
        self.sent += int(counts.sum()) if now >= self._warmup else 0
        self._move_on(now + length)
        if self._scale_in_full:
            self._in_full.scale(0.0, now)
            self._in_full.scale(self._scale_in_full, now + length)
        self._next_block()
        return counts

    def conversations(self, rows: Any, places: Any) -> Any:
        """The hashes at these places, out of `PICKS`, among the conversations of these pairs."""
        ends = np.array([self.pairs.sources[rows], self.pairs.destinations[rows], places])
        return conversation_hashes(self._salt, ends, self._conversations)

    def _fed_in_full(self, until: int) -> list[Packet]:
        source = self._in_full
        source.number, source.sent = self.number, self.sent
        packets = source.feed(until)
        self.number, self.sent = source.number, source.sent
        return packets

    def _weight(self) -> int:
        return self._own_column()

    def _move_on(self, now: int) -> None:
        places = self._places + self.pairs.rates / self.weights * ((now - self._since) / SECOND)
        whole = np.floor(places)
        self._slots, self._places = self._slots + whole.astype(np.int64), places - whole
        self._since = self._drawn_until = now

    def _next_block(self) -> None:
        """Its length follows from the rates alone, so that watching a run does not change what is drawn."""
        self._block_length = self._used = 0
        rates = self.pairs.rates / self.weights
        total = float(rates.sum())
        size = max(min(total / 4, _LARGEST_BLOCK), _SMALLEST_BLOCK, len(rates) / 4)
        while not self._block_length:
            start = self._drawn_until
            if self._scale_in_full or total < LEAST_RATE or start >= _LONGEST_BLOCK:
                self._set_block([[NEVER]])
                return
            self._drawn_until = start + int(min(size * SECOND / total + 1, _LONGEST_BLOCK))
            seconds, rows, places = self._drawn(rates, start - self._since, self._drawn_until - self._since)
            order = seconds.argsort(kind="stable")
            rows, times = rows[order], self._since + np.rint(seconds[order] * SECOND).astype(np.int64)
            hashes, pairs = self.conversations(rows, places[order]), self.pairs
            columns = (pairs.sources[rows], pairs.destinations[rows], hashes, self.weights[rows])
            self._set_block([times.clip(min=start), *columns])

    def _drawn(self, rates: Any, start: int, end: int) -> list[Any]:
        """Between these times past `_since`: each object's seconds past it, its pair and its conversation."""
        is_poisson = (self.weights == 1) & self.is_random
        first, last = (self._places + rates * ((time - 0.5) / SECOND) for time in (start, end))
        low = np.floor(first).astype(np.int64)
        rows, slots = spread(low, np.where(is_poisson, low, np.floor(last).astype(np.int64) + 1))
        numbers = (self._slots[rows] + slots).astype(np.uint64)
        at = slots + (self.weights[rows] > 1) * (mix(numbers ^ np.uint64(self._seed % 2**64)) / 2.0**64)
        is_inside = (first[rows] <= at) & (at < last[rows])
        # Steps of the golden ratio give each run of conversations its share to a few objects.
        places = (numbers * np.uint64(GOLDEN_STEP) % np.uint64(PICKS)).astype(np.int64)
        slotted = [one[is_inside] for one in ((at - self._places[rows]) / rates[rows], rows, places)]

        rows = np.flatnonzero(is_poisson)
        rows = rows.repeat(self._rng.poisson(rates[rows] * ((end - start) / SECOND)))
        times = self._rng.integers(start, end, rows.size) / SECOND
        single = times, rows, self._rng.integers(PICKS, size=rows.size)
        return [np.concatenate(both) for both in zip(slotted, single, strict=True)]

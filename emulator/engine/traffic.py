"""Puts the offered packets into their sources' inboxes, a slice of time ahead."""

from bisect import bisect_left
from heapq import heapify, heappop, heappush

import numpy as np

from emulator.engine.arrivals import draw_blocks
from emulator.engine.calendar import NEVER, first_order
from emulator.engine.network import Network
from emulator.network.packet import Packet
from emulator.network.streams import stream_seed
from emulator.network.units import SECOND
from emulator.scenario.plan import Offer, Plan

_PACKETS_PER_SLICE = 200
_LEAST_RATE = 1e-15


class Source:
    """One traffic entry. Scaling the traffic makes the entry's own time run faster or slower."""

    def __init__(self, flow: int, offer: Offer, plan: Plan, network: Network, factor: float) -> None:
        self.sent = 0
        self.stop = offer.stop
        self._flow = flow
        self._size = offer.traffic.size
        self._warmup = plan.scenario.warmup
        self._network = network
        self._number = self._used = 0
        self._factor, self._scaled_at, self._own_seconds_then = factor, offer.traffic.start, 0.0
        self._blocks = draw_blocks(
            offer, np.random.default_rng(stream_seed(plan.scenario.seed, "traffic", flow))
        )
        self._seconds, self._times = np.array([np.inf]), [NEVER]
        if offer.traffic.rate >= _LEAST_RATE:
            self._next_block()

    @property
    def next_at(self) -> int:
        time = self._times[self._used]
        return time if time < self.stop else NEVER

    def scale(self, factor: float, now: int) -> None:
        if now > self._scaled_at:
            self._own_seconds_then += (now - self._scaled_at) / SECOND * self._factor
            self._scaled_at = now
        self._factor = factor
        self._time_block()

    def feed(self, until: int) -> list[Packet]:
        nodes, flow, size = self._network.nodes, self._flow, self._size
        costs_to = self._network.best_costs(size)
        order = first_order(len(nodes) + flow)
        packets = []
        while self.next_at < until:
            times, first = self._times, self._used
            last = bisect_left(times, min(until, self.stop), first)
            drawn = zip(
                times[first:last], self._sources[first:last], self._destinations[first:last], strict=True
            )
            for number, (time, source, destination) in enumerate(drawn, self._number):
                packet = Packet(flow, number, source, destination, size, time, costs_to[destination][source])
                node = nodes[source]
                node.inbox.put((time, order + number, node.originate, packet, None))
                packets.append(packet)
            self._number += last - first
            self.sent += last - bisect_left(times, self._warmup, first, last)
            self._used = last
            if last == len(times):
                self._next_block()
        return packets

    def _next_block(self) -> None:
        self._seconds, pairs = next(self._blocks)
        self._sources: list[int] = pairs[0].tolist()
        self._destinations: list[int] = pairs[1].tolist()
        self._used = 0
        self._time_block()

    def _time_block(self) -> None:
        if self._factor < _LEAST_RATE:
            self._times = [NEVER] * len(self._seconds)
            return
        offsets = np.rint((self._seconds - self._own_seconds_then) / self._factor * SECOND)
        self._times = (self._scaled_at + offsets.clip(0, NEVER).astype(np.int64)).tolist()


class Traffic:
    def __init__(self, plan: Plan, network: Network) -> None:
        self.sources: list[Source] = []
        self.factor = 1.0
        self._network = network
        self.replan(plan)

    @property
    def next_at(self) -> int:
        return self._upcoming[0][0]

    @property
    def rate(self) -> float:
        """Packets a second, were every entry sending."""
        return self._own_rate * self.factor

    @property
    def slice_end(self) -> int:
        """Feeding no further than this keeps the inboxes small."""
        return self.next_at + max(round(_PACKETS_PER_SLICE * SECOND / max(self.rate, 1)), 1)

    def replan(self, plan: Plan) -> None:
        for flow, offer in enumerate(plan.offers):
            if flow == len(self.sources):
                self.sources.append(Source(flow, offer, plan, self._network, self.factor))
            self.sources[flow].stop = offer.stop
        self._own_rate = sum(offer.traffic.rate for offer in plan.offers)
        self._reschedule()

    def scale(self, factor: float) -> None:
        self.factor = factor
        for source in self.sources:
            source.scale(factor, self._network.calendar.now)
        self._reschedule()

    def feed(self, until: int) -> list[Packet]:
        """The network must not change before `until`: each packet is stamped with its best cost as of now."""
        packets = []
        while self.next_at < until:
            _, flow = heappop(self._upcoming)
            packets += self.sources[flow].feed(until)
            heappush(self._upcoming, (self.sources[flow].next_at, flow))
        return packets

    def _reschedule(self) -> None:
        self._upcoming: list[tuple[int, int]] = [
            (source.next_at, flow) for flow, source in enumerate(self.sources)
        ]
        self._upcoming.append((NEVER, -1))
        heapify(self._upcoming)

"""Puts the offered packets into their sources' inboxes, a slice of time ahead."""

from heapq import heapify, heappop, heappush

from emulator.engine.calendar import NEVER
from emulator.engine.network import Network
from emulator.engine.sources import Source, source_for
from emulator.network.packet import Packet
from emulator.network.units import SECOND
from emulator.scenario.plan import Plan

_PACKETS_PER_SLICE = 200


class Traffic:
    def __init__(self, plan: Plan, network: Network) -> None:
        self.sources: list[Source] = []
        self.factor = 1.0
        self._network = network
        # A pause cuts every node's window short, so a large network has fewer.
        self._slice_packets = max(_PACKETS_PER_SLICE, len(network.nodes))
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
        return self.next_at + max(round(self._slice_packets * SECOND / max(self.rate, 1)), 1)

    def replan(self, plan: Plan) -> None:
        for flow, offer in enumerate(plan.offers):
            if flow == len(self.sources):
                self.sources.append(source_for(offer)(flow, offer, plan, self._network, self.factor))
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

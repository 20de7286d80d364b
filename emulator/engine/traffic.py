"""Puts the offered packets into their sources' inboxes, a slice of time ahead."""

from bisect import bisect_left
from heapq import heapify, heappop, heappush

import numpy as np

from emulator.engine.arrivals import Block, draw_blocks
from emulator.engine.calendar import NEVER, first_order
from emulator.engine.network import Network
from emulator.network.packet import Packet
from emulator.network.streams import stream_seed
from emulator.network.units import SECOND
from emulator.scenario.plan import Offer, Plan

_PACKETS_PER_SLICE = 200


class Source:
    """One traffic entry."""

    def __init__(self, flow: int, offer: Offer, plan: Plan, network: Network) -> None:
        self.sent = 0
        self._flow = flow
        self._size = offer.traffic.size
        self._warmup = plan.scenario.warmup
        self._network = network
        self._number = self._used = 0
        self._blocks = draw_blocks(
            offer, np.random.default_rng(stream_seed(plan.scenario.seed, "traffic", flow))
        )
        self._next_block()

    @property
    def next_at(self) -> int:
        return self._block[0][self._used]

    def feed(self, until: int) -> None:
        nodes, flow, size = self._network.nodes, self._flow, self._size
        costs_to = self._network.best_costs(size)
        order = first_order(len(nodes) + flow)
        while self.next_at < until:
            times, sources, destinations = self._block
            first, last = self._used, bisect_left(times, until, self._used)
            drawn = zip(times[first:last], sources[first:last], destinations[first:last], strict=True)
            for number, (time, source, destination) in enumerate(drawn, self._number):
                packet = Packet(flow, number, source, destination, size, time, costs_to[destination][source])
                node = nodes[source]
                node.inbox.put((time, order + number, node.originate, packet, None))
            self._number += last - first
            self.sent += last - bisect_left(times, self._warmup, first, last)
            self._used = last
            if last == len(times):
                self._next_block()

    def _next_block(self) -> None:
        self._block: Block = next(self._blocks, ([NEVER], [], []))
        self._used = 0


class Traffic:
    def __init__(self, plan: Plan, network: Network) -> None:
        self.sources = [Source(flow, offer, plan, network) for flow, offer in enumerate(plan.offers)]
        self._upcoming = [(NEVER, -1), *((source.next_at, flow) for flow, source in enumerate(self.sources))]
        heapify(self._upcoming)
        rate = sum(offer.traffic.rate for offer in plan.offers)
        self._slice = round(_PACKETS_PER_SLICE * SECOND / max(rate, 1))

    @property
    def next_at(self) -> int:
        return self._upcoming[0][0]

    @property
    def slice_end(self) -> int:
        """Feeding no further than this keeps the inboxes small."""
        return self.next_at + max(self._slice, 1)

    def feed(self, until: int) -> None:
        """The network must not change before `until`: each packet is stamped with its best cost as of now."""
        while self.next_at < until:
            _, flow = heappop(self._upcoming)
            self.sources[flow].feed(until)
            heappush(self._upcoming, (self.sources[flow].next_at, flow))

"""Puts the offered packets into their sources' inboxes, a slice of time ahead."""

from heapq import heapify, heappop, heappush
from itertools import count

from emulator.engine.kernel.calendar import first_order
from emulator.engine.network import Network
from emulator.engine.seams import Skip
from emulator.engine.sources import Source, source_for
from emulator.network.packet import HASHES, REAL_FLOWS, Packet
from emulator.network.units import NEVER, SECOND
from emulator.scenario.plan import Plan

_PACKETS_PER_SLICE = 200


class TrafficGenerator:
    def __init__(self, plan: Plan, network: Network) -> None:
        self.sources: list[Source] = []
        self.factor = 1.0
        # Every packet object so far, those of the warm-up too.
        self.offered = 0
        self._scenario = plan.scenario
        self._from_outside: list[Packet] = []
        self._outside_numbers = count()
        self._sent_from_outside = 0
        self._network = network
        # A pause cuts every node's window short, so a large network has fewer.
        self._slice_packets = max(_PACKETS_PER_SLICE, len(network.nodes))
        self.replan(plan)

    @property
    def next_at(self) -> int:
        return self._upcoming[0][0]

    @property
    def sent(self) -> int:
        """Real packets since the warm-up."""
        return sum(source.sent for source in self.sources) + self._sent_from_outside

    @property
    def rate(self) -> float:
        """Packet objects a second, were every entry sending."""
        return self._own_rate * self.factor

    @property
    def rate_now(self) -> float:
        """The same of the entries that are sending."""
        now = self._network.now
        sending = (one for one in self._demands if one.traffic.start <= now < one.stop)
        return self.factor * sum(demand.traffic.rate / demand.weight for demand in sending)

    @property
    def slice_end(self) -> int:
        """Feeding no further than this keeps the inboxes small."""
        return self.next_at + max(round(self._slice_packets * SECOND / max(self.rate, 1)), 1)

    def replan(self, plan: Plan) -> None:
        for flow, demand in enumerate(plan.demands):
            if flow == len(self.sources):
                self.sources.append(source_for(demand)(flow, demand, plan, self._network, self.factor))
            self.sources[flow].stop = demand.stop
        self._demands = plan.demands
        self._own_rate = sum(demand.traffic.rate / demand.weight for demand in plan.demands)
        self._reschedule()

    def scale(self, factor: float) -> None:
        self.factor = factor
        for source in self.sources:
            source.scale(factor, self._network.now)
        self._reschedule()

    def skip(self, skip: Skip) -> None:
        """Call before the network's time moves on. The packets that stand in for the time count as sent."""
        for source in self.sources:
            source.scale(self.factor, self._network.now, skip.length)
        self._reschedule()
        for records, times in skip.stand_ins:
            for packet in (record.packet for record in records):
                if packet.sent_at >= self._scenario.warmup:
                    self.sources[packet.flow].sent += packet.weight * times

    def inject(self, source: int, destination: int, size: int, at: int, conversation: int) -> Packet:
        """A packet from outside the scenario. Only at a pause, and not before it."""
        flow, cost = (
            REAL_FLOWS + conversation % REAL_FLOWS,
            self._network.best_cost(source, destination, size),
        )
        number, hashed = next(self._outside_numbers), (hash((flow, source, destination)) >> 16) % HASHES
        packet = Packet(flow, number, source, destination, size, at, cost, self._network.max_hops, hashed, 1)
        self._from_outside.append(packet)
        return packet

    def feed(self, until: int) -> list[Packet]:
        """The network must not change before `until`: each packet is stamped with its best cost as of now."""
        packets, self._from_outside = self._from_outside, []
        for packet in packets:
            inbox, originate = self._network.entrances[packet.source]
            inbox.put(packet.sent_at, first_order(REAL_FLOWS) + packet.number, originate, packet, None)
            self._sent_from_outside += packet.sent_at >= self._scenario.warmup
        while self.next_at < until:
            _, flow = heappop(self._upcoming)
            packets += self.sources[flow].feed(until)
            heappush(self._upcoming, (self.sources[flow].next_at, flow))
        self.offered += len(packets)
        return packets

    def _reschedule(self) -> None:
        self._upcoming: list[tuple[int, int]] = [
            (source.next_at, flow) for flow, source in enumerate(self.sources)
        ]
        self._upcoming.append((NEVER, -1))
        heapify(self._upcoming)

"""Puts the offered packets into their sources' inboxes, a slice of time ahead."""

from heapq import heapify, heappop, heappush
from itertools import count

from emulator.engine.kernel.calendar import first_order
from emulator.engine.network import Network
from emulator.engine.traffic.rate_source import RateSource
from emulator.engine.traffic.sockets import Hosts, Workload
from emulator.engine.traffic.sources import DrawnSource, source_for
from emulator.engine.traffic.transfers import TransferSource
from emulator.engine.traffic.weights import Weights
from emulator.network.packet import HASHES, REAL_FLOWS, Packet
from emulator.network.units import NEVER, SECOND
from emulator.planning.arcs import Indexes
from emulator.scenario.faults.state import FaultState
from emulator.scenario.plan import Plan
from emulator.scenario.traffic.demand import Demand
from emulator.scenario.traffic.pairs import NO_PAIRS
from emulator.scenario.traffic.tcp.demand import TcpDemand

_PACKETS_PER_SLICE = 200
_TCP_PACKETS_PER_SLICE, _LEAST_TCP_RATE = 1_000, 1_000


class TrafficGenerator:
    def __init__(self, plan: Plan, network: Network, state: FaultState) -> None:
        self.sources: list[DrawnSource | RateSource | TransferSource] = []
        # By flow, in a run that is sampled or that skips time.
        self.by_rate: dict[int, RateSource] = {}
        self._weights = Weights(plan, state) if plan.sampling > 1 or plan.skips_quiet else None
        self._rate_by_rate = 0.0
        self.has_sampled = False
        self.workloads: list[Workload] = []
        self.hosts = Hosts(len(network.nodes))
        self.factor = 1.0
        self._fed = 0
        # How fast TCP was sending between the last two pauses, and when and at what count the last one was.
        self._tcp_rate, self._tcp_seen = 0.0, (0, 0)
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
    def offered(self) -> int:
        """Every packet object so far, those of the warm-up too."""
        return self._fed + self.hosts.offered

    @property
    def sent(self) -> int:
        """Real packets since the warm-up."""
        replies = sum(workload.replies for workload in self.workloads)
        return sum(source.sent for source in self.sources) + replies + self._sent_from_outside

    @property
    def rate(self) -> float:
        """Packet objects a second, were every entry sending."""
        return self._open_loop_rate + self._tcp_rate

    @property
    def _open_loop_rate(self) -> float:
        return self._own_rate * self.factor + self._rate_by_rate

    @property
    def slice_end(self) -> int:
        """Feeding no further than this keeps the inboxes small."""
        end = self.next_at + max(round(self._slice_packets * SECOND / max(self._open_loop_rate, 1)), 1)
        if not self.workloads:
            return end
        return min(
            end,
            self._network.now + round(_TCP_PACKETS_PER_SLICE * SECOND / max(self._tcp_rate, _LEAST_TCP_RATE)),
        )

    def replan(self, plan: Plan) -> None:
        for flow, demand in enumerate(plan.demands):
            if flow == len(self.sources):
                self.sources.append(self._new_source(flow, demand, plan))
            self.sources[flow].replan(demand, plan)
        self._demands = plan.demands
        self._own_rate = sum(
            (demand.arrivals if isinstance(demand, TcpDemand) else demand).traffic.rate
            for flow, demand in enumerate(plan.demands)
            if flow not in self.by_rate
        )
        self._reschedule()

    def _new_source(self, flow: int, demand: Demand, plan: Plan) -> DrawnSource | RateSource | TransferSource:
        if self._weights and demand.is_smooth:
            self.by_rate[flow] = RateSource(flow, demand, plan, self._network)
            return self.by_rate[flow]
        if not isinstance(demand, TcpDemand):
            return source_for(demand)(flow, demand, plan, self._network, self.factor)
        source = TransferSource(flow, demand, plan, self._network, self.factor, self.hosts)
        self.workloads.append(source.workload)
        return source

    def scale(self, factor: float) -> None:
        self.factor = factor
        for source in self.sources:
            if not isinstance(source, RateSource):
                source.scale(factor, self._network.now)
        self._reschedule()

    def follow_change(self, to_network: bool) -> None:
        """Call at each change to the network or the traffic."""
        if not self._weights:
            return
        if to_network:
            self._weights.note_change()
        now, sending = self._network.now, []
        for flow in self.by_rate:
            pairs = self._demands[flow].rates_at(now) if self.factor else NO_PAIRS
            sending.append((self._demands[flow], pairs._replace(rates=pairs.rates * self.factor)))
        sources = self.by_rate.values()
        for source, (_, pairs), weights in zip(sources, sending, self._weights.of(sending), strict=True):
            source.restart(now, pairs, weights, self.factor)
            self.has_sampled |= bool((weights > 1).any())
        self._rate_by_rate = sum(float((source.pairs.rates / source.weights).sum()) for source in sources)
        self._reschedule()

    def skip(self, start: int, length: int) -> list[Indexes]:
        """The real packets that each pair of each entry sends in this time, none of which is played."""
        counts = [source.skip(start, length) for source in self.by_rate.values()]
        self._reschedule()
        return counts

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
        (then, count), now = self._tcp_seen, self._network.now
        if now > then:
            self._tcp_rate = (self.hosts.offered - count) * SECOND / (now - then)
            self._tcp_seen = now, self.hosts.offered
        packets, self._from_outside = self._from_outside, []
        for packet in packets:
            inbox, originate = self._network.entrances[packet.source]
            inbox.put(packet.sent_at, first_order(REAL_FLOWS) + packet.number, originate, packet, None)
            self._sent_from_outside += packet.sent_at >= self._scenario.warmup
        while self.next_at < until:
            _, flow = heappop(self._upcoming)
            packets += self.sources[flow].feed(until)
            heappush(self._upcoming, (self.sources[flow].next_at, flow))
        self._fed += len(packets)
        return packets

    def _reschedule(self) -> None:
        self._upcoming: list[tuple[int, int]] = [
            (source.next_at, flow) for flow, source in enumerate(self.sources)
        ]
        self._upcoming.append((NEVER, -1))
        heapify(self._upcoming)

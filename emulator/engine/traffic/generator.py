"""All the traffic of a run, which is fed to the nodes a slice of time ahead."""

from typing import Any

from emulator.engine.network import Network
from emulator.engine.traffic.open_loop import DrawnTraffic, RateTraffic
from emulator.engine.traffic.outside import Inlet, OutsideTraffic
from emulator.engine.traffic.source import ScenarioTraffic, TrafficSource
from emulator.engine.traffic.tcp.source import TcpTraffic
from emulator.network.packet import Packet
from emulator.scenario.faults.state import FaultState
from emulator.scenario.plan import Plan


class TrafficGenerator:
    """Its figures are those of its `sources` together."""

    def __init__(self, plan: Plan, network: Network, state: FaultState) -> None:
        self.factor = 1.0
        self.by_rate = RateTraffic(plan, network, state)
        # An entry goes to the first that takes it.
        self._kinds: list[ScenarioTraffic[Any]] = [self.by_rate, TcpTraffic(network), DrawnTraffic(network)]
        self.sources: list[TrafficSource] = [*self._kinds]
        self._by_flow: list[ScenarioTraffic[Any]] = []
        self._network, self._warmup = network, plan.scenario.warmup
        self.replan(plan)

    @property
    def next_at(self) -> int:
        return min([source.next_at for source in self.sources])

    @property
    def slice_end(self) -> int:
        return min([source.slice_end for source in self.sources])

    @property
    def offered(self) -> int:
        return sum([source.offered for source in self.sources])

    @property
    def sent(self) -> int:
        return sum([source.sent for source in self.sources])

    @property
    def rate(self) -> float:
        return sum([source.rate for source in self.sources])

    def sent_by(self, flow: int) -> int:
        return int(self._by_flow[flow].entries[flow].sent)

    def connect(self, inlet: Inlet) -> OutsideTraffic:
        self.sources.append(outside := OutsideTraffic(self._network, inlet, self._warmup))
        return outside

    def replan(self, plan: Plan) -> None:
        for flow in range(len(self._by_flow), len(plan.demands)):
            demand = plan.demands[flow]
            self._by_flow.append(next(kind for kind in self._kinds if kind.take(flow, demand, plan)))
        for source in self.sources:
            source.replan(plan)

    def scale(self, factor: float) -> None:
        self.factor = factor
        for source in self.sources:
            source.scale(factor)

    def feed(self, until: int) -> list[Packet]:
        """The network must not change before `until`."""
        packets = []
        for source in self.sources:
            packets += source.feed(until)
        return packets

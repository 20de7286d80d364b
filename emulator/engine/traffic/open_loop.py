"""Traffic that is sent whatever becomes of it: packet by packet, or by the rates of its pairs."""

from emulator.engine.network import Network
from emulator.engine.traffic.feeds import DrawnFeed, feed_for
from emulator.engine.traffic.rate_feed import RateFeed
from emulator.engine.traffic.source import ScenarioTraffic
from emulator.engine.traffic.weights import Weights
from emulator.planning.arcs import Indexes
from emulator.scenario.faults.state import FaultState
from emulator.scenario.plan import Plan
from emulator.scenario.traffic.demand import Demand
from emulator.scenario.traffic.pairs import NO_PAIRS


class DrawnTraffic(ScenarioTraffic[DrawnFeed]):
    """Every packet of an entry is drawn, or read from its trace."""

    def take(self, flow: int, demand: Demand, plan: Plan) -> bool:
        self.entries[flow] = feed_for(demand)(flow, demand, plan, self._network, self._factor)
        self._own_rate += demand.traffic.rate
        return True


class RateTraffic(ScenarioTraffic[RateFeed]):
    """The smooth entries of a run that is sampled or that skips time."""

    def __init__(self, plan: Plan, network: Network, state: FaultState) -> None:
        super().__init__(network)
        self.has_sampled = False
        self._weights = Weights(plan, state) if plan.sampling > 1 or plan.skips_quiet else None
        self._object_rate = 0.0

    @property
    def _arrival_rate(self) -> float:
        return self._object_rate

    def take(self, flow: int, demand: Demand, plan: Plan) -> bool:
        if self._weights and demand.is_smooth:
            self.entries[flow] = RateFeed(flow, demand, plan, self._network)
        return flow in self.entries

    def follow_change(self, to_network: bool) -> None:
        """Call at each change to the network or the traffic."""
        if not self._weights:
            return
        if to_network:
            self._weights.note_change()
        now, sending = self._network.now, []
        for flow in self.entries:
            demand = self._plan.demands[flow]
            pairs = demand.rates_at(now) if self._factor else NO_PAIRS
            sending.append((demand, pairs._replace(rates=pairs.rates * self._factor)))
        sources = self.entries.values()
        for source, (_, pairs), weights in zip(sources, sending, self._weights.of(sending), strict=True):
            source.restart(now, pairs, weights, self._factor)
            self.has_sampled |= bool((weights > 1).any())
        self._object_rate = sum(float((source.pairs.rates / source.weights).sum()) for source in sources)
        self._reschedule()

    def skip(self, start: int, length: int) -> list[Indexes]:
        """The real packets that each pair of each entry sends in this time, none of which is played."""
        counts = [source.skip(start, length) for source in self.entries.values()]
        self._reschedule()
        return counts

"""What drained links and nodes still carry once the routes have moved."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from emulator.engine.measures.link_meter import LinkMeter, Readings
from emulator.engine.measures.routes import trail
from emulator.engine.network import Network
from emulator.network.units import SECOND
from emulator.planning.arcs import Floats
from emulator.scenario.faults.drains import LeftOnDrains
from emulator.scenario.faults.state import FaultState
from emulator.scenario.plan import Plan
from emulator.scenario.planning import forecast_rates
from emulator.scenario.traffic.pairs import pair_shares


class DrainWatch:
    """A link's rate is measured. A node's is the mean offered by the pairs whose routes pass through it."""

    def __init__(self, network: Network, meter: LinkMeter, state: FaultState) -> None:
        self.carried = LeftOnDrains()
        self._network, self._meter, self._state = network, meter, state
        self._since: tuple[int, Readings] | None = None

    def end_stretch(self, plan: Plan) -> None:
        network, since = self._network, self._since
        self._since = now, readings = network.now, self._meter.read()
        directions, nodes = self._state.drains
        if not (since and now > since[0] and (directions or nodes)):
            return
        rates = 8 * SECOND * readings.since(since[1]).bytes / (now - since[0])
        by_link = defaultdict[str, float](float)
        for link, is_forward in directions:
            index = 2 * link + (not is_forward)
            # The rate alone would count what it carried until the routes had moved.
            if rates[index] and any(self._offered_across(plan, index)):
                by_link[network.channel_list[index].link.id] += float(rates[index])
        for name, rate in by_link.items():
            self.carried.add("link", name, rate)
        for node in nodes:
            entries = [one.index for one in network.channel_list if one.target == node and rates[one.index]]
            relayed = sum(rate for index in entries for rate in self._offered_across(plan, index, node))
            self.carried.add("node", plan.topology.nodes[node].name, relayed)

    def _offered_across(self, plan: Plan, index: int, but_to: int = -1) -> Iterator[float]:
        """By each pair whose route takes this channel."""
        network = self._network
        channel = network.channel_list[index]
        exits = np.asarray(network.nodes[channel.source].routes.next_channels(network.endpoints, network.now))
        if destinations := [one for one in np.flatnonzero(exits == index).tolist() if one != but_to]:
            offered = _offered(plan)
            for destination in destinations:
                for source in np.flatnonzero(offered[:, destination]).tolist():
                    if channel in trail(network, source, destination):
                        yield float(offered[source, destination])


def _offered(plan: Plan) -> Floats:
    count = len(plan.topology.nodes)
    bits = np.zeros((count, count))
    for demand, rate in zip(plan.demands, forecast_rates(plan), strict=True):
        bits += rate * demand.share * pair_shares(demand.pairs, count)
    return bits

"""Which pairs of a finished run were past their SLA."""

from math import inf

from emulator.engine.emulation import Emulation
from emulator.engine.measures.classes import pair_key
from emulator.engine.measures.routes import preferred_route, trail
from emulator.engine.views import NetworkView
from emulator.network.packet import REFERENCE_SIZE
from emulator.scenario.plan import strictest_slas
from emulator.scenario.traffic.pairs import Pair


def pairs_past_sla(emulation: Emulation) -> set[Pair]:
    """In any class."""
    places = {demand.traffic_class for demand in emulation.plan.demands}
    return {pair for place in places for pair in _late_in_class(emulation, place)}


def _late_in_class(emulation: Emulation, place: int) -> set[Pair]:
    plan, monitor = emulation.plan, emulation.monitor
    demands = [demand for demand in plan.demands if demand.traffic_class == place]
    slas, tally = strictest_slas(demands), monitor.classes or monitor
    late, unseen = set(), set()
    for pair, sla in slas.items():
        if (key := pair_key(*pair, place)) not in tally.sent_by_pair:
            unseen.add(pair)
        elif (delay := tally.delay_by_pair.figures(group=key)["p99"]) is None or delay > sla:
            late.add(pair)
    # Other traffic between the same two nodes must not outvote a flow.
    for flow, pair in plan.flows.items():
        delay, own = monitor.delay_by_flow.figures(group=flow)["p99"], plan.demands[flow].slas.get(pair)
        if delay and own and delay > own:
            late.add(pair)
    # A small demand may have sent nothing in a short run, and is not met for that reason alone.
    for demand in demands if unseen else ():
        sources, destinations, _ = demand.rates_at(plan.scenario.duration - 1)
        sending = unseen.intersection(map(Pair, sources.tolist(), destinations.tolist()))
        late |= {pair for pair in sending if _route_cost(emulation.network, pair) > slas[pair]}
    return late


def _route_cost(network: NetworkView, pair: Pair) -> float:
    if not preferred_route(network, *pair).works:
        return inf
    return sum(channel.cost(REFERENCE_SIZE) for channel in trail(network, *pair))

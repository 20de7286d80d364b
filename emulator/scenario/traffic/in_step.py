"""Constant flows that send in step wait for each other, which their sampled packets cannot show."""

import math
from collections import Counter
from collections.abc import Iterator

from emulator.errors import InputError
from emulator.network.best_routes import Arc, BestRoutes
from emulator.network.topology import Link, byte_time
from emulator.scenario.plan import Plan
from emulator.scenario.traffic.sampling import least_object_rate

# Of a flow's delay.
_NOTICEABLE = 0.1
_REMEDY = "which sampling would hide; set it to 1, or use `arrivals: poisson`"


def check_in_step(plan: Plan) -> None:
    steady = [flow for flow in plan.flows if plan.demands[flow].traffic.arrivals == "constant"]
    by_source = Counter(plan.flows[flow].source for flow in steady)
    for node, _, link in plan.topology.arcs() if steady else ():
        if by_source[node] > link.queue_packets + 1 and link.bandwidth < math.inf:
            raise InputError(
                f"the constant flows from {plan.topology.nodes[node].name} could overflow the queue of "
                f"{link.id} by sending in step, {_REMEDY}"
            )
    # A slow flow's packets are played singly.
    least = least_object_rate(0, len(plan.flows), is_listed=True)
    sampled = [flow for flow in steady if plan.demands[flow].traffic.rate > least]
    if len(sampled) > 1 and (link_that_delays := next(_noticeable_waits(plan, sampled), None)):
        raise InputError(
            f"the constant flows on {link_that_delays.id} could add over {_NOTICEABLE:.0%} to each other's "
            f"delay by sending in step, {_REMEDY}"
        )


def _noticeable_waits(plan: Plan, flows: list[int]) -> Iterator[Link]:
    """On the quickest routes. The waits for packets of other sizes are modelled."""
    topology, ways = plan.topology, plan.topology.arcs()
    arcs = (Arc(here, there, place, link.latency) for place, (here, there, link) in enumerate(ways))
    routes = BestRoutes(len(topology.nodes), arcs, topology.stubs, topology.endpoint_count)

    def path(here: int, destination: int) -> Iterator[int]:
        while (place := routes.first_link(here, destination)) is not None:
            yield place
            here = ways[place][1]

    paths = [(plan.demands[flow].traffic.size, list(path(*plan.flows[flow]))) for flow in flows]
    sharing = Counter((place, size) for size, places in paths for place in places)
    for size, places in paths:
        links = {place: ways[place][2] for place in places}
        delay = sum(link.latency + size * byte_time(link.bandwidth) for link in links.values())
        for place, link in links.items():
            if (sharing[place, size] - 1) * size * byte_time(link.bandwidth) > _NOTICEABLE * delay:
                yield link

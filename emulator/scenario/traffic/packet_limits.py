"""Limits on packets. They apply when a plan is run, so one that is only inspected may be of any speed."""

import math
from collections import Counter

from emulator.errors import InputError, located
from emulator.network.limits import (
    MAX_OBJECTS,
    MAX_OPEN_TRANSFERS,
    MAX_PACKETS,
    MAX_PAIRS_BY_RATE,
    MAX_RATE,
    MAX_TRANSFERS,
    check_count,
)
from emulator.network.units import SECOND
from emulator.scenario.plan import Plan
from emulator.scenario.traffic.demand import Demand
from emulator.scenario.traffic.pairs import Pair
from emulator.scenario.traffic.sampling import (
    ALWAYS_PLAYED,
    greatest_scale,
    never_quiet,
    packet_count,
    sustained_share,
)

_NO_LIMIT = 1e21


def check_packet_limits(plan: Plan) -> None:
    _check_shortcuts(plan)
    _check_transfers_at_once(plan)
    scale, objects, packets, transfers = greatest_scale(plan.scenario), 0.0, 0.0, 0.0
    for demand in plan.demands:
        with located(demand.where):
            weight = plan.sampling if demand.is_smooth else 1
            rate = demand.traffic.rate / weight * sustained_share(demand, plan.scenario)
            if rate > MAX_RATE and not demand.is_trace and packet_count(demand) / weight > ALWAYS_PLAYED:
                raise InputError(
                    f"{rate:,.0f} packet objects a second is past the limit of {MAX_RATE:,}; "
                    + _advice(demand)
                )
            if demand.traffic.tcp:
                transfers += scale * packet_count(demand.arrivals) + (
                    demand.at_once.times.size if demand.at_once else 0
                )
                check_count(transfers, MAX_TRANSFERS, "transfers")
                objects += _packets_at_once(plan, demand)
            objects += scale * packet_count(demand) / weight
            packets += scale * packet_count(demand)
            check_count(packets, MAX_PACKETS, "packets")
            if not plan.skips_quiet:
                check_count(objects, MAX_OBJECTS, "packets to play")


def _check_transfers_at_once(plan: Plan) -> None:
    by_start: Counter[int] = Counter()
    for demand in plan.demands:
        if demand.at_once:
            by_start[demand.traffic.start] += demand.at_once.times.size
            with located(demand.where):
                what = "transfers at once (a `rate` spreads them out)"
                check_count(by_start[demand.traffic.start], MAX_OPEN_TRANSFERS, what)


def _advice(demand: Demand) -> str:
    if demand.is_smooth:
        return "a greater `sampling` makes each stand for more packets"
    return f"{'TCP' if demand.traffic.tcp else 'bursty traffic'} is never sampled"


def _check_shortcuts(plan: Plan) -> None:
    scenario, sending = plan.scenario, [demand for demand in plan.demands if demand.sends]
    if plan.skips_quiet and (reason := never_quiet(scenario, plan.demands)):
        raise InputError(f"no time can be skipped in a run with {reason}; set it to false", "skip_quiet")
    if plan.sampling == 1:
        return
    with located("sampling"):
        if sending and not any(demand.is_smooth for demand in plan.demands):
            raise InputError("this run has only TCP, traces or bursts, which are never sampled; set it to 1")
        if scenario.max_packets:
            raise InputError("`max_packets` counts single packets, so it needs `sampling: 1`")
        if plan.expectations and plan.router.kind.learns_from_packets:
            raise InputError(
                f"{plan.router.name} learns from each packet, so a sampled run cannot be held to `expect`; "
                "set `sampling: 1`, or use a router that does not"
            )
        _check_in_step(plan)
        pairs = sum(demand.pair_count for demand in plan.demands if demand.is_smooth)
        check_count(pairs, MAX_PAIRS_BY_RATE, "pairs to sample")


def _check_in_step(plan: Plan) -> None:
    steady = Counter(
        pair.source for flow, pair in plan.flows.items() if plan.demands[flow].traffic.arrivals == "constant"
    )
    for node, _, link in plan.topology.arcs() if steady else ():
        if steady[node] > link.queue_packets + 1 and link.bandwidth < math.inf:
            raise InputError(
                f"the constant flows from {plan.topology.nodes[node].name} could overflow the queue of "
                f"{link.id} by sending in step, which sampling would hide; set it to 1, "
                "or use `arrivals: poisson`"
            )


def _packets_at_once(plan: Plan, demand: Demand) -> float:
    """At most, for transfers that have no rate, and so take all that they can."""
    if not demand.at_once or not demand.sends:
        return 0
    traffic, links = demand.traffic, plan.topology.links
    bits = sum(link.bandwidth for link in links)
    if isinstance(demand.pairs, Pair):
        import networkx

        graph: networkx.Graph[int] = networkx.Graph()
        graph.add_nodes_from(demand.pairs)
        for link in links:
            known = graph.get_edge_data(link.source, link.target, {"capacity": 0})["capacity"]
            graph.add_edge(link.source, link.target, capacity=known + min(link.bandwidth, _NO_LIMIT))
        bits = networkx.maximum_flow_value(graph, *demand.pairs)
    if bits >= _NO_LIMIT and not traffic.bytes:
        raise InputError("nothing limits this TCP; give the links a bandwidth, or the transfers `bytes`")
    whole = demand.at_once.times.size * traffic.packets_per_arrival if traffic.bytes else math.inf
    return min(whole, bits / 8 / traffic.size * (demand.stop - traffic.start) / SECOND)

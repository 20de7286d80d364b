"""A plan's traffic against the capacity bound."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from emulator.network.packet import REFERENCE_SIZE
from emulator.planning.lp.bound import QUICK_VARIABLES, Bound, capacity_bound, is_limited, variables
from emulator.scenario.faults.changes import TrafficScaling
from emulator.scenario.faults.state import in_time_order
from emulator.scenario.plan import Plan
from emulator.scenario.traffic.demand import Demand
from emulator.scenario.traffic.pairs import pair_shares


def has_unknown_load(plan: Plan) -> bool:
    """Some entry takes whatever bandwidth it finds."""
    return any(demand.sends and not demand.has_rate for demand in plan.demands)


def bound_of(plan: Plan, always: bool = False) -> Bound | None:
    """For all entries at once, or uniform traffic if none. None if slow to find and not `always` wanted."""
    return _bound(plan, plan.demands, always)


def share_of_bound(plan: Plan) -> float | None:
    """Of the entries that send together when the most is offered."""
    if has_unknown_load(plan):
        return None
    demands, factor = _busiest_together(plan)
    bound = _bound(plan, demands, always=False)
    return factor * _rate(demands) / bound.rate if bound and bound.rate < math.inf else None


def _busiest_together(plan: Plan) -> tuple[list[Demand], float]:
    """With the factor by which events have scaled them then."""
    steps: defaultdict[int, float] = defaultdict(float)
    for one in plan.demands:
        steps[one.traffic.start] += one.traffic.rate * one.traffic.size
        steps[one.stop] -= one.traffic.rate * one.traffic.size
    changes = in_time_order(plan.incidents)
    factors = {at: change.factor for at, _, change in changes if isinstance(change, TrafficScaling)}
    offered, factor, peak = 0.0, 1.0, (0.0, 0, 1.0)
    for at in sorted({*steps, *factors}):
        offered, factor = offered + steps[at], factors.get(at, factor)
        if offered * factor > peak[0]:
            peak = offered * factor, at, factor
    _, peak_at, factor = peak
    return [one for one in plan.demands if one.traffic.start <= peak_at < one.stop], factor


def _rate(demands: Sequence[Demand]) -> float:
    return sum(demand.traffic.rate for demand in demands)


def _bound(plan: Plan, demands: Sequence[Demand], always: bool) -> Bound | None:
    topology, rate, nodes = plan.topology, _rate(demands), len(plan.topology.nodes)
    if not is_limited(topology):
        return Bound(math.inf, 0)
    has_patterns = not rate or len(plan.flows) < len(plan.demands)
    senders = topology.endpoint_count if has_patterns else min(nodes, len(demands))
    if not always and variables(topology, senders) > QUICK_VARIABLES:
        return None
    if not rate:
        count = topology.endpoint_count
        uniform = np.pad(1 - np.eye(count), (0, nodes - count)) / (count * (count - 1))
        return capacity_bound(topology, uniform, REFERENCE_SIZE)
    sizes = np.zeros((nodes, nodes))
    for demand in demands:
        sizes += demand.traffic.rate / rate * pair_shares(demand.pairs, nodes) * demand.traffic.size
    # Links fill with bytes, so each pair counts by its share of those.
    return capacity_bound(topology, sizes / sizes.sum(), float(sizes.sum()))

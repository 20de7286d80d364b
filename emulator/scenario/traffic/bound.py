"""A plan's traffic against the capacity bound."""

import math

import numpy as np

from emulator.network.packet import REFERENCE_SIZE
from emulator.planning.lp.bound import QUICK_VARIABLES, Bound, capacity_bound, is_limited, variables
from emulator.scenario.plan import Plan
from emulator.scenario.traffic.pairs import pair_shares


def offered_rate(plan: Plan) -> float:
    return sum(demand.traffic.rate for demand in plan.demands)


def bound_of(plan: Plan, always: bool = False) -> Bound | None:
    """For all entries at once, or uniform traffic if none. None if slow to find and not `always` wanted."""
    topology, rate, nodes = plan.topology, offered_rate(plan), len(plan.topology.nodes)
    if not is_limited(topology):
        return Bound(math.inf, 0)
    has_patterns = not rate or len(plan.flows) < len(plan.demands)
    senders = topology.endpoint_count if has_patterns else min(nodes, len(plan.demands))
    if not always and variables(topology, senders) > QUICK_VARIABLES:
        return None
    if not rate:
        count = topology.endpoint_count
        uniform = np.pad(1 - np.eye(count), (0, nodes - count)) / (count * (count - 1))
        return capacity_bound(topology, uniform, REFERENCE_SIZE)
    sizes = np.zeros((nodes, nodes))
    for demand in plan.demands:
        sizes += demand.traffic.rate / rate * pair_shares(demand.pairs, nodes) * demand.traffic.size
    # Links fill with bytes, so each pair counts by its share of those.
    return capacity_bound(topology, sizes / sizes.sum(), float(sizes.sum()))


def share_of_bound(plan: Plan) -> float | None:
    bound = bound_of(plan)
    return offered_rate(plan) / bound.rate if bound and bound.rate < math.inf else None

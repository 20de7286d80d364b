"""What drained links and nodes still carry, with no further failure."""

import numpy as np

from emulator.network.topology import DRAINED_METRIC
from emulator.planning.estimation.shares import arc_shares
from emulator.planning.failures.analysis import FailureAnalysis
from emulator.planning.failures.under_failure import under_failures
from emulator.scenario.faults.drains import LeftOnDrains, drained_parts
from emulator.scenario.plan import Plan


def still_carried(plan: Plan, study: FailureAnalysis) -> LeftOnDrains:
    directions, nodes = drained_parts(plan.incidents)
    carried, count = LeftOnDrains(), study.arcs.node_count
    for part in under_failures(study.timeline, []) if directions or nodes else ():
        servers, is_drained = part.state.situation.servers, part.metrics >= DRAINED_METRIC
        if not (is_drained & np.isfinite(part.metrics)).any():
            continue
        shares = arc_shares(servers.arcs, part.metrics, part.paths.distance, np.zeros(len(part.metrics)))
        bits = part.traffic.bits * part.is_routed[:, None]
        loads = (shares @ bits) * is_drained[:, None]
        for link in dict.fromkeys(link for link, _ in directions):
            arcs = [2 * link + (not is_forward) for own, is_forward in directions if own == link]
            carried.add("link", study.links[link].id, float(loads[arcs].sum(axis=0).max()))
        for node in nodes:
            if is_drained[exits := np.flatnonzero(servers.arcs.tails == node)].all():
                relayed = shares[exits].sum(axis=0) * (np.arange(count**2) // count != node)
                carried.add("node", plan.topology.nodes[node].name, float((relayed @ bits).max()))
    return carried

"""The best that any routing could do under a failure, and what is too small for it to do better."""

import numpy as np

from emulator.network.topology import DRAINED_METRIC, GREATEST_OSPF_METRIC
from emulator.planning.arcs import Floats
from emulator.planning.failures.under_failure import UnderFailure
from emulator.planning.lp.best_possible import worst_best
from emulator.planning.lp.concurrent_flow import Limits

# More than the LP's rounding.
_TO_SPARE = 1 + 1e-5


def best_possible(
    parts: list[UnderFailure], own_metrics: Floats, at_least: float = 0, growth: Floats | float = 1
) -> tuple[float, int, list[int]]:
    """With the time at which it is worst, and the servers that no routing can relieve then.

    Each server is `growth` times its size. An arc that an event has costed out is as good as drained.
    """
    worst, at, narrowest = at_least, parts[0].state.starts[0], list[int]()
    for part in sorted(parts, key=lambda part: -part.levels.max()):
        situation, is_up = part.state.situation, np.isfinite(part.metrics)
        arcs, service_rates = situation.servers.arcs, situation.servers.service_rates
        bandwidths, service_rates = np.split(growth * np.append(arcs.bandwidths, service_rates), [len(is_up)])
        last_resort = np.where(own_metrics < GREATEST_OSPF_METRIC, GREATEST_OSPF_METRIC, DRAINED_METRIC)
        drained = np.flatnonzero((part.metrics >= last_resort)[is_up]).tolist()
        limits = Limits(
            arcs.tails[is_up], arcs.heads[is_up], bandwidths[is_up], service_rates, arcs.stubs, drained
        )
        by_ecmp = (part.levels.T / growth).max(axis=1)
        worst, matrix, places = worst_best(situation, limits, part.is_routed, by_ecmp, worst)
        if matrix is not None:
            servers = np.flatnonzero(np.append(is_up, np.ones(arcs.node_count, bool)))
            at, narrowest = part.state.starts[matrix], servers[places].tolist()
    return worst, at, narrowest


def too_small(
    parts: list[UnderFailure],
    own_metrics: Floats,
    limit: float,
    best: float,
    narrowest: list[int],
    rounds: int,
) -> list[int]:
    """The `narrowest` servers, and then those that would be past the limit once these were large enough."""
    found, growth = list(narrowest), np.ones(len(parts[0].levels))
    for _ in range(rounds):
        growth[narrowest] *= best / limit * _TO_SPARE
        best, _, narrowest = best_possible(parts, own_metrics, limit, growth)
        if not narrowest:
            break
        found += narrowest
    return found

"""Whole link weights that spread one traffic matrix well under ECMP.

It is Fortz and Thorup's local search ("Internet traffic engineering by optimizing OSPF weights", 2000), with
annealing in place of their diversification. Each direction has a weight of its own.
"""

import hashlib

import numpy as np
from numpy.typing import NDArray

from emulator.planning.arcs import Arcs, Floats
from emulator.planning.ecmp import EcmpRouting
from emulator.planning.forecast import Forecast
from emulator.planning.metric_search import proposed_change

_GREATEST_WEIGHT, _FIRST_WEIGHT = 64, 4
# Tries times the nodes times the arcs, and the most tries on a small network.
_EFFORT, _MOST_TRIES = 1e8, 4_000
_POWER, _FIRST_TEMPERATURE = 24, 0.005
_found: dict[bytes, Floats] = {}


def tuned_weights(forecast: Forecast) -> Floats:
    """By arc. The search has a seed of its own, so every run of a scenario gets the same weights."""
    arcs = forecast.arcs
    demands = (forecast.demands / (forecast.demands.max() or 1)).round(9)
    parts = (
        arcs.tails,
        arcs.heads,
        arcs.bandwidths,
        arcs.delays,
        np.isfinite(forecast.metrics),
        demands,
        np.array(arcs.hosts),
    )
    key = hashlib.sha256(b"".join(part.tobytes() for part in parts)).digest()
    if key not in _found:
        _found[key] = _search(arcs, np.isfinite(forecast.metrics), demands)
    return _found[key]


def _search(arcs: Arcs, is_up: NDArray[np.bool_], demands: Floats) -> Floats:
    limited = is_up & np.isfinite(arcs.bandwidths)
    if not (limited.any() and demands.any()):
        return np.maximum((_FIRST_WEIGHT * arcs.delays / np.median(arcs.delays)).round(), 1)
    # The usual start: inversely as the bandwidth.
    weights = (
        (_FIRST_WEIGHT * np.median(arcs.bandwidths[limited]) / arcs.bandwidths)
        .round()
        .clip(1, _GREATEST_WEIGHT)
    )
    column, rng = demands.reshape(-1, 1), np.random.default_rng(0)

    def cost(loads: Floats) -> float:
        """Close to the busiest link's load, but it also falls when the next busiest does."""
        levels = loads[:, 0] / arcs.bandwidths
        return float(levels.max() * np.linalg.norm(levels / (levels.max() or 1), _POWER))

    routing = best = EcmpRouting(arcs, np.where(is_up, weights, np.inf), column)
    current = least = cost(routing.loads)
    tries = (
        int(min(_EFFORT / (arcs.node_count * len(weights)), len(weights) ** 2, _MOST_TRIES)) if current else 0
    )
    for left in range(tries, 0, -1):
        arc, weight = proposed_change(routing, _POWER / 2, rng)
        if rng.random() < 0.3:
            arc = int(rng.choice(np.flatnonzero(is_up)))
            weight = routing.metrics[arc] + rng.choice([-2, -1, 1])
        tried = routing.metrics.copy()
        tried[arc] = min(max(weight, 1), _GREATEST_WEIGHT)
        tried_cost = cost(routing.changed(tried, with_delays=False)[0])
        if tried_cost < current * (1 + rng.exponential(_FIRST_TEMPERATURE * left / tries)):
            routing, current = EcmpRouting(arcs, tried, column), tried_cost
            if current < least:
                best, least = routing, current
    return np.where(is_up, best.metrics, weights)

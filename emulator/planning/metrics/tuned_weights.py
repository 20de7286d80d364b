"""Whole link weights that spread one traffic matrix well under ECMP. Each direction has its own."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from emulator.planning.arcs import Arcs, Floats
from emulator.planning.forecast import Forecast
from emulator.planning.metrics.search import MetricSearch, Step
from emulator.planning.situation import Situation

_GREATEST_WEIGHT, _FIRST_WEIGHT = 64, 4
# Tries times the nodes times the arcs, and the most tries on a small network.
_EFFORT, _MOST_TRIES = 1e8, 4_000
_POWER, _FIRST_TEMPERATURE, _NUDGES = 24, 0.005, 0.3
_found: dict[bytes, Floats] = {}


def tuned_weights(forecast: Forecast) -> Floats:
    """By arc. The search has a seed of its own, so every run of a scenario gets the same weights."""
    arcs = forecast.arcs
    demands = (forecast.demands / (forecast.demands.max() or 1)).round(9)
    is_up = np.isfinite(forecast.metrics)
    parts = (arcs.tails, arcs.heads, arcs.bandwidths, arcs.delays, is_up, demands, np.array(arcs.stubs))
    key = hashlib.sha256(b"".join(part.tobytes() for part in parts)).digest()
    if key not in _found:
        _found[key] = _searched(arcs, is_up, demands)
    return _found[key]


def _searched(arcs: Arcs, is_up: NDArray[np.bool_], demands: Floats) -> Floats:
    limited = is_up & np.isfinite(arcs.bandwidths)
    if not (limited.any() and demands.any()):
        return np.maximum((_FIRST_WEIGHT * arcs.delays / np.median(arcs.delays)).round(), 1)
    # The usual start: inversely as the bandwidth.
    typical = np.median(arcs.bandwidths[limited])
    weights = (_FIRST_WEIGHT * typical / arcs.bandwidths).round().clip(1, _GREATEST_WEIGHT)
    # A power of two rounds nothing, and brings the levels near enough to 1 to be raised to a high power.
    bits = demands.reshape(-1, 1) * 2 ** np.log2(typical).round()
    case = Situation.of_loads(arcs, np.where(is_up, weights, np.inf), bits)
    search = MetricSearch(
        ~is_up, _GREATEST_WEIGHT, _POWER, focus=_POWER / 2, nudges=_NUDGES, temperature=_FIRST_TEMPERATURE
    )

    def fullness(step: Step) -> float:
        """Close to the busiest link's load, but it also falls when the next busiest does."""
        levels = step.levels[0, : len(weights)]
        return float(levels.max() * np.linalg.norm(levels / (levels.max() or 1), _POWER))

    tries = int(min(_EFFORT / (arcs.node_count * len(weights)), len(weights) ** 2, _MOST_TRIES))
    steps = search.steps(weights, [case], np.ones(1), tries, np.random.default_rng(0))
    return min(steps, key=fullness).metrics

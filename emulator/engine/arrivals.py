"""Draws one traffic entry's packets: when each is sent, and between which nodes."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from emulator.network.units import SECOND
from emulator.scenario.pairs import Listed, Packets, Pair, Pairs
from emulator.scenario.plan import Demand
from emulator.scenario.traffic import Traffic

_FIRST_BLOCK = 16
_LARGEST_BLOCK = 4_096
PICKS = 2**32
_GOLDEN_STEP = 0x9E3779B9

Nodes: TypeAlias = NDArray[np.int64]
# Seconds from the entry's start at its own rate, then a row of sources over a row of destinations.
Block = tuple[NDArray[np.float64], Nodes]


def draw_blocks(demand: Demand, rng: np.random.Generator) -> Iterator[Block]:
    """Endless. Block sizes depend on the entry alone, so nothing else in the run changes what is drawn."""
    traffic = demand.traffic
    if isinstance(listed := demand.pairs, Packets):
        yield from _listed_blocks(listed, traffic.start)
    size = int(min(max(traffic.rate / 4, _FIRST_BLOCK), _LARGEST_BLOCK))
    drawn, elapsed = 0, 0.0
    last_pair = _draw_pairs(demand.pairs, 1, rng)
    while True:
        pairs = _draw_pairs(demand.pairs, size, rng)
        if traffic.arrivals == "constant":
            if isinstance(demand.pairs, Listed):
                # Steps of the golden ratio give each pair its share, to within a few packets.
                pairs = (np.arange(drawn, drawn + size)[None] * _GOLDEN_STEP) % PICKS
            seconds = np.arange(drawn, drawn + size) / traffic.rate
        elif traffic.arrivals == "poisson":
            seconds = elapsed + rng.exponential(1 / traffic.rate, size).cumsum()
        else:
            starts_burst = rng.random(size) < 1 / traffic.burst
            seconds = elapsed + _bursty_gaps(traffic, starts_burst, rng).cumsum()
            # A burst stays between the same two nodes.
            opener = np.maximum.accumulate(np.where(starts_burst, np.arange(1, size + 1), 0))
            pairs = np.hstack([last_pair, pairs])[:, opener]
        drawn, elapsed, last_pair = drawn + size, seconds[-1], pairs[:, -1:]
        yield seconds, pairs


def _listed_blocks(packets: Packets, start: int) -> Iterator[Block]:
    """With a third row, of sizes."""
    for first in range(0, packets.times.size, _LARGEST_BLOCK):
        some = slice(first, first + _LARGEST_BLOCK)
        rows = [packets.sources[some], packets.destinations[some], packets.amounts[some]]
        yield (packets.times[some] - start) / SECOND, np.array(rows, np.int64)
    while True:
        yield np.array([np.inf]), np.ones((3, 1), np.int64)


def _bursty_gaps(
    traffic: Traffic, starts_burst: NDArray[np.bool_], rng: np.random.Generator
) -> NDArray[np.float64]:
    """On and off: `peak` times the rate within a burst, and pauses that keep the mean."""
    within = rng.exponential(1 / (traffic.peak * traffic.rate), starts_burst.size)
    pauses = rng.exponential(traffic.burst * (1 - 1 / traffic.peak) / traffic.rate, starts_burst.size)
    return within + starts_burst * pauses


def _draw_pairs(pairs: Pairs, count: int, rng: np.random.Generator) -> Nodes:
    """A row of sources over a row of destinations. For a series, picks among whichever matrix will be due."""
    if isinstance(pairs, Listed):
        return rng.integers(PICKS, size=(1, count))
    if isinstance(pairs, Pair):
        return np.repeat(np.array(pairs, dtype=np.int64)[:, None], count, axis=1)
    weights = pairs.source_weights
    destinations = rng.choice(weights.size, count, p=pairs.destination_shares)
    # Each source is drawn by weight from all nodes but the destination, whose weight is stepped over.
    ends = weights.cumsum()
    starts = np.concatenate([[0.0], ends[:-1]])
    points = rng.random(count) * (ends[-1] - weights[destinations])
    beyond = points - starts[destinations]
    points = np.where(beyond >= 0, ends[destinations] + beyond, points)
    sources = np.searchsorted(ends, points, side="right").clip(max=weights.size - 1)
    return np.array([sources, destinations], dtype=np.int64)

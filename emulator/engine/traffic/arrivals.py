"""Draws one traffic entry's packets: when each is sent, and between which nodes."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from emulator.engine.measures.digest import mix
from emulator.engine.traffic.picking import PICKS, picked
from emulator.network.packet import HASHES
from emulator.network.units import SECOND
from emulator.scenario.traffic.demand import Demand
from emulator.scenario.traffic.pairs import Listed, Mix, Packets, Pair, Pairs
from emulator.scenario.traffic.spec import Traffic

_FIRST_BLOCK = 16
_LARGEST_BLOCK = 4_096
GOLDEN_STEP = 0x9E3779B9

Nodes: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
# Seconds from the entry's start at its own rate. Then rows of sources, destinations, and places among the
# pair's conversations, out of PICKS. A series has only a row of picks, as its pairs depend on the time.
Block = tuple[Floats, Nodes]


def draw_blocks(demand: Demand, rng: np.random.Generator) -> Iterator[Block]:
    """Endless. Block sizes depend on the entry alone, so nothing else in the run changes what is drawn."""
    traffic = demand.traffic
    if isinstance(listed := demand.pairs, Packets):
        yield from _listed_blocks(listed, traffic.start)
    size = int(min(max(traffic.rate / 4, _FIRST_BLOCK), _LARGEST_BLOCK))
    drawn, elapsed = 0, 0.0
    last_pair = _draw_pairs(demand, 1, rng)
    while True:
        pairs = _draw_pairs(demand, size, rng)
        if traffic.arrivals == "constant":
            if not isinstance(demand.pairs, Mix):
                pairs = _in_turn(demand.pairs, drawn, size)
            seconds = np.arange(drawn, drawn + size) / traffic.rate
        elif traffic.arrivals == "poisson":
            seconds = elapsed + rng.exponential(1 / traffic.rate, size).cumsum()
        else:
            starts_burst = rng.random(size) < 1 / traffic.burst
            seconds = elapsed + _bursty_gaps(traffic, starts_burst, rng).cumsum()
            # A burst stays in one conversation.
            opener = np.maximum.accumulate(np.where(starts_burst, np.arange(1, size + 1), 0))
            pairs = np.hstack([last_pair, pairs])[:, opener]
        drawn, elapsed, last_pair = drawn + size, seconds[-1], pairs[:, -1:]
        yield seconds, pairs


def conversation_hashes(salt: int, rows: Nodes, conversations: int) -> Nodes:
    """A pair's conversations are evenly spread over all hashes, as very many real ones would be."""
    sources, destinations, places = rows[:3]
    pairs = (sources << 16 | destinations).astype(np.uint64)
    first = mix(np.uint64(salt % 2**64) ^ pairs) % np.uint64(HASHES)
    numbers: Nodes = places * conversations // PICKS
    return (first.astype(np.int64) + numbers * HASHES // conversations) % HASHES


def _in_turn(pairs: Pairs, drawn: int, size: int) -> Nodes:
    """Steps of the golden ratio give each pair, and each run of conversations, its share to a few packets."""
    picks = np.arange(drawn, drawn + size) * GOLDEN_STEP % PICKS
    if not isinstance(pairs, Mix):
        return _with_places(pairs, picks)
    destinations, places = picked(pairs.destination_shares.cumsum(), picks / PICKS)
    return _with_sources(pairs, destinations, places / PICKS)


def _listed_blocks(packets: Packets, start: int) -> Iterator[Block]:
    """With a fourth row, of sizes."""
    for first in range(0, packets.times.size, _LARGEST_BLOCK):
        some = slice(first, first + _LARGEST_BLOCK)
        places = (np.arange(first, first + packets.times[some].size) * GOLDEN_STEP) % PICKS
        rows = [packets.sources[some], packets.destinations[some], places, packets.amounts[some]]
        yield (packets.times[some] - start) / SECOND, np.array(rows, np.int64)
    while True:
        yield np.array([np.inf]), np.ones((4, 1), np.int64)


def _bursty_gaps(traffic: Traffic, starts_burst: NDArray[np.bool_], rng: np.random.Generator) -> Floats:
    """On and off: `peak` times the rate within a burst, and pauses that keep the mean."""
    within = rng.exponential(1 / (traffic.peak * traffic.rate), starts_burst.size)
    pauses = rng.exponential(traffic.burst * (1 - 1 / traffic.peak) / traffic.rate, starts_burst.size)
    return within + starts_burst * pauses


def _draw_pairs(demand: Demand, size: int, rng: np.random.Generator) -> Nodes:
    pairs = demand.pairs
    if isinstance(pairs, Mix):
        running = pairs.destination_shares.cumsum()
        destinations, _ = picked(running / running[-1], rng.random(size))
        return _with_sources(pairs, destinations, rng.random(size))
    has_choice = isinstance(pairs, Listed) or demand.traffic.conversations > 1
    return _with_places(pairs, rng.integers(PICKS, size=size) if has_choice else np.zeros(size, np.int64))


def _with_places(pairs: Pair | Listed, picks: Nodes) -> Nodes:
    if isinstance(pairs, Listed):
        return picks[None]
    return np.array([np.full(picks.size, pairs.source), np.full(picks.size, pairs.destination), picks])


def _with_sources(pairs: Mix, destinations: Nodes, fractions: Floats) -> Nodes:
    """Each source is picked by weight from all nodes but the destination, whose weight is stepped over."""
    weights = pairs.source_weights
    ends = weights.cumsum()
    starts = np.concatenate([[0.0], ends[:-1]])
    points = fractions * (ends[-1] - weights[destinations])
    beyond = points - starts[destinations]
    sources, places = picked(ends, np.where(beyond >= 0, ends[destinations] + beyond, points))
    return np.array([sources, destinations, places], dtype=np.int64)

"""What a drop-tail queue does to packets that arrive at random, by the M/D/1/K formulas.

A load is the work offered over the capacity. Times are in units of one packet's service.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emulator.analysis.arcs import Floats

# A queue this many decay lengths deep is as good as endless: it fills for one packet in 10^13.
_ENDLESS = 30
# Erlang's sum cancels badly past a few terms, where its asymptote is already right to six digits.
_ERLANG_TERMS = 6
_GRID = np.linspace(0, 1, 257)
_NEARLY_FULL, _MOST_SMOOTHING = 0.999, 1e4


class Feed(NamedTuple):
    """The load of random arrivals that come by one way, and the most load that this way could bring."""

    load: float
    peak: float = math.inf


class Queueing(NamedTuple):
    """`loss` is the share lost to chance, of what the capacity could have carried. The rest is of waits."""

    loss: float
    mean: float
    variance: float


def may_overflow(loads: Floats, places: Floats) -> NDArray[np.bool_]:
    """False only where `queueing` would find no loss."""
    return (loads > 0) & (2 * (1 - loads) < _ENDLESS / np.maximum(places, 1e-9))


def may_run_dry(loads: Floats, places: Floats) -> NDArray[np.bool_]:
    """False for a queue so overloaded that it is never idle, and so loses just the excess."""
    return loads - 1 < _ENDLESS / 2 / np.maximum(places, 1e-9)


def queueing(load: float, places: float, feeds: Sequence[Feed]) -> Queueing:
    """`places` packets can wait. What `feeds` leave of the load arrives evenly spaced.

    Smoother arrivals act as Poisson ones would in a longer queue. Packets that came over one link, no faster
    than this one, have already waited for each other.
    """
    if load <= 0:
        return Queueing(0.0, 0.0, 0.0)
    smoothing = _smoothing(load, feeds)
    loss, mean, variance = _poisson(load, (places + 0.5) * smoothing - 0.5)
    mean, variance = min(mean / smoothing, places), variance / smoothing**2
    if load < 1 and mean:
        waited = sum(
            feed.load / load * _endless(min(feed.load, load)).mean for feed in feeds if feed.peak <= 1
        )
        left = max(1 - waited / _endless(load).mean, 0.0)
        mean, variance = mean * left, variance * left
    return Queueing(loss if smoothing < _MOST_SMOOTHING else 0.0, mean, variance)


def wait_quantiles(mean: Floats, variance: Floats, most: Floats, longer: Floats | float) -> Floats:
    """The wait that only the share `longer` of packets exceed, by a beta distribution with these moments."""
    from scipy.special import betainccinv

    # With no limit it is a gamma distribution, which a far limit gives just as well.
    most = np.minimum(most, 1e3 * (mean + np.sqrt(variance))).clip(min=1e-9)
    middle = (mean / most).clip(1e-9, 1 - 1e-9)
    size = (middle * (1 - middle) * most**2 / variance.clip(min=1e-18) - 1).clip(1e-3, 1e7)
    waits: Floats = most * betainccinv(middle * size, (1 - middle) * size, longer)
    return waits


def _smoothing(load: float, feeds: Sequence[Feed]) -> float:
    """How much faster than with Poisson arrivals long waits become rare, by effective bandwidths."""
    scale = min(_NEARLY_FULL / load, 1)
    load, feeds = load * scale, [Feed(one.load * scale, one.peak * scale) for one in feeds if one.load > 0]
    steady = max(load - sum(feed.load for feed in feeds), 0.0)
    if not feeds or steady + sum(feed.peak for feed in feeds) <= 1 + 1e-9:
        return _MOST_SMOOTHING
    usual = _decay(load)
    if steady < 1e-3 * load and all(feed.load * math.exp(usual) <= feed.peak for feed in feeds):
        return 1.0

    def drift(decay: float) -> float:
        return (steady - 1) * decay + sum(_cumulant(feed, decay) for feed in feeds)

    low, high = 1.0, _MOST_SMOOTHING
    while high > 1.02 * low:
        middle = math.sqrt(low * high)
        low, high = (middle, high) if drift(middle * usual) < 0 else (low, middle)
    return low


def _cumulant(feed: Feed, decay: float) -> float:
    """Of a Poisson stream that can never come faster than its peak."""
    headroom = math.log(max(feed.peak / feed.load, 1))
    if decay <= headroom:
        return feed.load * math.expm1(min(decay, 700))
    return max(feed.peak, feed.load) * (decay - headroom + 1) - feed.load


def _decay(load: float) -> float:
    """The root other than 0 of load (e^x - 1) = x. Waits past t are rarer by e^(-xt)."""
    decay = -2 * math.log(load)
    for _ in range(5):
        growth = math.expm1(decay)
        decay -= math.log(load * growth / decay) / (1 + 1 / growth - 1 / decay)
    return decay


def _endless(load: float) -> Queueing:
    """Pollaczek and Khinchine's mean, and Takács's second moment."""
    mean = load / (2 * (1 - load))
    return Queueing(0.0, mean, mean**2 + load / (3 * (1 - load)))


def _poisson(load: float, places: float) -> Queueing:
    if load < 1 and (load < 1e-9 or 2 * (1 - load) * places > _ENDLESS):
        return _endless(load)
    # Rounded, so that a link whose load barely moves finds its answer again.
    spare = float(f"{1 - load:.3g}") if abs(1 - load) > 1e-5 else 1e-5
    return _finite(float(f"{load:.3g}") if load < 0.5 else 1 - spare, float(f"{places:.4g}"))


@lru_cache(maxsize=8_192)
def _finite(load: float, places: float) -> Queueing:
    decay = _decay(load)
    if abs(decay) * places > _ENDLESS:
        return _endless(load) if load < 1 else Queueing(0.0, places + 1 / decay, decay**-2)
    # Erlang's distribution of the work in an endless queue. In a finite one it is the same up to the limit.
    waits = places * _GRID
    below = 1 / (1 - load) - np.exp(-decay * waits) / (load * math.exp(decay) - 1)
    short = waits[waits < _ERLANG_TERMS]
    below[: len(short)] = sum(
        (short >= term)
        * (load * (term - short)) ** term
        / math.factorial(term)
        * np.exp(load * (short - term))
        for term in range(_ERLANG_TERMS)
    )
    longer = 1 - below / below[-1]
    mean = float(np.trapezoid(longer, waits))
    carried = load / (1 / float(below[-1]) + load)
    loss = 1 - carried / min(load, 1)
    variance = max(float(np.trapezoid(2 * waits * longer, waits)) - mean**2, 0.0)
    return Queueing(loss if loss > 1e-13 else 0.0, mean, variance)

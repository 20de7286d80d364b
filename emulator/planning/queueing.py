"""What a drop-tail queue does to packets that arrive at random, by the M/D/1/K and M/G/1/K formulas.

A load is the work offered over the capacity. Times are in units of a mean packet's service.
"""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emulator.planning.arcs import Floats

# Past this loss to chance, the error of a formula matters.
TELLING_LOSS = 0.005
# A queue this many decay lengths deep is as good as endless: it fills for one packet in 10^13.
_ENDLESS = 30
# Erlang's sum cancels badly past a few terms, where its asymptote is already right to six digits.
_ERLANG_TERMS = 6
_GRID = np.linspace(0, 1, 257)
# Large packets come in runs too, so trains are longer than one of them would make.
_TRAIN_MARGIN = 1.4
_FAR_FASTER = 8
_NEARLY_FULL, _MOST_SMOOTHING = 0.999, 1e4
# A longer queue of packets of several sizes is taken as a shorter one of larger packets, all alike.
_LONGEST_CHAIN, _LONGEST_WORK = 300, 40

# Each size of packet, as a multiple of the mean, with its share of the packets.
Sizes = tuple[tuple[float, float], ...]
ONE_SIZE: Sizes = ((1.0, 1.0),)


class Feed(NamedTuple):
    """The load of random arrivals that come by one way, and the most load that this way could bring.

    `bunching` is as `bunching_of` gave it for that way, in this queue's units.
    """

    load: float
    peak: float = math.inf
    bunching: float = 0.0


class Queueing(NamedTuple):
    """`loss` is the share lost to chance, of what the capacity could have carried. The rest is of waits."""

    loss: float
    mean: float
    variance: float


def size_mix(packets: Mapping[int, float]) -> Sizes:
    """From how many there are of each size. Rounded, so that a mix that barely moves stays the same."""
    if sum(count > 0 for count in packets.values()) < 2:
        return ONE_SIZE
    total = sum(packets.values())
    shares = {size: float(f"{count / total:.3g}") for size, count in sorted(packets.items()) if count}
    mean, total = sum(size * share for size, share in shares.items()), sum(shares.values())
    return tuple((size * total / mean, share / total) for size, share in shares.items())


def bunching_of(sizes: Sizes) -> float:
    """How long a link holds small packets up behind a large one. They then leave it in a train."""
    return sum(share * size**2 for size, share in sizes) - 1


def may_overflow(loads: Floats, places: Floats) -> NDArray[np.bool_]:
    """False only where `queueing` would find no loss."""
    return (loads > 0) & (2 * (1 - loads) < _ENDLESS / np.maximum(places, 1e-9))


def may_run_dry(loads: Floats, places: Floats) -> NDArray[np.bool_]:
    """False for a queue so overloaded that it is never idle, and so loses just the excess."""
    return loads - 1 < _ENDLESS / 2 / np.maximum(places, 1e-9)


def queueing(
    load: float, places: float, feeds: Sequence[Feed], sizes: Sizes = ONE_SIZE, counts_packets: bool = True
) -> Queueing:
    """`places` packets can wait, or as much work. What `feeds` leave of the load arrives evenly spaced.

    Smoother arrivals act as Poisson ones would in a longer queue. Packets that came over one link, no faster
    than this one, have already waited for each other.
    Unless `is_exact`, the loss is rough, and mostly too high.
    """
    if load <= 0:
        return Queueing(0.0, 0.0, 0.0)
    # Small packets catch up with a large one, however they were spaced, and may be too many for the queue.
    if sizes[-1][0] - sizes[0][0] > places * (sizes[0][0] if counts_packets else 1):
        rest = Feed(load - sum(feed.load for feed in feeds))
        feeds = [*(feed._replace(peak=math.inf) for feed in feeds), rest]
    smoothing = _smoothing(load, feeds)
    longer = (places + 0.5) * smoothing - 0.5
    loss, mean, variance = (
        _poisson(load, longer) if len(sizes) == 1 else _mixed(load, longer, sizes, counts_packets)
    )
    mean, variance = min(mean / smoothing, places * sizes[-1][0]), variance / smoothing**2
    if load < 1 and mean:
        paced = (feed for feed in feeds if feed.peak <= 1)
        waited = sum(feed.load / load * _endless(min(feed.load, load)).mean for feed in paced)
        left = max(1 - waited / _endless(load).mean, 0.0)
        mean, variance = mean * left, variance * left
    behind = min(_behind_other_sizes(load, sizes), places * sizes[-1][0]) if load < 1 < smoothing else 0
    if behind > mean:
        mean, variance = behind, max(variance, behind * (2 / 3 * sizes[-1][0] - behind))
    if len(feeds) == 1 and feeds[0].peak <= 1 + 1e-9 and feeds[0].load >= load * (1 - 1e-9):
        # All came by one link that is no faster, so none waits longer than the largest packet takes.
        mean = min(mean, sizes[-1][0] - 1)
        variance = min(variance, mean * (sizes[-1][0] - mean))
    if smoothing == _MOST_SMOOTHING:
        return Queueing(0.0, mean, variance)
    if load < 1 and (train := _train(feeds)):
        # A train comes on top of what the queue holds by chance, and its length is about exponential.
        held = _TRAIN_MARGIN * train + 1 / _decay(min(load, _NEARLY_FULL))
        wait = min(train**2 / held / 2, places / 2)
        loss = max(loss, train / held * math.exp(-(places + 1) / held))
        mean, variance = min(mean + wait, places * sizes[-1][0]), variance + 2 * wait**2
    return Queueing(loss, mean, variance)


def _behind_other_sizes(load: float, sizes: Sizes) -> float:
    """However evenly each size comes, it waits for the rest of another's packet, and then for its own."""
    remains = [load * share * size**2 / 2 for size, share in sizes]
    return sum(
        share * (sum(remains) - own) / (1 - load * share * size)
        for (size, share), own in zip(sizes, remains, strict=True)
    )


def has_trains(feeds: Sequence[Feed]) -> bool:
    return _train(feeds) > 0.1


def _train(feeds: Sequence[Feed]) -> float:
    """How many packets come at once."""
    return sum(feed.load * feed.bunching for feed in feeds)


def is_exact(load: float, feeds: Sequence[Feed]) -> bool:
    """Whether the arrivals are Poisson: they come straight from their sources, or by a far faster link."""
    unpaced = sum(feed.load for feed in feeds if feed.peak >= _FAR_FASTER)
    return unpaced >= 0.9 * load and not has_trains(feeds)


def wait_quantiles(mean: Floats, variance: Floats, most: Floats, longer: Floats | float) -> Floats:
    """The wait that only the share `longer` of packets exceed, by a beta distribution with these moments."""
    from scipy.special import betainccinv

    # With no limit it is a gamma distribution, which a far limit gives just as well.
    most = np.minimum(most, 1e3 * (mean + np.sqrt(variance))).clip(min=1e-9)
    middle = (mean / most).clip(1e-9, 1 - 1e-9)
    size = (middle * (1 - middle) * most**2 / variance.clip(min=1e-18) - 1).clip(1e-3, 1e7)
    return most * betainccinv(middle * size, (1 - middle) * size, longer)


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
    return _finite(_rounded(load), float(f"{places:.4g}"))


def _rounded(load: float) -> float:
    """So that a link whose load barely moves finds its answer again."""
    spare = float(f"{1 - load:.3g}") if abs(1 - load) > 1e-5 else 1e-5
    return float(f"{load:.3g}") if load < 0.5 else 1 - spare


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
    return _limited(load, waits, below)


@lru_cache(maxsize=8_192)
def _finite_work(load: float, limit: float, sizes: Sizes) -> Queueing:
    """The same for packets of several sizes, by the Pollaczek-Khinchine integral equation."""
    waits, (times, shares) = limit * _GRID, np.array(sizes).T
    # The chance that what is left of a service lasts for so many steps, to the nearest one.
    edges = np.concatenate([[0], waits + waits[1] / 2])
    left, below = load * np.diff(np.minimum(edges[:, None], times) @ shares), np.ones(len(waits))
    for step in range(1, len(waits)):
        earlier = left[1:step] @ below[step - 1 : 0 : -1] + left[step] / 2
        below[step] = (1 + earlier) / (1 - left[0])
    return _limited(load, waits, below)


def _limited(load: float, waits: Floats, below: Floats) -> Queueing:
    """From how much likelier the work is to be below each of these waits than to be none."""
    longer = 1 - below / below[-1]
    mean = float(np.trapezoid(longer, waits))
    carried = load / (1 / float(below[-1]) + load)
    loss = 1 - carried / min(load, 1)
    variance = max(float(np.trapezoid(2 * waits * longer, waits)) - mean**2, 0.0)
    return Queueing(loss if loss > 1e-13 else 0.0, mean, variance)


@lru_cache(maxsize=8_192)
def _chain(load: float, places: int, sizes: Sizes) -> tuple[float, float]:
    """The loss to chance and the mean wait, from the packets that each departure leaves behind."""
    from scipy.special import pdtrc

    times, shares = np.array(sizes).T
    # The chance of more than so many arrivals during one service.
    more, none = pdtrc(np.arange(places + 1)[:, None], load * times) @ shares, np.exp(-load * times) @ shares
    left = np.zeros(places + 1)
    left[0] = 1
    for count in range(1, places + 1):
        # The queue crosses each level as often upwards as downwards.
        left[count] = (left[0] * more[count - 1] + left[1:count] @ more[count - 1 : 0 : -1]) / none
        left /= max(left[count], 1)
    left /= left.sum()
    admitted = 1 / (left[0] + load)
    held = admitted * (np.arange(places + 1) @ left) + (places + 1) * (1 - admitted)
    loss = 1 - admitted * load / min(load, 1)
    return float(loss) if loss > 1e-13 else 0.0, max(float(held / (admitted * load)) - 1, 0.0)


def _mixed(load: float, places: float, sizes: Sizes, counts_packets: bool) -> Queueing:
    """In heavy traffic, packets of several sizes queue as all would if they were `spread` times the mean."""
    spread, skew = (sum(share * size**power for size, share in sizes) for power in (2, 3))
    is_short = 0 < places <= _LONGEST_WORK * spread and abs(1 - load) * places < _ENDLESS * spread
    if is_short and not counts_packets:
        return _finite_work(_rounded(load), float(f"{places:.3g}"), sizes)
    loss, mean, variance = _poisson(load, max((places + 0.5) / spread - 0.5, 0))
    mean, variance = mean * spread, variance * spread**2
    if counts_packets and places <= _LONGEST_CHAIN:
        below, part = divmod(places, 1)
        (low, short), (high, long) = (_chain(_rounded(load), int(below) + more, sizes) for more in (0, 1))
        loss, exact = low ** (1 - part) * high**part, short + part * (long - short)
        # An exponential wait's, for a queue too short for the heavy-traffic one to say anything.
        mean, variance = exact, variance * (exact / mean) ** 2 if mean else exact**2
    return Queueing(loss, mean, variance + max(skew - spread**2, 0) * mean * 2 / 3 / spread)

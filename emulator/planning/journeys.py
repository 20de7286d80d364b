"""The ways in which the packets of steady traffic end, by the model of rates, in whole packets."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from emulator.network.packet import DELIVERED, LINK_LOSS, MAX_HOPS, NO_ROUTE, QUEUE_FULL
from emulator.network.units import SECOND
from emulator.planning.arcs import Floats, Indexes, spread
from emulator.planning.queueing import wait_quantiles
from emulator.planning.rates import Rates, Waits

# Past so many ways for each demand, those whose delays are within a percent are taken as one.
_WAYS_A_DEMAND, _LEAST_TO_MERGE, _BUCKETS_PER_E = 2, 20_000, 100
_RARE_WAY, _NO_WAY = 1e-3, 1e-15
# Random waits are cut into bands, by the share of packets that wait longer. The tail's are the finest.
_BANDS = np.concatenate([np.linspace(1, 0.1, 19), 0.1 * 0.8 ** np.arange(1, 20), [5e-4, 1e-4, 0]])


class Ways(NamedTuple):
    """A row for each: its demand, its share of that, and where it is or ends. Times are in ns.

    `server` is the one at which a packet is dropped. `delay` has only the waits that do not vary.
    Queues that are filling add from nothing to `growth`, evenly, and all of them at the same time.
    """

    demand: Any
    share: Any
    stop: Any
    hops: Any
    cost: Any
    delay: Any
    growth: Any
    wait_mean: Any
    wait_variance: Any
    wait_most: Any
    fate: Any
    server: Any

    def only(self, rows: Any) -> "Ways":
        return Ways(*(column[rows] for column in self))

    @property
    def mean_delay(self) -> Floats:
        mean: Floats = self.delay + self.growth / 2 + self.wait_mean
        return mean

    @property
    def delay_variance(self) -> Floats:
        variance: Floats = self.growth**2 / 12 + self.wait_variance
        return variance


class Queues(NamedTuple):
    """By server: the share that it admits, and its waits, which come on top of a `standing` one.

    That one rises by `growth` in the time that is counted.
    """

    admitted: Floats
    standing: Floats
    growth: Floats
    waits: Waits


def ways_of(rates: Rates, queues: Queues, stops: Indexes, sizes: Indexes) -> Ways:
    """For demands that enter at these stops, with packets of these sizes."""
    splits, servers, zeros = rates.splits, rates.servers, np.zeros(len(stops))
    arc_count, whole = len(servers.losses), zeros.astype(np.int64)
    firsts = np.searchsorted(splits.owners, np.arange(len(splits.nodes) + 1))
    unrouted = 1 - np.bincount(splits.owners, splits.shares, len(splits.nodes))
    unrouted[unrouted < 1e-9] = 0
    ways = Ways._make([np.arange(len(stops)), zeros + 1, stops, whole, *[zeros] * 6, whole, whole])
    ended: list[Ways] = []

    def end(ways: Ways, shares: Any, fate: int, at: Indexes) -> Ways:
        """Returns what goes on."""
        lost = ways.share * shares
        if lost.any():
            ended.append(ways._replace(share=lost, fate=np.full(len(lost), fate), server=at).only(lost > 0))
        return ways._replace(share=ways.share - lost)

    def queue(ways: Ways, at: Indexes) -> Ways:
        ways = end(ways, 1 - queues.admitted[at], QUEUE_FULL, at)
        waits = _waits(ways).plus(Waits(*(column[at] for column in queues.waits)))
        return ways._replace(
            delay=ways.delay + queues.standing[at],
            growth=ways.growth + queues.growth[at],
            wait_mean=waits.mean,
            wait_variance=waits.variance,
            wait_most=waits.most,
        )

    for hops in range(1, servers.max_hops + 1):
        end(ways, unrouted[ways.stop], NO_ROUTE, arc_count + splits.nodes[ways.stop])
        rows, next_hops = spread(firsts[ways.stop], firsts[ways.stop + 1])
        ways, arcs = ways.only(rows), splits.arcs[next_hops]
        ways = queue(ways._replace(share=ways.share * splits.shares[next_hops]), arcs)
        ways = end(ways, servers.losses[arcs], LINK_LOSS, arcs)
        cost = servers.latencies[arcs] + np.rint(
            8 * SECOND * sizes[ways.demand] / servers.arcs.bandwidths[arcs]
        )
        ways = ways._replace(
            stop=splits.reached[next_hops], hops=ways.hops + 1, cost=ways.cost + cost, delay=ways.delay + cost
        )
        nodes = splits.nodes[ways.stop]
        at = arc_count + nodes
        ways = end(ways, splits.is_destination[ways.stop], DELIVERED, at)
        ways = end(ways, hops == servers.max_hops, MAX_HOPS, at)
        ways = queue(end(ways, np.isin(nodes, servers.arcs.stubs), NO_ROUTE, at), at)
        ways = ways.only(ways.share > _NO_WAY)
        if not len(ways.share):
            break
        if len(ways.share) > max(_WAYS_A_DEMAND * len(stops), _LEAST_TO_MERGE):
            ways = _merged(ways, len(splits.nodes))
    return _joined(ended) if ended else ways.only(slice(0))


def in_packets(
    ways: Ways, counts: Indexes, rng: np.random.Generator, noticeable_spread: float
) -> tuple[Ways, Indexes]:
    """Each demand's packets shared out, with all waits in `delay`. A way with none marks the longest."""
    is_lost = ways.fate != DELIVERED
    arrives = np.bincount(ways.demand, ways.share * ~is_lost, len(counts)) > 0
    expected = counts * np.bincount(ways.demand, ways.share * is_lost, len(counts))
    # Fractions are carried from one demand to the next, so a loss that is rare in each still adds up.
    carried = np.diff(np.floor((expected % 1).cumsum() + rng.random()), prepend=0)
    lost = np.where(arrives, np.minimum((np.floor(expected) + carried).astype(np.int64), counts), counts)
    totals = np.column_stack([counts - lost, lost]).ravel()

    delivered = ways.only(~is_lost)
    is_spread = delivered.delay_variance > (noticeable_spread * delivered.delay) ** 2
    plain = _joined([delivered.only(~is_spread), ways.only(is_lost)])
    varied = delivered.only(is_spread)
    shared = _joined([plain._replace(delay=plain.mean_delay), _in_bands(varied)])
    packets = _apportioned(2 * shared.demand + (shared.fate != DELIVERED), shared.share, totals, rng)
    many = varied.share * counts[varied.demand]
    longest, rarest = varied.only(many > 2), 1 / many[many > 2]
    waits = longest.growth * (1 - rarest) + wait_quantiles(*_waits(longest), rarest)
    longest = longest._replace(delay=longest.delay + waits)
    counted = _joined([shared.only(packets > 0), longest])
    return counted, np.concatenate([packets[packets > 0], np.zeros(len(longest.share), np.int64)])


def _waits(ways: Ways) -> Waits:
    return Waits(ways.wait_mean, ways.wait_variance, ways.wait_most)


def _joined(parts: list[Ways]) -> Ways:
    return Ways(*map(np.concatenate, zip(*parts, strict=True)))


def _merged(ways: Ways, stop_count: int) -> Ways:
    buckets = np.log1p(ways.mean_delay) * _BUCKETS_PER_E * (ways.share > _RARE_WAY)
    keys = (ways.demand * stop_count + ways.stop) * 64 * _BUCKETS_PER_E + buckets.astype(np.int64)
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    shares = np.bincount(groups, ways.share)
    means = {
        name: np.bincount(groups, ways.share * getattr(ways, name)) / shares
        for name in ("cost", "delay", "growth", "wait_mean", "wait_variance", "wait_most")
    }
    return ways.only(firsts)._replace(share=shares, **means)


def _in_bands(ways: Ways) -> Ways:
    """Growth and chance each move a band from the mean by their part of the deviation, as in a normal sum."""
    shares, middles = -np.diff(_BANDS), (_BANDS[1:] + _BANDS[:-1]) / 2
    by_growth = np.outer(ways.growth**2 / np.sqrt(12), 0.5 - middles)
    by_chance, is_random = np.zeros(by_growth.shape), (ways.wait_variance > 0) & (ways.wait_mean > 0)
    waits = _waits(ways.only(is_random))
    from_mean = _quantiles(waits, shares, middles) - waits.mean[:, None]
    by_chance[is_random] = from_mean * np.sqrt(waits.variance)[:, None]
    delays = ways.mean_delay[:, None] + (by_growth + by_chance) / np.sqrt(ways.delay_variance)[:, None]
    banded = ways.only(np.arange(len(ways.share)).repeat(len(shares)))
    return banded._replace(share=np.outer(ways.share, shares).ravel(), delay=delays.ravel())


def _quantiles(of: Waits, shares: Floats, middles: Floats) -> Floats:
    """By wait and band. Waits of about the same shape share them, as they are slow to work out."""
    mean, variance, most = of
    deviation = np.sqrt(variance)
    shapes = np.rint(20 * np.log([mean / deviation, ((most - mean) / deviation).clip(1e-3, 100)]))
    _, firsts, alike = np.unique(shapes[0] * 1e4 + shapes[1], return_index=True, return_inverse=True)
    waits = wait_quantiles(mean[firsts, None], variance[firsts, None], most[firsts, None], middles)
    scaled: Floats = (waits / (waits @ shares).clip(min=1e-300)[:, None])[alike] * mean[:, None]
    return scaled


def _apportioned(groups: Indexes, shares: Floats, totals: Indexes, rng: np.random.Generator) -> Indexes:
    """Each group's total among its rows, in proportion to their shares."""
    order = groups.argsort(kind="stable")
    groups, shares = groups[order], shares[order]
    is_last: NDArray[np.bool_] = np.diff(groups, append=-1) != 0
    is_first = np.roll(is_last, 1)
    running = (shares / np.bincount(groups, shares)[groups]).cumsum() - (is_first.cumsum() - 1)
    whole = totals[groups]
    upto = (running * whole + rng.random(len(totals))[groups]).astype(np.int64).clip(0, whole)
    upto[is_last] = whole[is_last]
    packets = np.empty(len(order), np.int64)
    packets[order] = upto - np.where(is_first, 0, np.roll(upto, 1))
    return packets

"""What is lost, and how long packets take with their waits in queues, at the worst of many matrices.

The model of rates is slow beside ECMP's loads. Those bound each matrix's figures from above, so the model is
asked only about the matrices that could still be the worst.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from emulator.network.units import SECOND
from emulator.planning.arcs import FULL, Floats, Indexes
from emulator.planning.ecmp import pairs_through, splits_of
from emulator.planning.queueing import may_overflow, wait_quantiles
from emulator.planning.rates import Rates
from emulator.planning.sharing import STARVED
from emulator.planning.situation import Loads, Mask, Situation

# A matrix whose figure cannot pass the worst so far by more than this is not looked at.
_CLOSE_ENOUGH = 1.002
# A queue that would lose fewer packets than this to chance in the whole run loses none.
_LEAST_PACKETS_LOST = 0.05
_SLA_TAIL = 0.01


class _Delays(NamedTuple):
    """By class and pair, in ns, of the packets that arrive. Infinite if none does.

    `starved` packets are sent to a queue that is not served. Those that it holds wait until it is.
    """

    arriving: Floats
    starved: Floats
    mean: Floats
    p99: Floats
    most: Floats

    def of(self, place: int | None) -> "_Delays":
        return self if place is None else _Delays(*(column[place] for column in self))


class Congestion:
    """Under `metrics`, which gave these `loads`. Only the pairs that are `is_live` send. Times are in ns."""

    def __init__(
        self, situation: Situation, metrics: Floats, loads: Loads, is_live: Mask, duration: int
    ) -> None:
        self._servers, self._traffic, self._metrics = situation.servers, situation.traffic, metrics
        self._loads, self._is_live, self._duration = loads, is_live, duration
        self._places = situation.queue_places
        self._may_run_out_of_hops = self._servers.max_hops < self._servers.arcs.node_count - 1
        self._is_routed = is_live & np.isfinite(loads.paths.distance)
        self._least_loss = _LEAST_PACKETS_LOST * SECOND / duration
        self._latest: dict[int, _Delays] = {}
        self._classes = self._traffic.by_class or [self._traffic]
        self.offered_by_class = [one.packets_of(is_live) for one in self._traffic.by_class]
        self._lost: dict[int, Floats] = {}
        # In any matrix whose loss has been asked for.
        self.has_rough_loss = False

    def loss(self, at_least: float) -> float:
        """The share of the packets that do not arrive."""
        sure = self._shares(self._surely_lost)
        is_exact = self.loss_bounds == sure
        at_least = max(at_least, float(sure[is_exact].max(initial=0)))
        return _worst(np.where(is_exact, 0, self.loss_bounds), self.loss_at, at_least)

    def loss_at(self, matrix: int) -> float:
        if (bound := self.loss_bounds[matrix]) == self._shares(self._surely_lost)[matrix]:
            return float(bound)
        lost = self._unrouted[matrix] + self._lost_on_the_way(matrix).sum()
        return min(float(lost / self.offered[matrix]), 1.0)

    def class_loss(self, at_least: float, place: int) -> float:
        offered = self.offered_by_class[place].clip(min=1e-300)
        unrouted = self._classes[place].packets_of(self._is_live & ~self._is_routed)
        on_the_way = (self.loss_bounds * self.offered - self._unrouted) * (self.offered_by_class[place] > 0)

        def modelled(matrix: int) -> float:
            lost = self._lost_on_the_way(matrix)[place] if on_the_way[matrix] > 0 else 0
            return min(float((unrouted[matrix] + lost) / offered[matrix]), 1.0)

        return _worst((unrouted + on_the_way).clip(max=offered) / offered, modelled, at_least)

    def dropped_at(self, matrix: int) -> Floats:
        """By server, in packets a second. A queue is not offered what an earlier one has dropped."""
        rates = self._at_risk(matrix)
        class_arcs = range(len(self._metrics), len(rates.servers.losses))
        return np.delete(rates.together(rates.offered.packets * (1 - rates.admitted)), class_arcs)

    def _lost_on_the_way(self, matrix: int) -> Floats:
        """By class, in packets a second."""
        if matrix not in self._lost:
            rates = self._at_risk(matrix)
            self.has_rough_loss |= rates.has_rough_loss
            lost = rates.demands.packets * rates.lost
            self._lost[matrix] = lost.reshape(len(self._classes), -1).sum(axis=1)
        return self._lost[matrix]

    @cached_property
    def unqueued_means(self) -> Floats:
        """By matrix, the mean delay with empty queues. 0 if nothing has a path."""
        routed = self._traffic.packets_of(self._is_routed).clip(min=1e-300)
        means: Floats = self._traffic.packets_of(self._is_routed, self._loads.paths.mean_delay) / routed
        return means

    def unqueued_past(self, slas: Floats) -> Floats:
        """By matrix, how many demands are past their SLA with empty queues."""
        is_late = self._is_live & (self._loads.paths.longest_delay > slas)
        counts: Floats = (self._traffic.bits[is_late] > 0).sum(axis=0, dtype=np.float64)
        return counts

    def mean_delay(self, at_least: float, place: int | None = None) -> float:
        """Of one class, or of all."""
        # What is lost may be the quickest of the traffic.
        of_the_rest = self.unqueued_means / (1 - self.loss_bounds).clip(min=1e-9)
        bounds = np.minimum(of_the_rest if place is None else np.inf, self._longest) + self._most_added

        def modelled(matrix: int) -> float:
            arriving, starved, mean, *_ = self._delays(matrix).of(place)
            if starved.any():
                return np.inf
            arrives = arriving > 0
            return float(np.average(mean[arrives], weights=arriving[arrives])) if arrives.any() else 0

        return _worst(bounds * (self._longest > 0), modelled, at_least)

    def longest_delay(self, at_least: float, place: int | None = None) -> float:
        """That of the unluckiest packet of a run."""

        def modelled(matrix: int) -> float:
            delays = self._delays(matrix).of(place)
            most = delays.most.max(where=delays.arriving > 0, initial=0)
            return np.inf if delays.starved.any() else float(most)

        return _worst((self._longest + self._most_added) * (self._longest > 0), modelled, at_least)

    def past_sla(self, by_class: Floats) -> Floats:
        """By pair, a 99th percentile of a class's delay that is past its SLA, and 0 if there is none."""
        slas = by_class.min(axis=0)
        is_held = self._is_live & np.isfinite(slas) & (self._traffic.peaks > 0)
        late = np.where(is_held & ~self._is_routed, np.inf, 0)
        pairs = np.flatnonzero(is_held & self._is_routed)
        slack = slas[pairs] - self._loads.paths.longest_delay[pairs]
        slack -= np.inf if self._may_run_out_of_hops else 0
        for matrix in np.argsort(-self._most_added, kind="stable").tolist():
            sends = np.array([one.bits[pairs, matrix] > 0 for one in self._classes])
            if (sends & (slack < self._most_added[matrix]) & (late[pairs] == 0)).any():
                p99 = self._delays(matrix).p99[:, pairs]
                past = p99.max(axis=0, where=sends & (p99 > by_class[:, pairs]), initial=0)
                late[pairs] = np.maximum(late[pairs], past)
        return late

    @cached_property
    def offered(self) -> Floats:
        """By matrix, in packets a second."""
        return self._traffic.packets_of(self._is_live)

    def _shares(self, lost: Floats) -> Floats:
        shares: Floats = (lost / self.offered.clip(min=1e-300)).clip(max=1)
        return shares

    @cached_property
    def loss_bounds(self) -> Floats:
        """By matrix. Traffic past several full links counts at each."""
        return self._shares(
            self.offered if self._may_run_out_of_hops else self._surely_lost + self._maybe_dropped.sum(axis=0)
        )

    @cached_property
    def _surely_lost(self) -> Floats:
        """By matrix, the packets that have no path or that links lose, if no queue drops any."""
        on_links = self._servers.losses[:, None] * self._loads.packets[: len(self._metrics)]
        lost: Floats = self._unrouted + on_links.sum(axis=0)
        return lost

    @cached_property
    def _unrouted(self) -> Floats:
        return self._traffic.packets_of(self._is_live & ~self._is_routed)

    @cached_property
    def _maybe_dropped(self) -> Floats:
        """By server and matrix, the most that its queue can drop."""
        packets, levels, _ = self._loads
        servers, places = self._servers, self._places[:, None]
        by_chance = packets * most_lost_by_chance(levels, places)
        by_chance *= may_overflow(levels, places) & (by_chance >= self._least_loss)
        dropped: Floats = by_chance + packets * (1 - 1 / np.where(levels > FULL, levels, 1))
        # A link that favours some may lose any of the others' packets, however small they are.
        arcs = list(servers.by_class.class_arcs)
        dropped[arcs] = (packets * (dropped > 0))[arcs]
        return dropped

    @cached_property
    def _longest(self) -> Floats:
        """By matrix, the delay of the longest path in use, with empty queues."""
        delays = np.where(self._is_routed, self._loads.paths.longest_delay, 0)
        longest: Floats = ((self._traffic.bits > 0) * delays[:, None]).max(axis=0)
        return longest

    @cached_property
    def _most_added(self) -> Floats:
        """By matrix, the most that queues, service and large packets can add to any path's delay."""
        servers, (packets, levels, _) = self._servers, self._loads
        (smallest, largest), count = self._traffic.size_range, servers.arcs.node_count
        times = SECOND * np.concatenate([8 * largest / servers.arcs.bandwidths, 1 / servers.service_rates])
        places = np.minimum(servers.queue_packets, servers.queue_bytes / smallest)
        # Waits past t are rarer than e^(-(1 - load) t), and a run has only so many packets to be unlucky.
        rarest = np.log(packets * self._duration / SECOND + 1 / _SLA_TAIL)
        waiting = np.minimum(rarest / (1 - levels).clip(min=1e-12), places[:, None])
        # A class may have only what all the others leave of its link.
        arcs = list(servers.by_class.class_arcs)
        waiting[arcs] = ((waiting + 1) / (1 - levels).clip(min=1e-12))[arcs]
        added = (packets > 0) * (waiting + 1) * times[:, None]
        most: Floats = np.sort(added, axis=0)[-2 * count :].sum(axis=0)
        return most

    @cached_property
    def _pairs_at_risk(self) -> Indexes:
        """Those that cross a server which may lose a packet. The rest are often most, and lose none."""
        arcs, arc_count = self._servers.arcs, len(self._metrics)
        on_arcs, on_nodes = np.split(self._maybe_dropped.any(axis=1), [arc_count])
        if self._may_run_out_of_hops or on_nodes.any():
            return self._pairs_with_paths
        risky = np.flatnonzero((on_arcs | (self._servers.losses > 0)) & np.isfinite(self._metrics))
        return pairs_through(arcs, risky, self._metrics, self._loads.paths.distance)

    @cached_property
    def _pairs_with_paths(self) -> Indexes:
        distance = self._loads.paths.distance
        return np.flatnonzero(np.isfinite(distance) & (distance > 0))

    def _model(self, pairs: Indexes) -> Callable[[int], Rates]:
        """By matrix. Each class has a stop for each of these pairs, and one more."""
        splits = splits_of(self._servers.arcs, pairs, self._metrics, self._loads.paths.distance)
        servers = self._servers.by_class
        splits = servers.for_classes(splits, len(self._classes))
        # If this held on to `self`, many cases' arrays would wait for the garbage collector at once.
        classes, is_live, least_loss = self._classes, self._is_live, self._least_loss

        def rates(matrix: int) -> Rates:
            volumes = [one.volume(matrix, is_live) for one in classes]
            demands = volumes[0].with_columns(
                np.concatenate([np.append(one[pairs], 0) for one in by_class])
                for by_class in zip(*(volume.columns() for volume in volumes), strict=True)
            )
            return Rates(servers, splits, demands, least_loss=least_loss)

        return rates

    @cached_property
    def _at_risk(self) -> Callable[[int], Rates]:
        return self._model(self._pairs_at_risk)

    @cached_property
    def _whole(self) -> Callable[[int], Rates]:
        return self._model(self._pairs_with_paths)

    def _delays(self, matrix: int) -> _Delays:
        if matrix not in self._latest:
            by_pair = np.zeros((len(_Delays._fields), len(self._classes), len(self._is_live)))
            by_stop = np.array(_delays(self._whole(matrix), self._duration))
            by_pair[..., self._pairs_with_paths] = by_stop.reshape(*by_pair.shape[:2], -1)[..., :-1]
            self._latest = {matrix: _Delays(*by_pair)}
        return self._latest[matrix]


def most_lost_by_chance(levels: Floats, places: Floats) -> Floats:
    """A bound on the share that each queue drops. M/M/1/K loses more than M/D/1/K."""
    shares: Floats = np.minimum(levels.clip(max=1) ** (places + 1), 1 / (places + 2))
    return shares


def _worst(bounds: Floats, modelled: Callable[[int], float], worst: float) -> float:
    for matrix in np.argsort(-bounds, kind="stable").tolist():
        if bounds[matrix] <= worst * _CLOSE_ENOUGH:
            break
        worst = max(worst, modelled(matrix))
    return worst


def _delays(rates: Rates, duration: int) -> _Delays:
    splits, arcs, sent = rates.splits, rates.servers.arcs, rates.demands
    arriving = sent.packets * rates.delivered
    pairs = np.flatnonzero(arriving)
    # A queue with no limit grows for as long as the run lasts.
    limits = (duration, float(duration) ** 2, duration)
    waits = [rates.along_hops(np.minimum(one, limit)) for one, limit in zip(rates.waits, limits, strict=True)]
    service = np.concatenate([np.zeros(len(arcs.tails)), SECOND / rates.servers.service_rates])
    by_hop = arcs.delays[splits.arcs] + rates.along_hops(service) + waits[0]
    more_bytes = sent.bytes[pairs] / sent.packets[pairs] - arcs.size
    for_size = more_bytes * rates.mean_ahead(8 * SECOND / arcs.bandwidths[splits.arcs])[pairs]
    mean, variance, most = (splits.worst_ahead(one, np.add)[pairs] for one in waits)
    unqueued = splits.worst_ahead(by_hop, np.add)[pairs] + for_size - mean
    unluckiest = np.minimum(SECOND / duration / arriving[pairs], _SLA_TAIL)
    found = np.full((3, len(arriving)), np.inf)
    found[:, pairs] = [
        rates.mean_ahead(by_hop)[pairs] + for_size,
        *(unqueued + wait_quantiles(mean, variance, most, tail) for tail in (_SLA_TAIL, unluckiest)),
    ]
    is_starved = splits.worst_ahead(rates.along_hops(np.where(rates.shares > STARVED, 0, 1.0)), np.add) > 0
    return _Delays(arriving, sent.packets * is_starved, *found)

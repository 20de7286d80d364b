"""Which of a network's metrics may be changed, and a short search for some that cure an overload."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, product
from typing import Any, NamedTuple

import numpy as np

from emulator.network.topology import DRAINED_METRIC, GREATEST_OSPF_METRIC
from emulator.planning.arcs import FULL, Floats
from emulator.planning.failures.analysis import FailureAnalysis
from emulator.planning.failures.failure import Outage, arcs_down
from emulator.planning.metrics.search import MetricSearch
from emulator.planning.metrics.trial import MetricTrial
from emulator.planning.situation import Situation

_CURING_ROUNDS, _MOST_LINKS_TO_PRUNE = 3, 20
# High enough for one full link to outweigh many half-full ones.
_POWER = 6
# An operator has to type every change in, so one must earn its place.
_LEAST_GAIN = 0.002
_FACTORS = (3, 1 / 3, 2, 1 / 2, 1.5, 2 / 3, 10, 1 / 10)


class _Verdict(NamedTuple):
    """For each case, the intact network first: its fullest server, and the moment that fills that.

    A moment is a situation and one of its matrices.
    """

    peaks: Floats
    moments: list[tuple[int, int]]


class Tuning:
    """Of an analysed network's own `metrics`, by arc, in these outages, of which the first is none.

    Those stay `fixed` that are down or drained throughout, or that events or a timetable set. So do a
    LAN's ports, since no router could be given a metric for the way out.
    """

    def __init__(self, analysis: FailureAnalysis, outages: list[Outage]) -> None:
        self._analysis, self._situations = analysis, analysis.situations
        self._full = analysis.limit * FULL
        # By the metrics' bytes. Each stage of a cure starts from some that an earlier one has judged.
        self._verdicts: dict[bytes, _Verdict] = {}
        self._down = [arcs_down(case, analysis.arcs) for case in outages]
        self.metrics = analysis.own_metrics.copy()
        in_states = np.array([one.metrics for one in self._situations])
        is_own = (
            np.isinf(in_states) | (in_states == self.metrics) | (in_states == self.metrics + DRAINED_METRIC)
        )
        self.fixed = ~is_own.all(axis=0) | (in_states >= DRAINED_METRIC).all(axis=0)
        self.fixed[2 * len(analysis.topology.links) :] = True
        self.fixed |= np.repeat(list(map(analysis.topology.is_lan_port, analysis.links)), 2)
        self._search = MetricSearch(
            self.fixed, GREATEST_OSPF_METRIC, _POWER, focus=_POWER, both_ways=True, least_gain=_LEAST_GAIN
        )

    def trial(self) -> MetricTrial:
        return MetricTrial(self._situations, np.array(self._down), self.fixed, self._analysis.slas)

    def overloads_nothing(self, metrics: Floats) -> bool:
        """Intact, and under each failure."""
        return bool(self._judged(metrics).peaks.max() <= self._full)

    def without_failed(self, metrics: Floats) -> Floats:
        """With the links that the last outage takes down as they were."""
        return np.where(self._down[-1], self.as_whole_numbers(self.metrics), metrics)

    def pruned(self, metrics: Floats) -> Floats:
        """Without the changes that a cure does not need."""
        own = self.as_whole_numbers(self.metrics)
        bounds = np.maximum(self._judged(metrics).peaks * FULL, self._full)
        links = np.arange(len(own)) // 2
        for link in np.unique(links[metrics != own])[:_MOST_LINKS_TO_PRUNE]:
            if (self._judged(fewer := np.where(links == link, own, metrics)).peaks <= bounds).all():
                metrics = fewer
        return metrics

    def curing(self, tries: int) -> Floats | None:
        """Metrics that overload nothing, or else only the intact network and no more than it is."""
        intact = self._judged(self.metrics).peaks[0] * FULL
        has_both = len(self._down) > 1 and intact > self._full
        searched = (self._relieving(first_case, tries) for first_case in range(1 + has_both))
        for metrics in chain(searched, self._single_changes(tries)):
            peaks = self._judged(metrics).peaks
            if peaks[-1] <= self._full and peaks[0] <= max(self._full, intact):
                return metrics
        return None

    def _relieving(self, first_case: int, tries: int) -> Floats:
        """The best that so many tries find for the cases from that one on."""
        rng, current = np.random.default_rng(self._analysis.seed), self.as_whole_numbers(self.metrics)
        moments = dict[tuple[int, tuple[int, int]], Situation]()
        search = replace(self._search, fixed=self.fixed | self._down[-1])
        for _ in range(_CURING_ROUNDS):
            verdict = self._judged(current)
            if verdict.peaks[first_case:].max() <= self._full:
                return current
            worst = list(enumerate(verdict.moments))[first_case:]
            moments |= {(case, one): self._moment(case, one) for case, one in worst}
            chosen = list(moments.values())
            steps = search.steps(current, chosen, np.ones(len(chosen)), tries // _CURING_ROUNDS, rng)
            for current, levels in steps:  # noqa: B007
                if levels.max() <= self._full:
                    break
        return current

    def _single_changes(self, tries: int) -> Iterator[Floats]:
        """Those that end the last case's worst moment. The search changes only links beside a full one."""
        own, is_free = self.as_whole_numbers(self.metrics), ~(self.fixed | self._down[-1])
        worst = self._moment(-1, self._judged(own).moments[-1])
        links = np.arange(len(own)) // 2
        for factor, link in islice(product(_FACTORS, np.unique(links[is_free])), tries):
            scaled = (own * factor).round().clip(1, max(own[is_free].max(), GREATEST_OSPF_METRIC))
            tried = np.where(is_free & (links == link), scaled, own)
            levels = worst.loads(self._search.in_force(tried, worst.metrics), with_paths=False).levels
            if levels.max() <= self._full:
                yield tried

    def changes(self, new: Floats, arcs: list[int] | None = None) -> list[dict[str, Any]]:
        return [
            {**self._analysis.direction(arc), "old": float(self.metrics[arc]), "new": float(new[arc])}
            for arc in arcs or np.flatnonzero(new != self.metrics).tolist()
        ]

    def _moment(self, case: int, moment: tuple[int, int]) -> Situation:
        situation = self._situations[moment[0]]
        metrics = np.where(self._down[case], np.inf, situation.metrics)
        return Situation(situation.servers, metrics, situation.traffic.only(moment[1]))

    def as_whole_numbers(self, metrics: Floats) -> Floats:
        free = metrics[~self.fixed]
        if (free == free.round()).all():
            return metrics
        scale = min(100 / np.median(free), GREATEST_OSPF_METRIC / free.max())
        return np.where(self.fixed, metrics, (metrics * scale).round().clip(min=1))

    def _judged(self, metrics: Floats) -> _Verdict:
        if (key := metrics.tobytes()) not in self._verdicts:
            self._verdicts[key] = self._verdict_on(metrics)
        return self._verdicts[key]

    def _verdict_on(self, metrics: Floats) -> _Verdict:
        situations = [self._search.under(metrics, one) for one in self._situations]
        moments = [
            (index, matrix)
            for index, one in enumerate(situations)
            for matrix in range(one.traffic.bits.shape[1])
        ]
        peaks, worst = [], []
        for down in self._down:
            loads = (one.loads(np.where(down, np.inf, one.metrics), with_paths=False) for one in situations)
            levels = np.hstack([one.levels for one in loads])
            peaks.append(levels.max())
            worst.append(moments[levels.max(axis=0).argmax()])
        return _Verdict(np.array(peaks), worst)

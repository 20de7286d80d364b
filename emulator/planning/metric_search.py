"""A local search for IGP metrics that leave the links less full, intact and under failures.

It follows Fortz and Thorup, "Robust optimization of OSPF/IS-IS weights" (2003): each round tries changes
against a few critical cases, and is kept only if it is better over all of them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from emulator.planning.arcs import Floats
from emulator.planning.ecmp import EcmpRouting
from emulator.planning.situation import FULL, Mask, Situation
from emulator.planning.splits import TIE

# OSPF's, and so also within IS-IS's wide metrics.
GREATEST_METRIC = 65_535
ROUNDS, _TRIES_A_ROUND, _CURING_ROUNDS = 8, 150, 3
_NEW_CRITICAL_CASES, _MOST_CRITICAL_CASES = 3, 9
# High enough for one full link to outweigh many half-full ones.
_POWER = 6
# An operator has to type every change in, so one must earn its place.
_LEAST_GAIN = 0.002


class _Verdict(NamedTuple):
    """For each case, the intact network first: its cost, its fullest server, and the moment that fills that.

    A moment is a situation and one of its matrices.
    """

    costs: Floats
    peaks: Floats
    moments: list[tuple[int, int]]


@dataclass(frozen=True, eq=False)
class MetricSearch:
    """`failures` are the arcs that each case takes down. `slas` is each pair's longest allowed delay.

    `in_force` takes the metrics that are configured, and a situation's own, and gives those that it then has.
    Both directions of a link get the same new metric. An arc that is `fixed` keeps its own.
    """

    situations: list[Situation]
    in_force: Callable[[Floats, Floats], Floats]
    failures: list[Mask]
    slas: Floats
    fixed: Mask

    def improved(self, metrics: Floats, seed: int, on_round: Callable[[], object]) -> Floats:
        """The given metrics if none were found that are better, and break no more SLAs when intact."""
        rng, cases = np.random.default_rng(seed), [np.zeros(len(metrics), bool), *self.failures]
        best, best_verdict = metrics, self._judged(metrics, cases)
        most_late = self._late(metrics)
        current = self._as_whole_numbers(metrics)
        verdict = latest = best_verdict if current is metrics else self._judged(current, cases)
        critical: list[int] = []
        for _ in range(ROUNDS):
            # Those that the last round harmed most, or else the costliest.
            urgency = latest.costs - verdict.costs if latest is not verdict else verdict.costs
            new = [int(case) for case in np.argsort(-urgency) if case and case not in critical]
            critical = [*new[:_NEW_CRITICAL_CASES], *critical][:_MOST_CRITICAL_CASES]
            chosen = [self._moment(cases[case], latest.moments[case]) for case in (0, *critical)]
            # The intact network stands for all the cases that are not critical.
            weights = np.array(
                [max(len(self.failures) + 2 - len(chosen), 1), *[1] * len(critical)], np.float64
            )
            *_, (tried, _) = self._descent(current, chosen, weights, most_late, _TRIES_A_ROUND, rng)
            latest = verdict if tried is current else self._judged(tried, cases)
            if latest.costs.sum() < verdict.costs.sum():
                current, verdict = tried, latest
            is_better = (
                verdict.costs.sum() < best_verdict.costs.sum()
                and verdict.peaks.max() <= best_verdict.peaks.max() * (1 + 1e-9)
            )
            if is_better and self._late(current) <= most_late:
                best, best_verdict = current, verdict
            on_round()
        return best

    def overloads_nothing(self, metrics: Floats) -> bool:
        """Intact, and under each failure."""
        return bool(self._judged(metrics, [np.zeros(len(metrics), bool), *self.failures]).peaks.max() <= FULL)

    def curing(self, metrics: Floats, seed: int, tries: int) -> Floats | None:
        """Metrics that overload nothing, if so many tries find any."""
        rng, cases = np.random.default_rng(seed), [np.zeros(len(metrics), bool), *self.failures]
        current, moments = self._as_whole_numbers(metrics), dict[tuple[int, tuple[int, int]], Situation]()
        for rounds_left in range(_CURING_ROUNDS, -1, -1):
            verdict = self._judged(current, cases)
            if verdict.peaks.max() <= FULL:
                return current
            if not rounds_left:
                break
            moments |= {
                (case, one): self._moment(cases[case], one) for case, one in enumerate(verdict.moments)
            }
            chosen = list(moments.values())
            steps = self._descent(current, chosen, np.ones(len(chosen)), None, tries // _CURING_ROUNDS, rng)
            for current, peak in steps:  # noqa: B007
                if peak <= FULL:
                    break
        return None

    def _moment(self, down: Mask, moment: tuple[int, int]) -> Situation:
        situation = self.situations[moment[0]]
        metrics = np.where(down, np.inf, situation.metrics)
        return Situation(situation.servers, metrics, situation.traffic.only(moment[1]))

    def _under(self, metrics: Floats, situation: Situation) -> Situation:
        return replace(situation, metrics=self.in_force(metrics, situation.metrics))

    def _descent(
        self,
        metrics: Floats,
        cases: list[Situation],
        weights: Floats,
        most_late: int | None,
        tries: int,
        rng: np.random.Generator,
    ) -> Iterator[tuple[Floats, float]]:
        """The given metrics and then each better set, with the load of the fullest server."""
        while True:
            routed = [self._under(metrics, case) for case in cases]
            levels = [one.loads(one.metrics).levels for one in routed]
            costs = weights * list(map(_cost, levels))
            yield metrics, float(np.max(levels))
            while True:
                if not (tries and costs.any()):
                    return
                tries -= 1
                target = int(rng.choice(len(cases), p=costs / costs.sum()))
                tried = self._neighbour(metrics, routed[target], levels[target][:, 0], rng)
                gain = 0.0
                # Most tries fail on the case that they were aimed at, so that one is looked at first.
                for case in (target, *(other for other in range(len(cases)) if other != target)):
                    loads = routed[case].loads(self.in_force(tried, cases[case].metrics), with_paths=False)
                    gain += costs[case] - weights[case] * _cost(loads.levels)
                    if case == target and gain <= 0:
                        break
                if gain > _LEAST_GAIN * costs.sum() and (most_late is None or self._late(tried) <= most_late):
                    metrics = tried
                    break

    def _neighbour(
        self, metrics: Floats, situation: Situation, levels: Floats, rng: np.random.Generator
    ) -> Floats:
        routing, (on_arcs, on_nodes) = situation.routing, np.split(levels, [len(metrics)])
        # A node is relieved by moving traffic off the links that lead to it.
        heat = np.maximum(on_arcs, on_nodes[routing.arcs.heads] * (routing.loads[:, 0] > 0))
        arc, metric = proposed_change(routing, _POWER, rng, heat)
        tried = metrics.copy()
        tried[[arc, arc ^ 1]] = min(metric, max(GREATEST_METRIC, metrics[~self.fixed].max(initial=0)))
        return np.where(self.fixed, metrics, tried)

    def _as_whole_numbers(self, metrics: Floats) -> Floats:
        free = metrics[~self.fixed]
        if (free == free.round()).all():
            return metrics
        scale = min(100 / np.median(free), GREATEST_METRIC / free.max())
        return np.where(self.fixed, metrics, (metrics * scale).round().clip(min=1))

    def _judged(self, metrics: Floats, cases: list[Mask]) -> _Verdict:
        situations = [self._under(metrics, one) for one in self.situations]
        moments = [
            (index, matrix)
            for index, one in enumerate(situations)
            for matrix in range(one.traffic.bits.shape[1])
        ]
        costs, peaks, worst = [], [], []
        for down in cases:
            levels = np.hstack(
                [
                    one.loads(np.where(down, np.inf, one.metrics), with_paths=False).levels
                    for one in situations
                ]
            )
            costs.append(_cost(levels))
            peaks.append(levels.max())
            worst.append(moments[levels.max(axis=0).argmax()])
        return _Verdict(np.array(costs), np.array(peaks), worst)

    def _late(self, metrics: Floats) -> int:
        """With empty queues."""
        if np.isinf(self.slas).all():
            return 0
        is_late = np.zeros(len(self.slas), bool)
        for one in self.situations:
            routing = EcmpRouting(
                one.servers.arcs, self.in_force(metrics, one.metrics), one.traffic.bits[:, :1]
            )
            is_late |= (routing.paths.longest_delay > self.slas) & (one.traffic.peaks > 0)
        return int(is_late.sum())


def _cost(levels: Floats) -> float:
    return float((levels.max(axis=1) ** _POWER).sum())


def proposed_change(
    routing: EcmpRouting, power: float, rng: np.random.Generator, levels: Floats | None = None
) -> tuple[int, float]:
    """An arc and a metric that make a full link longer, or a way round it shorter.

    `levels` says how full each arc counts as, if not by its own load.
    """
    arcs, metrics, count = routing.arcs, routing.metrics, routing.arcs.node_count
    heat = routing.loads[:, 0] / arcs.bandwidths if levels is None else levels
    heat = (heat / heat.max()) ** power
    full = int(rng.choice(len(heat), p=heat / heat.sum()))
    distance, tail = routing.paths.distance.reshape(count, count), arcs.tails[full]
    is_served = np.isfinite(distance[tail]) & (
        metrics[full] + distance[arcs.heads[full]] <= distance[tail] * TIE
    )
    destination = rng.choice(np.flatnonzero(is_served))
    # A detour can start at the link's own tail, or at any node whose path passes there.
    by_tail = distance[:, tail] + distance[tail, destination]
    passing = np.flatnonzero(np.isfinite(by_tail) & (by_tail <= distance[:, destination]))
    start = tail if rng.random() < 0.5 else rng.choice(passing)
    _, exits = arcs.leaving(np.array([start]))
    slacks = metrics[exits] + distance[arcs.heads[exits], destination] - distance[start, destination]
    detours = np.flatnonzero(np.isfinite(slacks) & (exits != full))
    if not detours.size or rng.random() < 0.2:
        return full, float(np.ceil(metrics[full] * 2 ** rng.uniform(0, 5)))
    detour = rng.choice(detours)
    step = max(slacks[detour] + rng.integers(2), 1)
    if step < metrics[exits[detour]] and rng.random() < 0.5:
        return int(exits[detour]), metrics[exits[detour]] - step
    return full, metrics[full] + step

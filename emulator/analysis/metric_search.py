"""A local search for IGP metrics that leave the links less full, intact and under failures.

It follows Fortz and Thorup, "Robust optimization of OSPF/IS-IS weights" (2003): each round tries changes
against a few critical cases, and is kept only if it is better over all of them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emulator.analysis.arcs import Arcs, Floats
from emulator.analysis.ecmp import EcmpRouting

Mask = NDArray[np.bool_]

# OSPF's, and so also within IS-IS's wide metrics.
GREATEST_METRIC = 65_535
ROUNDS, _TRIES_A_ROUND = 8, 150
_NEW_CRITICAL_CASES, _MOST_CRITICAL_CASES = 3, 9
# High enough for one full link to outweigh many half-full ones.
_POWER = 6
# An operator has to type every change in, so one must earn its place.
_LEAST_GAIN = 0.002


class _Verdict(NamedTuple):
    """For each case, the intact network first: its cost, its fullest link, and the matrix that fills that."""

    costs: Floats
    peaks: Floats
    matrices: list[int]


@dataclass(frozen=True, eq=False)
class MetricSearch:
    """`failures` are the arcs that each case takes down. `slas` is each pair's longest allowed delay.

    Both directions of a link get the same new metric. An arc that is `fixed` keeps its own.
    """

    arcs: Arcs
    demands: Floats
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
            tried = self._round(
                current, [(cases[case], latest.matrices[case]) for case in (0, *critical)], most_late, rng
            )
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

    def _round(
        self, metrics: Floats, cases: list[tuple[Mask, int]], most_late: int, rng: np.random.Generator
    ) -> Floats:
        # The intact network stands for all the cases that are not critical.
        weights = np.array([max(len(self.failures) + 2 - len(cases), 1), *[1] * (len(cases) - 1)])
        routings = None
        for _ in range(_TRIES_A_ROUND):
            if routings is None:
                routings = [
                    EcmpRouting(self.arcs, np.where(down, np.inf, metrics), self.demands[:, [matrix]])
                    for down, matrix in cases
                ]
                costs = weights * [self._cost(routing.loads) for routing in routings]
            if not costs.any():
                break
            target = int(rng.choice(len(cases), p=costs / costs.sum()))
            tried = self._neighbour(metrics, routings[target], rng)
            gain = 0.0
            # Most tries fail on the case that they were aimed at, so that one is looked at first.
            for case in (target, *(other for other in range(len(cases)) if other != target)):
                loads, _ = routings[case].changed(np.where(cases[case][0], np.inf, tried), with_delays=False)
                gain += costs[case] - weights[case] * self._cost(loads)
                if case == target and gain <= 0:
                    break
            if gain > _LEAST_GAIN * costs.sum() and self._late(tried) <= most_late:
                metrics, routings = tried, None
        return metrics

    def _neighbour(self, metrics: Floats, routing: EcmpRouting, rng: np.random.Generator) -> Floats:
        arc, metric = proposed_change(routing, _POWER, rng)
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
        intact = EcmpRouting(self.arcs, metrics, self.demands)
        costs, peaks, matrices = [], [], []
        for down in cases:
            loads, _ = intact.changed(np.where(down, np.inf, metrics), with_delays=False)
            fullest = (loads / self.arcs.bandwidths[:, None]).max(axis=0)
            costs.append(self._cost(loads))
            peaks.append(fullest.max())
            matrices.append(int(fullest.argmax()))
        return _Verdict(np.array(costs), np.array(peaks), matrices)

    def _cost(self, loads: Floats) -> float:
        return float(((loads.max(axis=1) / self.arcs.bandwidths) ** _POWER).sum())

    def _late(self, metrics: Floats) -> int:
        if np.isinf(self.slas).all():
            return 0
        delays = EcmpRouting(self.arcs, metrics, self.demands[:, :1]).paths.longest_delay
        return int((delays > self.slas).sum())


def proposed_change(routing: EcmpRouting, power: float, rng: np.random.Generator) -> tuple[int, float]:
    """An arc and a metric that make a full link longer, or a way round it shorter."""
    arcs, metrics, count = routing.arcs, routing.metrics, routing.arcs.node_count
    heat = routing.loads[:, 0] / arcs.bandwidths
    heat = (heat / heat.max()) ** power
    full = int(rng.choice(len(heat), p=heat / heat.sum()))
    distance, tail = routing.paths.distance.reshape(count, count), arcs.tails[full]
    is_served = np.isfinite(distance[tail]) & (metrics[full] + distance[arcs.heads[full]] <= distance[tail])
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

"""The local search for link metrics under which ECMP leaves the links less full.

It is Fortz and Thorup's ("Internet traffic engineering by optimizing OSPF weights", 2000), with annealing in
place of their diversification.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from emulator.network.progress import counted
from emulator.network.topology import DRAINED_METRIC
from emulator.planning.arcs import Floats, Indexes
from emulator.planning.ecmp import EcmpRouting
from emulator.planning.situation import Mask, Situation
from emulator.planning.splits import TIE

_NUDGES = np.array([-2, -1, 1])


class Step(NamedTuple):
    """`levels` is by case and server."""

    metrics: Floats
    levels: Floats


@dataclass(frozen=True, eq=False)
class MetricSearch:
    """A case costs the sum of its servers' levels, each to the `power`. A `fixed` arc is left alone."""

    fixed: Mask
    greatest: int
    power: int
    # A link is picked for relief by its level to this power.
    focus: float
    # Whether a link's two directions get the same metric.
    both_ways: bool = False
    # The share of the tries that nudge any metric, whatever its link's load.
    nudges: float = 0
    # The share of the cost that a change must save.
    least_gain: float = 0
    # How much a change may add to the levels at first, on average. It falls to nothing by the last try.
    temperature: float = 0

    def steps(
        self,
        metrics: Floats,
        cases: list[Situation],
        weights: Floats,
        tries: int,
        rng: np.random.Generator,
        is_allowed: Callable[[Floats], bool] = lambda _: True,
    ) -> Iterator[Step]:
        """The given metrics, and then each set that is accepted. Each case has one matrix, and a weight."""
        routed, levels, costs = self._routed(metrics, cases, weights)
        yield Step(metrics, levels[..., 0])
        for left in counted("tries of metrics", range(tries, 0, -1), tries):
            if not costs.any():
                return
            target = _drawn_by(costs, rng) if cases[1:] else 0
            tried = self._neighbour(metrics, routed[target].routing, levels[target, :, 0], rng)
            rise = rng.exponential(self.temperature * left / tries) if self.temperature else 0
            needed = (self.least_gain + (1 - (1 + rise) ** self.power)) * costs.sum()
            gain, tried_levels = 0.0, levels.copy()
            # Most tries fail on the case that they were aimed at, so that one is looked at first.
            for case in (target, *(other for other in range(len(cases)) if other != target)):
                in_force = self.in_force(tried, cases[case].metrics)
                tried_levels[case] = routed[case].loads(in_force, with_paths=False).levels
                gain += costs[case] - weights[case] * self.cost(tried_levels[case])
                if case == target and gain <= min(needed, 0):
                    break
            if gain > needed and is_allowed(tried):
                has_changed = not np.array_equal(tried, metrics)
                yield Step(metrics := tried, tried_levels[..., 0])
                if has_changed:
                    routed, levels, costs = self._routed(metrics, cases, weights)

    def cost(self, levels: Floats) -> float:
        """Of levels by server and matrix."""
        return float((levels.max(axis=1) ** self.power).sum())

    def in_force(self, metrics: Floats, in_state: Floats) -> Floats:
        """What the configured metrics come to in a state whose links are down or drained as its own say."""
        is_kept = self.fixed | np.isinf(in_state)
        return np.where(is_kept, in_state, metrics + DRAINED_METRIC * (in_state >= DRAINED_METRIC))

    def under(self, metrics: Floats, situation: Situation) -> Situation:
        return replace(situation, metrics=self.in_force(metrics, situation.metrics), with_delays=False)

    def _routed(
        self, metrics: Floats, cases: list[Situation], weights: Floats
    ) -> tuple[list[Situation], Floats, Floats]:
        routed = [self.under(metrics, case) for case in cases]
        levels = np.array([one.loads(one.metrics).levels for one in routed])
        return routed, levels, weights * list(map(self.cost, levels))

    def _neighbour(
        self, metrics: Floats, routing: EcmpRouting, levels: Floats, rng: np.random.Generator
    ) -> Floats:
        on_arcs, on_nodes = levels[: len(metrics)], levels[len(metrics) :]
        # A node is relieved by moving traffic off the links that lead to it.
        heat = np.maximum(on_arcs, on_nodes[routing.arcs.heads] * (routing.loads[:, 0] > 0))
        arc, metric = _relief(routing, (heat / heat.max()) ** self.focus, rng)
        if self.nudges and rng.random() < self.nudges:
            arc = _one_of(np.flatnonzero(~self.fixed), rng)
            metric = metrics[arc] + _one_of(_NUDGES, rng)
        tried, greatest = metrics.copy(), metrics[~self.fixed].max(initial=self.greatest)
        tried[[arc, arc ^ self.both_ways]] = min(max(metric, 1), greatest)
        return np.where(self.fixed, metrics, tried)


def _relief(routing: EcmpRouting, heat: Floats, rng: np.random.Generator) -> tuple[int, float]:
    """An arc and a metric that make a link, which is drawn by its heat, longer, or a way round it shorter."""
    arcs, metrics, count = routing.arcs, routing.metrics, routing.arcs.node_count
    full = _drawn_by(heat, rng)
    distance, tail = routing.paths.distance.reshape(count, count), arcs.tails[full]
    is_served = np.isfinite(distance[tail]) & (
        metrics[full] + distance[arcs.heads[full]] <= distance[tail] * TIE
    )
    destination = _one_of(np.flatnonzero(is_served), rng)
    # A detour can start at the link's own tail, or at any node whose path passes there.
    by_tail = distance[:, tail] + distance[tail, destination]
    passing = np.flatnonzero(np.isfinite(by_tail) & (by_tail <= distance[:, destination]))
    start = tail if rng.random() < 0.5 else _one_of(passing, rng)
    _, exits = arcs.leaving(np.array([start]))
    slacks = metrics[exits] + distance[arcs.heads[exits], destination] - distance[start, destination]
    detours = np.flatnonzero(np.isfinite(slacks) & (exits != full))
    if not detours.size or rng.random() < 0.2:
        return full, float(np.ceil(metrics[full] * 2 ** rng.uniform(0, 5)))
    detour = _one_of(detours, rng)
    step = max(slacks[detour] + rng.integers(2), 1)
    if step < metrics[exits[detour]] and rng.random() < 0.5:
        return int(exits[detour]), metrics[exits[detour]] - step
    return full, metrics[full] + step


def _drawn_by(weights: Floats, rng: np.random.Generator) -> int:
    """As `rng.choice` with these as its odds, in a fraction of its time."""
    running = (weights / weights.sum()).cumsum()
    return int((running / running[-1]).searchsorted(rng.random(), side="right"))


def _one_of(options: Indexes, rng: np.random.Generator) -> int:
    """The draw that `rng.choice` makes, in a fraction of its time."""
    return int(options[rng.integers(len(options))])

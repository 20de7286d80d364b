"""IGP metrics that leave the fullest link less full, intact and under failures, with few changes.

As in Fortz and Thorup, "Robust optimization of OSPF/IS-IS weights" (2003), each round searches against a few
critical cases, and what it finds is then judged by all of them.
"""

import random
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from emulator.network.progress import counted
from emulator.planning.arcs import FULL, Floats
from emulator.planning.failures.sweep import WORK_A_CALL
from emulator.planning.metrics.moves import Moves
from emulator.planning.metrics.trial import Levels, MetricTrial
from emulator.planning.situation import Mask
from emulator.planning.sizing import Sizing

# In a `MetricTrial`'s units. A small network needs less, and a large one gets so many whole trials.
_USUAL_WORK, _MOST_WORK, _WORK_BY_LINKS_SQUARED, _WHOLE_TRIALS = 11e6, 9e7, 8e3, 400
MOST_WHOLE_WORK = _MOST_WORK / 100
# Shares of the work. Several coolings are less often stuck than one long one.
_COOLINGS, _PRUNINGS, _ROUNDS = (0.1,) * 5, (0.1,) * 5, 20
# High enough for one full link to outweigh many that are a tenth less full.
_POWER = 24
_FAR = 4
# As shares of the cost: how much it may rise at first, and what a changed link adds.
_HEAT, _PRUNING_HEAT, _A_CHANGE, _ONE_TOO_MANY = 0.006, 0.003, 0.001, 0.01
# The shares of the moves that take a change back.
_UNDO, _PRUNING_UNDO = 0.08, 0.45
_AN_EXCESS, _A_STEP, _INTACT_EXCESS = 0.01, 0.02, 2


class _Rank(NamedTuple):
    """The less the better."""

    steps: int
    peak: float
    overloads: int
    changes: int


class _Point(NamedTuple):
    metrics: Floats
    levels: Levels
    rank: _Rank


_Ranking = Callable[[_Point], tuple[float, ...]]


class Annealing:
    """From the `own` metrics, which are whole. With a `sizing`, the fewest steps of bandwidth come first.
    With a `limit`, it is enough to keep to that.

    No metrics are taken that make the fullest server fuller, overload the intact network more, or break
    more of its SLAs than the `present` ones do.
    """

    def __init__(
        self,
        trial: MetricTrial,
        present: Floats,
        own: Floats,
        fixed: Mask,
        limit: float | None,
        sizing: Sizing | None,
    ) -> None:
        self._trial, self._own, self._fixed, self._sizing = trial, own, fixed, sizing
        self._limit, self._enough = (limit or 1) * FULL, limit or 0
        self._present = self._point(present, trial.whole(present, learns=True))
        self._most_late, self._most_intact = (
            trial.late(present),
            max(self._present.levels.intact.max(), 1) * FULL,
        )
        usual = min(_USUAL_WORK, _WORK_BY_LINKS_SQUARED * (len(own) // 2) ** 2)
        self._work = min(max(usual, _WHOLE_TRIALS * trial.whole_work), _MOST_WORK)

    def improved(self, seed: int) -> Floats:
        """The present metrics if no better ones were found."""
        if self._fixed.all() or self._present.rank.peak <= self._enough * FULL:
            return self._present.metrics
        self._rng = random.Random(seed)
        self._moves = Moves(self._trial, self._own, self._fixed, self._rng)
        best = self._present._replace(rank=self._present.rank._replace(changes=0))
        for share in counted("searches for metrics", _COOLINGS, len(_COOLINGS)):
            start = self._own if best.metrics is self._present.metrics else best.metrics
            best = self._cooled(start, best, share, self._rank_of)
            if best.rank.peak <= self._enough:
                break
        # Links that are to be enlarged anyway gain nothing from being fewer.
        gains = 2 if self._sizing else 3
        if best.rank[:gains] >= self._present.rank[:gains]:
            return self._present.metrics
        aim = best.rank._replace(peak=max(best.rank.peak, self._enough))
        rank = partial(self._pruning_rank, aim)
        for share in counted("searches for fewer changes", _PRUNINGS, len(_PRUNINGS)):
            best = self._without_spare_changes(best, rank)
            best = self._cooled(best.metrics, best, share, rank, is_pruning=True)
        return self._moderated(self._without_spare_changes(best, rank), rank)

    def _moderated(self, best: _Point, rank: _Ranking) -> Floats:
        """A metric that has grown far more than it needs to would look like a slip."""
        for link in np.unique(np.flatnonzero(best.metrics > _FAR * self._own) // 2).tolist():
            is_its = (np.arange(len(self._own)) // 2 == link) & ~self._fixed
            own = self._own[is_its].max()
            while (times := best.metrics[is_its].max() // own) > _FAR:
                tried = np.where(is_its, own * (times // 2), best.metrics)
                point = self._point(tried, self._trial.whole(tried))
                if rank(point) > rank(best) or self._cost(point.levels) > self._cost(best.levels) * FULL:
                    break
                best = point
        return best.metrics

    def _cooled(
        self, metrics: Floats, best: _Point, share: float, rank: _Ranking, is_pruning: bool = False
    ) -> _Point:
        """If it `is_pruning`, it looks for metrics that rank as well with one change fewer than the best."""
        trial, work = self._trial, self._work * share
        trial.whole(metrics, learns=True)
        # Each round ends with whole trials, which should take less than half of it.
        rounds, began = int(min(max(work / (5 * trial.whole_work), 2), _ROUNDS)), trial.work
        for turn in range(1, rounds + 1):
            until = max(began + work * turn / rounds, trial.work + work / rounds / 2)
            heat = (_PRUNING_HEAT if is_pruning else _HEAT) * (1 - turn / (rounds + 0.5))
            found, metrics = self._round(metrics, best, rank, heat, until, is_pruning)
            judged = [found] * (found is not metrics and found is not best.metrics) + [metrics]
            best = min([best, *(self._point(one, trial.whole(one, learns=True)) for one in judged)], key=rank)
        return best

    def _round(
        self, metrics: Floats, best: _Point, rank: _Ranking, heat: float, until: float, is_pruning: bool
    ) -> tuple[Floats, Floats]:
        """The best metrics by the critical cases, and the last."""
        trial, levels = self._trial, self._trial.quick(metrics, lambda _: False)
        assert levels
        self._moves.aim(metrics, levels)
        found = best if is_pruning else self._point(metrics, levels)

        def price(changes: int) -> float:
            too_many = max(changes - found.rank.changes + 1, 0) * is_pruning
            return 1 + _A_CHANGE * changes + _ONE_TOO_MANY * too_many

        changes, cost = self._changes(metrics), self._cost(levels)
        while trial.work < until:
            tried = self._moves.draw(_PRUNING_UNDO if is_pruning else _UNDO)
            its_changes, trial.work = self._changes(tried), trial.work + WORK_A_CALL / 2
            if is_pruning and its_changes > max(changes, found.rank.changes - 1):
                continue
            bar = cost * price(changes) / price(its_changes) * (1 + self._rng.expovariate(1) * heat)
            levels = trial.quick(tried, lambda so_far: self._cost(so_far) > bar)  # noqa: B023
            if levels and trial.late(tried) <= max(self._most_late, trial.late(metrics)):
                self._moves.aim(metrics := tried, levels)
                changes, cost = its_changes, self._cost(levels)
                found = min(found, self._point(tried, levels), key=rank)
        return found.metrics, metrics

    def _without_spare_changes(self, best: _Point, rank: _Ranking) -> _Point:
        for link in np.unique(np.flatnonzero(best.metrics != self._own) // 2).tolist():
            tried = np.where(np.arange(len(self._own)) // 2 == link, self._own, best.metrics)
            levels = self._trial.quick(tried, lambda _: False)
            if levels and rank(self._point(tried, levels)) < rank(best):
                best = min(best, self._point(tried, self._trial.whole(tried)), key=rank)
        return best

    def _point(self, metrics: Floats, levels: Levels) -> _Point:
        peak = round(float(levels.worst.max()), 9)
        return _Point(
            metrics, levels, _Rank(self._steps(levels), peak, self._overloads(levels), self._changes(metrics))
        )

    def _changes(self, metrics: Floats) -> int:
        differs = metrics != self._own
        return int(np.count_nonzero(differs[::2] | differs[1::2]))

    def _overloads(self, levels: Levels) -> int:
        return int(
            np.count_nonzero(levels.worst > self._limit) + np.count_nonzero(levels.intact > self._limit)
        )

    def _steps(self, levels: Levels) -> int:
        sizing = self._sizing
        return int(sizing.steps(levels.worst[: len(self._own)], sizing.sizes).sum()) if sizing else 0

    def _rank_of(self, point: _Point) -> tuple[float, ...]:
        is_harmful = (
            point.rank.peak > self._present.rank.peak or point.levels.intact.max() > self._most_intact
        )
        return is_harmful or self._trial.late(point.metrics) > self._most_late, *point.rank

    def _pruning_rank(self, aim: _Rank, point: _Point) -> tuple[float, ...]:
        """Once the steps are as few as can be, the links need only be no fuller than they are today."""
        steps, peak, overloads, changes = point.rank
        falls_short = steps > aim.steps or (
            (peak > aim.peak or overloads > aim.overloads) and not self._saves(aim)
        )
        return self._rank_of(point)[0] or falls_short, steps, changes, peak

    def _saves(self, aim: _Rank) -> bool:
        return aim.steps < self._present.rank.steps

    def _cost(self, levels: Levels) -> float:
        """It only rises as more cases are added to the levels."""
        worst, intact = levels.worst, float(levels.intact.max())
        fullest = float((worst**_POWER).sum() ** (1 / _POWER))
        excess = float(np.maximum(worst - self._limit, 0).sum()) + max(intact - self._limit, 0)
        bought = _A_STEP * self._present.rank.peak * self._steps(levels)
        return fullest + _AN_EXCESS * excess + _INTACT_EXCESS * max(intact - self._most_intact, 0) + bought

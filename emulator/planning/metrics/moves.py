"""The changes of one link's metric that a search tries."""

import math
import random
from bisect import bisect

import numpy as np

from emulator.network.topology import GREATEST_OSPF_METRIC
from emulator.planning.arcs import Floats
from emulator.planning.metrics.trial import Levels, MetricTrial
from emulator.planning.situation import Mask

# A server is picked for relief by its level to this power.
_FOCUS = 12


class Moves:
    """New metrics are multiples of what divides all of the `own`, so they look like those and often tie."""

    def __init__(self, trial: MetricTrial, own: Floats, fixed: Mask, rng: random.Random) -> None:
        self._trial, self._own, self._fixed, self._rng = trial, own, fixed, rng
        self._free = np.flatnonzero(~fixed).tolist()
        self._grid, self._greatest = int(np.gcd.reduce(own[~fixed].astype(np.int64))), own[~fixed].max()
        if np.median(own[~fixed]) <= 2 * self._grid and self._grid % 2 == 0:
            self._grid //= 2
        self._tails, self._heads = trial.arcs.tails.tolist(), trial.arcs.heads.tolist()
        self._exits = [
            np.flatnonzero(trial.arcs.tails == node).tolist() for node in range(trial.arcs.node_count)
        ]

    def aim(self, metrics: Floats, levels: Levels) -> None:
        """The next moves start from here."""
        self._metrics, self._cases = metrics, levels.cases
        self._heat = ((levels.worst / (levels.worst.max() or 1)) ** _FOCUS).cumsum().tolist()
        self.changed = np.flatnonzero(metrics != self._own).tolist()

    def draw(self, undoing: float) -> Floats:
        """With this chance it puts a link back as it was, and then may change another in its place."""
        tried, rng = self._metrics.copy(), self._rng
        if self.changed and rng.random() < undoing:
            arc = rng.choice(self.changed)
            tried[[arc, arc ^ 1]] = self._own[[arc, arc ^ 1]]
            if rng.random() < 0.3:
                return tried
        self._change(tried, rng.choice(self.changed) if self.changed and rng.random() < undoing else None)
        if rng.random() < 0.2:
            self._change(tried, None)
        return tried

    def _change(self, metrics: Floats, arc: int | None) -> None:
        rng, count = self._rng, len(self._tails)
        server = min(bisect(self._heat, rng.random() * self._heat[-1]), len(self._heat) - 1)
        # A node is relieved by moving traffic off the links that lead to it.
        full = server if server < count else rng.choice(self._exits[server - count] or self._free) ^ 1
        if arc is None:
            arc = full if rng.random() < 0.7 else rng.choice(self._free)
            while rng.random() < 0.6:
                arc = rng.choice(self._exits[rng.choice((self._tails, self._heads))[arc]])
        metric = self._tying(metrics, arc, int(self._cases[server])) if rng.random() < 0.4 else math.nan
        if not math.isfinite(metric):
            spread = rng.gauss(0, rng.choice((0.3, 1.2)))
            metric = metrics[arc] * 2 ** (abs(spread) if arc == full else spread)
        whole = round(metric / self._grid) * self._grid
        if whole == metrics[arc]:
            whole += rng.choice((-self._grid, self._grid))
        for way in (arc, arc ^ 1):
            if not self._fixed[way]:
                metrics[way] = min(max(whole, self._grid), max(self._greatest, GREATEST_OSPF_METRIC))

    def _tying(self, metrics: Floats, arc: int, case: int) -> float:
        """At or beside the metric with which the arc is as short a way to some node as the best other."""
        distances, in_force = self._trial.distances(metrics, case)
        ahead = distances[self._rng.randrange(len(distances))]
        others = [
            in_force[one] + ahead[self._heads[one]] for one in self._exits[self._tails[arc]] if one != arc
        ]
        tie = float(min(others, default=math.inf)) - float(ahead[self._heads[arc]])
        return tie + self._rng.choice((-1, 0, 0, 1)) * self._grid if tie > 0 else math.nan

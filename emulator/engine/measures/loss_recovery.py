"""How long each incident kept the loss above what it had been."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from emulator.engine.measures.excess_loss import Bins, UsualLoss, find_excess, usual_loss
from emulator.engine.measures.outcomes import Outcomes
from emulator.network.packet import (
    AQM,
    DELIVERED,
    FATES,
    IN_FLIGHT,
    LINK_DOWN,
    NO_ROUTE,
    NODE_DOWN,
    QUEUE_FULL,
)
from emulator.network.units import MS, NEVER, SECOND

# From a stretch's start: bins of 1 ms, and then each a twentieth longer than the last.
_EDGES = np.unique(np.rint(1.05 ** np.arange(-15, 570)).astype(np.int64)) * MS
# A stretch this long can stand by itself. A shorter one may end before a queue has filled.
_LONG_ENOUGH = 1 * SECOND
# A queue drops several packets each time that it fills.
_DROPS_AT_ONCE = np.where(np.isin(range(len(FATES)), (QUEUE_FULL, AQM)), 4, 1)


class _KindOfLoss(NamedTuple):
    """`includes` is by fate. Of a kind that comes `by_chance`, a stray drop says nothing."""

    includes: np.ndarray
    by_chance: bool


_IS_OF_A_FAILURE = np.isin(range(len(FATES)), (LINK_DOWN, NODE_DOWN, NO_ROUTE))
# They are judged apart, so that the noise of the one cannot hide the other.
_KINDS = (
    _KindOfLoss(_IS_OF_A_FAILURE, by_chance=False),
    _KindOfLoss(~_IS_OF_A_FAILURE & (np.arange(len(FATES)) != DELIVERED), by_chance=True),
)


class LossRecovery:
    """Counts how packets end through each stretch between two changes, and judges it once it is over.

    Until the loss is back, later changes are held to the same usual loss as the one that raised it.
    """

    def __init__(self) -> None:
        self._start, self._end = 0, NEVER
        self._stretch = [Bins.empty(_EDGES) for _ in _KINDS]
        self._usual, self._usual_over = [UsualLoss()] * len(_KINDS), 0
        # Earlier bins that have yet to show the loss falling, and when it was last seen to be high.
        self._undecided = [Bins.empty(_EDGES[:0]) for _ in _KINDS]
        self._high_until = 0
        self._raised_since: dict[int, int] = {}
        self._changed_at: dict[int, int] = {}
        self._total: Counter[int] = Counter()
        self._longest: Counter[int] = Counter()

    def time(self, incident: int) -> int | None:
        """For an incident of many changes, the total. None if the run ended first.

        A flap that lasts to the end has its last spell cut short. That counts as far as it got, unless it has
        outlasted all the others together, or has gone on since the last change for longer than any of them.
        """
        if incident not in self._raised_since:
            return self._total[incident]
        total, so_far = self._total[incident], self._start - self._raised_since[incident]
        is_cut_short = so_far < total and self._start - self._changed_at[incident] < self._longest[incident]
        return total + so_far if is_cut_short else None

    def note_played(self, ended: Outcomes) -> None:
        weights, times = ended.weight, ended.ended_at
        if self._end < NEVER:
            # With no new traffic any loss ceases, so only what has been kept waiting for the end counts.
            weights = weights * ((times <= self._end) | np.isin(ended.fate, (IN_FLIGHT, NO_ROUTE)))
            times = np.minimum(times, self._end - 1)
        places = np.searchsorted(_EDGES[1:], times - self._start, side="right")
        counts = np.bincount(places, weights, len(_EDGES))
        for kind, bins in zip(_KINDS, self._stretch, strict=True):
            bins.ended[:] += counts
            rows = np.flatnonzero(kind.includes[ended.fate] & (weights > 0))
            np.add.at(bins.lost, places[rows], weights[rows])
            np.maximum.at(bins.grain, places[rows], weights[rows] * _DROPS_AT_ONCE[ended.fate[rows]])
            np.maximum.at(bins.last_lost_at, places[rows], times[rows])

    def note_skipped(self, ended: Outcomes, start: int, end: int) -> None:
        """These are spread evenly, in whole packets so that no sum depends on its order."""
        edges = np.append(self._start + _EDGES, end).clip(start, end)
        shares = (edges - start) / (end - start)
        for kind, bins in zip(_KINDS, self._stretch, strict=True):
            is_lost = kind.includes[ended.fate] & (ended.weight > 0)
            lost = np.diff(np.rint(shares * ended.weight[is_lost].sum()))
            bins.lost[:] += lost
            bins.ended[:] += lost + np.diff(np.rint(shares * ended.weight[~is_lost].sum()))
            grain = _DROPS_AT_ONCE[ended.fate[is_lost]].max(initial=0)
            np.maximum(bins.grain, grain, out=bins.grain, where=lost > 0)
            np.maximum(bins.last_lost_at, edges[1:], out=bins.last_lost_at, where=lost > 0)

    def begin_stretch(self, now: int, incidents: set[int]) -> None:
        """Once the monitor has caught up, and before these take effect. With none, the traffic changes."""
        if incidents or now - self._start >= _LONG_ENOUGH:
            self._judge(now)
            self._raised_since = dict.fromkeys(incidents, now) | self._raised_since
            self._changed_at |= dict.fromkeys(incidents, now)

    def note_end(self, now: int) -> None:
        """Of the scenario, before the last packets run out."""
        self._end = now

    def finish(self) -> None:
        self._judge(self._end)

    def _judge(self, now: int) -> None:
        stretch = [bins.where(bins.ended > 0) for bins in self._stretch]
        if self._raised_since:
            self._look_for_recovery(stretch)
        # The first quarter may still show the routers starting up, or following the last change.
        calm_from = max(self._start + (now - self._start) // 4, self._high_until)
        calm = [bins.where(bins.starts >= calm_from) for bins in stretch]
        is_telling = calm[0].ended.size and now - calm_from >= min(self._usual_over, _LONG_ENOUGH // 2)
        if is_telling and not self._raised_since:
            self._usual, self._usual_over = list(map(usual_loss, calm)), now - calm_from
        self._start, self._stretch = now, [Bins.empty(now + _EDGES) for _ in _KINDS]

    def _look_for_recovery(self, stretch: list[Bins]) -> None:
        for at, kind in enumerate(_KINDS):
            bins = self._undecided[at].followed_by(stretch[at])
            excess = find_excess(bins, self._usual[at], kind.by_chance)
            self._high_until = max(self._high_until, excess.until)
            # Those of this stretch alone will do if they have some of it, which keeps each look short.
            kept = stretch[at] if excess.until > self._start else bins
            self._undecided[at] = Bins.empty(_EDGES[:0]) if excess.is_over else kept
        if not any(bins.ended.size for bins in self._undecided):
            for incident, since in self._raised_since.items():
                spell = max(-(-(self._high_until - since) // MS) * MS, 0)
                self._total[incident] += spell
                self._longest[incident] = max(self._longest[incident], spell)
            self._raised_since = {}

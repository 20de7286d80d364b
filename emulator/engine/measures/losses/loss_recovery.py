"""How long each incident kept the loss above what it had been."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from emulator.engine.measures.losses.excess_loss import Bins, UsualLoss, find_excess, usual_loss
from emulator.engine.measures.outcomes import Outcomes
from emulator.network.packet import (
    AQM,
    DELIVERED,
    FATES,
    IN_FLIGHT,
    LINK_DOWN,
    LINK_LOSS,
    NO_ROUTE,
    NODE_DOWN,
    QUEUE_FULL,
)
from emulator.network.units import MS, NEVER, SECOND
from emulator.scenario.faults.changes import Fault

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
# They are judged apart, so that the noise of one cannot hide another.
_KINDS = (
    _KindOfLoss(_IS_OF_A_FAILURE, by_chance=False),
    _KindOfLoss(~_IS_OF_A_FAILURE & ~np.isin(range(len(FATES)), (DELIVERED, LINK_LOSS)), by_chance=True),
    _KindOfLoss(np.arange(len(FATES)) == LINK_LOSS, by_chance=True),
)
_OF_QUEUES, _OF_LOSSY_LINKS = 1, 2


# By kind.
Level = tuple[UsualLoss, ...]


def time_between(start: int, end: int) -> int:
    """Rounded up to 1 ms, and 0 if the end came first."""
    return max(-(-(end - start) // MS) * MS, 0)


class _Spell:
    """Looks for the time when the loss is back at one level. `since` is by incident."""

    def __init__(self, level: Level) -> None:
        self.level = level
        self.since: dict[int, int] = {}
        # By kind: earlier bins that have yet to show the loss falling, and when it was last seen to be high.
        self._undecided = [Bins.empty(_EDGES[:0]) for _ in _KINDS]
        self._high_until = [0] * len(_KINDS)

    @property
    def is_over(self) -> bool:
        return not any(bins.ended.size for bins in self._undecided)

    @property
    def ended_at(self) -> int:
        """Of the kinds that are back."""
        kinds = zip(self._high_until, self._undecided, strict=True)
        return max((until for until, bins in kinds if not bins.ended.size), default=0)

    @property
    def has_link_loss(self) -> bool:
        return self._high_until[_OF_LOSSY_LINKS] > 0

    def look(self, stretch: list[Bins], start: int) -> None:
        for at, kind in enumerate(_KINDS):
            bins = self._undecided[at].followed_by(stretch[at])
            excess = find_excess(bins, self.level[at], kind.by_chance)
            self._high_until[at] = max(self._high_until[at], excess.until)
            # Those of this stretch alone will do if they have some of it, which keeps each look short.
            kept = stretch[at] if excess.until > start else bins
            self._undecided[at] = Bins.empty(_EDGES[:0]) if excess.is_over else kept


class LossRecovery:
    """Counts how packets end through each stretch between two changes, and judges it once it is over.

    A change is held to the loss of the last stretch that was long enough to tell. One that ends a fault may
    also bring back the loss from before that fault.
    """

    def __init__(self) -> None:
        self._start, self._end = 0, NEVER
        self._stretch = [Bins.empty(_EDGES) for _ in _KINDS]
        self._usual: Level = (UsualLoss(),) * len(_KINDS)
        self._usual_over = 0
        self._before: dict[Fault, Level] = {}
        # Those that are not over, oldest first.
        self._spells: dict[Level, _Spell] = {}
        self._raised_link_loss: set[int] = set()
        self._changed_at: dict[int, int] = {}
        self._total: Counter[int] = Counter()
        self._longest: Counter[int] = Counter()

    def time(self, incident: int) -> int | None:
        """For an incident of many changes, the total. None if the run ended first.

        A flap that lasts to the end has its last spell cut short. That counts as far as it got, unless it has
        outlasted all the others together, or has gone on since the last change for longer than any of them.
        """
        if (since := self._raised_since(incident)) is None:
            return self._total[incident]
        total, so_far = self._total[incident], self._start - since
        is_cut_short = so_far < total and self._start - self._changed_at[incident] < self._longest[incident]
        return total + so_far if is_cut_short else None

    def raised_link_loss(self, incident: int) -> bool:
        return incident in self._raised_link_loss

    def _raised_since(self, incident: int) -> int | None:
        return next((one.since[incident] for one in self._spells.values() if incident in one.since), None)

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

    def begin_stretch(self, now: int, has_changes: bool, loss_to_come: float) -> None:
        """Once the monitor has caught up, and before they take effect. With none, the traffic changes.

        Queues that are still filling will lose `loss_to_come` packets a second, whatever happens.
        """
        if has_changes or now - self._start >= _LONG_ENOUGH:
            self._anticipate(loss_to_come * (now - self._start) / SECOND, now)
            self._judge(now)

    def _anticipate(self, packets: float, now: int) -> None:
        """Spreads so many drops over the stretch."""
        bins = self._stretch[_OF_QUEUES]
        if packets >= 1 and (ended := bins.ended.sum()):
            bins.lost[:] = np.minimum(bins.lost + bins.ended * packets / (ended + packets), bins.ended)
            np.maximum(bins.grain, _DROPS_AT_ONCE[QUEUE_FULL], out=bins.grain)
            bins.last_lost_at[:] = np.append(bins.starts[1:], now).clip(max=now)

    def note_changes(self, incidents: set[int], in_force: set[Fault]) -> None:
        """Those that began the stretch have taken effect."""
        ended = [level for fault, level in self._before.items() if fault not in in_force]
        self._before = {fault: self._before.get(fault, self._usual) for fault in in_force}
        level = tuple(max(kind, key=UsualLoss.rank) for kind in zip(self._usual, *ended, strict=True))
        for incident in incidents:
            self._changed_at[incident] = self._start
            if self._raised_since(incident) is None:
                self._spells.setdefault(level, _Spell(level)).since[incident] = self._start

    def note_end(self, now: int) -> None:
        """Of the scenario, before the last packets run out."""
        self._end = now

    def finish(self) -> None:
        self._judge(self._end)

    def _judge(self, now: int) -> None:
        stretch = [bins.where(bins.ended > 0) for bins in self._stretch]
        # The first quarter may still show the routers starting up, or following the last change.
        calm_from = self._start + (now - self._start) // 4
        for spell in reversed(list(self._spells.values())):
            had_link_loss = spell.has_link_loss
            spell.look(stretch, self._start)
            if spell.has_link_loss and not had_link_loss:
                self._raised_link_loss |= {one for one, at in spell.since.items() if at == self._start}
            calm_from = max(calm_from, spell.ended_at)
            if spell.is_over:
                self._close(spell)
        calm = [bins.where(bins.starts >= calm_from) for bins in stretch]
        # A loss that is still up may be about to pass, unless it has lasted.
        least = _LONG_ENOUGH // 2 if self._spells else min(self._usual_over, _LONG_ENOUGH // 2)
        if calm[0].ended.size and now - calm_from >= least:
            self._usual, self._usual_over = tuple(map(usual_loss, calm)), now - calm_from
        self._start, self._stretch = now, [Bins.empty(now + _EDGES) for _ in _KINDS]

    def _close(self, spell: _Spell) -> None:
        for incident, since in spell.since.items():
            length = time_between(since, spell.ended_at)
            self._total[incident] += length
            self._longest[incident] = max(self._longest[incident], length)
        del self._spells[spell.level]
        if spell.ended_at:
            self._usual = spell.level

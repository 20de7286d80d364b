"""Which incident each lost packet is put down to.

A packet that a fault destroys is that fault's. Any other drop goes to the latest incident, unless that only
ended a fault: loss that was going on stays with its cause, and the repair has only what begins soon after it.
Nor does an incident that breaks no link take over the black holes of one that did.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from emulator.engine.measures.outcomes import Outcomes, grouped
from emulator.network.packet import (
    AQM,
    DELIVERED,
    FATES,
    IN_FLIGHT,
    LINK_DOWN,
    MAX_HOPS,
    NO_ROUTE,
    NODE_DOWN,
    QUEUE_FULL,
)
from emulator.network.units import LONG_AGO, NEVER, SECOND
from emulator.scenario.faults.changes import (
    Change,
    Degradation,
    Lift,
    LinkFailure,
    LinkRepair,
    NodeFailure,
    NodeRestart,
    Undraining,
)
from emulator.scenario.faults.state import NOBODY

# Beyond the routers' own time to react, for a queue to fill.
TIME_TO_FILL = 1 * SECOND
# A site of loss is the place of a full queue, or one of these. Loops and black holes move from node to node.
_LOOPS, _BLACK_HOLES, _LEFT_OVER = range(2**40, 2**40 + 3)
# By fate. What a fault destroys shows that there is a black hole.
_IS_INDIRECT = np.isin(range(len(FATES)), (QUEUE_FULL, AQM, MAX_HOPS, NO_ROUTE, IN_FLIGHT))
_HAS_SITE = _IS_INDIRECT | np.isin(range(len(FATES)), (LINK_DOWN, NODE_DOWN))
_DIRECT = -1

# Drops with one cause, which may be known only later: a stretch and a site, or `_DIRECT` and an incident.
Account = tuple[int, int]


@dataclass
class _Drops:
    """At one site, since the last change."""

    measured: int = 0
    in_warmup: int = 0
    first: int = NEVER
    last: int = LONG_AGO


class IncidentLosses:
    def __init__(self) -> None:
        self._soon = TIME_TO_FILL
        # By incident, and by whether the packets were sent after the warm-up.
        self._settled: Counter[tuple[int, bool]] = Counter()
        self._sites: dict[int, _Drops] = {}
        self._since = self._changed_at = 0
        self._latest = self._latest_fault = NOBODY
        self._has_mended = False
        # Whose black holes were there at a latest change that can have made none.
        self._holes_of = NOBODY
        # Whose each site of loss was: at the last change, and just before each fault.
        self._inherited: dict[int, int] = {}
        self._before: dict[int, dict[int, int]] = {}
        # The faults that came while routers were still reacting to the change before, and when.
        self._hasty: dict[int, int] = {}
        # By site: such a fault that has ended, which keeps what stops by this time.
        self._claims: dict[int, tuple[int, int]] = {}
        self._counted_until = 0
        # The number of the stretch that is going on, and the causes of the earlier ones' losses.
        self.stretch = 0
        self._causes: dict[Account, int] = {}

    def incident_of(self, account: Account) -> int:
        stretch, site = account
        if stretch == self.stretch:
            return self._cause(site) if site in self._sites else self._latest
        return site if stretch == _DIRECT else self._causes[account]

    def of(self, incident: int) -> tuple[int, int]:
        """Of the packets sent after the warm-up, and of those sent in it."""
        own = [drops for site, drops in self._sites.items() if self._cause(site) == incident]
        return (
            self._settled[incident, True] + sum(drops.measured for drops in own),
            self._settled[incident, False] + sum(drops.in_warmup for drops in own),
        )

    def count(self, ended: Outcomes, is_measured: np.ndarray) -> None:
        self._counted_until = int(ended.ended_at.max(initial=self._counted_until))
        rows = np.flatnonzero(ended.fate != DELIVERED)
        is_direct, weights = ~_IS_INDIRECT[ended.fate[rows]], ended.weight[rows]
        for measured in (True, False):
            direct = weights * (is_direct & (is_measured[rows] == measured))
            if direct.any():
                for incident, lost in np.transpose(grouped(ended.blame[rows], (np.add, direct))).tolist():
                    self._settled[incident, measured] += lost
        rows, sites = _with_sites(ended)
        weights, times = ended.weight[rows] * _IS_INDIRECT[ended.fate[rows]], ended.ended_at[rows]
        sums = (np.add, weights * is_measured[rows]), (np.add, weights * ~is_measured[rows])
        by_site = grouped(sites, *sums, (np.minimum, times), (np.maximum, times))
        for site, after, during, first, last in np.transpose(by_site).tolist():
            drops = self._sites.setdefault(site, _Drops())
            drops.measured += after
            drops.in_warmup += during
            drops.first, drops.last = min(drops.first, first), max(drops.last, last)

    def note_skipped(self, ended: Outcomes, end: int) -> None:
        """These were counted at the start of a stretch of skipped time, but went on to its end."""
        for site in set(_with_sites(ended)[1].tolist()):
            self._sites[site].last = max(self._sites[site].last, end)

    def begin_stretch(self, now: int, changes: list[tuple[int, Change]], reaction_time: int) -> None:
        """Once the monitor has caught up, and before these take effect. With none, the traffic changes."""
        if not (changes or self._has_mended):
            return
        going_on = {}
        for site, drops in self._sites.items():
            cause = self._causes[self.stretch, site] = self._cause(site)
            self._settled[cause, True] += drops.measured
            self._settled[cause, False] += drops.in_warmup
            if drops.last >= (self._since + now) // 2:
                going_on[site] = cause
        self.stretch += 1
        is_hasty = self._latest != NOBODY and now < self._changed_at + self._soon
        self._sites, self._since, self._soon = {}, now, reaction_time + TIME_TO_FILL
        faults = [incident for incident, change in changes if not _mends(change)]
        if changes:
            self._latest, self._changed_at = faults[-1] if faults else changes[-1][0], now
            self._has_mended = not faults
            is_mild = faults and not any(_may_break(change) for _, change in changes)
            self._holes_of = going_on.get(_BLACK_HOLES, NOBODY) if is_mild else NOBODY
        if faults:
            self._latest_fault = self._latest
            self._before.setdefault(self._latest, going_on)
            if is_hasty:
                self._hasty[self._latest] = now
        # What a fault only took over goes back to where it came from.
        self._inherited = {site: self._before.get(by, {}).get(site, by) for site, by in going_on.items()}
        # But that may have been about to pass. It was, if it now stops in less time than the fault lasted.
        self._claims = {
            site: (by, 2 * now - self._hasty[by])
            for site, by in going_on.items()
            if by in self._hasty and site in (_LOOPS, _BLACK_HOLES)
        }

    def _cause(self, site: int) -> int:
        if site in (_LOOPS, _BLACK_HOLES) and self._holes_of != NOBODY:
            return self._holes_of
        if not self._has_mended:
            return self._latest
        if site == _LEFT_OVER:
            return self._latest_fault
        first, is_queue = self._sites[site].first, site < _LOOPS
        if site in self._inherited and not (is_queue and first > self._since + self._soon):
            claimant, deadline = self._claims.get(site, (NOBODY, LONG_AGO))
            has_stopped = self._sites[site].last < min(deadline, (self._since + self._counted_until) // 2)
            return claimant if has_stopped else self._inherited[site]
        return NOBODY if is_queue and first > self._changed_at + self._soon else self._latest


def _with_sites(ended: Outcomes) -> tuple[np.ndarray, np.ndarray]:
    """The rows of drops that have a site, and those sites."""
    rows = np.flatnonzero(_HAS_SITE[ended.fate] & (ended.weight > 0))
    return rows, _sites_of(ended.fate[rows], ended.place[rows])


def accounts_of(fates: np.ndarray, places: np.ndarray, blames: np.ndarray, stretch: int) -> list[Account]:
    """Of drops in this stretch."""
    is_indirect = _IS_INDIRECT[fates]
    stretches, sites = (
        np.where(is_indirect, stretch, _DIRECT),
        np.where(is_indirect, _sites_of(fates, places), blames),
    )
    return list(zip(stretches.tolist(), sites.tolist(), strict=True))


def _sites_of(fates: np.ndarray, places: np.ndarray) -> np.ndarray:
    kinds = [(fates == QUEUE_FULL) | (fates == AQM), fates == MAX_HOPS, fates == IN_FLIGHT]
    return np.select(kinds, [places, _LOOPS, _LEFT_OVER], _BLACK_HOLES)


def _may_break(change: Change) -> bool:
    return isinstance(change, LinkFailure | NodeFailure) or (
        isinstance(change, Degradation) and bool(change.loss)
    )


def _mends(change: Change) -> bool:
    return isinstance(change, Lift | LinkRepair | NodeRestart | Undraining)

"""Which incident each lost packet is put down to.

A packet that a fault destroys or leaves with no path is that fault's. Any other is shared among its causes.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise

import numpy as np

from emulator.engine.measures.losses.causes import Causes, Shares
from emulator.engine.measures.losses.sites import DIRECT, LOOPS, Account, is_indirect
from emulator.engine.measures.outcomes import Outcomes, grouped
from emulator.network.packet import DELIVERED, LINK_LOSS
from emulator.scenario.faults.changes import Change
from emulator.scenario.plan import Plan


@dataclass
class Lost:
    """Of the packets sent after the warm-up, and in it. Then the former's drops at queues, by time."""

    measured: int = 0
    in_warmup: int = 0
    at_queues: Counter[int] = field(default_factory=Counter)
    # Whether some had to be told from an earlier loss by the rise in its rate.
    is_estimate: bool = False
    # When it had both ceased to be in force and ceased to lose packets. None if it has not.
    over_at: int | None = 0
    # Just after the last packet that it destroyed or left with no path. None if that goes on.
    destroyed_until: int | None = 0

    def copy(self) -> "Lost":
        return replace(self, at_queues=self.at_queues.copy())


class IncidentLosses:
    def __init__(self, causes: Causes) -> None:
        self.causes = causes
        # By incident. They lack the indirect drops of the stretch that is going on.
        self._totals: defaultdict[int, Lost] = defaultdict(Lost)
        # The number of the stretch that is going on, and the causes of the earlier ones' losses.
        self.stretch = 0
        self._shares: dict[Account, Shares] = {}

    def shares_of(self, account: Account) -> Shares:
        stretch, site = account
        if stretch == self.stretch:
            return self.causes.shares_at(site)
        return {site: 1} if stretch == DIRECT else self._shares[account]

    def of(self, incidents: Iterable[int]) -> dict[int, Lost]:
        """With the stretch that is going on."""
        if not (incidents := list(incidents)):
            return {}
        totals = defaultdict(Lost, {one: self._totals[one].copy() for one in incidents})
        for site, shares in self.causes.shares().items():
            self._book(totals, site, shares)
        in_force = set(self.causes.excess.in_force())
        for one in incidents:
            if one in in_force and self.causes.is_going_on(totals[one].destroyed_until or 0):
                totals[one].destroyed_until = None
            if one in in_force or self.causes.is_going_on(totals[one].over_at or 0):
                totals[one].over_at = None
        return {one: totals[one] for one in incidents}

    def count(self, ended: Outcomes, is_measured: np.ndarray, were_skipped: bool) -> None:
        rows = np.flatnonzero(ended.fate != DELIVERED)
        is_direct, weights = ~is_indirect(ended.fate[rows], ended.blame[rows]), ended.weight[rows]
        for measured in (True, False):
            direct = weights * (is_direct & (is_measured[rows] == measured))
            if direct.any():
                for incident, lost in np.transpose(grouped(ended.blame[rows], (np.add, direct))).tolist():
                    self._totals[incident].measured += lost * measured
                    self._totals[incident].in_warmup += lost * (not measured)
        rows = rows[is_direct & (weights > 0) & (ended.fate[rows] != LINK_LOSS)]
        for incident, last in np.transpose(
            grouped(ended.blame[rows], (np.maximum, ended.ended_at[rows]))
        ).tolist():
            self._totals[incident].destroyed_until = max(
                self._totals[incident].destroyed_until or 0, last + 1
            )
        self.causes.count(ended, is_measured, were_skipped)

    def begin_stretch(self, plan: Plan, now: int, changes: list[tuple[int, Change]], reaction: int) -> None:
        """Once the monitor has caught up, and before these take effect. With none, the traffic changes."""
        by_site = self.causes.shares()
        for site, shares in by_site.items():
            self._shares[self.stretch, site] = shares
            self._book(self._totals, site, shares)
        for incident in self.causes.excess.in_force():
            self._totals[incident].over_at = now
        self.stretch += 1
        self.causes.begin_stretch(plan, now, changes, reaction, by_site)

    def _book(self, totals: defaultdict[int, Lost], site: int, shares: Shares) -> None:
        drops, owners = self.causes.sites[site], [owner for owner, share in shares.items() if share]
        is_estimate = len(owners) > 1 and (site >= LOOPS or not self.causes.excess.claims(site))
        measured, in_warmup = divided(drops.measured, shares), divided(drops.in_warmup, shares)
        for owner in owners:
            lost = totals[owner]
            lost.measured += measured[owner]
            lost.in_warmup += in_warmup[owner]
            lost.at_queues[self.causes.stretch_start] += measured[owner] * (site < LOOPS)
            lost.is_estimate |= is_estimate
            lost.over_at = max(lost.over_at or 0, (drops.last + 1) * bool(drops.total))


def divided(packets: int, shares: Shares) -> Counter[int]:
    """By incident, in whole packets."""
    bounds = [round(packets * share) for share in accumulate(shares.values(), initial=0.0)]
    bounds[-1] = packets
    return +Counter({owner: high - low for owner, (low, high) in zip(shares, pairwise(bounds), strict=True)})

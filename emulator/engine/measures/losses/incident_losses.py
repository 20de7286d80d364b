"""Which incident each lost packet is put down to.

A packet that a fault destroys or leaves with no path is that fault's. A full queue's drops are shared among
the incidents in force, by what each adds to its overload, and what it would drop without them is nobody's.
The model of rates tells that where it holds, and elsewhere the rise in the queue's load does.

Lasting loops and black holes stay with their causes too, and only a rise in their drops is the latest
incident's. If that only ended a fault, it has only what begins soon after it. Nor does an incident that
breaks no link take over the black holes of one that did. A fault on idle links takes over nothing.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise

import numpy as np

from emulator.engine.measures.losses.cut_offs import UNEXPLAINED
from emulator.engine.measures.losses.fault_excess import Claims, FaultExcess
from emulator.engine.measures.losses.overflows import Offers, Overflow, burst_among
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
from emulator.scenario.plan import Plan

# Beyond the routers' own time to react, for a queue to fill.
TIME_TO_FILL = 1 * SECOND
# A site of loss is the place of a full queue, or one of these. Loops and black holes move from node to node.
_LOOPS, _BLACK_HOLES, _LEFT_OVER = range(2**40, 2**40 + 3)
# By fate. What a fault destroys shows that there is a black hole.
_IS_INDIRECT = np.isin(range(len(FATES)), (QUEUE_FULL, AQM, MAX_HOPS, IN_FLIGHT))
_HAS_SITE = _IS_INDIRECT | np.isin(range(len(FATES)), (LINK_DOWN, NODE_DOWN, NO_ROUTE))
_DIRECT = -1

# Drops with one cause, which may be known only later: a stretch and a site, or `_DIRECT` and an incident.
Account = tuple[int, int]
# By incident. They sum to 1.
Shares = dict[int, float]


@dataclass
class _Drops:
    """At one site. The counts are of this stretch."""

    measured: int = 0
    in_warmup: int = 0
    # Of both, those that came while the routers were reacting.
    early: int = 0
    first: int = NEVER
    last: int = LONG_AGO
    # The latest incident that left some with no path.
    cut_by: int = NOBODY

    @property
    def total(self) -> int:
        return self.measured + self.in_warmup


@dataclass
class Lost:
    """Of the packets sent after the warm-up, and in it. Then the former's drops at queues, by time."""

    measured: int = 0
    in_warmup: int = 0
    at_queues: Counter[int] = field(default_factory=Counter)
    # Whether some had to be told from an earlier loss by the rise in its rate.
    is_estimate: bool = False
    # Whether it may have moved any traffic.
    was_felt: bool = False
    # When it had both ceased to be in force and ceased to lose packets. None if it has not.
    over_at: int | None = 0

    def copy(self) -> "Lost":
        return replace(self, at_queues=self.at_queues.copy())


class IncidentLosses:
    def __init__(self) -> None:
        self.excess: FaultExcess
        self.offers: Offers
        # The packets a second that queues still filling in the last stretch will lose.
        self.loss_to_come = 0.0
        self._soon = TIME_TO_FILL
        # By incident. They lack the indirect drops of the stretch that is going on.
        self._totals: defaultdict[int, Lost] = defaultdict(Lost)
        self._sites: dict[int, _Drops] = {}
        # Since when the sites have been followed, and when the stretch began, which may be later.
        self._since = self._stretch_start = self._changed_at = 0
        # By site: what it was last seen to go on losing, and for whom. Those of some have stopped since.
        self._seen: dict[int, Overflow] = {}
        self._overflowing: set[int] = set()
        # For the first time since the latest fault.
        self._traffic_changed_at = NEVER
        self._latest = self._latest_fault = NOBODY
        self._has_mended = self._has_new_traffic = False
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
        self._causes: dict[Account, Shares] = {}

    def shares_of(self, account: Account) -> Shares:
        stretch, site = account
        if stretch == self.stretch:
            return self._shares(site) if site in self._sites else {self._latest: 1}
        return {site: 1} if stretch == _DIRECT else self._causes[account]

    def of(self, incidents: Iterable[int]) -> dict[int, Lost]:
        """With the stretch that is going on."""
        if not (incidents := list(incidents)):
            return {}
        totals = defaultdict(Lost, {one: self._totals[one].copy() for one in incidents})
        for site in self._sites:
            self._book(totals, site, self._shares(site))
        in_force, lately = set(self.excess.in_force()), (self._since + self._counted_until) // 2
        for one in incidents:
            if one in in_force or (totals[one].over_at or 0) > max(lately, self._since):
                totals[one].over_at = None
        return {one: totals[one] for one in incidents}

    def _book(self, totals: defaultdict[int, Lost], site: int, shares: Shares) -> None:
        drops, owners = self._sites[site], [owner for owner, share in shares.items() if share]
        is_estimate = len(owners) > 1 and (site >= _LOOPS or not self.excess.claims(site))
        measured, in_warmup = divided(drops.measured, shares), divided(drops.in_warmup, shares)
        for owner in owners:
            lost = totals[owner]
            lost.measured += measured[owner]
            lost.in_warmup += in_warmup[owner]
            lost.at_queues[self._stretch_start] += measured[owner] * (site < _LOOPS)
            lost.is_estimate |= is_estimate
            lost.over_at = max(lost.over_at or 0, drops.last + 1)

    def count(self, ended: Outcomes, is_measured: np.ndarray, were_skipped: bool) -> None:
        self._counted_until = int(ended.ended_at.max(initial=self._counted_until))
        rows = np.flatnonzero(ended.fate != DELIVERED)
        is_direct, weights = ~_is_indirect(ended.fate[rows], ended.blame[rows]), ended.weight[rows]
        for measured in (True, False):
            direct = weights * (is_direct & (is_measured[rows] == measured))
            if direct.any():
                for incident, lost in np.transpose(grouped(ended.blame[rows], (np.add, direct))).tolist():
                    self._totals[incident].measured += lost * measured
                    self._totals[incident].in_warmup += lost * (not measured)
        if (cut_off := rows[is_direct & (ended.fate[rows] == NO_ROUTE)]).size:
            self._sites.setdefault(_BLACK_HOLES, _Drops()).cut_by = int(ended.blame[cut_off].max())
        rows, sites = _with_sites(ended)
        weights = ended.weight[rows] * _is_indirect(ended.fate[rows], ended.blame[rows])
        times = ended.ended_at[rows]
        is_early = (times < self._changed_at + self._soon) & (not were_skipped)
        sums = (np.add, weights * is_measured[rows]), (np.add, weights * ~is_measured[rows])
        by_site = grouped(
            sites, *sums, (np.add, weights * is_early), (np.minimum, times), (np.maximum, times)
        )
        for site, after, during, early, first, last in np.transpose(by_site).tolist():
            drops = self._sites.setdefault(site, _Drops())
            drops.early += early
            drops.measured += after
            drops.in_warmup += during
            drops.first, drops.last = min(drops.first, first), max(drops.last, last)

    def note_skipped(self, ended: Outcomes, end: int) -> None:
        """These were counted at the start of a stretch of skipped time, but went on to its end."""
        for site in set(_with_sites(ended)[1].tolist()):
            self._sites[site].last = max(self._sites[site].last, end)

    def begin_stretch(self, plan: Plan, now: int, changes: list[tuple[int, Change]], reaction: int) -> None:
        """Once the monitor has caught up, and before these take effect. With none, the traffic changes."""
        has_queues = any(site < _LOOPS and drops.total for site, drops in self._sites.items())
        going_on = self._settle(now)
        self.excess.begin_stretch(plan, now, changes, has_queues)
        self.stretch, self._stretch_start = self.stretch + 1, now
        self._has_new_traffic |= not changes
        felt = [(incident, change) for incident, change in changes if not self._is_on_idle_links(change)]
        for incident, _ in felt:
            self._totals[incident].was_felt = True
        if felt or self._has_mended:
            self._follow(now, felt, reaction, going_on)
        else:
            self._sites = {site: replace(one, measured=0, in_warmup=0) for site, one in self._sites.items()}
            self._traffic_changed_at = min(self._traffic_changed_at, now)

    def _is_on_idle_links(self, change: Change) -> bool:
        if isinstance(change, Degradation):
            # A shorter latency or a higher bandwidth could draw traffic.
            is_for_the_worse = change.latency is None and change.bandwidth is None
        else:
            is_for_the_worse = isinstance(change, LinkFailure) and not change.nodes
        links = {link for link, _ in getattr(change, "directions", ())}
        return is_for_the_worse and bool(links) and self.offers.are_idle(links)

    def _settle(self, now: int) -> dict[int, int]:
        """Ends the stretch. Returns the sites whose loss is going on, each with its chief cause."""
        going_on, length = {}, max(now - self._stretch_start, 1)
        self._measure_offers()
        for site, drops in self._sites.items():
            shares = self._causes[self.stretch, site] = self._shares(site)
            self._book(self._totals, site, shares)
            if drops.last >= (self._since + now) // 2:
                is_cut = drops.cut_by != NOBODY and not self._totals[drops.cut_by].was_felt
                going_on[site] = drops.cut_by if is_cut else max(shares, key=shares.__getitem__)
        for incident in self.excess.in_force():
            self._totals[incident].over_at = now
        filling = [site for site in self.offers.overloaded() if site not in self._sites]
        dropping = [site for site in going_on if self._sites[site].total]
        seen = self._overflows([site for site in dropping if site < _LOOPS] + filling, length)
        seen |= self._lasting_drops([site for site in dropping if site in (_LOOPS, _BLACK_HOLES)], now)
        self._seen, self._overflowing = self._seen | seen, set(seen)
        self.offers.end_stretch(self.excess.in_force())
        return going_on

    def note_end(self) -> None:
        """Of the scenario, before the last packets run out."""
        self._measure_offers()
        self.offers.is_over = True

    def _measure_offers(self) -> None:
        is_first = not self._has_mended and self._stretch_start == self._changed_at
        self.offers.measure(self._stretch_start, self._latest if is_first else NOBODY)

    def _overflows(self, queues: list[int], length: int) -> dict[int, Overflow]:
        seen, self.loss_to_come = {}, 0.0
        for site in queues:
            drops = self._sites.get(site, _Drops(first=self._stretch_start))
            overflow = self.offers.overflow(site, drops.total)
            shares = self._shares_at(site, drops.first, overflow.rate, overflow.seconds)
            seen[site] = overflow._replace(claims=_claims_on(overflow.rate, shares))
            if not drops.total or drops.first > self._stretch_start + length // 4:
                self.loss_to_come += overflow.rate - drops.total / overflow.seconds
        return seen

    def _lasting_drops(self, sites: list[int], now: int) -> dict[int, Overflow]:
        """Of routers. While they may still be reacting to a change, only what lasted before it counts."""
        if self._latest != NOBODY and now < self._changed_at + self._soon:
            return {site: self._seen[site] for site in sites if site in self._overflowing}
        seconds = max(now - self._stretch_start, 1) / SECOND
        rates = {site: self._sites[site].total / seconds for site in sites}
        return {
            site: Overflow(_claims_on(rate, self._causes[self.stretch, site]), rate, rate, seconds)
            for site, rate in rates.items()
        }

    def _follow(
        self, now: int, changes: list[tuple[int, Change]], reaction_time: int, going_on: dict[int, int]
    ) -> None:
        self._traffic_changed_at = NEVER
        is_hasty = self._latest != NOBODY and now < self._changed_at + self._soon
        self._sites, self._since, self._soon = {}, now, reaction_time + TIME_TO_FILL
        faults = [incident for incident, change in changes if not _mends(change)]
        if changes:
            self._latest, self._changed_at = faults[-1] if faults else changes[-1][0], now
            self._has_mended = not faults
            is_mild = faults and not any(_may_break(change) for _, change in changes)
            self._holes_of = going_on.get(_BLACK_HOLES, NOBODY) if is_mild else NOBODY
        if faults:
            self._latest_fault, self._has_new_traffic = self._latest, False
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

    def _shares(self, site: int) -> Shares:
        drops = self._sites[site]
        self._measure_offers()
        if not drops.total:
            return {self._cause(site, drops.first): 1}
        seconds = max(drops.last - self._stretch_start, 1) / SECOND
        return self._shares_at(site, drops.first, drops.total / seconds, seconds)

    def _shares_at(self, site: int, first: int, rate: float, seconds: float) -> Shares:
        """Each claim is met in turn, as far as the site did lose so much, and the last has what is left."""
        if self._latest == NOBODY:
            return {NOBODY: 1}
        by_model = self.excess.claims(site) if site < _LOOPS else []
        *earlier, (last, _) = by_model or [
            *self._burst(site, seconds),
            *self._claims_as_seen(site, first, rate, seconds),
        ]
        shares, left = Shares(), 1.0
        for owner, claimed in earlier:
            share = min(max(claimed / rate, 0), left)
            shares[owner], left = shares.get(owner, 0) + share, left - share
        return shares | {last: shares.get(last, 0) + left}

    def _burst(self, site: int, seconds: float) -> Claims:
        """What a site lost beyond its later rate while the routers reacted to a fault."""
        drops, early_share = self._sites.get(site), self._soon / SECOND / seconds
        if not drops or self._has_mended or self._stretch_start > self._changed_at or early_share >= 1:
            return []
        return [(self._latest, burst_among(drops.early, drops.total - drops.early, early_share) / seconds)]

    def _claims_as_seen(self, site: int, first: int, rate: float, seconds: float) -> Claims:
        """What a site was losing stays with its causes while they last. A repair lets them act again."""
        is_queue, anew = site < _LOOPS, (self._cause(site, first), 0.0)
        seen = self._seen.get(site) if site in self._overflowing or (self._has_mended and is_queue) else None
        in_force = self.excess.in_force() if seen else []
        if not seen or not (claims := [claim for claim in seen.claims if claim[1] and claim[0] in in_force]):
            return [anew]
        lasting = sum(claimed for _, claimed in claims)
        if not is_queue and self._stretch_start > self._changed_at:
            # Only the traffic has changed, and routers drop the same share of it.
            return [(owner, claimed * rate / lasting) for owner, claimed in claims]
        is_as_before = seen._replace(rate=lasting).could_be(rate, seconds, self.offers.bandwidth(site))
        if is_as_before or (self._has_mended and is_queue):
            return claims
        return [*claims, anew]

    def _cause(self, site: int, first: int) -> int:
        """Of a loss that began then."""
        if site in (_LOOPS, _BLACK_HOLES) and self._holes_of != NOBODY:
            return self._holes_of
        is_queue, last = site < _LOOPS, self._sites[site].last if site in self._sites else NEVER
        is_nearly_full = is_queue and self.offers.is_nearly_full(site)
        if is_queue and last > self._changed_at + (1 if is_nearly_full else 2) * self._soon:
            # It is no passing effect of the routers' reaction, so it comes of what is in force.
            if (by_model := self.excess.last_to_load(site)) is not None:
                return by_model
            is_left_behind = self._has_mended and site in self._inherited and not self._has_new_traffic
            if is_nearly_full and not is_left_behind:
                return self.offers.last_to_load(site, self.excess.in_force())
        if not self._has_mended:
            is_later = first > max(self._traffic_changed_at, self._changed_at + self._soon)
            return NOBODY if is_queue and is_later else self._latest
        if site == _LEFT_OVER:
            return self._latest_fault
        if site in self._inherited and not (is_queue and first > self._since + self._soon):
            claimant, deadline = self._claims.get(site, (NOBODY, LONG_AGO))
            has_stopped = last < min(deadline, (self._since + self._counted_until) // 2)
            return claimant if has_stopped else self._inherited[site]
        return NOBODY if is_queue and first > self._changed_at + self._soon else self._latest


def _claims_on(rate: float, shares: Shares) -> Claims:
    return [(owner, share * rate) for owner, share in sorted(shares.items())]


def divided(packets: int, shares: Shares) -> Counter[int]:
    """By incident, in whole packets."""
    bounds = [round(packets * share) for share in accumulate(shares.values(), initial=0.0)]
    bounds[-1] = packets
    return +Counter({owner: high - low for owner, (low, high) in zip(shares, pairwise(bounds), strict=True)})


def _is_indirect(fates: np.ndarray, blames: np.ndarray) -> np.ndarray:
    is_indirect: np.ndarray = _IS_INDIRECT[fates] | (blames == UNEXPLAINED)
    return is_indirect


def _with_sites(ended: Outcomes) -> tuple[np.ndarray, np.ndarray]:
    """The rows of drops that have a site, and those sites."""
    rows = np.flatnonzero(_HAS_SITE[ended.fate] & (ended.weight > 0))
    return rows, _sites_of(ended.fate[rows], ended.place[rows])


def accounts_of(fates: np.ndarray, places: np.ndarray, blames: np.ndarray, stretch: int) -> list[Account]:
    """Of drops in this stretch."""
    is_indirect = _is_indirect(fates, blames)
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

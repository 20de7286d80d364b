"""Whose the drops are that no fault caused directly.

A full queue's drops are shared among the incidents in force, by what each adds to its overload, and what it
would drop without them is nobody's. The model of rates tells that where it holds, and elsewhere the rise in
the queue's load does.

Lasting loops and black holes stay with their causes too, and only a rise in their drops is the latest
incident's. If that only ended a fault, it has only what begins soon after it. Nor does an incident that
breaks no link take over the black holes of one that did. A fault on idle links takes over nothing.
"""

from dataclasses import replace

import numpy as np

from emulator.engine.measures.losses.cut_offs import UNEXPLAINED
from emulator.engine.measures.losses.fault_excess import Claims, FaultExcess
from emulator.engine.measures.losses.overflows import Offers, Overflow, burst_among
from emulator.engine.measures.losses.sites import (
    BLACK_HOLES,
    LEFT_OVER,
    LOOPS,
    SiteDrops,
    is_indirect,
    with_sites,
)
from emulator.engine.measures.outcomes import Outcomes, grouped
from emulator.network.packet import NO_ROUTE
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
# By incident. They sum to 1.
Shares = dict[int, float]


class Causes:
    def __init__(self, excess: FaultExcess, offers: Offers) -> None:
        self.excess, self.offers = excess, offers
        # The incidents that may have moved some traffic.
        self.felt: set[int] = set()
        # The packets a second that queues still filling in the last stretch will lose.
        self.loss_to_come = 0.0
        self._soon = TIME_TO_FILL
        self.sites: dict[int, SiteDrops] = {}
        # Since when the sites have been followed, and when the stretch began, which may be later.
        self._since = self.stretch_start = self._changed_at = 0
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

    def count(self, ended: Outcomes, is_measured: np.ndarray, were_skipped: bool) -> None:
        self._counted_until = int(ended.ended_at.max(initial=self._counted_until))
        if (is_cut_off := (ended.fate == NO_ROUTE) & (ended.blame != UNEXPLAINED)).any():
            self.sites.setdefault(BLACK_HOLES, SiteDrops()).cut_by = int(ended.blame[is_cut_off].max())
        rows, sites = with_sites(ended)
        weights = ended.weight[rows] * is_indirect(ended.fate[rows], ended.blame[rows])
        times = ended.ended_at[rows]
        is_early = (times < self._changed_at + self._soon) & (not were_skipped)
        sums = (np.add, weights * is_measured[rows]), (np.add, weights * ~is_measured[rows])
        by_site = grouped(
            sites, *sums, (np.add, weights * is_early), (np.minimum, times), (np.maximum, times)
        )
        for site, after, during, early, first, last in np.transpose(by_site).tolist():
            drops = self.sites.setdefault(site, SiteDrops())
            drops.early += early
            drops.measured += after
            drops.in_warmup += during
            drops.first, drops.last = min(drops.first, first), max(drops.last, last)

    def note_skipped(self, ended: Outcomes, end: int) -> None:
        """These were counted at the start of a stretch of skipped time, but went on to its end."""
        for site in set(with_sites(ended)[1].tolist()):
            self.sites[site].last = max(self.sites[site].last, end)

    def note_end(self) -> None:
        """Of the scenario, before the last packets run out."""
        self._measure_offers()
        self.offers.is_over = True

    def begin_stretch(
        self,
        plan: Plan,
        now: int,
        changes: list[tuple[int, Change]],
        reaction: int,
        shares: dict[int, Shares],
    ) -> None:
        """`shares` are those of the stretch that ends."""
        has_queues = any(site < LOOPS and drops.total for site, drops in self.sites.items())
        going_on = self._settle(now, shares)
        self.excess.begin_stretch(plan, now, changes, has_queues)
        self.stretch_start = now
        self._has_new_traffic |= not changes
        felt = [(incident, change) for incident, change in changes if not self._is_on_idle_links(change)]
        self.felt.update(incident for incident, _ in felt)
        if felt or self._has_mended:
            self._follow(now, felt, reaction, going_on)
        else:
            self.sites = {site: replace(one, measured=0, in_warmup=0) for site, one in self.sites.items()}
            self._traffic_changed_at = min(self._traffic_changed_at, now)

    def shares(self) -> dict[int, Shares]:
        """By site, of the stretch that is going on."""
        return {site: self.shares_at(site) for site in self.sites}

    def is_going_on(self, last_lost_at: int) -> bool:
        return last_lost_at > max((self._since + self._counted_until) // 2, self._since)

    def shares_at(self, site: int) -> Shares:
        if not (drops := self.sites.get(site)):
            return {self._latest: 1}
        self._measure_offers()
        if not drops.total:
            return {self._cause(site, drops.first): 1}
        seconds = max(drops.last - self.stretch_start, 1) / SECOND
        return self._divide(site, drops.first, drops.total / seconds, seconds)

    def _is_on_idle_links(self, change: Change) -> bool:
        if isinstance(change, Degradation):
            # A shorter latency or a higher bandwidth could draw traffic.
            is_for_the_worse = change.latency is None and change.bandwidth is None
        else:
            is_for_the_worse = isinstance(change, LinkFailure) and not change.nodes
        links = {link for link, _ in getattr(change, "directions", ())}
        return is_for_the_worse and bool(links) and self.offers.are_idle(links)

    def _settle(self, now: int, shares: dict[int, Shares]) -> dict[int, int]:
        """Ends the stretch. Returns the sites whose loss is going on, each with its chief cause."""
        going_on = {}
        self._measure_offers()
        for site, drops in self.sites.items():
            if drops.last >= (self._since + now) // 2:
                is_cut = drops.cut_by != NOBODY and drops.cut_by not in self.felt
                going_on[site] = drops.cut_by if is_cut else max(shares[site], key=shares[site].__getitem__)
        filling = [site for site in self.offers.overloaded() if site not in self.sites]
        dropping = [site for site in going_on if self.sites[site].total]
        seen = self._overflows([site for site in dropping if site < LOOPS] + filling)
        seen |= self._lasting_drops([site for site in dropping if site in (LOOPS, BLACK_HOLES)], now, shares)
        self._seen, self._overflowing = self._seen | seen, set(seen)
        self.offers.end_stretch(self.excess.in_force())
        return going_on

    def _measure_offers(self) -> None:
        self.offers.measure(self.stretch_start, self._latest if self._began_with_fault else NOBODY)

    @property
    def _began_with_fault(self) -> bool:
        """Of the stretch that is going on."""
        return not self._has_mended and self.stretch_start == self._changed_at

    def _are_routers_reacting(self, now: int) -> bool:
        return self._latest != NOBODY and now < self._changed_at + self._soon

    def _overflows(self, queues: list[int]) -> dict[int, Overflow]:
        seen, self.loss_to_come = {}, 0.0
        for site in queues:
            drops = self.sites.get(site, SiteDrops(first=self.stretch_start))
            overflow = self.offers.overflow(site, drops.total)
            shares = self._divide(site, drops.first, overflow.rate, overflow.seconds)
            seen[site] = overflow._replace(claims=_claims_on(overflow.rate, shares))
            self.loss_to_come += 0 if drops.total else overflow.rate
        return seen

    def _lasting_drops(self, sites: list[int], now: int, shares: dict[int, Shares]) -> dict[int, Overflow]:
        """Of routers. While they may still be reacting to a change, only what lasted before it counts."""
        if self._are_routers_reacting(now):
            return {site: self._seen[site] for site in sites if site in self._overflowing}
        seconds = max(now - self.stretch_start, 1) / SECOND
        rates = {site: self.sites[site].total / seconds for site in sites}
        return {
            site: Overflow(_claims_on(rate, shares[site]), rate, rate, seconds)
            for site, rate in rates.items()
        }

    def _follow(
        self, now: int, changes: list[tuple[int, Change]], reaction_time: int, going_on: dict[int, int]
    ) -> None:
        self._traffic_changed_at = NEVER
        is_hasty = self._are_routers_reacting(now)
        self.sites, self._since, self._soon = {}, now, reaction_time + TIME_TO_FILL
        faults = [incident for incident, change in changes if not _mends(change)]
        if changes:
            self._latest, self._changed_at = faults[-1] if faults else changes[-1][0], now
            self._has_mended = not faults
            is_mild = faults and not any(_may_break(change) for _, change in changes)
            self._holes_of = going_on.get(BLACK_HOLES, NOBODY) if is_mild else NOBODY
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
            if by in self._hasty and site in (LOOPS, BLACK_HOLES)
        }

    def _divide(self, site: int, first: int, rate: float, seconds: float) -> Shares:
        """Each claim is met in turn, as far as the site did lose so much, and the last has what is left."""
        if self._latest == NOBODY:
            return {NOBODY: 1}
        by_model = self.excess.claims(site) if site < LOOPS else []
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
        drops, early_share = self.sites.get(site), self._soon / SECOND / seconds
        if not drops or not self._began_with_fault or early_share >= 1:
            return []
        return [(self._latest, burst_among(drops.early, drops.total - drops.early, early_share) / seconds)]

    def _claims_as_seen(self, site: int, first: int, rate: float, seconds: float) -> Claims:
        """What a site was losing stays with its causes while they last. A repair lets them act again."""
        is_queue, anew = site < LOOPS, (self._cause(site, first), 0.0)
        seen = self._seen.get(site) if site in self._overflowing or (self._has_mended and is_queue) else None
        in_force = self.excess.in_force() if seen else []
        if not seen or not (claims := [claim for claim in seen.claims if claim[1] and claim[0] in in_force]):
            return [anew]
        lasting = sum(claimed for _, claimed in claims)
        if not is_queue and self.stretch_start > self._changed_at:
            # Only the traffic has changed, and routers drop the same share of it.
            return [(owner, claimed * rate / lasting) for owner, claimed in claims]
        is_as_before = seen._replace(rate=lasting).could_be(rate, seconds, self.offers.bandwidth(site))
        if is_as_before or (self._has_mended and is_queue):
            return claims
        return [*claims, anew]

    def _cause(self, site: int, first: int) -> int:
        """Of a loss that began then."""
        if site in (LOOPS, BLACK_HOLES) and self._holes_of != NOBODY:
            return self._holes_of
        is_queue, last = site < LOOPS, self.sites[site].last if site in self.sites else NEVER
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
        if site == LEFT_OVER:
            return self._latest_fault
        if site in self._inherited and not (is_queue and first > self._since + self._soon):
            claimant, deadline = self._claims.get(site, (NOBODY, LONG_AGO))
            has_stopped = last < min(deadline, (self._since + self._counted_until) // 2)
            return claimant if has_stopped else self._inherited[site]
        return NOBODY if is_queue and first > self._changed_at + self._soon else self._latest


def _claims_on(rate: float, shares: Shares) -> Claims:
    return [(owner, share * rate) for owner, share in sorted(shares.items())]


def _may_break(change: Change) -> bool:
    return isinstance(change, LinkFailure | NodeFailure) or (
        isinstance(change, Degradation) and bool(change.loss)
    )


def _mends(change: Change) -> bool:
    return isinstance(change, Lift | LinkRepair | NodeRestart | Undraining)

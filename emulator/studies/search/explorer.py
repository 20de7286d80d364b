"""Which sequence to try next: a new one, or a variation of one that came close."""

import math
import random
from collections import deque
from dataclasses import replace
from itertools import pairwise

from emulator.engine.measures.summary_types import Summary
from emulator.network.units import MS, NEVER
from emulator.studies.search.leads import Leads, recoveries
from emulator.studies.search.sequences import (
    Fault,
    FaultSequence,
    NetworkPart,
    change_times,
    in_order,
    shifted,
    up_to,
)
from emulator.studies.search.space import Space

_LENGTHS = (1, 2, 2, 2, 3, 3, 3, 4, 4, 5)
_LONGEST = 6
_FLAPS = (2, 2, 3, 3, 4, 6)
# Before it is taken that no new sequence is left.
_ATTEMPTS = 2_000
# Shares of the runs. The last is only until each single failure has been tried.
_FOLLOW_UPS, _PROBES, _SINGLES = 0.3, 0.15, 0.5
_CUTS_TRIED = 30
# A fault of several kinds has their product. Races are mostly between changes of which routers are told.
_WEIGHTS = {
    "cuts": 1,
    "crashes": 1,
    "drains": 0.2,
    "one-way": 0.2,
    "silent": 0.3,
    "degrades": 0.2,
    "flaps": 0.4,
}
# For a link that has no bandwidth to divide.
_SOME_BANDWIDTH = 100e6


class Explorer:
    def __init__(self, space: Space, rng: random.Random) -> None:
        self._space, self._rng, self._leads = space, rng, Leads(rng)
        self._tried: set[int] = set()
        # How long routers have lately taken over a change, in ms: a signalled one, and one that is not.
        self._reactions = [deque([time], 200) for time in (space.plan.scenario.detect_after // MS, 1)]
        self._weights, self._judged, self._probed = _WEIGHTS, 0, 0
        self._singles = self._single_failures()

    def propose(self) -> FaultSequence | None:
        """One that has not been tried, or None if it finds none."""
        rng, leads = self._rng, self._leads
        follows_up = leads and rng.random() < _FOLLOW_UPS
        tries_single = rng.random() < _SINGLES
        for attempt in range(_ATTEMPTS):
            # Swarm testing (Groce and others, 2012): with most kinds held back, the rest meet more often.
            self._weights = {kind: weight * rng.choice((0.03, 1)) for kind, weight in _WEIGHTS.items()}
            if leads.untried:
                faults = leads.untried.pop()
            elif tries_single and self._singles:
                faults = (self._singles.pop(),)
            else:
                faults = self._varied(leads.pick()) if follows_up and attempt < 20 else self._drawn()
            if hash(faults) not in self._tried and self._space.allows(faults):
                self._tried.add(hash(faults))
                return faults
        return None

    def learn(self, faults: FaultSequence, summary: Summary, was_doubted: bool) -> None:
        self._leads.note(faults, summary, was_doubted)
        self._judged += 1
        # A link that routers have wrongly given up does no harm until it is needed.
        has_detours = summary["routes_optimal"] is not None and summary["routes_optimal"] < 1
        if has_detours and self._probed < _PROBES * self._judged:
            self._probed += len(probes := self._with_one_more_cut(faults))
            self._leads.untried += probes
        starts, broken = {fault.at: fault for fault in faults}, dict(recoveries(summary))
        for since, before_next in pairwise([*change_times(faults), NEVER]):
            if since in starts and since < broken.get(since, since) < before_next:
                self._reactions[not starts[since].is_signalled].append(broken[since] - since)

    def _single_failures(self) -> list[Fault]:
        """Each part's, early in the traffic and as harmful as may be, so that nothing plain is missed."""
        space, singles = self._space, []
        lasts = space.window.longest_gap if space.rules.repairs_all else None
        for templates in space.templates.values():
            whole = [
                one for one in templates if one.verb in ("fail", "crash") and one.count == 1 and not one.way
            ]
            start, end = self._rng.choice(space.busy_spans)
            singles += [replace(one, at=start + (end - start) // 20, lasts=lasts) for one in whole[-1:]]
        self._rng.shuffle(singles)
        return singles

    def _with_one_more_cut(self, faults: FaultSequence) -> list[FaultSequence]:
        space, at = self._space, change_times(faults)[-1] + self._space.window.longest_gap
        near = (self._near(self._rng.choice(faults).part) for _ in range(_CUTS_TRIED))
        longer = ((*faults, Fault(at, "fail", part)) for part in dict.fromkeys(near) if part.kind == "link")
        return list(filter(space.allows, longer))

    def _drawn(self) -> FaultSequence:
        rng = self._rng
        faults: FaultSequence = (self._fault(rng.choice(self._space.parts), self._first_time()),)
        if not self._space.allows(faults):
            return faults
        for _ in range(rng.choice(_LENGTHS) - 1):
            # A longer sequence breaks a rule more easily, so each fault gets several chances.
            longer = (self._extended(faults) for _ in range(5))
            faults = next(filter(self._space.allows, longer), faults)
        return self._perhaps_unmended(faults)

    def _perhaps_unmended(self, faults: FaultSequence) -> FaultSequence:
        """A later change often mends what a race has broken, so many end on a fault that stays."""
        unmended = up_to(faults, max(fault.spells[-1][0] for fault in faults))
        return unmended if self._rng.random() < 0.5 and self._space.allows(unmended) else faults

    def _varied(self, faults: FaultSequence) -> FaultSequence:
        for _ in range(self._rng.choice((1, 1, 2, 3))):
            faults = self._with_one_change(faults)
        return self._perhaps_unmended(faults)

    def _with_one_change(self, faults: FaultSequence) -> FaultSequence:
        rng = self._rng
        others = list(faults)
        one = others.pop(rng.randrange(len(others)))
        match rng.choice(("add", "add", "remove", "move", "stretch", "redraw", "shift")):
            case "add" if len(faults) < _LONGEST:
                return self._extended(faults)
            case "remove" if others:
                return tuple(others)
            case "move" if others:
                one = replace(one, at=one.at + self._nudge())
            case "stretch" if one.lasts:
                one = replace(one, lasts=max(one.lasts + self._nudge(), 1))
            case "redraw":
                one = self._fault(self._near(one.part), one.at)
            case _:
                return shifted(faults, self._first_time() - faults[0].at)
        return in_order([*others, one])

    def _extended(self, faults: FaultSequence) -> FaultSequence:
        """With one more, which begins or ends soon after a change of another, and near it."""
        rng = self._rng
        other = rng.choice((*faults, faults[-1], faults[-1]))
        if other.lasts and rng.random() < 0.25:
            return in_order(
                [*faults, replace(other, at=other.spells[-1][1] + self._gap(other), lasts=self._gap(other))]
            )
        moment = rng.choice(change_times([other])) + (self._gap(other) if rng.random() < 0.9 else 0)
        fault = self._fault(self._near(other.part), moment)
        if fault.lasts is None or rng.random() < 0.7:
            return in_order([*faults, fault])
        longer = in_order([*faults, replace(fault, at=2 * moment - change_times([fault])[-1])])
        return shifted(longer, faults[0].at - longer[0].at)

    def _fault(self, part: NetworkPart, at: int) -> Fault:
        rng, templates = self._rng, self._space.templates[part]
        weights = [
            math.prod(self._weights[kind] for kind in one.kinds) / (1 + bool(one.way)) for one in templates
        ]
        [template] = rng.choices(templates, weights)
        fault = replace(template, at=at, lasts=self._gap(template))
        if fault.count > 1:
            return replace(fault, count=rng.choice(_FLAPS), up=self._gap(fault))
        if fault.verb == "degrade":
            return replace(fault, quality=self._quality(part))
        is_for_good = not self._space.rules.repairs_all and rng.random() < 0.2
        return replace(fault, lasts=None) if is_for_good else fault

    def _quality(self, part: NetworkPart) -> tuple[str, float]:
        rng, link = self._rng, self._space.links[part.links[0]]
        bandwidth = link.bandwidth if link.bandwidth < math.inf else _SOME_BANDWIDTH
        return rng.choice(
            [
                ("latency", math.ceil(link.latency / MS) + self._gap()),
                ("loss", max(rng.choice((0.1, 0.3, 0.5, 0.9)), link.loss)),
                ("bandwidth", bandwidth / rng.choice((10, 100, 1_000))),
            ]
        )

    def _near(self, part: NetworkPart) -> NetworkPart:
        rng, space = self._rng, self._space
        for _ in range(rng.choice((0, 1, 1, 1, 2, 3))):
            part = rng.choice(space.beside(part))
        return part if rng.random() < 0.85 else rng.choice(space.parts)

    def _first_time(self) -> int:
        """Near one of the scenario's own events, or else mostly while there is traffic."""
        rng, window, own = self._rng, self._space.window, self._space.own_changes
        if own and rng.random() < 0.5:
            return rng.choice(own) + self._nudge()
        spans = [*self._space.busy_spans * 3, (window.start, window.last_start)]
        return rng.randint(*rng.choice(spans))

    def _gap(self, after: Fault | None = None) -> int:
        """Of any order of magnitude, or such that it ends while routers are busy with that fault."""
        rng, longest = self._rng, self._space.window.longest_gap
        if not after or rng.random() < 0.5:
            return round(math.pow(longest, rng.random()))
        # They hear of a signalled change at once, but notice any other only just before they mend it.
        share = rng.uniform(0 if after.is_signalled else 0.9, 1.1)
        return min(max(round(rng.choice(self._reactions[not after.is_signalled]) * share), 1), longest)

    def _nudge(self) -> int:
        return self._rng.choice((-1, 1)) * min(self._gap(), self._gap())

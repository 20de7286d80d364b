"""When one link or router was down, from all that a log reports of it."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby, pairwise
from typing import NamedTuple

from emulator.formats.history.outages.log import Report
from emulator.formats.history.outages.words import ADJACENCY


class Witness(NamedTuple):
    """A link is down while any of its witnesses says so. `is_router` if `end` speaks for itself alone."""

    end: int | None
    layer: str
    is_router: bool


class Downtime(NamedTuple):
    where: str
    at: int
    until: float
    tickets: tuple[str, ...] = ()


class Downtimes(NamedTuple):
    """`repeats` changed nothing. `early_ups` ended an outage whose start the log does not have."""

    outages: list[Downtime]
    repeats: int
    early_ups: int


class _Step(NamedTuple):
    """All that one witness reports at one time. A log's clock is too coarse to order those."""

    at: int
    ups: int
    downs: int
    witness: Witness
    where: str
    ticket: str

    def until(self, end: float) -> Downtime:
        return Downtime(self.where, self.at, end, (self.ticket,))


def timeline(reports: list[tuple[Report, Witness]], settling: float = math.inf) -> Downtimes:
    """`reports` are in order of time. An `up` that comes `settling` after all else ends another outage."""
    tickets = [report for report, _ in reports if report.is_ticket]
    ended = {ticket.at for ticket in tickets if ticket.until is not None}
    outages = [
        Downtime(one.where, one.at, math.inf if one.until is None else one.until, (one.ticket,))
        for one in tickets
        # A list may have an outage twice: as it was opened, and as it was closed.
        if one.until is not None or one.at not in ended
    ]
    steps = _steps([(report, witness) for report, witness in reports if not report.is_ticket])
    paired, repeats, early_ups = _paired(steps, settling)
    return Downtimes(joined(outages + paired), repeats, 0 if tickets else early_ups)


def with_implied_ups(reports: list[tuple[Report, Witness]]) -> list[tuple[Report, Witness]]:
    """An adjacency that comes up shows that the link works, to each witness that does not say so next."""
    says_up_next, coming = [], dict[Witness, bool]()
    for report, witness in reversed(reports):
        says_up_next.append(coming.get(witness, False))
        coming[witness] = not report.is_down
    completed, mute = [], dict[Witness, bool]()
    for (report, witness), is_answered in zip(reports, reversed(says_up_next), strict=True):
        completed.append((report, witness))
        mute[witness] = report.is_down and not is_answered
        if report.layer == ADJACENCY and not report.is_down:
            completed += [(report, one) for one, is_mute in mute.items() if is_mute]
            mute.clear()
    return completed


def joined(outages: list[Downtime]) -> list[Downtime]:
    """Those that overlap or adjoin, as one."""
    whole, tickets = list[Downtime](), list[list[str]]()
    for outage in sorted(outages, key=lambda outage: outage.at):
        if whole and outage.at <= whole[-1].until:
            whole[-1] = whole[-1]._replace(until=max(whole[-1].until, outage.until))
            tickets[-1] += outage.tickets
        else:
            whole.append(outage)
            tickets.append(list(outage.tickets))
    return [outage._replace(tickets=tuple(its)) for outage, its in zip(whole, tickets, strict=True)]


def members_down(by_member: Mapping[int, list[Downtime]]) -> Iterator[tuple[Downtime, frozenset[int]]]:
    """Each stretch for which the same members of a bundle are down, and which those are."""
    changes = sorted(
        (at, member, outage.where, outage.tickets)
        for member, outages in by_member.items()
        for outage in outages
        for at in (outage.at, outage.until)
    )
    down: dict[int, tuple[str, ...]] = {}
    for (at, member, where, tickets), (until, *_) in pairwise(changes):
        if down.pop(member, None) is None:
            down[member] = tickets
        if down and at < until:
            yield Downtime(where, int(at), until, sum(down.values(), ())), frozenset(down)


def _steps(reports: list[tuple[Report, Witness]]) -> list[_Step]:
    steps = []
    for at, together in groupby(reports, lambda pair: pair[0].at):
        counts, firsts = Counter[tuple[Witness, bool]](), dict[Witness, Report]()
        for report, witness in together:
            counts[witness, report.is_down] += 1
            firsts.setdefault(witness, report)
        at_once = [
            _Step(at, counts[one, False], counts[one, True], one, first.where, first.ticket)
            for one, first in firsts.items()
        ]
        steps += sorted(at_once, key=lambda step: not step.downs)
    return steps


def _paired(steps: list[_Step], settling: float) -> Downtimes:
    goes_down_next, coming = [], dict[Witness, bool]()
    for step in reversed(steps):
        goes_down_next.append(coming.get(step.witness, False))
        coming[step.witness] = step.downs > step.ups
    outages, down_since, saw_it = list[Downtime](), dict[Witness, _Step](), set[Witness]()
    repeats, early_ups, latest = 0, 0, None
    for step, is_down_next in zip(steps, reversed(goes_down_next), strict=True):
        witness, was_down = step.witness, step.witness in down_since
        stays_down = step.downs > step.ups or (step.downs == step.ups and was_down and not is_down_next)
        if step.downs:
            down_since.setdefault(witness, step)
            saw_it.add(witness)
        ending = [] if stays_down else [witness] if witness in down_since else []
        if not (stays_down or witness in saw_it):
            # `A, B, down` is ended by `B, A, up`, but a router's own port only by that router.
            ending = [
                one
                for one in down_since
                if one.end == witness.end or not (one.is_router and witness.is_router)
            ]
        is_news, latest = latest is None or step.at - latest > settling, step.at
        if is_news and not (ending or down_since):
            early_ups += 1
        else:
            repeats += step.downs + step.ups - bool(step.downs and not was_down) - bool(ending)
        outages += [start.until(step.at) for start in map(down_since.pop, ending)]
        if not down_since:
            saw_it.clear()
    outages += [start.until(math.inf) for start in down_since.values()]
    return Downtimes(outages, repeats, early_ups)

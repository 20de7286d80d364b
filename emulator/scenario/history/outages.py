"""An outage log's reports, turned into events."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from emulator.errors import Caveat, InputError, listed, located, quoted
from emulator.formats.history.outages.log import OutageLog, Report
from emulator.formats.history.outages.verdicts import Account, Kind, LeftOut, Omission
from emulator.formats.history.outages.words import ADJACENCY
from emulator.formats.tables.times import Times
from emulator.network.limits import MAX_CHANGES, check_count
from emulator.network.topology import Link
from emulator.network.units import SECOND, US
from emulator.scenario.faults.events import Event, event_by_verb
from emulator.scenario.history.other_circuits import other_circuits, wider_groups
from emulator.scenario.history.outage_parts import Found, PartFinder
from emulator.scenario.history.outage_ports import Doubt, FailingPart
from emulator.scenario.history.outage_times import (
    Downtime,
    Downtimes,
    Witness,
    joined,
    members_down,
    timeline,
    with_implied_ups,
)
from emulator.scenario.history.spec import RunClock
from emulator.scenario.history.traffic import RecordedNames
from emulator.scenario.notes import Notes

# A port and its sub-interfaces report one failure within this of each other.
_TOGETHER = 5 * SECOND
# In syslog, a link's layers and ends all come up within this of each other.
_SETTLING = 300 * SECOND
_MAY_BE_OUTAGES = (LeftOut.UNKNOWN, LeftOut.PAPERWORK, LeftOut.IMPAIRED, LeftOut.UNFELT)


class _SortedReports:
    """A log's reports by the key of what they are about, and those that are set aside."""

    def __init__(self, log: OutageLog, finder: PartFinder) -> None:
        self.omissions = log.omissions.copy()
        self.parts: dict[object, FailingPart] = {}
        self.by_key: defaultdict[object, list[tuple[Report, Witness]]] = defaultdict(list)
        self.outside: list[Report] = []
        self.partial: list[Report] = []
        self.played: list[tuple[Report, tuple[FailingPart, ...]]] = []
        self.of_sub_interfaces: list[tuple[Report, Found]] = []
        self._reporting_ports = {report.subject.node for report in log.reports if report.subject.interface}
        self._in_direction = finder.in_direction
        self._omission_for, find = cache(Account.omission_for), cache(finder.find)
        for report in [] if log.is_quiet else log.reports:
            with located(report.where):
                self._add(report, find(report.subject))

    def _add(self, report: Report, found: Found) -> None:
        if found.doubt is Doubt.OUTSIDE:
            self.outside.append(report)
        elif omission := self._omission(report, found):
            self.omissions[omission] += 1
        elif found.doubt is Doubt.SUB_INTERFACE and report.layer != ADJACENCY:
            self.of_sub_interfaces.append((report, found))
        else:
            self.played.append((report, found.parts))
            if one_way := report.account.one_way(report.is_ticket):
                found = self._in_direction(found, one_way)
            if report.partial and report.is_down and not all(part.member for part in found.parts):
                self.partial.append(report)
            is_router = found.end is not None and bool(found.interface or report.subject.peer)
            for part in found.parts:
                if part.is_parallel:
                    report.account.refuse_unknown_cell("one of the links between the two", "link")
                self.parts.setdefault(part.key, part)
                self.by_key[part.key].append((report, Witness(found.end, report.layer, is_router)))

    def _omission(self, report: Report, found: Found) -> Omission | None:
        subject = report.subject
        if found.doubt is Doubt.UNUSED:
            return Omission(LeftOut.UNUSED, subject.link or " ".join(filter(None, subject)))
        kind = Kind.PORT if found.interface and not subject.link else Kind.CIRCUIT
        kind = Kind.ROUTER if found.parts[0].verb == "crash" else kind
        return self._omission_for(
            report.account, kind, report.is_ticket, subject.node in self._reporting_ports
        )


def _timelines(log: OutageLog, reports: _SortedReports) -> dict[object, Downtimes]:
    return {
        key: timeline(with_implied_ups(about_it), _SETTLING) if log.may_lack_ups else timeline(about_it)
        for key, about_it in reports.by_key.items()
    }


def ends_of_outages_at(moment: int, log: OutageLog, names: RecordedNames) -> list[int]:
    """Of those that are under way then, on the log's own clock."""
    if not log.reports[0].at < moment < log.last:
        return []
    lines = _timelines(log, _SortedReports(log, PartFinder(names))).values()
    return [
        int(one.until) for line in lines for one in line.outages if one.at < moment < one.until < math.inf
    ]


def outage_events(log: OutageLog, names: RecordedNames, clock: RunClock, notes: Notes) -> list[Event]:
    reports = _SortedReports(log, PartFinder(names))
    timelines = _timelines(log, reports)
    by_part = {reports.parts[key]: line.outages for key, line in timelines.items()}
    for report, found in reports.of_sub_interfaces:
        line = timelines.get(found.parts[0].key)
        _check_follows_its_port(report, line.outages if line else [])
    faults = sorted(_faults(by_part, names.network.links), key=lambda fault: (fault[0].at, str(fault[1])))
    if reports.outside and not (faults or reports.omissions):
        cause = f"no outage is of a link: none has the interface {_port_of(reports.outside[0])}"
        raise InputError(cause, reports.outside[0].where)
    events, cut_short = [], 0
    for outage, fault in faults:
        if timing := _timing(outage, log.dated, clock):
            start, end = _in_the_run(outage, log.dated, clock)
            cut_short += start < 0 or end > clock.duration
            tickets = [*filter(None, dict.fromkeys(outage.tickets))]
            events.append(event_by_verb(fault | timing | ({"label": listed(tickets)} if tickets else {})))
            with located(outage.where):
                check_count(2 * len(events), MAX_CHANGES, "changes to the network")
    notes.add(*log.notes, *_notes_of(reports.omissions, log.name))
    for find in (other_circuits, wider_groups):
        notes.add(*find(reports.played, names.network, log.name))
    if partial := reports.partial:
        notes.add(
            Caveat(
                f"rows of {log.name} that tell of a partial outage, but fail all that they name: "
                f"{len(partial):,}, such as {quoted(partial[0].partial)}; "
                "name the bundle's member, or use a `degrade` event"
            )
        )
    if repeats := sum(line.repeats for line in timelines.values()):
        notes.add(f"reports of what was already down, or already up, which are left out: {repeats:,}")
    port = reports.outside and _port_of(reports.outside[0])
    # Where most reports repeat the last, they are polls, and a first `up` ends nothing.
    is_polled = not log.may_lack_ups and 2 * repeats > len(log.reports) - len(timelines)
    early_ups = 0 if is_polled else sum(line.early_ups for line in timelines.values())
    endless = sum(outage.until == math.inf for outages in by_part.values() for outage in outages)
    parallel = sum(len(outages) for part, outages in by_part.items() if part.is_parallel)
    caveats = {
        f"reports of interfaces that no link has, such as {port}, which are left out": len(reports.outside),
        "ends of outages whose start the log lacks, which are left out": early_ups,
        "outages that fall outside the run, which are left out": len(faults) - len(events),
        "outages that reach past the run's start or end, and count only in part": cut_short,
        "outages that name only the ends of parallel links, and so fail them all": parallel,
        "outages whose end the log lacks, which last until the run ends": endless,
    }
    notes.add(*(Caveat(f"{what}: {count:,}") for what, count in caveats.items() if count))
    return events


def _faults(
    by_part: dict[FailingPart, list[Downtime]], links: list[Link]
) -> Iterator[tuple[Downtime, dict[str, Any]]]:
    """Each as an event without its times. A bundle has the bandwidth of the members that are up."""
    failures = {part.key: (part, outages) for part, outages in by_part.items() if not part.member}
    bundles: defaultdict[int, dict[int, list[Downtime]]] = defaultdict(dict)
    for part, outages in by_part.items():
        if part.member:
            bundles[part.member[0]][part.member[1]] = outages
    for index, by_member in bundles.items():
        link, whole = links[index], FailingPart.of_link(index, links[index])
        part, cuts = failures.get(whole.key, (whole, []))
        for outage, down in members_down(by_member):
            if len(down) == len(link.members):
                cuts = [*cuts, outage]
            elif link.bandwidth < math.inf:
                left = sum(member.bandwidth for at, member in enumerate(link.members) if at not in down)
                share = left / sum(member.bandwidth for member in link.members)
                yield outage, {"degrade": link.id, "bandwidth": f"{share * link.bandwidth}bps"}
        failures[whole.key] = part, joined(cuts)
    for part, outages in failures.values():
        yield from (
            (outage, {part.verb: part.name} | ({"one_way": True} if part.one_way else {}))
            for outage in outages
        )


def _check_follows_its_port(report: Report, outages: list[Downtime]) -> None:
    begun = bisect_right(outages, report.at + _TOGETHER, key=lambda outage: outage.at)
    if report.is_down and not (begun and report.at <= outages[begun - 1].until + _TOGETHER):
        raise InputError(
            f"the sub-interface {_port_of(report)} goes down while its port is up, and it may or may not "
            "carry the link; in the links' table, write the sub-interface that does in place of the port",
            report.where,
        )


def _in_the_run(outage: Downtime, is_dated: bool, clock: RunClock) -> list[int]:
    """Its start and its end, or its start again if it has none."""
    moments = np.array([outage.at, outage.at if outage.until == math.inf else outage.until])
    times: list[int] = clock.run_times(Times(moments, is_dated)).tolist()
    return times


def _timing(outage: Downtime, is_dated: bool, clock: RunClock) -> dict[str, str]:
    """An event's `at` and `for`. Nothing if it falls outside the run."""
    has_end = outage.until != math.inf
    start, end = _in_the_run(outage, is_dated, clock)
    if start >= clock.duration or (has_end and end < 0):
        return {}
    start = max(start, 0)
    # Past the end of the run any length will do, and the true one could be past the limit.
    lasts = {"for": f"{max(min(end, clock.duration) - start, US)}ns"} if has_end else {}
    return {"at": f"{start}ns", **lasts}


def _notes_of(omissions: Counter[Omission], log_name: str) -> Iterator[str]:
    for why in LeftOut:
        if texts := Counter({one.text: count for one, count in omissions.items() if one.why is why}):
            examples = ", ".join(map(quoted, list(texts)[:4]))
            note = f"{log_name}: left out {why.value}: {texts.total():,}, such as {examples}"
            yield Caveat(note) if why in _MAY_BE_OUTAGES else note


def _port_of(report: Report) -> str:
    subject = report.subject
    return quoted(":".join(filter(None, (subject.source or subject.node or subject.link, subject.interface))))

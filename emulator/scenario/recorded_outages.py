"""An outage log's reports, paired into outages and turned into events."""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from emulator.errors import Caveat, InputError, located, quoted
from emulator.formats.history.outages import OutageLog, Subject
from emulator.formats.networks.containerlab import BETWEEN_INTERFACES
from emulator.formats.times import Times
from emulator.network.limits import MAX_CHANGES, check_count
from emulator.network.units import US
from emulator.scenario.events import Event, event_by_verb
from emulator.scenario.history import RunClock
from emulator.scenario.names import LinkName
from emulator.scenario.notes import Notes
from emulator.scenario.recorded_traffic import RecordedNames

_KIND_AND_NUMBER = re.compile(r"(\D*)(.*)")


class _Part(NamedTuple):
    """What fails, as an event's verb and its value. `key` is equal however the log spells it."""

    verb: str
    name: LinkName
    key: object


class _Outage(NamedTuple):
    where: str
    part: _Part
    at: int
    until: int | None


def outage_events(log: OutageLog, names: RecordedNames, clock: RunClock, notes: Notes) -> list[Event]:
    outages, repeats, outside = _paired(log, names)
    events = []
    for where, part, at, until in outages:
        start, end = clock.run_times(
            Times(np.array([at, at if until is None else until]), log.dated)
        ).tolist()
        if start >= clock.duration or (until is not None and end < 0):
            continue
        start = max(start, 0)
        # Past the end of the run any length will do, and the true one could be past the limit.
        lasts = {} if until is None else {"for": f"{max(min(end, clock.duration) - start, US)}ns"}
        events.append(event_by_verb({"at": f"{start}ns", part.verb: part.name, **lasts}))
        with located(where):
            check_count(2 * len(events), MAX_CHANGES, "changes to the network")
    notes.add(*log.notes)
    if repeats:
        notes.add(f"reports of what was already down, or already up, which are left out: {repeats:,}")
    left_out = {
        f"reports of interfaces that no link has, such as {outside and outside[0]}": len(outside),
        "outages that fall outside the run": len(outages) - len(events),
    }
    notes.add(*(Caveat(f"{what}, which are left out: {n:,}") for what, n in left_out.items() if n))
    return events


def _paired(log: OutageLog, names: RecordedNames) -> tuple[list[_Outage], int, list[str]]:
    """The outages, how many reports changed nothing, and the interface of each that is about no link."""
    parts: dict[Subject, _Part | None] = {}
    outages: list[_Outage] = []
    still_down: dict[object, int] = {}
    repeats, outside = 0, []
    for where, subject, is_down, at, until in log.reports:
        if subject not in parts:
            with located(where):
                parts[subject] = _part(subject, names)
        part = parts[subject]
        if part is None:
            outside.append(quoted(f"{subject.source or subject.node}:{subject.interface}"))
        elif is_down and (until is not None or part.key not in still_down):
            if until is None:
                still_down[part.key] = len(outages)
            outages.append(_Outage(where, part, at, until))
        elif not is_down and part.key in still_down:
            index = still_down.pop(part.key)
            outages[index] = outages[index]._replace(until=at)
        else:
            repeats += 1
    if not outages:
        raise InputError(f"no outage is of a link: none has the interface {outside[0]}", log.reports[0].where)
    return outages, repeats, outside


def _part(subject: Subject, names: RecordedNames) -> _Part | None:
    here, there = subject.source or subject.node, subject.target or subject.peer
    if subject.link and not (here and there and not _is_known_link(subject.link, names)):
        return _named(subject.link, names, links_first=True)
    if here and there and subject.interface:
        # Of several links between the two, the interface tells which.
        with suppress(InputError):
            if part := _at_interface(here, subject.interface, names):
                return part
    if here and there:
        return _link((_node_name(here, names), _node_name(there, names)), names)
    if here and subject.interface:
        return _at_interface(here, subject.interface, names)
    if here or there:
        return _named(here or there, names, links_first=False)
    raise InputError("the row does not say what went down or up")


def _named(text: str, names: RecordedNames, links_first: bool) -> _Part:
    """A node, a link's id, a group, or two nodes with a dash or the like between."""
    network, name = names.network, names.meaning(text)
    if isinstance(name, tuple):
        return _link(name, names)
    node = network.find_node(name)
    if _is_known_link(name, names) and (links_first or node is None):
        return _link(name, names)
    if node is not None:
        return _Part("crash", network.node_name(node), node)
    return _link(network.link_named(name, names.meaning), names)


def _at_interface(device: str, interface: str, names: RecordedNames) -> _Part | None:
    """None for a port that leads out of the network, as a customer's does."""
    both, network = f"{device}:{interface}", names.network
    if (name := names.meaning(both)) != both:
        return _link(name, names)
    for link in network.links:
        if both.casefold() in link.id.casefold().split(BETWEEN_INTERFACES):
            return _link(link.id, names)
    meant = names.meaning(device)
    node = network.find_node(meant) if isinstance(meant, str) else None
    ports = [
        (own, link.id)
        for link in network.links
        for end, own in ((link.source, link.source_interface), (link.target, link.target_interface))
        if end == node
    ]
    found = [link for own, link in ports if own and _is_same_interface(own, interface)]
    if len(found) > 1:
        raise InputError(f"both {found[0]} and {found[1]} are at {quoted(both)}")
    if found:
        return _link(found[0], names)
    if ports and all(own for own, _ in ports):
        return None
    raise InputError(
        f"the network does not say which link is at {quoted(both)}; give the links' table a column of "
        f"interfaces for each end, or add it to `history.names`, as in {{{quoted(both)}: [A, B]}}"
    )


def _is_same_interface(one: str, other: str) -> bool:
    """Logs shorten `TenGigE0/1` to `Te0/1`, and Junos writes `ae1.0` for `ae1`."""
    (kind, number), (other_kind, other_number) = (
        _KIND_AND_NUMBER.findall(name.casefold().replace(" ", "").removesuffix(".0"))[0]
        for name in (one, other)
    )
    short, long = sorted((kind, other_kind), key=len)
    return number == other_number and (short == long or (len(short) > 1 and long.startswith(short)))


def _is_known_link(text: str, names: RecordedNames) -> bool:
    name = names.meaning(text)
    return isinstance(name, tuple) or names.network.has_link_or_group(name)


def _link(name: LinkName, names: RecordedNames) -> _Part:
    network = names.network
    return _Part("fail", name, (network.scope(name), frozenset(network.directions(name))))


def _node_name(text: str, names: RecordedNames) -> str:
    return names.network.node_name(names.node(text))

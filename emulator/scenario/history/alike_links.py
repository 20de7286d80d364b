"""Names the ports of parallel links that are alike, where all that matters is which face each other."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from emulator.errors import InputError, quoted
from emulator.formats.history.counters.poll_rates import poll_times, port_rates
from emulator.formats.history.counters.polls import Polls
from emulator.formats.history.counters.true_times import Moments
from emulator.formats.history.port_clues import PortClue
from emulator.formats.history.syslog.lines import LoggedChange
from emulator.formats.text import counted
from emulator.network.interfaces import interface_named
from emulator.network.units import SECOND
from emulator.planning.arcs import Floats
from emulator.scenario.history.outage_ports import Ports
from emulator.scenario.history.port_names import EndFinder, LinkEnd, name_end, whole_ports
from emulator.scenario.history.traffic import RecordedNames
from emulator.scenario.names import NetworkNames
from emulator.scenario.notes import Notes

# Both ends report a failure within this, even if one has to wait for its hellos.
_TOGETHER = 60 * SECOND


@dataclass(eq=False)
class _AlikePort:
    """All that the files say of it, however they spell it."""

    clues: list[PortClue] = field(default_factory=list)
    polls: list[Polls] = field(default_factory=list)
    changes: list[LoggedChange] = field(default_factory=list)


def name_alike_ports(
    polls: list[Polls], changes: list[LoggedChange], names: RecordedNames, notes: Notes
) -> None:
    """Two ports face each other if they fail at the same times, or else if their traffic is alike."""
    links, finder, named = names.network.links, EndFinder(names), list[str]()
    by_group = defaultdict[tuple[int, ...], list[tuple[tuple[LinkEnd, ...], list[_AlikePort]]]](list)
    for ends, ports in _claims(_ports_in(polls, changes, names), finder, names).items():
        has_failed = any(port.changes for port in ports)
        settings = {_settings(names.network, end, has_failed) for end in ends}
        if len(ports) <= len(ends) and len(settings) == 1:
            by_group[tuple(end.link for end in ends)].append((ends, ports))
    for (ends, ports), *facing in by_group.values():
        placed = list(zip(ends, ports, strict=False))
        for far_ends, far_ports in facing:
            costs = np.zeros((len(ends), len(far_ports)))
            costs[: len(ports)] = _differences(ports, far_ports)
            placed += [
                (far_ends[at], far_ports[own]) for at, own in zip(*linear_sum_assignment(costs), strict=True)
            ]
        for end, port in placed:
            name_end(links, end, port.clues[0].interface)
            named.append(f"{quoted(str(port.clues[0]))} to {links[end.link].id}")
    notes.add(
        *counted("ports of parallel links that are alike, and so are joined to them in any order", named)
    )


def _ports_in(
    polls: list[Polls], changes: list[LoggedChange], names: RecordedNames
) -> list[tuple[int, _AlikePort]]:
    ports = defaultdict[tuple[int | None, Hashable], _AlikePort](_AlikePort)

    def port_of(clue: PortClue) -> _AlikePort:
        interface = interface_named(clue.interface)
        port = ports[names.host(clue.router), (interface.kind or interface.spelling, *interface[1:])]
        port.clues += [clue] * (clue not in port.clues)
        return port

    for one in polls:
        port_of(one.port).polls.append(one)
    for change in changes:
        port_of(change.port).changes.append(change)
    return [(node, port) for (node, _), port in ports.items() if node is not None and port.clues[0].interface]


def _claims(
    ports: list[tuple[int, _AlikePort]], finder: EndFinder, names: RecordedNames
) -> dict[tuple[LinkEnd, ...], list[_AlikePort]]:
    """For the free ends of several links to one neighbour, the ports that could be at any of them."""
    known, claims = Ports(names.network), defaultdict[tuple[LinkEnd, ...], list[_AlikePort]](list)
    for node, port in ports:
        name = port.clues[0].interface
        if not (
            names.link_at(node, name) or known.is_of_a_link(node, name) or interface_named(name).is_overlay
        ):
            found = next(filter(None, (finder.by_any(node, clue) for clue in port.clues)), [])
            ends = tuple(
                end for end in found if known.is_unnamed(*end) and not names.has_alias(end.link, node)
            )
            if len(ends) > 1 and len(set(map(finder.far_node, ends))) == 1:
                claims[ends].append(port)
    return {
        ends: whole_ports({port: port.clues[0].interface for port in rivals})
        for ends, rivals in claims.items()
    }


def _settings(network: NetworkNames, end: LinkEnd, has_failed: bool) -> tuple[object, ...]:
    """To count their traffic, it is enough that they share it equally."""
    ways = [network.links[end.link].facing(way) for way in (end.is_source, not end.is_source)]
    sharing = tuple((way.metric_or_cost, way.bandwidth, way.one_way) for way in ways)
    if not has_failed:
        return sharing
    groups = (name for name, members in network.groups.items() if end.link in dict(members))
    return *sharing, *((way.latency, way.loss) for way in ways), *groups


def _differences(ports: list[_AlikePort], others: list[_AlikePort]) -> Floats:
    """Each report that the other port echoes counts for more than any difference in their traffic."""

    def echoes(port: _AlikePort, other: _AlikePort) -> float:
        # Two that both fail, but never together, are not one link.
        total = -0.5 if port.changes and other.changes else 0.0
        for is_down in (True, False):
            own, far = ([one.at for one in end.changes if one.is_down == is_down] for end in (port, other))
            if own and far:
                nearest = np.array([abs(np.subtract(far, at)).min() for at in own])
                total += np.where(nearest < _TOGETHER, 3 - nearest / _TOGETHER, 0).sum()
        return total

    differences = -np.array([[echoes(port, other) for other in others] for port in ports])
    if all(port.polls for port in (*ports, *others)):
        with suppress(InputError):
            times = poll_times([one for port in (*ports, *others) for one in port.polls])
            own, far = (_shares(side, times) for side in (ports, others))
            differences += abs(own[:, None] - far).mean(axis=2)
    return differences


def _shares(ports: list[_AlikePort], times: Moments) -> Floats:
    """By port and interval, its part of their traffic both ways."""
    rates = np.array(
        [sum(port_rates(one, times, np.inf, Counter()).mean for one in port.polls) for port in ports]
    )
    shares: Floats = np.nan_to_num(rates / rates.sum(axis=0).clip(1), nan=1 / len(ports))
    return shares

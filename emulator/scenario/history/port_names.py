"""Names the ports that the network's file leaves unnamed, by what counters and syslog say of them.

A link-state database gives a link's ends by their addresses at best, but a router reports by interface.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, TypeVar

from emulator.errors import Caveat, quoted
from emulator.formats.history.port_clues import PortClue
from emulator.formats.text import counted
from emulator.network.interfaces import address_in, interface_named, is_interface
from emulator.network.topology import Link
from emulator.scenario.history.outage_ports import Ports
from emulator.scenario.history.traffic import RecordedNames
from emulator.scenario.notes import Notes

Rival = TypeVar("Rival")

JOINING = (
    "name each link's interfaces in the links' table, or the link of each port in `history.names`, "
    "as in {{{port}: {link}}}"
)


class LinkEnd(NamedTuple):
    """It is also the direction that leaves by it."""

    link: int
    is_source: bool

    @property
    def arc(self) -> int:
        return 2 * self.link + (not self.is_source)


class EndFinder:
    """The ends of links at which a port could be."""

    def __init__(self, names: RecordedNames) -> None:
        self._names, self._links = names, names.network.links
        self._lans = set(names.network.topology.lans)
        self.at = defaultdict[int, list[LinkEnd]](list)
        for index, link in enumerate(self._links):
            self.at[link.source].append(LinkEnd(index, True))
            self.at[link.target].append(LinkEnd(index, False))

    def far_node(self, end: LinkEnd) -> int:
        link = self._links[end.link]
        return link.target if end.is_source else link.source

    def by_any(self, node: int, clue: PortClue) -> list[LinkEnd]:
        """By the surest evidence that there is."""
        return self.by_address(node, clue) or self.by_neighbour(node, clue) or self.by_description(node, clue)

    def by_address(self, node: int, clue: PortClue) -> list[LinkEnd]:
        def fits(end: LinkEnd) -> bool:
            link = self._links[end.link]
            own, far = (link.source_address, link.target_address)[:: 1 if end.is_source else -1]
            return far == clue.far_address if far and clue.far_address else own == clue.address

        return list(filter(fits, self.at[node]))

    def by_neighbour(self, node: int, clue: PortClue) -> list[LinkEnd]:
        neighbour = self._names.host(clue.neighbour or clue.far_address)
        return [end for end in self.at[node] if neighbour != node and neighbour in self._reached_by(end)]

    def is_lan(self, node: int) -> bool:
        return node in self._lans

    def _reached_by(self, end: LinkEnd) -> list[int]:
        far = self.far_node(end)
        return [far, *map(self.far_node, self.at[far] if self.is_lan(far) else ())]

    def by_description(self, node: int, clue: PortClue) -> list[LinkEnd]:
        """It may give the link's id, or the neighbour and perhaps its port. It gives way to a stated one."""
        if clue.neighbour and not address_in(clue.neighbour):
            return []
        words = set(self._known_names.findall(text := clue.description.casefold()))
        if by_id := [end for end in self.at[node] if self._links[end.link].id.casefold() in words]:
            return by_id
        network = self._names.network
        ends = [end for end in self.at[node] if network.node_name(self.far_node(end)).casefold() in words]
        if len(set(map(self.far_node, ends))) > 1:
            return []
        ports = [interface_named(one) for one in re.split(r"[\s,;:()\[\]_]+", text) if is_interface(one)]

        def has_far_port(end: LinkEnd) -> bool:
            link = self._links[end.link]
            far = interface_named((link.target_interface if end.is_source else link.source_interface) or "")
            return any(one.number == far.number and one.is_same_kind(far) for one in ports)

        return list(filter(has_far_port, ends)) or ends

    @cached_property
    def _known_names(self) -> re.Pattern[str]:
        """A bare number could be anything, and an id such as `A-B` could be that of any link between them."""
        network = self._names.network
        names = [node.name for node in network.topology.nodes]
        names += [
            one.id for one in self._links if not one.id.startswith(f"{names[one.source]}-{names[one.target]}")
        ]
        spelled = (
            re.escape(name.casefold()) for name in sorted(names, key=len)[::-1] if not name.isdecimal()
        )
        return re.compile(rf"(?<![^\W_])(?:{'|'.join(spelled) or '(?!)'})(?![^\W_])")


def name_hosts(clues: list[PortClue], names: RecordedNames, notes: Notes) -> None:
    """OSPF knows a router only by its id, but a host whose ports have its addresses is that router."""
    owners, taken = defaultdict[str, set[int | None]](set), {names.host(clue.router) for clue in clues}
    for clue in clues:
        if clue.address and names.host(clue.router) is None:
            owners[clue.router].add(names.host(clue.address))
    found = {host: nodes - {None} for host, nodes in owners.items()}
    claims, known = Counter(node for nodes in found.values() for node in nodes), []
    for host, nodes in found.items():
        if len(nodes) == 1 and (node := nodes.pop()) is not None and node not in taken and claims[node] == 1:
            names.learn_host(host, node)
            known.append(f"{host} as {names.network.node_name(node)}")
    notes.add(*counted("routers that are known by their ports' addresses", known))


def name_ports(clues: Iterable[PortClue], names: RecordedNames, notes: Notes) -> None:
    """Gives the links of `names` the interfaces that can be told for certain."""
    finder = EndFinder(names)
    placed = [(node, one) for one in dict.fromkeys(clues) if (node := names.host(one.router)) is not None]
    evidence = {
        "addresses": finder.by_address,
        "neighbours": finder.by_neighbour,
        "descriptions": finder.by_description,
    }
    for what, find in evidence.items():
        if named := _named_by(find, placed, names):
            clue, link = named[0][0], names.network.links[named[0][1].link].id
            note = f"ports joined to links by their {what}: {len(named):,}"
            note += f", such as {quoted(str(clue))} to {link}"
            notes.add(note)
    # Those are the last. A description may be out of date, or a customer's, unless the far end agrees.
    ports = Ports(names.network)
    lone = [quoted(str(clue)) for clue, end in named if ports.is_unnamed(end.link, not end.is_source)]
    notes.add(*counted("ports whose link only their own description tells", lone, Caveat))


def _named_by(
    find: Callable[[int, PortClue], list[LinkEnd]], placed: list[tuple[int, PortClue]], names: RecordedNames
) -> list[tuple[PortClue, LinkEnd]]:
    ports, links = Ports(names.network), names.network.links
    claims = defaultdict[LinkEnd, list[PortClue]](list)
    for node, clue in placed:
        is_known = names.link_at(node, clue.interface) or ports.is_taken(node, clue.interface)
        if clue.interface and not is_known:
            free = [
                end
                for end in find(node, clue)
                if ports.is_unnamed(*end) and not names.has_alias(end.link, node)
            ]
            if len(free) == 1:
                claims[free[0]].append(clue)
    named = [(whole, end) for end, rivals in claims.items() if (whole := _only_port(rivals))]
    for clue, end in named:
        name_end(links, end, clue.interface)
    return named


def whole_ports(rivals: Mapping[Rival, str]) -> list[Rival]:
    """Of the ports of these names. A bundle's members and a port's sub-interfaces have its neighbour too."""
    interfaces = {port: interface_named(name) for port, name in rivals.items()}
    bundles = {port: one for port, one in interfaces.items() if one.kind == "bundleether"}
    whole = {one[:2] for one in interfaces.values() if not one.unit}
    return [port for port, one in (bundles or interfaces).items() if not (one.unit and one[:2] in whole)]


def _only_port(rivals: list[PortClue]) -> PortClue | None:
    """None if two different ports leave the link in doubt."""
    clues = whole_ports({clue: clue.interface for clue in rivals})
    first, *others = (interface_named(clue.interface) for clue in clues)
    return clues[0] if all(one[1:] == first[1:] and one.may_be_same_kind(first) for one in others) else None


def name_end(links: list[Link], end: LinkEnd, name: str) -> None:
    link = links[end.link]
    links[end.link] = (
        replace(link, source_interface=name) if end.is_source else replace(link, target_interface=name)
    )

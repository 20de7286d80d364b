"""The router, link or member of a bundle that a row of an outage log names."""

import re
from typing import NamedTuple

from emulator.errors import InputError, quoted
from emulator.formats.history.outages.rows import Subject
from emulator.formats.history.outages.verdicts import Cell
from emulator.formats.tables.columns import settled_by
from emulator.network.interfaces import is_interface
from emulator.scenario.history.outage_ports import Doubt, FailingPart, Ports
from emulator.scenario.history.traffic import RecordedNames
from emulator.scenario.names import LinkName

_BETWEEN_CIRCUITS = re.compile(r"[,;+&\n]| and | / ")
_FROM_AND_TO = re.compile(
    r"(?:from )?(.+?)(?: to | ?(?:[-=]*>|→) ?)(.+?)(?: direction)?(?:\W+only\)?)?", re.I
)
_DEVICE_AND_PORT = re.compile(r"([^\s:]+)(?::+| - | )(.+)")


class Found(NamedTuple):
    """`end` is the node that reports it, if the row says."""

    parts: tuple[FailingPart, ...]
    doubt: Doubt | None = None
    end: int | None = None
    interface: str = ""


_UNUSED = Found((), Doubt.UNUSED)


class PartFinder:
    def __init__(self, names: RecordedNames) -> None:
        self._names, self._network, self._ports = names, names.network, Ports(names.network)
        self._members = {
            member.id.casefold(): FailingPart.of_member(index, link, at)
            for index, link in enumerate(self._network.links)
            for at, member in enumerate(link.members)
            if member.id
        }
        unused = self._network.topology.unused
        self._unused_ids = {link.id.casefold() for link in unused if link.id}
        self._unused_ends = {frozenset((link.source.casefold(), link.target.casefold())) for link in unused}
        self._linked = {frozenset((link.source, link.target)) for link in self._network.links}

    def find(self, subject: Subject) -> Found:
        here, there = subject.source or subject.node, subject.target or subject.peer
        if subject.link and (not (here and there) or self._circuits(subject.link)):
            found, end = self._named(subject.link, links_first=True), self._names.host(here)
            return self._narrowed(found._replace(end=end, interface=subject.interface))
        if here and there:
            return self._between(here, there, subject)
        if here and subject.interface:
            return self._at_interface(here, subject.interface)
        if here or there:
            return self._named(here or there, links_first=False)
        raise InputError("the row does not say what went down or up")

    def in_direction(self, found: Found, cell: Cell) -> Found:
        """Only the way that the cell names, as in `Oslo to Bergen` or `Z to A`."""
        if "<" in cell.text and ">" in cell.text:
            return found
        part, said = found.parts[0], _FROM_AND_TO.fullmatch(cell.text)
        advice = f"or to fail both ways give {settled_by(cell.heading, 'ignore')}"
        if len(found.parts) > 1 or part.verb != "fail" or self._network.group(part.name):
            raise InputError(f"{cell.shown} can be played only for one whole link; write `both`, {advice}")
        links = {index for index, _ in self._network.members(part.name)}
        link = self._network.links[min(links)]
        own, by_letter = (link.source, link.target), {"a": link.source, "z": link.target, "b": link.target}
        ends = tuple(map(self._names.host, said.groups())) if said else ()
        if said and not {*ends} <= {*own} and (None in ends or not {*ends} & {*own}):
            ends = tuple(by_letter.get(re.sub(r"[ -]?end$", "", end.casefold())) for end in said.groups())
        here, there = map(self._network.node_name, own)
        if {*ends} != {*own}:
            example = f"`{here} to {there}` or `both` under `direction`"
            raise InputError(f"cannot tell which way {cell.shown} is; write {example}, {advice}")
        name: LinkName = (here, there) if ends == own else (there, here)
        if {index for index, _ in self._network.members(name)} != links:
            if not (by_id := link.id if ends == own else link.reverse_id):
                raise InputError(
                    f"{cell.shown} needs a `reverse id` for the parallel link {link.id}; add it, {advice}"
                )
            name = by_id
        return found._replace(parts=(part._replace(name=name, key=(part.key, ends), one_way=True),))

    def _narrowed(self, found: Found) -> Found:
        """A row may name a bundle, and the port of the member that failed."""
        if found.end is None or not found.interface or not any(part.verb == "fail" for part in found.parts):
            return found
        members = self._ports.members_at(found.end, found.interface)
        return found._replace(parts=members or found.parts)

    def _between(self, here: str, there: str, subject: Subject) -> Found:
        if self._is_only_unused(here, there):
            return _UNUSED
        end, port, at_port = self._node(here), f"{here}:{subject.interface}", None
        if subject.interface and (
            self._names.meaning(port) != port or self._ports.can_tell(end, subject.interface)
        ):
            at_port = self._at_interface(here, subject.interface)
            if at_port.doubt is not Doubt.OUTSIDE or self._names.host(there) is None:
                return at_port
        ends = self._network.node_name(end), self._network.node_name(self._node(there))
        links = [self._network.links[index] for index, _ in self._network.members(ends)]
        is_one_circuit = len(links) == 1 and not links[0].members
        if at_port or ((subject.link or subject.interface) and not is_one_circuit):
            name, key = (subject.interface, port) if subject.interface else (subject.link, subject.link)
            raise InputError(
                f"cannot tell which link between {ends[0]} and {ends[1]} is {quoted(name)}; name it in the "
                f"links' table or in `history.names`, as in {{{quoted(key)}: {links[0].id}}}"
            )
        return Found((self._link(ends),), None, end, subject.interface)

    def _named(self, text: str, links_first: bool) -> Found:
        """A node, circuits, a node and its interface, or two nodes with a dash or the like between."""
        node, circuits = self._names.host(text), self._circuits(text)
        if circuits and (links_first or node is None):
            return circuits
        if node is not None:
            return Found((FailingPart("crash", self._network.node_name(node), node),), None, node)
        if both := _DEVICE_AND_PORT.fullmatch(text):
            device, port = both[1], both[2].strip()
            if is_interface(port) and self._names.host(device) is not None and self._names.host(port) is None:
                return self._at_interface(device, port)
        name = self._network.link_named(str(self._names.meaning(text)), self._names.meaning)
        is_unused = isinstance(name, tuple) and self._is_only_unused(*name)
        return _UNUSED if is_unused else Found((self._link(name),))

    def _circuits(self, text: str) -> Found | None:
        """If the text is one or several ids or groups."""
        if found := self._circuit(self._names.meaning(text)):
            return found
        listed = [self._circuit(self._names.meaning(one.strip())) for one in _BETWEEN_CIRCUITS.split(text)]
        if not all(listed):
            return None
        parts = tuple(part for found in listed if found for part in found.parts)
        return Found(parts) if parts else _UNUSED

    def _circuit(self, name: LinkName) -> Found | None:
        if isinstance(name, tuple) or self._network.has_link_or_group(name):
            return Found((self._link(name),))
        if member := self._members.get(name.casefold()):
            return Found((member,))
        return _UNUSED if name.casefold() in self._unused_ids else None

    def _at_interface(self, device: str, name: str) -> Found:
        both = f"{device}:{name}"
        if (
            meant := self._names.link_at(self._names.host(device), name) or self._names.meaning(both)
        ) != both:
            found = self._circuit(meant) or Found((self._link(meant),))
            return found._replace(end=self._names.host(device), interface=name)
        node = self._node(device)
        return Found(*self._ports.at(node, name), node, name)

    def _is_only_unused(self, here: str, there: str) -> bool:
        """Whether the two have links, but none that carries anything."""
        names = frozenset(str(self._names.meaning(end)).casefold() for end in (here, there))
        if names not in self._unused_ends:
            return False
        return frozenset(map(self._names.host, (here, there))) not in self._linked

    def _node(self, text: str) -> int:
        return self._names.node(text) if (node := self._names.host(text)) is None else node

    def _link(self, name: LinkName) -> FailingPart:
        links = frozenset(link for link, _ in self._network.members(name))
        is_parallel = isinstance(name, tuple) and len(links) > 1
        return FailingPart("fail", name, (self._network.group(name), links), is_parallel)

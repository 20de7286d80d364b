"""What is plugged into each router's interfaces."""

from collections import defaultdict
from enum import Enum, auto
from typing import NamedTuple

from emulator.errors import InputError, quoted
from emulator.formats.networks.containerlab import BETWEEN_INTERFACES
from emulator.network.interfaces import Interface, interface_named
from emulator.network.topology import Link
from emulator.scenario.names import LinkName, NetworkNames


class FailingPart(NamedTuple):
    """What fails, as an event's verb and its value. `key` is equal however the log spells it."""

    verb: str
    name: LinkName
    key: object
    # Whether the name is that of two nodes with several links between them.
    is_parallel: bool = False
    # The indices of a bundle and of one of its members.
    member: tuple[int, int] | None = None
    one_way: bool = False

    @classmethod
    def of_link(cls, index: int, link: Link) -> "FailingPart":
        return cls("fail", link.id, (None, frozenset([index])))

    @classmethod
    def of_member(cls, index: int, link: Link, member: int) -> "FailingPart":
        return cls("degrade", link.id, (index, member), member=(index, member))


class Doubt(Enum):
    # A port that leads out of the network, as a customer's does.
    OUTSIDE = auto()
    # A link that the network's file lists as carrying nothing.
    UNUSED = auto()
    # A sub-interface of a link's port, which may or may not be the one that carries the link's traffic.
    SUB_INTERFACE = auto()


class _Port(NamedTuple):
    """`part` is None for a link that carries nothing."""

    name: str
    interface: Interface
    part: FailingPart | None
    link: int = -1


class Ports:
    def __init__(self, network: NetworkNames) -> None:
        self._network = network
        self._ports: defaultdict[int, list[_Port]] = defaultdict(list)
        self._with_unnamed: set[int] = set()
        self._unnamed_ends: set[tuple[int, bool]] = set()
        for index, link in enumerate(network.links):
            for node, side in ((link.source, "source_interface"), (link.target, "target_interface")):
                own = getattr(link, side) or _in_lab_id(link.id, network.node_name(node))
                self._add(node, own, FailingPart.of_link(index, link), index)
                if not own:
                    self._unnamed_ends.add((index, node == link.source))
                    self._with_unnamed.add(node)
                for at, member in enumerate(link.members):
                    if getattr(member, side) != own:
                        self._add(node, getattr(member, side), FailingPart.of_member(index, link, at), index)
        for unused in network.topology.unused:
            self._add(network.find_node(unused.source), unused.source_interface, None)
            self._add(network.find_node(unused.target), unused.target_interface, None)

    def can_tell(self, node: int, name: str) -> bool:
        """Whether the network names this port, or all of the node's."""
        return self.has_all_names(node) or self.is_of_a_link(node, name)

    def has_all_names(self, node: int) -> bool:
        return node not in self._with_unnamed

    def is_unnamed(self, link: int, at_source: bool) -> bool:
        return (link, at_source) in self._unnamed_ends

    def is_of_a_link(self, node: int, name: str) -> bool:
        """Or shares its port with one."""
        return bool(self._same_ports(node, interface_named(name)))

    def is_taken(self, node: int, name: str) -> bool:
        """Whether a link has this very interface, or the whole of its port."""
        interface = interface_named(name)
        return any(port.interface.unit in ("", interface.unit) for port in self._same_ports(node, interface))

    def links_at(self, node: int, name: str) -> set[int]:
        """On any part of its port."""
        return {port.link for port in self._same_ports(node, interface_named(name))}

    def carried_at(self, node: int, name: str) -> tuple[int, int | None] | None:
        """The link, and the member of it, whose traffic is all that this interface has."""
        interface = interface_named(name)
        same = self._same_ports(node, interface)
        exact = [
            (port.link, port.part) for port in same if port.part and port.interface.unit == interface.unit
        ]
        if len(exact) > 1:
            both = quoted(f"{self._network.node_name(node)}:{name}")
            raise InputError(f"both {exact[0][1].name} and {exact[1][1].name} are at {both}")
        return next(((link, part.member[1] if part.member else None) for link, part in exact), None)

    def members_at(self, node: int, name: str) -> tuple[FailingPart, ...]:
        ports = self._same_ports(node, interface_named(name))
        return tuple(port.part for port in ports if port.part and port.part.member)

    def at(self, node: int, name: str) -> tuple[tuple[FailingPart, ...], Doubt | None]:
        interface, both = interface_named(name), quoted(f"{self._network.node_name(node)}:{name}")
        same = self._same_ports(node, interface)
        self.carried_at(node, name)
        # A port takes its sub-interfaces down with it, but its unit 0 does not.
        is_port = not interface.unit and not name.endswith(".0")
        if hit := [port for port in same if is_port or port.interface.unit == interface.unit]:
            parts = tuple(port.part for port in hit if port.part)
            return parts, None if parts else Doubt.UNUSED
        if interface.is_internal:
            return (), Doubt.OUTSIDE
        if whole := tuple(port.part for port in same if port.part and not port.interface.unit):
            return whole, Doubt.SUB_INTERFACE
        advice = f"add it to `history.names`, as in {{{both}: [A, B]}}"
        if node in self._with_unnamed:
            raise InputError(
                f"the network does not say which link is at {both}; give the links' table a column of "
                f"interfaces for each end, or {advice}"
            )
        if not (same or self._is_another_port(node, interface)):
            known = ", ".join(port.name for port in self._ports[node][:12])
            raise InputError(
                f"of the node's links, none has the interface {both}, which may be another name for one of "
                f"{known}; {advice}"
            )
        return (), Doubt.OUTSIDE

    def _add(self, node: int | None, name: str | None, part: FailingPart | None, link: int = -1) -> None:
        if node is not None and name:
            self._ports[node].append(_Port(name, interface_named(name), part, link))

    def _same_ports(self, node: int, interface: Interface) -> list[_Port]:
        """Whatever their units."""
        ports = [port for port in self._ports[node] if port.interface.number == interface.number]
        return [port for port in ports if port.interface.is_same_kind(interface)] or [
            port for port in ports if port.interface.may_be_same_kind(interface)
        ]

    def _is_another_port(self, node: int, interface: Interface) -> bool:
        """An ifIndex or a placeholder may not be, nor an unknown spelling with a link's number."""
        own = [port.interface for port in self._ports[node]]
        if any(interface.number == one.number and not (interface.kind and one.kind) for one in own):
            return False
        return bool(interface.number) and (not _is_number(interface) or any(map(_is_number, own)))


def _is_number(interface: Interface) -> bool:
    return not interface.spelling and interface.number.isdecimal()


def _in_lab_id(link_id: str, node: str) -> str:
    """The id of a containerlab link is its two ends, each a node and its interface."""
    ends = (end.partition(":") for end in link_id.split(BETWEEN_INTERFACES))
    return next((interface for name, _, interface in ends if name.casefold() == node.casefold()), "")

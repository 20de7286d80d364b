"""Reads a router's routes for the measures and the record, in terms of channels and not of ports."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from emulator.engine.kernel.channel import Channel
from emulator.errors import quoted
from emulator.network.packet import Packet
from emulator.routers.interface import Router
from emulator.routers.port import Port

if TYPE_CHECKING:
    from emulator.engine.node.node import Node


class RouteReader:
    def __init__(self, node: "Node", kind: type[Router]) -> None:
        self._node, self._kind = node, kind
        self._listener: Callable[[int, int], None] | None = None
        self._told = 0

    def tell_of_revisions(self, listener: Callable[[int, int], None] | None) -> None:
        """It gets the node and the time, after each message, timer or signal that may have moved a route."""
        self._listener, self._told = listener, self._reroutings()

    def after_event(self) -> None:
        if self._listener is not None and (count := self._reroutings()) != self._told:
            self._told = count
            self._listener(self._node.index, self._node.now)

    def _reroutings(self) -> int:
        router = self._node.router
        count: int = (router.revision or 0) - router.rebalancings
        return count

    @property
    def revision(self) -> tuple[int, ...] | None:
        """Equal for as long as the next hops and estimates are. None if the router does not keep count."""
        node = self._node
        revision = node.router.revision
        return None if revision is None else (node.boots, revision, node.running, len(node.ports))

    @property
    def exit_count(self) -> int:
        return len(self._node.exits)

    def next_channels(self, destinations: range, now: int) -> list[int]:
        """The index of the preferred channel towards each destination, or -1."""
        node = self._node
        if not node.running:
            return [-1] * len(destinations)
        node.now = now
        indexes = {None: -1, **{port: channel.index for port, channel in node.exit_channels.items()}}
        with node.blaming:
            next_hop = node.router.next_hop
            ports = [None if d == node.index else next_hop(d) for d in destinations]
            for odd in set(ports) - indexes.keys():
                check_is_gone(odd)
            return [indexes.get(port, -1) for port in ports]

    def other_channels(self, destinations: range, now: int) -> list[tuple[int, Channel]]:
        """Destinations, with each channel that shares their packets with the preferred one."""
        node = self._node
        if not (node.running and self._kind.has_other_next_hops):
            return []
        node.now = now
        with node.blaming:
            others, channels = node.router.other_next_hops, node.exit_channels
            shared = [(d, port) for d in destinations if d != node.index for port in others(d)]
            for odd in {port for _, port in shared} - channels.keys():
                check_is_gone(odd)
            return [(d, channels[port]) for d, port in shared if port in channels]

    def shares(self, destinations: list[int], now: int) -> list[tuple[int, int, float]]:
        """Places among the destinations, each with a channel's index and its share of the packets."""
        node = self._node
        if not node.running:
            return []
        node.now = now
        with node.blaming:
            channels, shares_to = node.exit_channels, node.router.shares_to
            return [
                (place, channels[port].index, float(share))
                for place, destination in enumerate(destinations)
                if destination != node.index
                for port, share in shares_to(destination)
            ]

    def hashed_channel(self, packet: Packet) -> int:
        """The index of the one that all packets of this conversation take, or -1 if they share several."""
        with self._node.blaming:
            port = self._node.router.hashed_exit(packet)
            return -1 if port is None else self._node.exit_channels[port].index

    def estimates(self, now: int) -> dict[int, NDArray[np.float64]]:
        """The router's table, by exit channel; empty if it keeps none or has crashed."""
        node = self._node
        if not node.running:
            return {}
        node.now, count = now, node.endpoint_count
        table = {}
        with node.blaming:
            for port in node.exits:
                if (row := node.router.estimates(port)) is not None:
                    wanted = row[:count] if len(row) == node.node_count else row
                    table[node.channels[port].index] = np.array(wanted, np.float64).reshape(count)
        return table

    def prices(self) -> dict[int, float]:
        """What the router adds to each exit channel's cost because of load, if it prices them."""
        node = self._node
        if not (node.running and self._kind.prices_load):
            return {}
        with node.blaming:
            return {node.channels[port].index: float(node.router.load_price(port)) for port in node.exits}


def check_is_gone(choice: object) -> None:
    """Of a choice that is not an exit: a router may name one that has only just gone."""
    if not (isinstance(choice, Port) and choice.is_gone):
        is_inbound = isinstance(choice, Port) and not choice.is_exit
        why = ", as its link only leads here (see `is_exit`)" if is_inbound else ""
        raise ValueError(f"chose {quoted(choice)}, which is not one of this node's `exits`{why}")

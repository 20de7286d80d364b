"""The packets that a router has asked its node to `HOLD`, until it releases them."""

from collections import deque
from typing import TYPE_CHECKING, Final

from emulator.engine.control_budget import ControlBudget
from emulator.network.packet import Packet
from emulator.network.units import SECOND
from emulator.routers.port import Port

if TYPE_CHECKING:
    from emulator.engine.node.node import Node

HOLD_BUFFER: Final = 1_000
# For this long, released packets wait for room in a queue rather than overflow it.
RELEASE_PATIENCE: Final = 1 * SECOND


class HeldPackets:
    def __init__(self, node: "Node", budget: ControlBudget) -> None:
        self._node, self._budget = node, budget
        self._by_destination: dict[int, deque[tuple[Packet, Port | None]]] = {}
        self._count = 0

    @property
    def has_room(self) -> bool:
        return self._count < HOLD_BUFFER

    def add(self, packet: Packet, came_by: Port | None) -> None:
        self._by_destination.setdefault(packet.destination, deque()).append((packet, came_by))
        self._count += packet.weight

    def packets(self) -> list[Packet]:
        return [packet for waiting in self._by_destination.values() for packet, _ in waiting]

    def clear(self) -> None:
        self._by_destination.clear()
        self._count = 0

    def release(self, destination: int | None) -> None:
        if not self._by_destination:
            return
        node = self._node
        for held_for in list(self._by_destination) if destination is None else [destination]:
            if held_for in self._by_destination:
                self._budget.spend(node.now)
                node.schedule(node.now, self._offer, held_for, node.now + RELEASE_PATIENCE)

    def _offer(self, destination: int, patient_until: int) -> None:
        node, waiting = self._node, self._by_destination.pop(destination, deque())
        while waiting:
            packet, came_by = waiting[0]
            decision, now = node.decide(packet, came_by), node.now
            channel = node.exit_channels.get(decision)
            if channel and now < patient_until and (room_at := channel.queue.half_empty_at(now)) > now:
                self._by_destination.setdefault(destination, deque()).extend(waiting)
                node.schedule(min(room_at, patient_until), self._offer, destination, patient_until)
                return
            waiting.popleft()
            self._count -= packet.weight
            node.carry_out(decision, packet, came_by)

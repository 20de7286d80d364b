"""Boyan and Littman's node: passing packets leave in order, one service gap apart."""

from math import inf
from typing import TYPE_CHECKING

from emulator.engine.kernel.sampled_queue import SampledQueue
from emulator.engine.measures.monitor import Monitor
from emulator.network.packet import QUEUE_FULL, REFERENCE_SIZE, Packet
from emulator.network.streams import stream
from emulator.network.topology import DEEP_QUEUE, Link
from emulator.network.units import LONG_AGO, MS, SECOND
from emulator.routers.port import Port

if TYPE_CHECKING:
    from emulator.engine.node.node import Node


class ServiceQueue:
    def __init__(self, node: "Node", rate: float, places: float, monitor: Monitor) -> None:
        self.gap = SECOND / rate
        self._node, self._places, self._monitor = node, places, monitor
        self._sampled: SampledQueue | None = None
        self._waiting = 0
        self._next_service = self._served_until = LONG_AGO
        self.port = Port(node, -1, Link("", node.index, node.index, 0, 8 * REFERENCE_SIZE * rate), True)
        self.port.congested_past_ns = round(min(places, DEEP_QUEUE) * self.gap / 2)

    def expect_samples(self, seed: int) -> None:
        if self.gap:
            draw = stream(seed, "node", self._node.name).random
            self._sampled = SampledQueue(self._places, inf, draw)
            self._sampled.set_speed(0.0, self.gap, 0.0, 0)

    def admit(self, packet: Packet, came_by: Port) -> None:
        node, queue = self._node, self._sampled
        now, port = node.now, self.port
        port.offered += REFERENCE_SIZE * packet.weight
        port.is_sampled = queue is not None and (packet.weight > 1 or queue.slack > 0)
        if queue is not None and port.is_sampled:
            self._next_service = now + queue.admit(packet, self._next_service - now, now)
            port.refused += REFERENCE_SIZE * queue.refused
            if queue.refused and not self._monitor.thin(packet, queue.refused, QUEUE_FULL, now, node.index):
                return
            if queue.hidden_wait is not None:
                packet.hide_wait(queue.hidden_wait)
            leaves = self._served_until = max(now + queue.delay, self._served_until)
        else:
            leaves = max(now, self._next_service)
            if leaves > now and self._waiting >= self._places:
                port.refused += REFERENCE_SIZE
                self._monitor.drop(packet, QUEUE_FULL, now, node.index)
                return
            self._next_service = leaves + round(self.gap)
        port.sent, port.waited = port.sent + 1, port.waited + (leaves - now) / MS
        port.busy_until_ns = self._next_service
        self._waiting += 1
        node.schedule(leaves, self._serve, packet, came_by)

    def _serve(self, packet: Packet, came_by: Port) -> None:
        self._waiting -= 1
        self._node.carry_out(self._node.decide(packet, came_by), packet, came_by)

    def clear(self) -> None:
        if self._sampled:
            self._sampled.empty()
        self._waiting, self._next_service, self._served_until = 0, LONG_AGO, LONG_AGO
        self.port.busy_until_ns = LONG_AGO

    def skip(self, length: int) -> None:
        self._next_service += length
        self._served_until += length
        self.port.busy_until_ns = self._next_service
        if self._sampled:
            self._sampled.skip(length)

    def wait(self, now: int) -> int:
        return max(self._next_service - now, 0)

    @property
    def has_rough_loss(self) -> bool:
        return self._sampled is not None and self._sampled.is_rough

    @property
    def object_time(self) -> float:
        """How long it takes to serve a packet object."""
        return max(self.gap, self._sampled.object_time if self._sampled else 0.0)

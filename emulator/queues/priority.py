"""Strict priority among the classes."""

from math import inf

from emulator.network.packet import Packet
from emulator.planning.sharing import RateRule
from emulator.queues.interface import Discipline, PacketQueue


class Priority(Discipline):
    """A class is served only while all those before it are empty. A packet that has begun is finished."""

    def start(self) -> None:
        self._queues = [PacketQueue() for _ in self.weights]

    def as_rates(self) -> RateRule:
        return RateRule(quanta=(inf,) * len(self.weights))

    def enqueue(self, packet: Packet, now: float) -> None:
        self.tail_drop(self._queues[packet.traffic_class], packet)

    def dequeue(self, now: float) -> Packet | None:
        for queue in self._queues:
            if queue.count:
                return queue.pop()
        return None

"""First in, first out. The engine has a quicker way to the same result, as no packet can overtake."""

from emulator.network.packet import Packet
from emulator.planning.sharing import RateRule
from emulator.queues.interface import Discipline, PacketQueue


class Fifo(Discipline):
    """One queue for all classes, which drops what finds it full."""

    def start(self) -> None:
        self.queue = PacketQueue()

    def as_rates(self) -> RateRule:
        return RateRule()

    def enqueue(self, packet: Packet, now: float) -> None:
        self.tail_drop(self.queue, packet)

    def dequeue(self, now: float) -> Packet | None:
        return self.queue.pop()

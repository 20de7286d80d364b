"""Deficit round robin (Shreedhar and Varghese, 1995)."""

from pydantic import Field

from emulator.network.packet import Packet
from emulator.network.strict import StrictModel
from emulator.planning.sharing import RateRule
from emulator.queues.interface import Discipline, PacketQueue
from emulator.queues.rounds import Round


class DrrSettings(StrictModel):
    quantum: int = Field(1_500, ge=64, le=2**24, description="bytes a round for the class of least weight")


class _ClassQueue(PacketQueue):
    __slots__ = ("deficit", "quantum")

    def __init__(self, quantum: float) -> None:
        PacketQueue.__init__(self)
        self.quantum, self.deficit = quantum, 0.0


class Drr(Discipline):
    """Classes that have packets waiting share the link's bytes by their weights."""

    Settings = DrrSettings

    def start(self) -> None:
        quantum = self.settings.quantum / min(self.weights)
        self._queues = [_ClassQueue(weight * quantum) for weight in self.weights]
        self._active = Round()
        # The one whose turn it is, which is not in the list.
        self._served: _ClassQueue | None = None

    def as_rates(self) -> RateRule:
        return RateRule(quanta=tuple([queue.quantum for queue in self._queues]))

    def enqueue(self, packet: Packet, now: float) -> None:
        queue = self._queues[packet.traffic_class]
        if self.tail_drop(queue, packet) and queue.count == 1:
            self._active.append(queue)

    def dequeue(self, now: float) -> Packet | None:
        queue = self._served
        while queue is None or queue.head.size > queue.deficit:
            if queue is not None:
                self._active.append(queue)
            elif self._active.first is None:
                return None
            queue = self._served = self._active.first
            self._active.remove_first(queue)
            queue.deficit += queue.quantum
        queue.deficit -= queue.head.size
        if queue.count == 1:
            queue.deficit, self._served = 0.0, None
        return queue.pop()

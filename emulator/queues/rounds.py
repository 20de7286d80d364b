"""A list of queues that take turns, linked through their `next`."""

from typing import Any

from emulator.queues.interface import PacketQueue


class Round:
    __slots__ = ("_last", "first")

    def __init__(self) -> None:
        self.first: Any = None
        self._last: PacketQueue | None = None

    def append(self, queue: PacketQueue) -> None:
        if self.first is None or self._last is None:
            self.first = queue
        else:
            self._last.next = queue
        self._last = queue

    def remove_first(self, queue: PacketQueue) -> None:
        self.first, queue.next = queue.next, None

"""Events, and a heap of them that compiles to comparisons of machine integers, as `heapq` does not."""

from collections.abc import Callable
from typing import Any

Handler = Callable[[Any, Any], None]


class Pending:
    """An event in an inbox. At `time`, `handler(item, port)` is called."""

    __slots__ = ("handler", "is_booked", "item", "order", "port", "time")

    def __init__(self, time: int, order: int, handler: Handler, item: Any, port: Any) -> None:
        self.time = time
        self.order = order
        self.handler = handler
        self.item = item
        self.port = port
        # Whether the calendar knows of it.
        self.is_booked = False


def push(heap: list[Pending], event: Pending) -> None:
    place, time = len(heap), event.time
    heap.append(event)
    while place:
        above = (place - 1) >> 1
        parent = heap[above]
        if parent.time < time or (parent.time == time and parent.order < event.order):
            return
        heap[place], heap[above], place = parent, event, above


def drop_first(heap: list[Pending]) -> None:
    last = heap.pop()
    size, place, below, time = len(heap), 0, 1, last.time
    while below < size:
        child = heap[below]
        if below + 1 < size:
            other = heap[below + 1]
            if other.time < child.time or (other.time == child.time and other.order < child.order):
                child, below = other, below + 1
        if time < child.time or (time == child.time and last.order < child.order):
            break
        heap[place], place, below = child, below, 2 * below + 1
    if size:
        heap[place] = last

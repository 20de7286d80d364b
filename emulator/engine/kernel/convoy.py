# cython: nonecheck=False
"""Things on their way to one node. They arrive in order, so only the first need be in its inbox."""

from typing import Any

from emulator.engine.kernel.calendar import Handler, Inbox, InboxEntry, Receiver
from emulator.engine.kernel.heap import Heap
from emulator.network.packet import Carried


class Calling(Receiver):
    __slots__ = ("_handler",)

    def __init__(self, handler: Handler) -> None:
        self._handler = handler

    def receive(self, item: Any, came_by: Any) -> None:
        self._handler(item, came_by)


class Convoy(InboxEntry):
    """A list that is linked through its items, so a hop allocates nothing."""

    __slots__ = ("_first", "_inbox", "_last", "_overtaking", "_port", "_receiver")

    def __init__(self, inbox: Inbox, receiver: Receiver, port: object) -> None:
        self._inbox, self._receiver, self._port = inbox, receiver, port
        self._first: Carried | None = None
        self._last: Carried | None = None
        # For those that will arrive before its last, as after a latency has fallen.
        self._overtaking: Convoy | None = None

    def put(self, item: Carried, due: int, order: int) -> None:
        item.due, item.order = due, order
        convoy, last = self, self._last
        while last is not None and (due < last.due or (due == last.due and order < last.order)):
            if convoy._overtaking is None:
                convoy._overtaking = Convoy(self._inbox, self._receiver, self._port)
            convoy = convoy._overtaking
            last = convoy._last
        convoy._last = item
        if last is None:
            convoy._first = item
            self._inbox.enter(convoy, due, order)
        else:
            last.behind = item

    def happen(self, heap: Heap) -> None:
        item = self._first
        assert item is not None
        self._first = following = item.behind
        if following is None:
            self._last = None
            heap.remove(self.number)
        else:
            item.behind = None
            heap.change(self.number, following.due, following.order)
        self._receiver.receive(item, self._port)

    def items(self) -> list[Any]:
        items, item = [], self._first
        while item is not None:
            items.append(item)
            item = item.behind
        return items

    def delay(self, length: int) -> None:
        for item in self.items():
            item.due += length

    def take_all(self) -> list[Any]:
        """Only while the task sleeps."""
        taken = self.items()
        for item in taken:
            item.behind = None
        if taken:
            self._first = self._last = None
            self._inbox.take_out(self)
        return taken if self._overtaking is None else taken + self._overtaking.take_all()

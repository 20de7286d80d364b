"""Time and order. Knows nothing of routing.

Nothing one node does at time t reaches another before t plus the latency between them. So the node with the
earliest pending event, at t, may run up to t plus its own least incoming latency, its lookahead, without
hearing from anyone. That stretch is its turn, and costs one waking.

Every node sees its events in the order (time, origin, the origin's counter), however the turns fall.
That order decides results: changing it changes every digest.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import copy_context
from typing import Any, Final

from emulator.engine.kernel.heap import Heap
from emulator.engine.kernel.wakeup import Wakeup
from emulator.network.units import NEVER

Handler = Callable[[Any, Any], None]

_AWAKE: Final = -(2**61)
_COUNTER_BITS: Final = 40
# Origins are FAULTS, then the nodes by index, then the traffic entries, and last of all OUTSIDE.
FAULTS: Final = -1
OUTSIDE: Final = 2**22


class Receiver:
    __slots__ = ()

    def receive(self, item: Any, came_by: Any) -> None:
        raise NotImplementedError


class LocalTime(Receiver):
    """A task's own time, in ns. Between pauses, each task is at a different one."""

    __slots__ = ("now",)

    def __init__(self) -> None:
        self.now = 0


def first_order(origin: int) -> int:
    return origin * (1 << _COUNTER_BITS)


class InboxEntry:
    """`number` is its own in the inbox's heap."""

    __slots__ = ("number",)

    def __init__(self) -> None:
        self.number = 0

    def happen(self, heap: Heap) -> None:
        """It is first in the heap, and must leave it or move to a later time."""
        raise NotImplementedError

    def items(self) -> list[Any]:
        raise NotImplementedError

    def delay(self, length: int) -> None:
        """The heap has already moved it."""


class Pending(InboxEntry):
    """A single event, which calls `handler(item, port)`."""

    __slots__ = ("handler", "item", "order", "port")

    def __init__(self, order: int, handler: Handler, item: Any, port: Any) -> None:
        self.order = order
        self.handler = handler
        self.item = item
        self.port = port

    def happen(self, heap: Heap) -> None:
        heap.remove(self.number)
        self.handler(self.item, self.port)

    def items(self) -> list[Any]:
        return [self.item]


class Inbox(Wakeup):
    """One task's events, earliest first. Awaiting it sleeps until some of them are safe to handle."""

    __slots__ = ("_agenda", "due", "heap", "horizon", "index", "lookahead")

    def __init__(self, agenda: Heap) -> None:
        Wakeup.__init__(self)
        self._agenda = agenda
        self.index = agenda.add(self, NEVER, agenda.size)
        self.heap = Heap()
        self.due = _AWAKE
        self.lookahead = NEVER
        # When the task wakes, the events before this are safe to handle.
        self.horizon = 0

    def put(self, time: int, order: int, handler: Handler, item: Any, port: Any) -> None:
        self.enter(Pending(order, handler, item, port), time, order)

    def enter(self, entry: InboxEntry, time: int, order: int) -> None:
        entry.number = self.heap.add(entry, time, order)
        if time < self.due:
            self.book()

    def handle_due(self, clock: LocalTime) -> None:
        heap = self.heap
        while (time := heap.first_time) < self.horizon:
            clock.now = time
            entry: InboxEntry = heap.first()
            entry.happen(heap)

    def __await__(self) -> Any:
        self.book()
        return self.sleep()

    def book(self) -> None:
        """Tells the calendar when its first event is. Tasks that are due at once wake by their indexes."""
        self.due = self.heap.first_time
        self._agenda.change(self.index, self.due, self.index)

    def entries(self) -> list[InboxEntry]:
        return [entry for entry in self.heap.members if entry is not None]

    def items(self) -> list[Any]:
        return [item for entry in self.entries() for item in entry.items()]

    def withdraw(self, origin: int) -> list[Any]:
        """Takes out the single events that one origin has put here. Only while the task sleeps."""
        items = []
        for entry in self.entries():
            if isinstance(entry, Pending) and entry.order >> _COUNTER_BITS == origin:
                self.heap.remove(entry.number)
                items.append(entry.item)
        self.book()
        return items


class Calendar:
    def __init__(self, lookaheads: list[int], longest_turn: int = NEVER) -> None:
        self.now = 0
        # The one context of the inboxes' tasks.
        self.context = copy_context()
        self._agenda = Heap()
        self._longest_turn = longest_turn
        self.inboxes = [Inbox(self._agenda) for _ in lookaheads]
        self.set_lookaheads(lookaheads)

    def next_event_at(self) -> int:
        """Only while all the tasks sleep, as for the two methods below."""
        return self._agenda.first_time

    def start_over(self, now: int) -> None:
        """Forget every event. No convoy that is under way may be used again."""
        self.now = now
        for inbox in self.inboxes:
            inbox.heap = Heap()
            inbox.book()

    def skip(self, length: int) -> None:
        """Move time and every event on, as if all had stood still."""
        self.now += length
        for inbox in self.inboxes:
            inbox.heap.delay_all(length)
            for entry in inbox.entries():
                entry.delay(length)
            inbox.book()

    def set_lookaheads(self, lookaheads: list[int]) -> None:
        for inbox, lookahead in zip(self.inboxes, lookaheads, strict=True):
            inbox.lookahead = min(lookahead, self._longest_turn)

    def run_until(self, stop: int) -> Awaitable[None]:
        """Run every event before `stop`."""
        loop = asyncio.get_running_loop()
        # One task cannot resume another, so a callback does. It runs before this task goes on.
        loop.call_soon(self._wake_until, stop, context=self.context)
        return asyncio.sleep(0)

    def _wake_until(self, stop: int) -> None:
        agenda = self._agenda
        while (due := agenda.first_time) < stop:
            inbox: Inbox = agenda.first()
            inbox.horizon, inbox.due = min(due + inbox.lookahead, stop), _AWAKE
            inbox.wake()
            if inbox.due == _AWAKE:
                # It never went back to sleep, so its task has failed or is cancelled.
                break
        self.now = stop

# cython: nonecheck=False
"""Time and order. Knows nothing of routing.

Nothing one node does at time t reaches another before t plus the latency between them. So the node with the
earliest pending event may run on until a neighbour could first have sent it something. That stretch is its
turn, and costs one waking. This is the conservative rule of Chandy and Misra (1979).

Every node sees its events in the order (time, origin, the origin's counter), however the turns fall.
That order decides results: changing it changes every digest.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextvars import copy_context
from operator import itemgetter
from typing import Any, Final

from emulator.engine.kernel.heap import Heap
from emulator.engine.kernel.wakeup import Wakeup
from emulator.network.units import LONG_AGO, NEVER

Handler = Callable[[Any, Any], None]

_AWAKE: Final = -(2**61)
_COUNTER_BITS: Final = 40
# Origins are FAULTS, DEPARTURES, the nodes by index, the traffic entries, and last of all OUTSIDE.
FAULTS: Final = -2
DEPARTURES: Final = -1
OUTSIDE: Final = 2**22
# Asking more of a node's neighbours than this would cost more than a longer turn saves.
_MOST_SENDERS: Final = 8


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


class _Sender:
    """The inbox of a node that can send here, and the next such node, which is no nearer."""

    __slots__ = ("inbox", "latency", "next")

    def __init__(self, inbox: "Inbox", latency: int, following: "_Sender | None") -> None:
        self.inbox, self.latency, self.next = inbox, latency, following


class Inbox(Wakeup):
    """One task's events, earliest first. Awaiting it sleeps until some of them are safe to handle."""

    __slots__ = ("_agenda", "_longest_turn", "_nearest", "due", "heap", "horizon", "index", "lookahead")

    def __init__(self, agenda: Heap) -> None:
        Wakeup.__init__(self)
        self._agenda = agenda
        self.index = agenda.add(self, NEVER, agenda.size)
        self.heap = Heap()
        self.due = _AWAKE
        # The events before this are safe to handle, as no more of them can come.
        self.horizon = LONG_AGO
        self.listen_to([], NEVER)

    def listen_to(self, senders: list[tuple[int, "Inbox"]], longest_turn: int) -> None:
        """Each is the least latency from a node, and that node's inbox."""
        senders.sort(key=itemgetter(0))
        self.lookahead = senders[0][0] if senders else NEVER
        if len(senders) > _MOST_SENDERS:
            longest_turn = min(longest_turn, senders[_MOST_SENDERS][0])
        self._longest_turn = longest_turn
        self._nearest: _Sender | None = None
        for latency, inbox in reversed(senders[:_MOST_SENDERS]):
            self._nearest = _Sender(inbox, latency, self._nearest)

    def take_turn(self, stop: int) -> None:
        """No task may be due before this one, so none can be sent anything before its own lookahead."""
        due, sender = self.due, self._nearest
        horizon = min(due + self._longest_turn, stop)
        while sender is not None and due + sender.latency < horizon:
            other = sender.inbox
            acts_at = max(other.horizon, min(other.due, due + other.lookahead))
            horizon, sender = min(horizon, acts_at + sender.latency), sender.next
        self.horizon, self.due = horizon, _AWAKE
        self.wake()

    def put(self, time: int, order: int, handler: Handler, item: Any, port: Any) -> None:
        self.enter(Pending(order, handler, item, port), time, order)

    def enter(self, entry: InboxEntry, time: int, order: int) -> None:
        entry.number = self.heap.add(entry, time, order)
        if time < self.due:
            self.book()

    def take_out(self, entry: InboxEntry) -> None:
        """Only while the task sleeps."""
        self.heap.remove(entry.number)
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
    def __init__(self, count: int, longest_turn: int = NEVER) -> None:
        self.now = 0
        # The one context of the inboxes' tasks.
        self.context = copy_context()
        self._agenda = Heap()
        self._longest_turn = longest_turn
        self.inboxes = [Inbox(self._agenda) for _ in range(count)]

    def next_event_at(self) -> int:
        """Only while all the tasks sleep, as for the two methods below."""
        return self._agenda.first_time

    def start_over(self, now: int) -> None:
        """Forget every event. No convoy that is under way may be used again."""
        self.now = now
        for inbox in self.inboxes:
            inbox.heap, inbox.horizon = Heap(), LONG_AGO
            inbox.book()

    def skip(self, length: int) -> None:
        """Move time and every event on, as if all had stood still."""
        self.now += length
        for inbox in self.inboxes:
            inbox.heap.delay_all(length)
            for entry in inbox.entries():
                entry.delay(length)
            inbox.book()

    def set_latencies(self, arcs: Iterable[tuple[int, int, int]]) -> None:
        """From a node, to a node, and the least time that anything takes that way. No others may send."""
        senders: list[list[tuple[int, Inbox]]] = [[] for _ in self.inboxes]
        for source, target, latency in arcs:
            senders[target].append((latency, self.inboxes[source]))
        for inbox, its_senders in zip(self.inboxes, senders, strict=True):
            inbox.listen_to(its_senders, self._longest_turn)

    def run_until(self, stop: int) -> Awaitable[None]:
        """Run every event before `stop`."""
        loop = asyncio.get_running_loop()
        # One task cannot resume another, so a callback does. It runs before this task goes on.
        loop.call_soon(self._wake_until, stop, context=self.context)
        return asyncio.sleep(0)

    def _wake_until(self, stop: int) -> None:
        agenda = self._agenda
        while agenda.first_time < stop:
            inbox: Inbox = agenda.first()
            inbox.take_turn(stop)
            if inbox.due == _AWAKE:
                # It never went back to sleep, so its task has failed or is cancelled.
                break
        self.now = stop

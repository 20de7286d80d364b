"""Time and order. Knows nothing of routing.

Nothing one node does at time t reaches another before t plus the latency between them. So once the
earliest pending event is at t, each node may run up to t plus its own least incoming latency, its
lookahead, without hearing from anyone. A window wakes each node that has such work once.

Every node sees its events in the order (time, origin, the origin's counter), however the windows fall.
That order decides results: changing it changes every digest.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import copy_context
from heapq import heapify, heappop, heappush
from operator import attrgetter
from typing import Any, Final, NamedTuple

from emulator.engine.kernel.wakeup import Wakeup
from emulator.network.units import NEVER

_AWAKE: Final = -(2**61)
# Compiled code finds a `Final` name without a look-up.
_push: Final = heappush
_pop: Final = heappop
_COUNTER_BITS: Final = 40
_WIDEST_SLOT: Final = 10_000_000
# Origins are FAULTS, then the nodes by index, then the traffic entries.
FAULTS: Final = -1

Handler = Callable[[Any, Any], None]
# The fields of `Pending`, as a plain tuple because millions are made.
_Event = tuple[Any, ...]


class Pending(NamedTuple):
    """An event that was taken out of an inbox. At `time`, `handler(item, port)` was to be called."""

    time: int
    order: int
    handler: Handler
    item: Any
    port: Any


class LocalTime:
    """A task's own time, in ns. Within a window, each task is at a different one."""

    __slots__ = ("now",)

    def __init__(self) -> None:
        self.now = 0


def first_order(origin: int) -> int:
    return origin << _COUNTER_BITS


class _Agenda(dict[int, list["Inbox"]]):
    """The sleeping inboxes by the slot of time in which they are due. Some may have moved on since."""

    def __init__(self) -> None:
        self.slots = [NEVER]

    def __missing__(self, slot: int) -> list["Inbox"]:
        heappush(self.slots, slot)
        booked = self[slot] = []
        return booked


class Inbox(Wakeup):
    """One task's events, earliest first. Awaiting it sleeps until some of them are safe to handle."""

    __slots__ = ("_agenda", "_due", "_events", "_horizon", "_lookahead", "_slot_width", "index")

    def __init__(self, agenda: _Agenda, slot_width: int, index: int) -> None:
        super().__init__()
        self.index = index
        self._agenda = agenda
        self._slot_width = slot_width
        self._events: list[_Event] = []
        self._due = _AWAKE
        self._lookahead = NEVER
        # When the task wakes, the events before this are safe to handle.
        self._horizon = 0

    def put(self, time: int, order: int, handler: Handler, item: Any, port: Any) -> None:
        _push(self._events, (time, order, handler, item, port))
        if time < self._due:
            self._due = time
            self._agenda[time // self._slot_width].append(self)

    def handle_due(self, clock: LocalTime) -> None:
        events, horizon = self._events, self._horizon
        time: int
        while events and (time := events[0][0]) < horizon:
            event = _pop(events)
            clock.now = time
            event[2](event[3], event[4])

    def __await__(self) -> Any:
        if self._events:
            self._due = due = self._events[0][0]
            self._agenda[due // self._slot_width].append(self)
        else:
            self._due = NEVER
        return iter(self.yielded)

    def items(self) -> list[object]:
        return [item for _, _, _, item, _ in self._events]

    def withdraw(self, origin: int, is_unwanted: Callable[[Pending], bool] = bool) -> list[Pending]:
        """Takes out the events that one origin has put here, or some of them. Only between windows."""
        kept: list[_Event] = []
        withdrawn: list[Pending] = []
        for event in self._events:
            if event[1] >> _COUNTER_BITS == origin and is_unwanted(pending := Pending(*event)):
                withdrawn.append(pending)
            else:
                kept.append(event)
        self._events = kept
        heapify(kept)
        return withdrawn


class Calendar:
    def __init__(self, lookaheads: list[int], widest_window: int = NEVER) -> None:
        self.now = 0
        # The one context of the inboxes' tasks.
        self.context = copy_context()
        self._agenda = _Agenda()
        self._widest_window = widest_window
        # For tasks that share memory: those due at one instant run by their numbers.
        self.wakes_in_order = False
        # The width of a slot affects only speed. The lower quartile of the lookaheads is used, and not the
        # least, so that a few short links do not make every window short.
        self._slot_width = min(sorted(lookaheads)[len(lookaheads) // 4], widest_window, _WIDEST_SLOT)
        self.inboxes = [Inbox(self._agenda, self._slot_width, index) for index in range(len(lookaheads))]
        self.set_lookaheads(lookaheads)

    def next_event_at(self) -> int:
        return min([inbox._events[0][0] for inbox in self.inboxes if inbox._events], default=NEVER)

    def start_over(self, now: int) -> None:
        """Forget every event. Only while all the tasks sleep."""
        self.now = now
        self._agenda.clear()
        self._agenda.slots[:] = [NEVER]
        for inbox in self.inboxes:
            inbox._events.clear()
            inbox._due = NEVER

    def skip(self, length: int) -> None:
        """Move time and every event on, as if all had stood still. Only while all the tasks sleep."""
        events = [inbox._events.copy() for inbox in self.inboxes]
        self.start_over(self.now + length)
        for inbox, pending in zip(self.inboxes, events, strict=True):
            for time, order, handler, item, port in pending:
                inbox.put(time + length, order, handler, item, port)

    def set_lookaheads(self, lookaheads: list[int]) -> None:
        for inbox, lookahead in zip(self.inboxes, lookaheads, strict=True):
            inbox._lookahead = min(lookahead, self._widest_window)

    def run_until(self, stop: int) -> Awaitable[None]:
        """Run every event before `stop`."""
        loop = asyncio.get_running_loop()
        # One task cannot resume another, so a callback does. It runs before this task goes on.
        loop.call_soon(self._wake_until, stop, context=self.context)
        return asyncio.sleep(0)

    def _wake_until(self, stop: int) -> None:
        agenda, slots, width = self._agenda, self._agenda.slots, self._slot_width
        while (slot := slots[0]) * width < stop:
            slot_end = (slot + 1) * width
            start = NEVER
            for inbox in agenda[slot]:
                if inbox._due < start:
                    start = inbox._due
            if stop <= start < slot_end:
                break
            _pop(slots)
            booked = agenda.pop(slot)
            if start == _AWAKE:
                # An inbox that never went back to sleep means that its task has failed.
                break
            if self.wakes_in_order:
                booked.sort(key=attrgetter("index"))
            for inbox in booked:
                if inbox._due < slot_end and not inbox.is_cancelled:
                    horizon = start + inbox._lookahead
                    inbox._horizon = horizon = horizon if horizon < stop else stop
                    if inbox._due < horizon:
                        inbox._due = _AWAKE
                        inbox.resume(inbox)
                    else:
                        agenda[slot].append(inbox)
        self.now = stop

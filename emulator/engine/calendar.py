"""Time and order. Knows nothing of routing.

Nothing one node does at time t reaches another before t plus the latency between them. So once the
earliest pending event is at t, each node may run up to t plus its own least incoming latency, its
lookahead, without hearing from anyone. A window wakes each node that has such work once.

Every node sees its events in the order (time, origin, the origin's counter), however the windows fall.
That order decides results: changing it changes every digest.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import Context, copy_context
from heapq import heapify, heappop, heappush
from operator import attrgetter
from typing import Any, Final

NEVER: Final = 2**62
_AWAKE: Final = -(2**61)
_due = attrgetter("due")
_COUNTER_BITS: Final = 40
_WIDEST_SLOT: Final = 10_000_000
# Origins are FAULTS, then the nodes by index, then the traffic entries.
FAULTS: Final = -1

# Time, order, and a handler with its two arguments.
Event = tuple[int, int, Callable[[Any, Any], None], Any, Any]


def first_order(origin: int) -> int:
    return origin << _COUNTER_BITS


def origin_of(event: Event) -> int:
    return event[1] >> _COUNTER_BITS


class _Agenda(dict[int, list["Inbox"]]):
    """The sleeping inboxes by the slot of time in which they are due. Some may have moved on since."""

    def __init__(self) -> None:
        self.slots = [NEVER]

    def __missing__(self, slot: int) -> list["Inbox"]:
        heappush(self.slots, slot)
        booked = self[slot] = []
        return booked


class Inbox:
    """One task's events, earliest first. The task sleeps on it as on a future that can resolve many times.

    A new future and a turn of the event loop for each waking cost up to a fifth of the speed.
    """

    __slots__ = (
        "_asyncio_future_blocking",
        "agenda",
        "due",
        "events",
        "get_loop",
        "horizon",
        "lookahead",
        "resume",
        "slot_width",
    )

    def __init__(self, agenda: _Agenda, slot_width: int) -> None:
        self.agenda = agenda
        self.slot_width = slot_width
        self.events: list[Event] = []
        self.due = _AWAKE
        self.lookahead = NEVER
        # When the task wakes, the events before this are safe to run.
        self.horizon = 0
        self.get_loop = asyncio.get_running_loop
        self._asyncio_future_blocking = True

    def put(self, event: Event) -> None:
        heappush(self.events, event)
        if (time := event[0]) < self.due:
            self.due = time
            self.agenda[time // self.slot_width].append(self)

    # What asyncio asks of anything that a task waits for

    def add_done_callback(self, resume: Callable[["Inbox"], object], *, context: Context) -> None:
        """The task has gone to sleep."""
        self.resume = resume
        self._asyncio_future_blocking = True
        if self.events:
            self.due = due = self.events[0][0]
            self.agenda[due // self.slot_width].append(self)
        else:
            self.due = NEVER

    # Any callable of no arguments will do, and one written in C is quicker to call.
    result = tuple

    def cancel(self, msg: object = None) -> bool:
        """Declining leaves the task to raise CancelledError itself, as soon as it is woken."""
        if self.due != _AWAKE:
            self.due = _AWAKE
            self.get_loop().call_soon(self.resume, self)
        return False

    def remove(self, unwanted: Callable[[Event], bool]) -> list[Event]:
        """Only between windows."""
        removed = [event for event in self.events if unwanted(event)]
        self.events[:] = [event for event in self.events if not unwanted(event)]
        heapify(self.events)
        return removed


class Calendar:
    def __init__(self, lookaheads: list[int], widest_window: int = NEVER) -> None:
        self.now = 0
        # The one context of the inboxes' tasks.
        self.context = copy_context()
        self._agenda = _Agenda()
        self._widest_window = widest_window
        # Any width is correct. The lower quartile keeps a few short links from shrinking every window.
        self._slot_width = min(sorted(lookaheads)[len(lookaheads) // 4], widest_window, _WIDEST_SLOT)
        self.inboxes = [Inbox(self._agenda, self._slot_width) for _ in lookaheads]
        self.set_lookaheads(lookaheads)

    def next_event_at(self) -> int:
        return min([inbox.events[0][0] for inbox in self.inboxes if inbox.events], default=NEVER)

    def start_over(self, now: int) -> None:
        """Forget every event. Only while all the tasks sleep."""
        self.now = now
        self._agenda.clear()
        self._agenda.slots[:] = [NEVER]
        for inbox in self.inboxes:
            inbox.events.clear()
            inbox.due = NEVER

    def set_lookaheads(self, lookaheads: list[int]) -> None:
        for inbox, lookahead in zip(self.inboxes, lookaheads, strict=True):
            inbox.lookahead = min(lookahead, self._widest_window)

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
            start = min(map(_due, agenda[slot]))
            if stop <= start < slot_end:
                break
            heappop(slots)
            booked = agenda.pop(slot)
            if start == _AWAKE:
                # Its task has failed or was cancelled, and the run is ending.
                break
            for inbox in booked:
                if inbox.due < slot_end:
                    horizon = start + inbox.lookahead
                    inbox.horizon = horizon = horizon if horizon < stop else stop
                    if inbox.due < horizon:
                        inbox.due = _AWAKE
                        inbox.resume(inbox)
                    else:
                        agenda[slot].append(inbox)
        self.now = stop
